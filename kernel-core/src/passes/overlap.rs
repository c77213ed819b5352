//! Overlaps several turns of a loop that only reads, and keeps a check, such as a sparse row's.
//!
//! A GPU hides the wait for memory by starting many loads at once, and none may pass a check. So a
//! new loop takes the turns in batches, with no branch: each load runs only if its own turn has
//! passed its tests. It gives up a batch in which a check failed. The original loop follows, and
//! either ends at once or finds that fault.

use super::edit::{Renamer, rebuild, take, values_like};
use crate::analysis::loops::Loops;
use crate::analysis::shape::{as_guard, can_speculate, has_exit};
use crate::ir::{
    Binary, Block, Builder, Exit, Function, Inst, Module, Statement, Type, Unary, Value,
};
use rustc_hash::FxHashMap;

/// The largest body that is copied.
const MAX_SIZE: usize = 48;
const TURNS: usize = 4;

/// What a value of a turn is computed from, as a set of these bits. A load hides its index.
type Origin = u8;
const COUNTER: Origin = 1;
const LOADED: Origin = 2;
/// The other parameters of the loop, which wait for the turn before.
const CARRIED: Origin = 4;

pub(super) fn run(module: &mut Module) -> bool {
    let mut changed = false;
    for function in &mut module.functions {
        let loops = Loops::of(function, &function.body);
        rebuild(function, |b, body| statements(b, body, &loops, &mut changed));
    }
    changed
}

fn statements(b: &mut Builder, block: Block, loops: &Loops, changed: &mut bool) -> Exit {
    for Statement { mut inst, at } in block.statements {
        let origins = origins(&b.function, loops, &inst);
        inst.blocks_mut(|inner| *inner = b.block(|b| statements(b, take(inner), loops, changed)));
        b.at = at;
        if let (Inst::Loop { params, initial, body, .. }, Some(origins)) = (&mut inst, origins) {
            *initial = batches(b, params, std::mem::take(initial), body, &origins);
            *changed = true;
        }
        b.at = at;
        b.push(inst);
    }
    block.exit
}

/// For a loop that suits: the origin of the condition of each statement that has one.
///
/// A turn's loads may rest on earlier turns' tests of counters, and so wait for them. They cannot
/// rest on earlier tests of data, if those say nothing of a counter and no index is carried.
fn origins(function: &Function, loops: &Loops, inst: &Inst) -> Option<Vec<Origin>> {
    let Inst::Loop { label, params, body, .. } = inst else { return None };
    let goes_round = |exit: &Exit| matches!(exit, Exit::Continue(to, _) if to == label);
    if !goes_round(&body.exit) || body.statements.len() > MAX_SIZE {
        return None;
    }
    let kind = |param| if loops.counters.contains_key(param) { COUNTER } else { CARRIED };
    let mut known: FxHashMap<Value, Origin> = params.iter().map(|it| (*it, kind(it))).collect();
    let (mut guards, mut checks, mut loads, mut origins) = (0, 0, 0, Vec::new());
    for Statement { inst, .. } in &body.statements {
        let of = |value: &Value| known.get(value).copied().unwrap_or(0);
        let mut origin = 0;
        match inst {
            Inst::Let(_, op) if can_speculate(function, *op) => op.operands(|it| origin |= of(it)),
            Inst::Load { address, .. } if of(&address.index) & CARRIED == 0 => {
                (origin, loads) = (LOADED, loads + 1);
            }
            Inst::Check { condition, .. } if matches!(of(condition), COUNTER | LOADED) => {
                (origin, checks) = (of(condition), checks + 1);
            }
            Inst::If { condition, results, .. }
                if as_guard(inst).is_some()
                    && results.is_empty()
                    && of(condition) == COUNTER
                    && guards + checks + loads == 0
                    && !has_exit(inst, &goes_round) =>
            {
                guards += 1;
            }
            _ => return None,
        }
        known.extend(inst.results().iter().map(|&result| (result, origin)));
        origins.push(origin);
    }
    (guards == 1 && checks > 0 && loads > 0).then_some(origins)
}

/// Appends the loop over batches, and gives the parameters for the turn after them.
fn batches(
    b: &mut Builder,
    params: &[Value],
    initial: Vec<Value>,
    body: &Block,
    origins: &[Origin],
) -> Vec<Value> {
    let label = b.function.new_label();
    let [carried, results] = [(); 2].map(|()| values_like(&mut b.function, params));
    let go_on_if = |b: &mut Builder, condition| {
        let leave = |_: &mut Builder| Exit::Break(label, carried.clone());
        b.if_else(condition, &[], |_| Exit::Yield(Vec::new()), leave);
    };
    let batch = b.block(|b| {
        let yes = b.constant(Type::Bool, 1);
        // Whether the counters have passed every test, and whether no check has failed.
        let (mut live, mut sound) = (yes, yes);
        // What the loop would hold if it went on, and what it holds.
        let (mut running, mut kept) = (carried.clone(), carried.clone());
        for nth in 0..TURNS {
            let mut turn = body.clone();
            Renamer::within(&mut b.function).binding(params, &running).block(&mut turn);
            let mut reached = live;
            for (Statement { inst, at }, &origin) in turn.statements.into_iter().zip(origins) {
                b.at = at;
                match inst {
                    Inst::Check { condition, .. } => {
                        let skipped = b.unary(Unary::Not, reached);
                        let passed = b.binary(Binary::Or, skipped, condition);
                        sound = b.binary(Binary::And, sound, passed);
                        reached = b.binary(Binary::And, reached, condition);
                        if origin == COUNTER {
                            live = b.binary(Binary::And, live, condition);
                        }
                    }
                    Inst::Load { address, results } => {
                        let loaded = values_like(&mut b.function, &results);
                        let zeros = results.iter().map(|&it| b.constant(b.ty(it), 0)).collect();
                        let then = b.block(|b| {
                            b.push(Inst::Load { address, results: loaded.clone() });
                            Exit::Yield(loaded)
                        });
                        let otherwise = Block::new(Exit::Yield(zeros));
                        b.push(Inst::If { condition: reached, then, otherwise, results });
                    }
                    _ => match as_guard(&inst) {
                        Some((test, goes_on)) => {
                            let test = if goes_on { test } else { b.unary(Unary::Not, test) };
                            match nth {
                                0 => go_on_if(b, test),
                                _ => live = b.binary(Binary::And, live, test),
                            }
                            reached = live;
                        }
                        None => b.push(inst),
                    },
                }
            }
            running = turn.exit.values().to_vec();
            kept = running.iter().zip(kept).map(|(&new, old)| b.select(live, new, old)).collect();
        }
        go_on_if(b, sound);
        Exit::Continue(label, kept)
    });
    b.push(Inst::Loop {
        label,
        params: carried.clone(),
        initial,
        body: batch,
        results: results.clone(),
    });
    results
}
