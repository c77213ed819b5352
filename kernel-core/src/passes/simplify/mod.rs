//! Folds constants, applies algebra, computes each value once, and follows known conditions.
//!
//! It also keeps code flat: when one arm of an `If` leaves, the other arm's statements follow the
//! `If`. So a loop starts with its test, and what a test proves holds for the rest of the block.

mod algebra;
mod folder;

use super::edit::{Substitution, take};
use crate::analysis::shape::{can_speculate, yields};
use crate::ir::{
    Address, Binary, Block, Exit, Function, Inst, Label, Memory, Module, Op, Space, Statement,
    Unary, Value,
};
use folder::Folder;
use rustc_hash::FxHashMap;

/// Tells whether control flow changed, or an index became constant, so that other passes may gain.
pub(super) fn run(module: &mut Module) -> bool {
    let mut changed = false;
    for function in &mut module.functions {
        let body = take(&mut function.body);
        let mut pass = Simplifier {
            replaced: (0..function.value_count() as u32).map(Value).collect(),
            f: Folder::new(std::mem::replace(function, Function::new("")), module.fast_math),
            memories: &module.memories,
            breaks: FxHashMap::default(),
            continues: FxHashMap::default(),
            changed,
        };
        let exit = pass.statements(body);
        pass.note(&exit);
        changed = pass.changed;
        *function = pass.f.b.finish(exit);
    }
    changed
}

struct Simplifier<'a> {
    f: Folder,
    memories: &'a [Memory],
    /// For each of the function's old values, the one that is used in its place.
    replaced: Vec<Value>,
    /// The values of each exit to a label.
    breaks: FxHashMap<Label, Vec<Vec<Value>>>,
    continues: FxHashMap<Label, Vec<Vec<Value>>>,
    changed: bool,
}

