//! Small questions about the form of code.

use crate::ir::{Binary, Block, Compare, Exit, Function, Inst, Op, Value};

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

/// The operation behind each value that a `Let` defines.
#[derive(Default)]
pub(crate) struct Definitions(Vec<Option<Op>>);

impl Definitions {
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
