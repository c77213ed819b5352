//! The ways in which passes take code apart, copy it and reconnect it.

use crate::ir::{Block, Builder, Exit, Function, Inst, Label, Location, Module, Statement, Value};
use rustc_hash::FxHashMap;

/// Takes a block, and leaves an empty one in its place.
pub(super) fn take(block: &mut Block) -> Block {
    std::mem::replace(block, Block::new(Exit::Unreachable))
}

/// Hands each function to `edit` apart from its body, and tells whether any of them changed.
pub(super) fn each_body(
    module: &mut Module,
    mut edit: impl FnMut(&mut Function, &mut Block) -> bool,
) -> bool {
    let mut changed = false;
    for function in &mut module.functions {
        let mut body = take(&mut function.body);
        changed |= edit(function, &mut body);
        function.body = body;
    }
    changed
}

/// Hands `edit` a builder for a function's new body, and the old body. It gives the last exit.
pub(super) fn rebuild(function: &mut Function, edit: impl FnOnce(&mut Builder, Block) -> Exit) {
    let body = take(&mut function.body);
    let mut b = Builder::rewriting(std::mem::replace(function, Function::new("")));
    let exit = edit(&mut b, body);
    *function = b.finish(exit);
}

/// Offers `replace` each statement, with its position in the order of the text. It may append
/// others, and give the value that stands for the result. Tells whether it ever did.
pub(super) fn replace_results(
    function: &mut Function,
    mut replace: impl FnMut(&mut Builder, usize, &mut Inst) -> Option<Value>,
) -> bool {
    fn visit(
        b: &mut Builder,
        block: Block,
        position: &mut usize,
        replaced: &mut Substitution,
        replace: &mut impl FnMut(&mut Builder, usize, &mut Inst) -> Option<Value>,
    ) -> Exit {
        for Statement { mut inst, at } in block.statements {
            b.at = at;
            *position += 1;
            if let Some(new) = replace(b, *position - 1, &mut inst) {
                replaced.set(inst.results()[0], new);
                continue;
            }
            inst.blocks_mut(|inner| {
                *inner = b.block(|b| visit(b, take(inner), position, replaced, replace));
            });
            b.at = at;
            b.push(inst);
        }
        block.exit
    }
    let mut replaced = Substitution::default();
    rebuild(function, |b, body| visit(b, body, &mut 0, &mut replaced, &mut replace));
    replaced.apply(&mut function.body);
    !replaced.is_empty()
}

/// New values with the types and names of these.
pub(super) fn values_like(function: &mut Function, values: &[Value]) -> Vec<Value> {
    let like = |&value: &Value| {
        let new = function.new_value(function.ty(value));
        if let Some(name) = function.names.get(&value) {
            function.names.insert(new, name.clone());
        }
        new
    };
    values.iter().map(like).collect()
}

pub(super) fn scope(label: Label, body: Block, results: Vec<Value>, at: Location) -> Statement {
    Statement { inst: Inst::Scope { label, body, results }, at }
}

/// The values of an exit, to add to or remove from.
pub(super) fn carried(exit: &mut Exit) -> Option<&mut Vec<Value>> {
    match exit {
        Exit::Yield(v) | Exit::Break(_, v) | Exit::Continue(_, v) | Exit::Return(v) => Some(v),
        Exit::Unreachable => None,
    }
}

/// Replaces each of `values` that is among `from` by the one at the same position in `to`.
pub(super) fn translate(values: &mut [Value], from: &[Value], to: &[Value]) {
    let pairs: FxHashMap<Value, Value> = from.iter().copied().zip(to.iter().copied()).collect();
    for value in values {
        *value = pairs.get(value).copied().unwrap_or(*value);
    }
}

/// Visits the blocks whose exits set the results of an `If`, a `Loop` or a `Scope`.
pub(super) fn sources_mut(inst: &mut Inst, visit: &mut dyn FnMut(&mut Block)) {
    match inst {
        Inst::Loop { label, body, .. } | Inst::Scope { label, body, .. } => {
            body.walk_blocks_mut(&mut |block| {
                if matches!(block.exit, Exit::Break(target, _) if target == *label) {
                    visit(block);
                }
            });
        }
        _ => inst.blocks_mut(|arm| {
            if matches!(arm.exit, Exit::Yield(_)) {
                visit(arm);
            }
        }),
    }
}

