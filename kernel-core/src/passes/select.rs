//! Replaces branches by selection where running both arms costs less than choosing one.

use super::edit::{each_body, take};
use crate::analysis::shape::{can_speculate, yields};
use crate::ir::{Binary, Block, Exit, Function, Inst, Module, Op, Statement, Type, Unary, Value};

/// The most that may run in vain, in simple operations.
const MAX_COST: usize = 8;

pub(super) fn run(module: &mut Module) -> bool {
    each_body(module, |function, body| {
        let mut changed = false;
        body.walk_blocks_mut(&mut |block| {
            if block.statements.iter().any(|statement| matches!(statement.inst, Inst::If { .. })) {
                for statement in std::mem::take(&mut block.statements) {
                    changed |= convert(function, statement, &mut block.statements);
                }
            }
        });
        changed
    })
}

/// Appends a statement or what replaces it, and tells which.
fn convert(function: &mut Function, mut statement: Statement, out: &mut Vec<Statement>) -> bool {
    let at = statement.at;
    let Inst::If { condition, then, otherwise, results } = &mut statement.inst else {
        out.push(statement);
        return false;
    };
    let (condition, mut changed) = (*condition, false);
    if yields(then) && yields(otherwise) {
        let cost =
            cost(function, &then.statements).saturating_add(cost(function, &otherwise.statements));
        let whole = cost <= MAX_COST;
        if whole {
            out.append(&mut then.statements);
            out.append(&mut otherwise.statements);
        }
        // A result that is constant in both arms needs no branch, whatever else the arms do.
        let mut selects = Vec::new();
        let pairs = then.exit.values().iter().zip(otherwise.exit.values());
        for (result, (&a, &b)) in results.iter_mut().zip(pairs) {
            if whole || function.as_constant(a).and(function.as_constant(b)).is_some() {
                let result = std::mem::replace(result, function.new_value(function.ty(a)));
                selects
                    .push(Statement { inst: Inst::Let(result, Op::Select(condition, a, b)), at });
            }
        }
        changed = whole || !selects.is_empty();
        out.append(&mut selects);
        if whole {
            return true;
        }
        if results.is_empty() {
            changed |= join_conditions(function, &mut statement, out);
        }
    }
    out.push(statement);
    changed
}

/// Makes one `If` of two, where the outer one holds little but the inner one.
fn join_conditions(
    function: &mut Function,
    outer: &mut Statement,
    out: &mut Vec<Statement>,
) -> bool {
    let Some((outer_holds, arm)) = only_arm(&mut outer.inst) else { return false };
    let Some((inner, before)) = arm.statements.split_last_mut() else { return false };
    if cost(function, before) > MAX_COST || !inner.inst.results().is_empty() {
        return false;
    }
    let Some((inner_holds, inner_arm)) = only_arm(&mut inner.inst) else { return false };
    let then = take(inner_arm);
    let inner = arm.statements.pop().expect("it was just seen");
    out.append(&mut arm.statements);

    let mut define = |op: Op| {
        let value = function.new_value(Type::Bool);
        out.push(Statement { inst: Inst::Let(value, op), at: inner.at });
        value
    };
    let mut literal = |(condition, holds): (Value, bool)| match holds {
        true => condition,
        false => define(Op::Unary(Unary::Not, condition)),
    };
    let (a, b) = (literal(outer_holds), literal(inner_holds));
    let condition = define(Op::Binary(Binary::And, a, b));
    let otherwise = Block::new(Exit::Yield(Vec::new()));
    outer.inst = Inst::If { condition, then, otherwise, results: Vec::new() };
    true
}

/// Of an `If` with an arm that does nothing: the other arm, and the value of the condition there.
fn only_arm(inst: &mut Inst) -> Option<((Value, bool), &mut Block)> {
    let Inst::If { condition, then, otherwise, .. } = inst else { return None };
    let idle = |arm: &Block| arm.statements.is_empty() && yields(arm);
    match (idle(then), idle(otherwise)) {
        (false, true) => Some(((*condition, true), then)),
        (true, false) => Some(((*condition, false), otherwise)),
        _ => None,
    }
}

/// What it costs to run statements in vain. It is too much if they may not run at all.
fn cost(function: &Function, statements: &[Statement]) -> usize {
    if statements.len() > MAX_COST {
        return usize::MAX;
    }
    let each = statements.iter().map(|statement| match statement.inst {
        Inst::Let(_, op) if can_speculate(function, op) => match op {
            Op::Binary(Binary::Div, ..) | Op::Unary(Unary::Sqrt, _) => usize::MAX,
            Op::Binary(Binary::DivU | Binary::DivS | Binary::RemU | Binary::RemS, ..) => 4,
            _ => 1,
        },
        _ => usize::MAX,
    });
    each.fold(0, usize::saturating_add)
}
