//! Makes constants of the launch's integers that a kernel divides by, or that bound a short loop.
//!
//! `i / width` becomes a multiplication, and a loop over a filter's radius unrolls. The variant then
//! suits only launches with the same values.

use super::edit::Substitution;
use crate::analysis::bounds::Bounds;
use crate::analysis::loops::Loops;
use crate::analysis::proof::{Condition, Prover};
use crate::interpret::evaluate;
use crate::ir::{Binary, Function, Inst, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most turns in a short loop.
const SHORT: u64 = 16;

pub(super) fn run(module: &mut Module, launch: &[(u64, u64)], condition: &mut Condition) -> bool {
    let wanted = wanted(module.function(module.entry), launch);
    if wanted.is_empty() {
        return false;
    }
    let bounds = Bounds::of(module);
    let mut prover = Prover::new(&bounds.graph, Some(launch));
    let (nodes, entry) =
        (&bounds.functions[module.entry.index()], &mut module.functions[module.entry.index()]);
    let mut pinned = Substitution::default();
    for param in entry.params.clone().into_iter().filter(|param| wanted.contains(param)) {
        let ty = entry.ty(param);
        if let Some(bits) = nodes.values[param.index()].and_then(|it| prover.claim_single(it, ty)) {
            pinned.set(param, entry.constant(ty, bits));
        }
    }
    pinned.apply(&mut entry.body);
    prover.demand(condition);
    !pinned.is_empty()
}

/// The values that are worth knowing, and all that they are computed from.
fn wanted(entry: &Function, launch: &[(u64, u64)]) -> FxHashSet<Value> {
    let loops = Loops::of(entry, &entry.body);
    let singles = entry.params.iter().zip(launch);
    let mut known: FxHashMap<Value, u64> = singles
        .filter(|&(&param, (least, greatest))| least == greatest && entry.ty(param).is_integer())
        .map(|(&param, &(bits, _))| (param, bits))
        .collect();
    // Where each counter starts.
    let mut starts: FxHashMap<Value, Value> = FxHashMap::default();
    let mut pending = Vec::new();
    entry.body.walk(&mut |statement| {
        let bits = |value: Value| entry.as_constant(value).or_else(|| known.get(&value).copied());
        let (result, op) = match &statement.inst {
            Inst::Let(result, op) => (*result, *op),
            Inst::Loop { params, initial, .. } => {
                let all = params.iter().copied().zip(initial.iter().copied());
                return starts.extend(all.filter(|(param, _)| loops.counters.contains_key(param)));
            }
            _ => return,
        };
        let mut complete = true;
        op.operands(|&value| complete &= bits(value).is_some());
        match op {
            _ if complete => {
                let operand = |value| (entry.ty(value), bits(value).unwrap_or(0));
                let found = evaluate(op, entry.ty(result), operand);
                known.extend(found.map(|bits| (result, bits)));
            }
            Op::Binary(Binary::DivU | Binary::DivS | Binary::RemU | Binary::RemS, _, divisor) => {
                pending.extend(bits(divisor).map(|_| divisor));
            }
            Op::Compare(_, a, b) => {
                for (counter, end) in [(a, b), (b, a)] {
                    if let Some(&start) = starts.get(&counter)
                        && let (Some(from), Some(to)) = (bits(start), bits(end))
                        && let mask = entry.ty(end).mask()
                        && (to.wrapping_sub(from) & mask).min(from.wrapping_sub(to) & mask) <= SHORT
                    {
                        pending.extend([start, end]);
                    }
                }
            }
            _ => {}
        }
    });

    let mut wanted = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if entry.as_constant(value).is_none()
            && wanted.insert(value)
            && let Some(op) = loops.definitions.get(value)
        {
            op.operands(|&operand| pending.push(operand));
        }
    }
    wanted
}