impl Simplifier<'_> {
    /// Rewrites a nested block, in which a condition may have a known value.
    fn block(&mut self, block: Block, known: Option<(Value, bool)>) -> Block {
        let mark = self.f.open();
        if let Some((condition, holds)) = known {
            self.f.assume(condition, holds);
        }
        let exit = self.statements(block);
        self.note(&exit);
        self.f.close(mark, exit)
    }

    fn note(&mut self, exit: &Exit) {
        match exit {
            Exit::Break(label, values) => {
                self.breaks.entry(*label).or_default().push(values.clone())
            }
            Exit::Continue(label, values) => {
                self.continues.entry(*label).or_default().push(values.clone());
            }
            _ => {}
        }
    }

    /// Appends a block's statements to the open block, and gives the way out after them.
    fn statements(&mut self, Block { statements, mut exit }: Block) -> Exit {
        let mut statements = statements.into_iter();
        while let Some(statement) = statements.next() {
            if let Some(early) = self.statement(statement) {
                self.changed |= statements.len() > 0 || matches!(exit, Exit::Yield(_));
                return early;
            }
        }
        exit.values_mut().iter_mut().for_each(|value| self.resolve(value));
        exit
    }

    fn resolve(&mut self, value: &mut Value) {
        *value = self.f.here(self.replaced[value.index()]);
    }

    /// Appends a statement. If control does not go on after it, gives the block's exit.
    fn statement(&mut self, Statement { mut inst, at }: Statement) -> Option<Exit> {
        self.f.b.at = at;
        let variable_index = inst.address().is_some_and(|a| self.f.bits(a.index).is_none());
        inst.operands_mut(|value| self.resolve(value));
        self.changed |=
            variable_index && inst.address().is_some_and(|a| self.f.bits(a.index).is_some());
        match inst {
            Inst::Let(result, op) => self.replaced[result.index()] = self.f.define(result, op),
            Inst::Load { address, ref results } if let Some(bits) = self.tabled(&address) => {
                self.replaced[results[0].index()] = self.f.b.constant(address.cell.ty(), bits);
            }
            Inst::Check { condition, .. } => return self.check(condition, inst),
            Inst::If { condition, then, otherwise, results } => {
                return self.branch(condition, then, otherwise, results);
            }
            Inst::Scope { label, body, results } => {
                let body = self.block(body, None);
                let arrivals = self.breaks.remove(&label).unwrap_or_default();
                self.f.b.at = at;
                return self.join(Inst::Scope { label, body, results }, &arrivals);
            }
            Inst::Loop { label, params, initial, body, results } => {
                self.f.place(&params, 1);
                let mut body = self.block(body, None);
                let rounds = self.continues.remove(&label).unwrap_or_default();
                let arrivals = self.breaks.remove(&label).unwrap_or_default();
                let redundant = self.redundant_params(&params, &initial, &rounds);
                redundant.apply(&mut body);
                self.changed |= !redundant.is_empty() || rounds.is_empty();
                self.f.b.at = at;
                let inst = match rounds.is_empty() {
                    true => Inst::Scope { label, body, results },
                    false => Inst::Loop { label, params, initial, body, results },
                };
                return self.join(inst, &arrivals);
            }
            _ => self.f.push(inst),
        }
        None
    }

    /// The bits at a constant place in a constant table.
    fn tabled(&self, address: &Address) -> Option<u64> {
        let Space::Constant { cell, values } = &self.memories[address.memory.index()].space else {
            return None;
        };
        let byte = self.f.bits(address.index)?.checked_mul(address.stride.into())?;
        let index = byte.checked_add(address.offset.into())? / u64::from(cell.size());
        values.get(usize::try_from(index).ok()?).copied()
    }

    fn check(&mut self, condition: Value, check: Inst) -> Option<Exit> {
        match self.f.bits(condition) {
            Some(1) => None,
            known => {
                self.f.push(check);
                self.f.assume(condition, true);
                known.map(|_| Exit::Unreachable)
            }
        }
    }

    fn branch(
        &mut self,
        condition: Value,
        then: Block,
        otherwise: Block,
        results: Vec<Value>,
    ) -> Option<Exit> {
        if let Some(bits) = self.f.bits(condition) {
            self.changed = true;
            return self.splice(if bits != 0 { then } else { otherwise }, &results);
        }
        if let Some(Op::Unary(Unary::Not, condition)) = self.f.definition(condition) {
            return self.branch(condition, otherwise, then, results);
        }
        let onward = |arm: &Block| {
            (yields(arm), matches!(arm.exit, Exit::Continue(..)), arm.statements.len())
        };
        if !yields(&then) || !yields(&otherwise) {
            let leaves_if = onward(&then) <= onward(&otherwise);
            let (leaving, staying) = if leaves_if { (then, otherwise) } else { (otherwise, then) };
            self.changed |= !staying.statements.is_empty() || !yields(&staying);
            self.guard(condition, leaves_if, leaving);
            return self.splice(staying, &results);
        }

        let at = self.f.b.at;
        let then = self.block(then, Some((condition, true)));
        let otherwise = self.block(otherwise, Some((condition, false)));
        let arms = [&then, &otherwise].into_iter().filter(|arm| yields(arm));
        let arrivals: Vec<_> = arms.map(|arm| arm.exit.values().to_vec()).collect();
        self.f.b.at = at;
        self.join(Inst::If { condition, then, otherwise, results }, &arrivals)
    }

    /// Appends an `If` that leaves by `arm` when the condition is `leaves_if`, and else does nothing.
    fn guard(&mut self, condition: Value, leaves_if: bool, arm: Block) {
        let at = self.f.b.at;
        let mut arm = self.block(arm, Some((condition, leaves_if)));
        self.f.b.at = at;
        if self.only_faults(&arm) {
            self.changed = true;
            let stays = if leaves_if { self.f.not(condition) } else { condition };
            for Statement { mut inst, at } in arm.statements.drain(..) {
                if let Inst::Check { condition, .. } = &mut inst {
                    *condition = stays;
                }
                self.f.b.at = at;
                self.f.push(inst);
            }
        } else {
            let idle = Block::new(Exit::Yield(Vec::new()));
            let (then, otherwise) = if leaves_if { (arm, idle) } else { (idle, arm) };
            self.f.push(Inst::If { condition, then, otherwise, results: Vec::new() });
        }
        self.f.assume(condition, !leaves_if);
    }

    /// Whether a block just works out a message and faults, which one `Check` can say.
    fn only_faults(&self, block: &Block) -> bool {
        let Some((last, before)) = block.statements.split_last() else { return false };
        matches!(last.inst, Inst::Check { condition, .. } if self.f.bits(condition) == Some(0))
            && before.len() <= 8
            && before.iter().all(|statement| {
                matches!(statement.inst, Inst::Let(_, op) if can_speculate(&self.f.b.function, op))
            })
    }

    /// Appends the one arm of an `If` that is left.
    fn splice(&mut self, arm: Block, results: &[Value]) -> Option<Exit> {
        let exit = self.statements(arm);
        let Exit::Yield(values) = exit else { return Some(exit) };
        for (result, value) in results.iter().zip(values) {
            self.replaced[result.index()] = value;
        }
        None
    }

    /// Appends a compound statement, whose results are set to each of `arrivals` by some exit. A
    /// result that is always one outer value, or the same as another result, is not used.
    fn join(&mut self, inst: Inst, arrivals: &[Vec<Value>]) -> Option<Exit> {
        let mut seen: FxHashMap<Vec<Value>, Value> = FxHashMap::default();
        for (i, &result) in inst.results().iter().enumerate().filter(|_| !arrivals.is_empty()) {
            let column: Vec<Value> = arrivals.iter().map(|values| values[i]).collect();
            let first = column[0];
            let constant = column.iter().all(|&value| value == first) && self.f.is_visible(first);
            let same = if constant { first } else { *seen.entry(column).or_insert(result) };
            self.replaced[result.index()] = same;
        }
        self.f.push(inst);
        arrivals.is_empty().then_some(Exit::Unreachable)
    }

    /// Finds the parameters of a loop that never change, and those that step along with another.
    fn redundant_params(
        &self,
        params: &[Value],
        initial: &[Value],
        rounds: &[Vec<Value>],
    ) -> Substitution {
        let mut redundant = Substitution::default();
        let mut seen = FxHashMap::default();
        for (i, (&param, &first)) in params.iter().zip(initial).enumerate() {
            if rounds.iter().all(|next| next[i] == param || next[i] == first) {
                redundant.set(param, first);
                continue;
            }
            let change = |next: &Vec<Value>| match self.f.definition(next[i]) {
                Some(Op::Binary(Binary::Add, a, step)) if a == param => (true, step),
                _ => (false, next[i]),
            };
            let history: Vec<_> = rounds.iter().map(change).collect();
            let twin = *seen.entry((first, history)).or_insert(param);
            if twin != param {
                redundant.set(param, twin);
            }
        }
        redundant
    }
}
