//! Uses the ranges of integers: passes checks, settles comparisons, and picks cheaper operations.
//!
//! Only faults, overflows and divisions may rest on the launch. A variant that also knew its other
//! branches would suit too few other launches.

use super::edit::replace_results;
use crate::analysis::bounds::{Bounds, Operands};
use crate::analysis::proof::{Condition, Prover};
use crate::analysis::range::Range;
use crate::analysis::shape::{Definitions, tests_overflow};
use crate::ir::{Binary, Block, Builder, Convert, Inst, Module, Op, Statement, Type, Value};

pub(super) fn run(module: &mut Module) -> bool {
    for_launch(module, None, &mut Condition::default())
}

/// Adds what it relies on to the condition.
pub(super) fn for_launch(
    module: &mut Module,
    launch: Option<&[(u64, u64)]>,
    condition: &mut Condition,
) -> bool {
    let bounds = Bounds::of(module);
    let mut prover = Prover::new(&bounds.graph, launch);
    let mut changed = false;
    for id in module.callees_first() {
        let nodes = &bounds.functions[id.index()];
        let definitions = Definitions::of(&module.function(id).body);
        replace_results(&mut module.functions[id.index()], |b, position, inst| {
            let operands = nodes.operands[position];
            match *inst {
                Inst::Check { ref mut condition, .. }
                    if prover.claim(&[(operands[0], Range::between(Type::Bool, 1, 1))]) =>
                {
                    (*condition, changed) = (b.constant(Type::Bool, 1), true);
                    None
                }
                Inst::If { ref mut condition, ref then, ref otherwise, .. } => {
                    let avoids = u64::from(always_faults(b, otherwise));
                    if (avoids == 1 || always_faults(b, then))
                        && prover
                            .claim(&[(operands[0], Range::between(Type::Bool, avoids, avoids))])
                    {
                        (*condition, changed) = (b.constant(Type::Bool, avoids), true);
                    }
                    None
                }
                Inst::Let(result, op) => {
                    let (ty, node) = (b.ty(result), nodes.values[result.index()]);
                    let known = node.and_then(|node| match tests_overflow(&definitions, op) {
                        true => prover.claim_single(node, ty),
                        false => prover.always(node).single(),
                    });
                    changed |= known.is_some();
                    let known = known.map(|bits| b.constant(ty, bits));
                    known.or_else(|| cheaper(b, &mut prover, ty, op, operands))
                }
                _ => None,
            }
        });
    }
    prover.demand(condition);
    changed
}

fn always_faults(b: &Builder, block: &Block) -> bool {
    matches!(block.statements.last(), Some(Statement { inst: Inst::Check { condition, .. }, .. })
        if b.function.as_constant(*condition) == Some(0))
}

fn cheaper(
    b: &mut Builder,
    prover: &mut Prover,
    ty: Type,
    op: Op,
    nodes: Operands,
) -> Option<Value> {
    use Binary::*;
    let left = *prover.always(nodes[0]?);
    let (op, x, y) = match op {
        Op::Convert(Convert::SignExtend, x) if left.signed.0 >= 0 => {
            return Some(b.convert(Convert::ZeroExtend, x, Type::I64));
        }
        Op::Convert(Convert::FromUnsigned, x) if left.signed.0 >= 0 => {
            return Some(b.convert(Convert::FromSigned, x, ty));
        }
        Op::Binary(op, x, y) => (op, x, y),
        _ => return None,
    };
    let right = *prover.always(nodes[1]?);
    let either = |left: (i128, i128), right: (i128, i128), smaller: bool| {
        let in_order = (left.1 <= right.0).then_some(true).or((right.1 <= left.0).then_some(false));
        in_order.map(|in_order| if in_order == smaller { x } else { y })
    };
    match op {
        MinU | MaxU => either(left.unsigned, right.unsigned, op == MinU),
        MinS | MaxS => either(left.signed, right.signed, op == MinS),
        And => {
            let possible = (1u128 << (128 - left.unsigned.1.leading_zeros())) - 1;
            let possible = (possible >> left.zeros << left.zeros) as u64;
            (right.single()? & possible == possible).then_some(x)
        }
        ShrS if left.signed.0 >= 0 => Some(b.binary(ShrU, x, y)),
        RemU if left.unsigned.1 < right.unsigned.0 => Some(x),
        DivS | RemS => {
            let natural = Range::between(ty, 0, ty.mask() >> 1);
            (prover.claim(&[(nodes[0], natural), (nodes[1], natural)]))
                .then(|| b.binary(if op == DivS { DivU } else { RemU }, x, y))
        }
        // An index that wraps round an array, as in `(i + 1) % n`, needs no division.
        RemU if !right.single().is_some_and(u64::is_power_of_two) => {
            prover.claim(&[(nodes[2], Range::between(ty, 0, 1))]).then(|| {
                let wrapped = b.binary(Sub, x, y);
                b.binary(MinU, x, wrapped)
            })
        }
        _ => None,
    }
}
