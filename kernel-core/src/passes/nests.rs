//! Makes one loop of two, where the outer one starts with a search that it resumes on each turn.
//!
//! That is the shape of a loop over `filter`. In two loops, each thread would be at an element of
//! its own. In one, threads step through the array together.

use super::edit::{Substitution, each_body, translate};
use crate::analysis::shape::{each_use, holds};
use crate::ir::{Exit, Inst, Module, Statement};

pub(super) fn run(module: &mut Module) -> bool {
    each_body(module, |_, body| {
        let mut changed = false;
        body.walk_blocks_mut(&mut |block| {
            block.statements.iter_mut().for_each(|statement| changed |= merge(&mut statement.inst));
        });
        changed
    })
}

fn merge(outer: &mut Inst) -> bool {
    let Inst::Loop { params, body, .. } = &*outer else { return false };
    let Some(Statement { inst: Inst::Loop { initial: resumed, .. }, .. }) = body.statements.first()
    else {
        return false;
    };
    let mut uses = 0;
    each_use(body, &mut |value| uses += usize::from(resumed.contains(&value)));
    let only_resumes = params.iter().filter(|param| resumed.contains(param)).count() == uses;
    // Threads must still meet at a barrier, however long each has searched.
    let may_wait = holds(outer, &|inst| matches!(inst, Inst::Barrier | Inst::Call { .. }));
    if resumed.is_empty() || uses != resumed.len() || !only_resumes || may_wait {
        return false;
    }

    let Inst::Loop { label: round, params: carried, body, .. } = outer else { return false };
    let inner = &mut body.statements[0].inst;
    let Inst::Loop { label, params, initial, mut body, results } =
        std::mem::replace(inner, Inst::Barrier)
    else {
        unreachable!("it was just seen");
    };
    body.walk_blocks_mut(&mut |block| {
        if let Exit::Continue(target, values) = &block.exit
            && *target == label
        {
            let mut next = carried.clone();
            translate(&mut next, &initial, values);
            block.exit = Exit::Continue(*round, next);
        }
    });
    let mut merged = Substitution::default();
    merged.set_all(&params, &initial);
    merged.apply(&mut body);
    *inner = Inst::Scope { label, body, results };
    true
}
