//! Takes several turns of a loop at once, where they read or write 16 aligned bytes of one row.
//!
//! [`runs`](super::runs) then makes one access of them. The original loop follows, for the last few
//! turns. A driver cannot do this, as it does not know that a row's length keeps the alignment.

use super::edit::{Renamer, Substitution, rebuild, take, values_like};
use crate::analysis::bounds::Bounds;
use crate::analysis::linear::Linear;
use crate::analysis::loops::Loops;
use crate::analysis::proof::{Condition, Prover};
use crate::analysis::range::Range;
use crate::analysis::shape::{as_guard, has_exit, holds, may_leave, opposite, size};
use crate::ir::{
    Binary, Block, Builder, Compare, Exit, Function, Inst, Label, Module, Op, Space, Statement,
    Value,
};
use rustc_hash::FxHashMap;

/// The largest body that is copied.
const MAX_SIZE: usize = 120;
const RUN_BYTES: u32 = 16;

/// A loop that ends by one test, of a counter that grows by one.
struct Counted {
    label: Label,
    /// The position of the test in the body, and that of the counter among the parameters.
    guard: usize,
    counter: usize,
    end: Value,
    signed: bool,
    rows: Vec<Row>,
}

/// An access that moves to the next cell on each turn.
struct Row {
    /// Its index on the first turn.
    first: Linear,
    /// The turns in which it covers a run.
    turns: u32,
}

impl Row {
    /// Whether it starts a run, given how many of each value's low bits are zero.
    fn is_aligned(&self, mut zeros: impl FnMut(Value) -> u32) -> bool {
        let mut zeros_of = |&((x, y), factor): &((Value, Option<Value>), u64)| {
            factor.trailing_zeros() + zeros(x) + y.map_or(0, &mut zeros)
        };
        self.first.constant.is_multiple_of(self.turns.into())
            && self.first.terms.iter().all(|term| zeros_of(term) >= self.turns.ilog2())
    }
}

fn counted_loops(module: &Module, function: &Function) -> Vec<Counted> {
    let (loops, mut found) = (Loops::of(function, &function.body), Vec::new());
    function
        .body
        .walk(&mut |statement| found.extend(counted(module, function, &loops, &statement.inst)));
    found
}

fn counted(module: &Module, function: &Function, loops: &Loops, inst: &Inst) -> Option<Counted> {
    let Inst::Loop { label, params, initial, body, .. } = inst else { return None };
    let guard = body.statements.iter().position(|s| !matches!(s.inst, Inst::Let(..)))?;
    let (test, rest) = (&body.statements[guard].inst, &body.statements[guard + 1..]);
    let goes_round = |exit: &Exit| matches!(exit, Exit::Continue(to, _) if to == label);
    let is_heavy =
        |inst: &Inst| matches!(inst, Inst::Loop { .. } | Inst::Call { .. } | Inst::Barrier);
    if !goes_round(&body.exit)
        || rest.iter().any(|s| holds(&s.inst, &is_heavy) || may_leave(&s.inst))
        || has_exit(test, &goes_round)
        || size(body) > MAX_SIZE
    {
        return None;
    }
    let (condition, goes_on) = as_guard(test)?;
    let Op::Compare(op, a, b) = loops.definitions.get(condition)? else { return None };
    let (op, counter, end) = if goes_on { (op, a, b) } else { opposite(op, a, b)? };
    let counts = |value: Value| {
        let by_one = loops.counters.get(&value).filter(|counter| {
            counter.op == Binary::Add && function.as_constant(counter.step) == Some(1)
        });
        by_one.and(params.iter().position(|&param| param == value))
    };
    let is_fixed = |value| loops.depth(value) < loops.depth(counter);
    let counter =
        counts(counter).filter(|_| is_fixed(end) && !matches!(op, Compare::Eq | Compare::Ne))?;

    let rows = rest.iter().filter_map(|statement| {
        let address =
            statement.inst.address().filter(|a| a.stride == a.cell.size() && a.stride >= 4)?;
        let (Space::Global { .. } | Space::Shared { .. }) = module.memory(address.memory).space
        else {
            return None;
        };
        let mut first = Linear::of(function, &loops.definitions, address.index);
        let mut moving =
            first.terms.extract_if(.., |((x, y), _)| !is_fixed(*x) || !y.is_none_or(is_fixed));
        let (Some(((counter, None), 1)), None) = (moving.next(), moving.next()) else {
            return None;
        };
        drop(moving);
        let start = Linear::of(function, &loops.definitions, initial[counts(counter)?]);
        (address.offset == 0)
            .then(|| Row { first: first.plus(&start, 1), turns: RUN_BYTES / address.stride })
    });
    let (rows, signed): (Vec<Row>, _) = (rows.collect(), matches!(op, Compare::LtS | Compare::LeS));
    (!rows.is_empty()).then_some(Counted { label: *label, guard, counter, end, signed, rows })
}

