//! Moves out of a loop what is the same on every turn.
//!
//! Pure operations just move. A load, a division or a check moves only if the first turn surely
//! comes to it once past the loop's tests, and it goes behind a copy of those tests. So does a cell
//! that every turn writes, such as the `c` of `*c += a * b`, which is stored once after the loop.

use super::edit::{rebuild, take, values_like};
use crate::analysis::effects::{Writes, are_apart, is_shared};
use crate::analysis::shape::{as_guard, can_speculate, has_exit, holds, may_leave};
use crate::ir::{
    Address, Binary, Block, Builder, Cell, Exit, Inst, Label, Memory, MemoryId, Module, Op, Space,
    Statement, Type, Unary, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most cells that one loop keeps out of memory.
const MAX_HELD: usize = 16;

pub(super) fn run(module: &mut Module) -> bool {
    let mut changed = false;
    for function in &mut module.functions {
        if function
            .body
            .statements
            .iter()
            .any(|s| holds(&s.inst, &|i| matches!(i, Inst::Loop { .. })))
        {
            rebuild(function, |b, body| statements(b, &mut module.memories, body, &mut changed));
        }
    }
    changed
}

fn statements(
    b: &mut Builder,
    memories: &mut Vec<Memory>,
    block: Block,
    changed: &mut bool,
) -> Exit {
    for Statement { mut inst, at } in block.statements {
        inst.blocks_mut(|inner| {
            *inner = b.block(|b| statements(b, memories, take(inner), changed))
        });
        let Inst::Loop { label, params, initial, .. } = &inst else {
            b.at = at;
            b.push(inst);
            continue;
        };
        let mut pass = Hoister {
            label: *label,
            varying: params.iter().copied().collect(),
            first: params.iter().copied().zip(initial.iter().copied()).collect(),
            writes: Writes::of(&inst),
            tests: Vec::new(),
            stored: Vec::new(),
            b,
            memories,
            changed,
        };
        inst.blocks_mut(|body| pass.block(body, true));
        pass.b.at = at;
        pass.finish(inst);
    }
    block.exit
}

struct Hoister<'a> {
    /// It appends ahead of the loop.
    b: &'a mut Builder,
    memories: &'a mut Vec<Memory>,
    label: Label,
    writes: Writes,
    varying: FxHashSet<Value>,
    /// What varying values are on the first turn, where that is known ahead of the loop.
    first: FxHashMap<Value, Value>,
    /// What must hold for the first turn to get to the current statement.
    tests: Vec<Value>,
    /// The fixed places that the first turn stores to, each with the condition under which it does.
    stored: Vec<(Address, Value)>,
    changed: &'a mut bool,
}

