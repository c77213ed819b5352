//! Flattens long chains of `else if`, since targets with structured control flow limit its depth.
//!
//! Each link of a chain is an `If` that ends an arm of the one before. A long chain becomes one
//! `Scope`, in which the links follow each other and break out when they are taken.

use super::rewrite;
use crate::ir::{Block, Exit, Function, Inst, Module, Statement, Value};

/// Chains of up to this many links stay as they are, which drivers optimise best.
const LONGEST: usize = 8;

/// Leaves no chain of more than [`LONGEST`] links.
pub(super) fn flatten(module: &mut Module) {
    for function in &mut module.functions {
        let (mut builder, mut body) = rewrite::reopen(function);
        flatten_block(&mut builder.function, &mut body);
        *function = builder.function;
        function.body = body;
    }
}

fn flatten_block(function: &mut Function, block: &mut Block) {
    for statement in &mut block.statements {
        let links = std::iter::successors(Some(&statement.inst), |inst| Some(next_link(inst)?.1));
        if links.take(LONGEST + 1).count() > LONGEST {
            let first = std::mem::replace(&mut statement.inst, Inst::Barrier);
            statement.inst = unchain(function, Statement { inst: first, at: statement.at });
        }
        statement.inst.blocks_mut(|inner| flatten_block(function, inner));
    }
}

/// The `If` whose results are the results of this one, and whether it is in the first arm.
fn next_link(inst: &Inst) -> Option<(bool, &Inst)> {
    let Inst::If { then, otherwise, .. } = inst else { return None };
    [(false, otherwise), (true, then)].into_iter().find_map(|(in_then, arm)| {
        let last = &arm.statements.last()?.inst;
        let linked = matches!((last, &arm.exit), (Inst::If { results, .. }, Exit::Yield(values)) if results == values);
        linked.then_some((in_then, last))
    })
}

fn unchain(function: &mut Function, mut link: Statement) -> Inst {
    let label = function.new_label();
    let results: Vec<Value> = link.inst.results().to_vec();
    let leave = |arm: &mut Block| {
        if let Exit::Yield(values) = &mut arm.exit {
            arm.exit = Exit::Break(label, std::mem::take(values));
        }
    };
    let mut statements = Vec::new();
    loop {
        let next = next_link(&link.inst).map(|(in_then, _)| in_then);
        let Inst::If { then, otherwise, results: unused, .. } = &mut link.inst else {
            unreachable!("a link is an `If`")
        };
        let (onward, taken) =
            if next == Some(true) { (then, otherwise) } else { (otherwise, then) };
        let mut rest = std::mem::replace(onward, Block::new(Exit::Yield(Vec::new())));
        leave(taken);
        unused.clear();
        statements.push(link);
        let following = next.and_then(|_| rest.statements.pop());
        statements.append(&mut rest.statements);
        let Some(following) = following else {
            leave(&mut rest);
            return Inst::Scope { label, body: Block { statements, exit: rest.exit }, results };
        };
        link = following;
    }
}
