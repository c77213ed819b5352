//! Small questions about the form of code.

use crate::ir::{Binary, Block, Compare, Exit, Function, Inst, Label, Op, Statement, Value};
use rustc_hash::FxHashMap;

/// The number of statements at any depth.
pub(crate) fn size(block: &Block) -> usize {
    let mut size = 0;
    block.walk(&mut |_| size += 1);
    size
}

/// Visits a block and every block inside it.
pub(crate) fn each_block<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Block)) {
    visit(block);
    block.walk(&mut |statement| statement.inst.blocks(&mut *visit));
}

/// Visits each use of a value in a block, at any depth.
pub(crate) fn each_use(block: &Block, visit: &mut impl FnMut(Value)) {
    block.walk(&mut |statement| statement.inst.operands(|&value| visit(value)));
    each_block(block, &mut |block| block.exit.values().iter().for_each(|&value| visit(value)));
}

/// Whether a block inside a statement has such an exit.
pub(crate) fn has_exit(inst: &Inst, wanted: &impl Fn(&Exit) -> bool) -> bool {
    let mut found = false;
    inst.blocks(|block| {
        found = found
            || wanted(&block.exit)
            || block.statements.iter().any(|statement| has_exit(&statement.inst, wanted));
    });
    found
}

pub(crate) fn yields(block: &Block) -> bool {
    matches!(block.exit, Exit::Yield(_))
}

/// Of an `If` that either leaves or does nothing: its condition, and the value that goes on.
pub(crate) fn as_guard(inst: &Inst) -> Option<(Value, bool)> {
    let Inst::If { condition, then, otherwise, .. } = inst else { return None };
    let stays = if yields(then) { then } else { otherwise };
    (yields(then) != yields(otherwise) && stays.statements.is_empty())
        .then_some((*condition, yields(then)))
}

/// Whether a statement has an exit that goes on neither inside it nor just after it.
pub(crate) fn may_leave(inst: &Inst) -> bool {
    fn leaves(inst: &Inst, inside: &mut Vec<Label>) -> bool {
        let (outer, mut found) = (inside.len(), false);
        if let Inst::Loop { label, .. } | Inst::Scope { label, .. } = inst {
            inside.push(*label);
        }
        inst.blocks(|block| {
            found = found
                || match &block.exit {
                    Exit::Break(label, _) | Exit::Continue(label, _) => !inside.contains(label),
                    exit => !matches!(exit, Exit::Yield(_)),
                }
                || block.statements.iter().any(|statement| leaves(&statement.inst, inside));
        });
        inside.truncate(outer);
        found
    }
    leaves(inst, &mut Vec::new())
}

/// Whether a statement, or one at any depth inside it, is of some kind.
pub(crate) fn holds(inst: &Inst, kind: &impl Fn(&Inst) -> bool) -> bool {
    let mut found = kind(inst);
    inst.blocks(|block| found = found || block.statements.iter().any(|s| holds(&s.inst, kind)));
    found
}

/// Visits the blocks whose exits set the results of an `If`, a `Loop` or a `Scope`.
pub(crate) fn sources<'a>(inst: &'a Inst, visit: &mut dyn FnMut(&'a Block)) {
    match inst {
        Inst::Loop { label, body, .. } | Inst::Scope { label, body, .. } => {
            each_block(body, &mut |block| {
                if matches!(block.exit, Exit::Break(target, _) if target == *label) {
                    visit(block);
                }
            });
        }
        _ => inst.blocks(|arm| {
            if yields(arm) {
                visit(arm);
            }
        }),
    }
}

/// Visits each value that an exit or the start of a loop passes on, after the one that receives it.
pub(crate) fn each_flow(body: &Block, visit: &mut impl FnMut(Value, Value)) {
    let mut targets: FxHashMap<Label, [&[Value]; 2]> = FxHashMap::default();
    let mut flow = |receivers: &[Value], values: &[Value]| {
        receivers.iter().zip(values).for_each(|(&receiver, &value)| visit(receiver, value));
    };
    body.walk(&mut |Statement { inst, .. }| {
        match inst {
            Inst::Scope { label, results, .. } => _ = targets.insert(*label, [&[], results]),
            Inst::Loop { label, params, initial, results, .. } => {
                targets.insert(*label, [params, results]);
                flow(params, initial);
            }
            _ => {}
        }
        inst.blocks(|block| match &block.exit {
            Exit::Yield(values) => flow(inst.results(), values),
            Exit::Continue(label, values) => flow(targets[label][0], values),
            Exit::Break(label, values) => flow(targets[label][1], values),
            Exit::Return(_) | Exit::Unreachable => {}
        });
    });
}

/// Whether an operation may run where it did not: all may, but a division that needs its guard.
pub(crate) fn can_speculate(function: &Function, op: Op) -> bool {
    match op {
        Op::Binary(Binary::DivU | Binary::RemU, _, b) => {
            function.as_constant(b).is_some_and(|b| b != 0)
        }
        Op::Binary(Binary::DivS | Binary::RemS, _, b) => {
            function.as_constant(b).is_some_and(|bits| bits != 0 && bits != function.ty(b).mask())
        }
        _ => true,
    }
}

/// The comparison that holds exactly when this one does not. NaN denies one to `Lt` and `Le`.
pub(crate) fn opposite(op: Compare, a: Value, b: Value) -> Option<(Compare, Value, Value)> {
    Some(match op {
        Compare::Eq => (Compare::Ne, a, b),
        Compare::Ne => (Compare::Eq, a, b),
        Compare::LtU => (Compare::LeU, b, a),
        Compare::LeU => (Compare::LtU, b, a),
        Compare::LtS => (Compare::LeS, b, a),
        Compare::LeS => (Compare::LtS, b, a),
        Compare::Lt | Compare::Le => return None,
    })
}

/// Whether an operation compares a sum with one of its own terms.
pub(crate) fn tests_overflow(definitions: &Definitions, op: Op) -> bool {
    let is_sum_of = |sum, term| matches!(definitions.get(sum), Some(Op::Binary(Binary::Add, a, b)) if a == term || b == term);
    matches!(op, Op::Compare(_, a, b) if is_sum_of(a, b) || is_sum_of(b, a))
}

/// The operation behind each value that a `Let` defines.
#[derive(Default)]
pub(crate) struct Definitions(Vec<Option<Op>>);

impl Definitions {
    pub(crate) fn of(body: &Block) -> Self {
        let mut definitions = Definitions::default();
        body.walk(&mut |statement| {
            if let Inst::Let(value, op) = statement.inst {
                definitions.set(value, op);
            }
        });
        definitions
    }

    pub(crate) fn get(&self, value: Value) -> Option<Op> {
        if value.index() < self.0.len() { self.0[value.index()] } else { None }
    }

    pub(crate) fn set(&mut self, value: Value, op: Op) {
        if self.0.len() <= value.index() {
            self.0.resize(2 * value.index() + 1, None);
        }
        self.0[value.index()] = Some(op);
    }
}