impl Hoister<'_> {
    /// `sure` says whether the tests so far are all that it takes to get to the block.
    fn block(&mut self, block: &mut Block, mut sure: bool) {
        let mut pending = Vec::new();
        for Statement { mut inst, at } in std::mem::take(&mut block.statements) {
            self.b.at = at;
            let mut fixed = true;
            inst.operands(|value| fixed &= !self.varying.contains(value));
            match &inst {
                Inst::Let(result, op) if can_speculate(&self.b.function, *op) => {
                    if fixed {
                        self.b.push(inst);
                        continue;
                    }
                    pending.extend(sure.then_some((*result, *op)));
                }
                Inst::Let(..) | Inst::Check { .. } if fixed && sure => {
                    self.move_behind_tests(inst);
                    continue;
                }
                Inst::Load { address: Address { memory, .. }, .. }
                    if fixed
                        && sure
                        && !self
                            .writes
                            .may_change(*memory, &self.memories[memory.index()].space) =>
                {
                    self.move_behind_tests(inst);
                    continue;
                }
                Inst::Store { address, .. } if sure && !self.varying.contains(&address.index) => {
                    if self.stored.len() < MAX_HELD
                        && !self.stored.iter().any(|(a, _)| a == address)
                    {
                        let reached = self.reached();
                        self.stored.push((*address, reached));
                    }
                }
                _ if sure
                    && let Some(guard) = as_guard(&inst)
                    && !self.may_go_round(&inst) =>
                {
                    sure = self.test(guard, &mut pending)
                }
                _ => sure = sure && !may_leave(&inst) && !holds(&inst, &may_stop),
            }
            if let Inst::If { .. } | Inst::Scope { .. } = inst {
                let is_scope = matches!(inst, Inst::Scope { .. });
                inst.blocks_mut(|inner| {
                    if is_scope || matches!(inner.exit, Exit::Yield(_) | Exit::Continue(..)) {
                        self.block(inner, false);
                    }
                });
            }
            self.varying.extend(inst.results());
            block.statements.push(Statement { inst, at });
        }
    }

    fn may_go_round(&self, inst: &Inst) -> bool {
        has_exit(inst, &|exit| matches!(exit, Exit::Continue(label, _) if *label == self.label))
    }

    /// Repeats a guard ahead of the loop, with the operations before it, and tells whether it could.
    fn test(
        &mut self,
        (condition, goes_on): (Value, bool),
        pending: &mut Vec<(Value, Op)>,
    ) -> bool {
        let mut needed: FxHashSet<Value> = [condition].into_iter().collect();
        for (result, op) in pending.iter().rev() {
            if needed.contains(result) {
                op.operands(|&value| _ = needed.insert(value));
            }
        }
        for (result, mut op) in pending.extract_if(.., |(result, _)| needed.contains(result)) {
            let mut known = true;
            op.operands_mut(|value| match self.on_first_turn(*value) {
                Some(first) => *value = first,
                None => known = false,
            });
            if known {
                let first = self.b.op(self.b.ty(result), op);
                self.first.insert(result, first);
            }
        }
        let Some(first) = self.on_first_turn(condition) else { return false };
        let test = if goes_on { first } else { self.b.unary(Unary::Not, first) };
        self.tests.push(test);
        true
    }

    fn on_first_turn(&self, value: Value) -> Option<Value> {
        if self.varying.contains(&value) { self.first.get(&value).copied() } else { Some(value) }
    }

    /// Whether the first turn gets to the current statement.
    fn reached(&mut self) -> Value {
        let all = self.tests.drain(..).reduce(|x, y| self.b.binary(Binary::And, x, y));
        self.tests.extend(all);
        all.unwrap_or_else(|| self.b.constant(Type::Bool, 1))
    }

    fn move_behind_tests(&mut self, mut inst: Inst) {
        *self.changed = true;
        let condition = self.reached();
        if let Inst::Check { condition: passes, .. } = &mut inst {
            let skipped = self.b.unary(Unary::Not, condition);
            *passes = self.b.binary(Binary::Or, skipped, *passes);
            return self.b.push(inst);
        }
        let results = inst.results().to_vec();
        let inner = values_like(&mut self.b.function, &results);
        match &mut inst {
            Inst::Let(result, _) => *result = inner[0],
            Inst::Load { results, .. } => results.clone_from(&inner),
            _ => unreachable!("nothing else moves"),
        }
        let zeros = results.iter().map(|&result| self.b.constant(self.b.ty(result), 0)).collect();
        let then =
            Block { statements: vec![Statement { inst, at: self.b.at }], exit: Exit::Yield(inner) };
        self.b.push(Inst::If {
            condition,
            then,
            otherwise: Block::new(Exit::Yield(zeros)),
            results,
        });
    }

    /// Appends the loop. The cells that it can hold are in private memory meanwhile.
    fn finish(mut self, mut the_loop: Inst) {
        let mut stored = std::mem::take(&mut self.stored);
        stored.retain(|(address, _)| self.can_hold(address, &the_loop));
        let zero = self.b.constant(Type::I32, 0);
        let mut held = Vec::new();
        for (address, reached) in stored {
            let name = self.memories[address.memory.index()].name.clone();
            self.memories
                .push(Memory { name, space: Space::Private { cell: address.cell, len: 1 } });
            let cell =
                Address::element(MemoryId(self.memories.len() as u32 - 1), address.cell, zero);
            self.b.push(Inst::Forget(cell.memory));
            self.copy_if(reached, address, cell);
            held.push((address, cell, reached));
            *self.changed = true;
        }
        if !held.is_empty() {
            the_loop.blocks_mut(|body| {
                body.walk_blocks_mut(&mut |block| {
                    for statement in &mut block.statements {
                        if let Inst::Load { address, .. } | Inst::Store { address, .. } =
                            &mut statement.inst
                            && let Some(&(_, cell, _)) =
                                held.iter().find(|(held, ..)| held == address)
                        {
                            *address = cell;
                        }
                    }
                })
            });
        }
        self.b.push(the_loop);
        held.into_iter().for_each(|(address, cell, reached)| self.copy_if(reached, cell, address));
    }

    fn can_hold(&self, address: &Address, the_loop: &Inst) -> bool {
        let space = &self.memories[address.memory.index()].space;
        let interferes = |inst: &Inst| match inst {
            Inst::Load { address: other, results: cells }
            | Inst::Store { address: other, values: cells } => {
                other.memory == address.memory
                    && (cells.len() > 1
                        || other != address && !are_apart(&self.b.function, address, other))
            }
            Inst::Forget(memory) => *memory == address.memory,
            _ => false,
        };
        let promoted_anyway = matches!(space, Space::Private { .. })
            && self.b.function.as_constant(address.index).is_some();
        !(promoted_anyway
            || matches!(address.cell, Cell::U8 | Cell::U16)
            || self.writes.calls
            || self.writes.meets_others && is_shared(space)
            || self.is_used_before_its_store(address, the_loop)
            || may_leave(the_loop)
            || holds(the_loop, &interferes))
    }

    /// Whether a test lies between some access to a place and the loop's first store to it. The
    /// access could then run although the cell was never fetched.
    fn is_used_before_its_store(&self, address: &Address, the_loop: &Inst) -> bool {
        let Inst::Loop { body, .. } = the_loop else { return true };
        let is_store =
            |inst: &Inst| matches!(inst, Inst::Store { address: to, .. } if to == address);
        let before = body.statements.iter().map(|s| &s.inst).take_while(|inst| !is_store(inst));
        let uses = |inst: &Inst| inst.address() == Some(address);
        before.skip_while(|inst| !holds(inst, &uses)).any(may_leave)
    }

    fn copy_if(&mut self, condition: Value, from: Address, to: Address) {
        self.b.if_then(condition, |b| {
            let value = b.load(from);
            b.store(to, value);
            Exit::Yield(Vec::new())
        });
    }
}

/// Whether a thread may never get past a statement, although it takes no exit.
fn may_stop(inst: &Inst) -> bool {
    matches!(
        inst,
        Inst::Check { .. }
            | Inst::Call { .. }
            | Inst::Host { .. }
            | Inst::Loop { .. }
            | Inst::Barrier
    )
}
