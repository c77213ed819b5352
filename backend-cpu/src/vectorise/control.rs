//! Control flow: uniform conditions become branches, and varying ones become masks.

use super::guess::is_division;
use super::value::FALSE;
use super::{Mask, Val, Vectoriser};
use crate::analysis::{Fork, Goal, Shape, size};
use crate::machine::{self, BlockId, Source, Src, Target};
use anykern_core::ir::{Binary, Block, Inst, Op, Type, Unary, Value};

/// An arm that costs no more than this runs with no test for whether any lane takes it.
const CHEAP: usize = 10;

impl<T: Target> Vectoriser<'_, T> {
    /// Writes a block, which ends the path. `end` is where its `Yield` leads.
    pub(super) fn block(&mut self, block: &Block, end: Goal) {
        self.block_from(block, 0, end, None);
    }

    fn block_from(&mut self, block: &Block, start: usize, end: Goal, cover: Option<&Mask>) {
        for (position, statement) in block.statements.iter().enumerate().skip(start) {
            let inst = &statement.inst;
            self.t.graph().source = Source::of(statement);
            let goes_on = match self.likely_arm(block, position) {
                Some(likely) if likely.with_rest => {
                    let rest = |v: &mut Self| {
                        if v.inst(inst) {
                            v.block_from(block, position + 1, end, None);
                        }
                    };
                    return self.twice(likely, rest);
                }
                Some(likely) => {
                    let mut edges = Vec::new();
                    self.twice(likely, |v| {
                        if v.inst(inst) {
                            let results = v.get_all(inst.results());
                            edges.push(v.edge(results));
                        }
                    });
                    let results = self.merge(edges);
                    self.bind(inst.results(), results)
                }
                None => self.inst(inst),
            };
            if !goes_on {
                return;
            }
        }
        self.t.graph().source = Source::default();
        match Goal::of(&block.exit, end) {
            Some(goal) => {
                let results = self.get_all(block.exit.values());
                self.leave(goal, results, cover);
            }
            None => self.t.graph().exit(machine::Exit::Abandon),
        }
    }

    /// Tells whether any lane can get past the instruction.
    fn inst(&mut self, inst: &Inst) -> bool {
        match inst {
            Inst::Let(result, op) => self.define(*result, *op),
            Inst::Load { address, results } => {
                let alone = [(*address, results[0])];
                self.load(self.bundles.get(inst).unwrap_or(&alone));
            }
            Inst::Store { address, values } => {
                let alone = [(*address, values[0])];
                self.store(self.bundles.get(inst).unwrap_or(&alone));
            }
            Inst::Atomic { op, address, operand, result } => {
                self.atomic(*op, address, *operand, *result)
            }
            Inst::Call { function, args, results } => self.call(*function, args, results),
            Inst::Host { function, args, results } => self.call_host(*function, args, results),
            Inst::Barrier => self.barrier(),
            Inst::Forget(_) => {}
            Inst::Check { .. } => unreachable!("a device module has no checks"),
            Inst::If { .. } | Inst::Scope { .. } | Inst::Loop { .. } => {
                return self.construct(inst);
            }
        }
        true
    }

    fn bind(&mut self, values: &[Value], vals: Option<Vec<Val>>) -> bool {
        let Some(vals) = vals else { return false };
        values.iter().zip(vals).for_each(|(&value, val)| self.set(value, val));
        true
    }

    fn forms(&self, values: &[Value]) -> Vec<(Type, Shape)> {
        values.iter().map(|&value| (self.function.ty(value), self.shapes.get(value))).collect()
    }

    fn construct(&mut self, inst: &Inst) -> bool {
        let (after, entered) = (Goal::after(inst), self.mask.clone());
        self.open(Some(after), self.forms(inst.results()));
        match inst {
            Inst::If { condition, then, otherwise, .. } => match self.get(*condition) {
                Val::Mask(condition) => self.varying_if(&condition, [then, otherwise], after),
                condition => self.uniform_if(condition.srcs()[0], [then, otherwise], after),
            },
            Inst::Loop { label, params, initial, body, .. } => {
                let initial = self.get_all(initial);
                let vals =
                    self.open_loop(Goal::Continue(*label), after, self.forms(params), initial);
                self.bind(params, Some(vals));
                self.block(body, after);
                self.close_loop(entered.clone());
            }
            _ => inst.blocks(|body| self.block(body, after)),
        }
        let results = self.close(self.flow.escapes(after).is_empty().then_some(entered));
        self.bind(inst.results(), results)
    }

    /// Writes a path from each successor of a branch that can run.
    fn each_successor(
        &mut self,
        blocks: [Option<BlockId>; 2],
        mut path: impl FnMut(&mut Self, usize),
    ) {
        let starts = blocks.map(|block| block.map(|block| self.edge_at(block)));
        for (position, start) in starts.into_iter().enumerate() {
            if self.merge(start.into_iter().collect()).is_some() {
                path(self, position);
            }
        }
    }

    fn uniform_if(&mut self, condition: Src, arms: [&Block; 2], end: Goal) {
        let blocks = self.branch(condition, arms.map(|arm| self.flow.is_doomed_block(arm)));
        self.each_successor(blocks, |v, arm| v.block(arms[arm], end));
    }

    fn varying_if(&mut self, condition: &Mask, arms: [&Block; 2], end: Goal) {
        let takes = [condition.clone(), self.not(condition)];
        let entered = self.mask.clone();
        match self.flow.fork(arms, end) {
            Fork::Fault(arm) => {
                if self.unless_any(&takes[arm], arms[arm], end) {
                    self.block(arms[1 - arm], end);
                }
            }
            Fork::Guard(arm) => {
                let masks = takes.map(|takes| self.active_where(&takes));
                if self.masked_arm(arms[arm], end, &masks[arm], Some(&entered))
                    && self.narrow_to(masks[1 - arm].clone())
                {
                    self.block(arms[1 - arm], end);
                }
            }
            Fork::Diamond(first) => {
                let masks = [0, 1].map(|arm| self.active_where(&takes[arm]));
                let second = 1 - first;
                if self.masked_arm(arms[first], end, &masks[first], None)
                    && self.masked_arm(arms[second], end, &masks[second], Some(&takes[second]))
                {
                    self.drain();
                }
            }
        }
    }

    /// Runs a doomed arm if any active lane takes it, and otherwise goes on with the same lanes.
    fn unless_any(&mut self, takes: &Mask, arm: &Block, end: Goal) -> bool {
        let mut passed = Vec::new();
        let blocks = self.branch(takes.surely[0], [false, true]);
        self.each_successor(blocks, |v, unsure| {
            if unsure == 0 {
                return passed.push(v.edge(Vec::new()));
            }
            let failed = v.active_where(takes);
            let blocks = v.branch_on_any(&failed, [true, false]);
            v.each_successor(blocks, |v, none| {
                if none == 1 {
                    return passed.push(v.edge(Vec::new()));
                }
                v.mask = failed.clone();
                v.block(arm, end);
            });
        });
        self.merge(passed).is_some()
    }

    /// Runs an arm for some lanes, and tells whether the path goes on. Its exit may write the lanes
    /// of `cover`, unless some of them get to the same goal before it.
    fn masked_arm(&mut self, arm: &Block, end: Goal, mask: &Mask, cover: Option<&Mask>) -> bool {
        let goal = Goal::of(&arm.exit, end);
        let mut escapes =
            arm.statements.iter().flat_map(|s| self.flow.escapes(Goal::after(&s.inst)));
        let cover = cover.filter(|_| !escapes.any(|&early| Some(early) == goal));
        self.open(None, Vec::new());
        let runs = if self.is_cheap(arm) && !mask.is_empty() {
            self.mask = mask.clone();
            true
        } else {
            self.narrow_to(mask.clone())
        };
        if runs {
            self.block_from(arm, 0, end, cover);
        }
        self.close(None).is_some()
    }

    /// Whether an arm is short, and harmless when no lane is active.
    fn is_cheap(&self, arm: &Block) -> bool {
        let cost = |inst: &Inst| match *inst {
            Inst::Let(_, Op::Binary(Binary::Div, ..) | Op::Unary(Unary::Sqrt, _)) => CHEAP,
            Inst::Let(_, op) if !is_division(op) => 1,
            _ => CHEAP + 1,
        };
        arm.statements.iter().map(|statement| cost(&statement.inst)).sum::<usize>() <= CHEAP
    }

    /// For an `If` such as `if i < n`, where one scalar test shows that a whole gang goes one way,
    /// the way for which the code should have a copy without masks.
    fn likely_arm(&mut self, block: &Block, position: usize) -> Option<Likely> {
        let inst = &block.statements[position].inst;
        let Inst::If { condition, then, otherwise, .. } = inst else { return None };
        let Val::Mask(mask) = self.get(*condition) else { return None };
        if !self.mask.is_full() || self.t.graph().is_cold() || mask.surely == [FALSE; 2] {
            return None;
        }
        let (unlikely, with_rest) = match self.flow.fork([then, otherwise], Goal::after(inst)) {
            Fork::Fault(_) => return None,
            Fork::Guard(arm) => (arm, true),
            Fork::Diamond(arm) => (arm, !self.flow.escapes(Goal::after(inst)).is_empty()),
        };
        let outcome = unlikely == 1;
        let test = Some(mask.surely[usize::from(outcome)]).filter(|test| test.reg().is_some())?;
        let mut copied = 0;
        for statement in
            block.statements[position..].iter().take(if with_rest { usize::MAX } else { 1 })
        {
            copied += 1;
            statement.inst.blocks(|inner| copied += size(inner));
        }
        self.copy_budget = self.copy_budget.checked_sub(copied)?;
        Some(Likely { condition: *condition, outcome, test, with_rest })
    }

    /// Writes code for when a condition is known, and again, as cold code, for when it is not.
    fn twice(&mut self, likely: Likely, mut code: impl FnMut(&mut Self)) {
        let versions = [Val::Mask(self.constant_mask(likely.outcome)), self.get(likely.condition)];
        let blocks = self.branch(likely.test, [false, true]);
        self.each_successor(blocks, |v, version| {
            v.set(likely.condition, versions[version].clone());
            code(v);
        });
    }
}

#[derive(Clone, Copy)]
struct Likely {
    condition: Value,
    outcome: bool,
    /// A scalar that is true only if all lanes have that outcome.
    test: Src,
    /// Whether the rest of the block is copied too, since some lanes may not get there.
    with_rest: bool,
}