/// Values that stand in for others, and may have stand-ins of their own.
#[derive(Default)]
pub(super) struct Substitution(FxHashMap<Value, Value>);

impl Substitution {
    pub(super) fn set(&mut self, old: Value, new: Value) {
        self.0.insert(old, new);
    }

    pub(super) fn set_all(&mut self, old: &[Value], new: &[Value]) {
        self.0.extend(old.iter().copied().zip(new.iter().copied()));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn resolve(&self, value: &mut Value) {
        while let Some(&new) = self.0.get(value) {
            *value = new;
        }
    }

    /// Changes every use in a block, at any depth.
    pub(super) fn apply(&self, block: &mut Block) {
        if self.is_empty() {
            return;
        }
        block.walk_blocks_mut(&mut |block| {
            for statement in &mut block.statements {
                statement.inst.operands_mut(|value| self.resolve(value));
            }
            block.exit.values_mut().iter_mut().for_each(|value| self.resolve(value));
        });
    }
}

/// Gives all that a piece of code defines new values and labels, so that it can stand beside its
/// original, or in another function.
pub(super) struct Renamer<'a> {
    /// The function that the code comes from, if it is not `to`.
    from: Option<&'a Function>,
    to: &'a mut Function,
    values: FxHashMap<Value, Value>,
    labels: FxHashMap<Label, Label>,
}

impl<'a> Renamer<'a> {
    pub(super) fn within(function: &'a mut Function) -> Self {
        let (values, labels) = Default::default();
        Renamer { from: None, to: function, values, labels }
    }

    pub(super) fn between(from: &'a Function, to: &'a mut Function) -> Self {
        Renamer { from: Some(from), ..Renamer::within(to) }
    }

    /// Makes the code use `new` where it used `old`.
    pub(super) fn binding(mut self, old: &[Value], new: &[Value]) -> Self {
        self.values.extend(old.iter().copied().zip(new.iter().copied()));
        self
    }

    pub(super) fn block(&mut self, block: &mut Block) {
        block.statements.iter_mut().for_each(|statement| self.inst(&mut statement.inst));
        block.exit.values_mut().iter_mut().for_each(|value| self.operand(value));
        if let Exit::Break(label, _) | Exit::Continue(label, _) = &mut block.exit {
            *label = self.labels.get(label).copied().unwrap_or(*label);
        }
    }

    pub(super) fn inst(&mut self, inst: &mut Inst) {
        inst.operands_mut(|value| self.operand(value));
        if let Inst::Loop { label, .. } | Inst::Scope { label, .. } = inst {
            let new = self.to.new_label();
            self.labels.insert(std::mem::replace(label, new), new);
        }
        if let Inst::Loop { params, .. } = inst {
            self.define(params);
        }
        inst.blocks_mut(|block| self.block(block));
        self.define(results_mut(inst));
    }

    pub(super) fn operand(&mut self, value: &mut Value) {
        if let Some(&new) = self.values.get(value) {
            *value = new;
        } else if let Some(from) = self.from {
            let bits = from.as_constant(*value).expect("all but constants have been defined");
            *value = self.to.constant(from.ty(*value), bits);
        }
    }

    pub(super) fn define(&mut self, values: &mut [Value]) {
        for value in values {
            let from = self.from.unwrap_or(self.to);
            let (ty, name) = (from.ty(*value), from.names.get(value).cloned());
            let new = self.to.new_value(ty);
            self.to.names.extend(name.map(|name| (new, name)));
            self.values.insert(std::mem::replace(value, new), new);
        }
    }
}

fn results_mut(inst: &mut Inst) -> &mut [Value] {
    match inst {
        Inst::Let(result, _) | Inst::Atomic { result, .. } => std::slice::from_mut(result),
        Inst::Load { results, .. }
        | Inst::Call { results, .. }
        | Inst::Host { results, .. }
        | Inst::If { results, .. }
        | Inst::Loop { results, .. }
        | Inst::Scope { results, .. } => results,
        Inst::Store { .. } | Inst::Forget(_) | Inst::Barrier | Inst::Check { .. } => &mut [],
    }
}

/// The memory that a statement names.
pub(super) fn memory_mut(inst: &mut Inst) -> Option<&mut crate::ir::MemoryId> {
    match inst {
        Inst::Load { address, .. } | Inst::Store { address, .. } | Inst::Atomic { address, .. } => {
            Some(&mut address.memory)
        }
        Inst::Forget(memory) => Some(memory),
        _ => None,
    }
}
