//! Where control can go, whatever the shapes of the values are.

use super::size;
use anykern_core::ir::{Block, Exit, Function, Inst, Label};
use rustc_hash::{FxHashMap, FxHashSet};

/// A place to which an exit leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    /// The end of an `If`, which is known by its address.
    Join(*const Inst),
    Break(Label),
    Continue(Label),
    Return,
}

impl Goal {
    /// The end of an `If`, a `Loop` or a `Scope`.
    pub(crate) fn after(inst: &Inst) -> Goal {
        match inst {
            Inst::Loop { label, .. } | Inst::Scope { label, .. } => Goal::Break(*label),
            _ => Goal::Join(inst),
        }
    }

    /// Where an exit leads, from a block whose `Yield` would lead to `end`.
    pub(crate) fn of(exit: &Exit, end: Goal) -> Option<Goal> {
        match *exit {
            Exit::Yield(_) => Some(end),
            Exit::Break(label, _) => Some(Goal::Break(label)),
            Exit::Continue(label, _) => Some(Goal::Continue(label)),
            Exit::Return(_) => Some(Goal::Return),
            Exit::Unreachable => None,
        }
    }
}

/// How an `If` runs when lanes disagree about its condition. An arm is 0 or 1, `then` first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fork {
    /// This arm ends the launch. So if any lane takes it, the others do not matter.
    Fault(usize),
    /// This arm never yields. Once it has run, the other lanes go on as if they were all.
    Guard(usize),
    /// Both arms yield, and their lanes meet again. This one is the smaller.
    Diamond(usize),
}

#[derive(Default)]
pub(crate) struct Flow {
    /// The goals from which every path ends the launch.
    doomed: FxHashSet<Goal>,
    /// By the end of each `If`, `Loop` and `Scope`, the goals outside it that it may leave for.
    escapes: FxHashMap<Goal, Vec<Goal>>,
    /// The arms from which every path ends the launch.
    doomed_blocks: FxHashSet<*const Block>,
    /// The position of each goal in a walk, so that an outer one is before those inside it.
    order: FxHashMap<Goal, usize>,
}

impl Flow {
    pub(crate) fn of(function: &Function) -> Flow {
        let mut flow = Flow::default();
        flow.block(&function.body, Goal::Return, &mut Vec::new());
        flow
    }

    /// Adds the goals, other than doomed ones, to which the block or any inside it leads.
    fn block(&mut self, block: &Block, end: Goal, reached: &mut Vec<Goal>) {
        let goal = Goal::of(&block.exit, end).filter(|&goal| !self.is_doomed(goal));
        let mut doomed = goal.is_none();
        reached.extend(goal);
        for inst in block.statements.iter().rev().map(|statement| &statement.inst) {
            doomed &= *inst != Inst::Barrier;
            if !matches!(inst, Inst::If { .. } | Inst::Loop { .. } | Inst::Scope { .. }) {
                continue;
            }
            let after = Goal::after(inst);
            let again = if let Goal::Break(label) = after { Goal::Continue(label) } else { after };
            self.order.insert(after, self.order.len() + 1);
            self.order.insert(again, self.order.len() + 1);
            self.doomed.extend(doomed.then_some(after));
            let mut inside = Vec::new();
            inst.blocks(|inner| self.block(inner, after, &mut inside));
            inside.retain(|&goal| goal != after && goal != again);
            inside.sort_by_key(|&goal| self.depth(goal));
            inside.dedup();
            doomed &= inside.is_empty();
            reached.extend(&inside);
            self.escapes.insert(after, inside);
        }
        self.doomed_blocks.extend(doomed.then_some(std::ptr::from_ref(block)));
    }

    fn depth(&self, goal: Goal) -> usize {
        self.order.get(&goal).copied().unwrap_or(0)
    }

    pub(crate) fn is_doomed(&self, goal: Goal) -> bool {
        self.doomed.contains(&goal)
    }

    pub(crate) fn is_doomed_block(&self, block: &Block) -> bool {
        self.doomed_blocks.contains(&std::ptr::from_ref(block))
    }

    /// The goals for which lanes may leave the construct that ends at `after`.
    pub(crate) fn escapes(&self, after: Goal) -> &[Goal] {
        self.escapes.get(&after).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn fork(&self, arms: [&Block; 2], end: Goal) -> Fork {
        if let Some(arm) = arms.iter().position(|arm| self.is_doomed_block(arm)) {
            return Fork::Fault(arm);
        }
        let goals = arms.map(|arm| Goal::of(&arm.exit, end));
        // The arm that leaves furthest goes first, so that its lanes wait outside the other's goal.
        let rank = |arm: usize| (goals[arm].map(|goal| self.depth(goal)), size(arms[arm]));
        let first = usize::from(rank(1) < rank(0));
        if goals == [Some(end); 2] { Fork::Diamond(first) } else { Fork::Guard(first) }
    }
}
