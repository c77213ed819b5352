//! Keeps within what lavapipe can nest. Past 80 levels it crashes the process.
//!
//! It counts after inlining every call, and after a rewrite of its own: what follows a *guard*, a
//! statement that may jump out of its block, is moved into the guard's other arm. So a hundred
//! bounds checks in a row are a hundred levels.
//!
//! The rewrite needs a block that is sure to end in the same jump. Where that goes too deep, such
//! jumps are made to depend on a zero that the driver cannot see. That leaves only `continue`.

use anykern_core::backend::DriverError;
use anykern_core::ir::{Block, Exit, Inst, Module};

/// Whether a module's jumps must be hidden for it to stay within `limit` levels.
pub(super) fn must_hide_jumps(module: &Module, limit: u32) -> Result<bool, DriverError> {
    if levels(module, false) <= limit {
        return Ok(false);
    }
    match levels(module, true) {
        needed if needed <= limit => Ok(true),
        needed => {
            let what = "nested blocks, counted through calls";
            Err(DriverError::Limit { what, needed: needed.into(), limit: limit.into() })
        }
    }
}

/// The kinds of jump that leave a statement or a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Jumps {
    pub breaks: bool,
    pub continues: bool,
    pub returns: bool,
}

impl Jumps {
    /// Those of a block's guards, without its own exit.
    pub(super) fn before_exit(block: &Block) -> Jumps {
        let each = block.statements.iter().map(|statement| Jumps::of(&statement.inst));
        each.fold(Jumps::default(), Jumps::or)
    }

    fn of(inst: &Inst) -> Jumps {
        let mut all = Jumps::default();
        inst.blocks(|block| {
            all = all.or(Jumps::before_exit(block)).or(Jumps {
                breaks: matches!(block.exit, Exit::Break(..)),
                continues: matches!(block.exit, Exit::Continue(..)),
                returns: matches!(block.exit, Exit::Return(_)),
            });
        });
        match inst {
            Inst::If { .. } => all,
            _ => Jumps { returns: all.returns, ..Jumps::default() },
        }
    }

    fn or(self, other: Jumps) -> Jumps {
        Jumps {
            breaks: self.breaks | other.breaks,
            continues: self.continues | other.continues,
            returns: self.returns | other.returns,
        }
    }
}

/// Branches and loops have a stack each.
#[derive(Clone, Copy, Default)]
struct Depth {
    branches: u32,
    loops: u32,
}

fn levels(module: &Module, hidden: bool) -> u32 {
    let mut functions = vec![Depth::default(); module.functions.len()];
    for id in module.callees_first() {
        let body = &module.function(id).body;
        functions[id.index()] = depth(body, hidden, &functions);
        functions[id.index()].loops += u32::from(hidden && Jumps::before_exit(body).returns);
    }
    let Depth { branches, loops } = functions[module.entry.index()];
    branches.max(loops)
}

fn depth(block: &Block, hidden: bool, functions: &[Depth]) -> Depth {
    let (mut deepest, mut guards) = (Depth::default(), 0);
    for statement in &block.statements {
        let mut reach = |inner: Depth, branches: u32, loops: u32| {
            deepest.branches = deepest.branches.max(guards + branches + inner.branches);
            deepest.loops = deepest.loops.max(loops + inner.loops);
        };
        match &statement.inst {
            Inst::Call { function, .. } => reach(functions[function.index()], 0, 0),
            inst @ Inst::If { .. } => inst.blocks(|arm| reach(depth(arm, hidden, functions), 1, 0)),
            inst => inst.blocks(|body| reach(depth(body, hidden, functions), 0, 1)),
        }
        let Jumps { breaks, continues, returns } = Jumps::of(&statement.inst);
        guards += u32::from(continues || !hidden && (breaks || returns));
    }
    deepest
}