/// Where rows are aligned because parameters are multiples of four in this launch, demands that
/// they stay so, and clears their low bits to show it.
pub(super) fn align(module: &mut Module, launch: &[(u64, u64)], condition: &mut Condition) {
    let entry = module.function(module.entry);
    let is_multiple = |value: Value| {
        let position = entry.params.iter().position(|&param| param == value);
        position.is_some_and(|at| launch[at].0 == launch[at].1 && launch[at].0.is_multiple_of(4))
    };
    let mut wanted = Vec::new();
    for row in counted_loops(module, entry).iter().flat_map(|counted| &counted.rows) {
        if row.is_aligned(|value| if is_multiple(value) { 2 } else { 0 }) {
            let values = row.first.terms.iter().flat_map(|&((x, y), _)| [Some(x), y]).flatten();
            wanted.extend(values.filter(|&value| is_multiple(value)));
        }
    }
    if wanted.is_empty() {
        return;
    }
    let bounds = Bounds::of(module);
    let (mut prover, nodes) =
        (Prover::new(&bounds.graph, Some(launch)), &bounds.functions[module.entry.index()]);
    rebuild(&mut module.functions[module.entry.index()], |b, mut body| {
        let mut cleared = Substitution::default();
        for param in b.function.params.clone().into_iter().filter(|param| wanted.contains(param)) {
            if prover.claim(&[(nodes.values[param.index()], Range::multiples(b.ty(param), 2))]) {
                cleared.set(param, b.binary_with(Binary::And, param, !3));
            }
        }
        cleared.apply(&mut body);
        b.extend(body.statements);
        body.exit
    });
    prover.demand(condition);
}

pub(super) fn run(module: &mut Module) -> bool {
    let functions = module.callees_first().into_iter();
    let found: Vec<_> =
        functions.map(|id| (id, counted_loops(module, module.function(id)))).collect();
    if found.iter().all(|(_, loops)| loops.is_empty()) {
        return false;
    }
    let bounds = Bounds::of(module);
    let (ranges, mut changed) = (bounds.graph.solve(&[]), false);
    for (id, loops) in found {
        let zeros = |value: Value| {
            bounds.functions[id.index()].values[value.index()].map_or(0, |node| ranges[node].zeros)
        };
        let with_turns = |counted: Counted| {
            let turns = counted
                .rows
                .iter()
                .filter(|row| row.is_aligned(zeros))
                .map(|row| row.turns)
                .max()?;
            Some((counted.label, (counted, turns)))
        };
        let chosen: FxHashMap<_, _> = loops.into_iter().filter_map(with_turns).collect();
        changed |= !chosen.is_empty();
        rebuild(&mut module.functions[id.index()], |b, body| statements(b, body, &chosen));
    }
    changed
}

fn statements(b: &mut Builder, block: Block, chosen: &FxHashMap<Label, (Counted, u32)>) -> Exit {
    for Statement { mut inst, at } in block.statements {
        inst.blocks_mut(|inner| *inner = b.block(|b| statements(b, take(inner), chosen)));
        b.at = at;
        if let Inst::Loop { label, params, initial, body, .. } = &mut inst
            && let Some((counted, turns)) = chosen.get(label)
        {
            *initial = batches(b, counted, *turns, params, std::mem::take(initial), body);
        }
        b.at = at;
        b.push(inst);
    }
    block.exit
}

/// Appends the loop over whole batches, and gives the parameters for the turn after them.
fn batches(
    b: &mut Builder,
    counted: &Counted,
    turns: u32,
    params: &[Value],
    initial: Vec<Value>,
    body: &Block,
) -> Vec<Value> {
    let (ty, ahead) = (b.ty(counted.end), u64::from(turns) - 1);
    let (larger, less, least) = match counted.signed {
        true => (Binary::MaxS, Compare::LtS, 1 << (ty.bits() - 1)),
        false => (Binary::MaxU, Compare::LtU, 0),
    };
    let end = b.binary_with(larger, counted.end, least + ahead);
    let limit = b.binary_with(Binary::Sub, end, ahead);
    let label = b.function.new_label();
    let [carried, results] = [(); 2].map(|()| values_like(&mut b.function, params));
    let batch = b.block(|b| {
        let whole = b.compare(less, carried[counted.counter], limit);
        b.if_else(whole, &[], |_| Exit::Yield(Vec::new()), |_| Exit::Break(label, carried.clone()));
        let mut values = carried.clone();
        for _ in 0..turns {
            let mut turn = body.clone();
            turn.statements.remove(counted.guard);
            Renamer::within(&mut b.function).binding(params, &values).block(&mut turn);
            values = turn.exit.values().to_vec();
            b.extend(turn.statements);
        }
        Exit::Continue(label, values)
    });
    b.push(Inst::Loop { label, params: carried, initial, body: batch, results: results.clone() });
    results
}
