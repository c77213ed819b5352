//! Accesses every cell of a short private array and selects, where its index varies.
//!
//! The array can then become values. In SIMD lanes that replaces a gather and a scatter, and on a
//! GPU it saves a trip to memory.

use super::edit::{rebuild, take};
use crate::analysis::shape::each_flow;
use crate::backend::Capabilities;
use crate::ir::{
    Address, Binary, Block, Builder, Compare, Exit, Function, Inst, Module, Op, Space, Statement,
    Value,
};
use rustc_hash::FxHashMap;

/// The longest array that is spread, on a GPU and in lanes.
const MAX_CELLS: [u32; 2] = [4, 16];
/// The most selections that one array may cost.
const MAX_COST: u32 = 160;

pub(super) fn run(module: &mut Module, target: &Capabilities) -> bool {
    let len = |address: &Address| match module.memory(address.memory).space {
        Space::Private { cell, len } if (address.stride, address.offset) == (cell.size(), 0) => len,
        _ => u32::MAX,
    };
    let entry = module.function(module.entry);
    let varying = varying(entry);
    // For each memory: its length, its cost, and whether threads differ in an index.
    let mut arrays: FxHashMap<_, (u32, u32, bool)> = FxHashMap::default();
    for id in module.callees_first() {
        module.function(id).body.walk(&mut |statement| {
            let Some(address) = statement.inst.address() else { return };
            let (longest, cost, varies) = arrays.entry(address.memory).or_default();
            if id != module.entry {
                *cost = u32::MAX;
            } else if entry.as_constant(address.index).is_none() {
                (*longest, *cost) = (len(address).max(*longest), cost.saturating_add(len(address)));
                *varies |= varying[address.index.index()] || !target.lanes;
            }
        });
    }
    arrays.retain(|_, &mut (len, cost, varies)| {
        varies && len <= MAX_CELLS[usize::from(target.lanes)] && cost <= MAX_COST
    });
    if !arrays.is_empty() {
        let len = |address: &Address| arrays.get(&address.memory).map(|&(len, ..)| len);
        rebuild(&mut module.functions[module.entry.index()], |b, body| statements(b, body, &len));
    }
    !arrays.is_empty()
}

/// The values that are computed from a thread's position or from memory. It only guides a choice.
fn varying(function: &Function) -> Vec<bool> {
    let (mut users, mut pending) = (vec![Vec::new(); function.value_count()], Vec::new());
    each_flow(&function.body, &mut |receiver, value| users[value.index()].push(receiver));
    function.body.walk(&mut |statement| match &statement.inst {
        Inst::Let(result, Op::LocalId(_)) => pending.push(*result),
        Inst::Let(result, op) => op.operands(|value| users[value.index()].push(*result)),
        inst
        @ (Inst::Load { .. } | Inst::Atomic { .. } | Inst::Call { .. } | Inst::Host { .. }) => {
            pending.extend(inst.results())
        }
        _ => {}
    });
    let mut varying = vec![false; function.value_count()];
    while let Some(value) = pending.pop() {
        varying[value.index()] = true;
        pending.append(&mut users[value.index()]);
    }
    varying
}

fn statements(b: &mut Builder, block: Block, len: &impl Fn(&Address) -> Option<u32>) -> Exit {
    // What was last loaded from a place, and its sums, while nothing has been stored since.
    let mut loaded: Option<(Address, Value)> = None;
    let mut increments: FxHashMap<Value, Value> = FxHashMap::default();
    for Statement { mut inst, at } in block.statements {
        inst.blocks_mut(|inner| *inner = b.block(|b| statements(b, take(inner), len)));
        b.at = at;
        let variable =
            inst.address().filter(|address| b.function.as_constant(address.index).is_none());
        let array = variable.and_then(|&address| Some((address, len(&address)?)));
        match (&inst, array) {
            (Inst::Load { results, .. }, Some((address, len))) => {
                load(b, address, len, results[0]);
                (loaded, increments) = (Some((address, results[0])), FxHashMap::default());
            }
            (Inst::Store { values, .. }, Some((address, len))) => {
                let in_place = loaded.take().is_some_and(|(from, _)| from == address);
                store(b, address, len, values[0], increments.get(&values[0]).filter(|_| in_place));
            }
            (&Inst::Let(sum, op), _) => {
                if let (Op::Binary(Binary::Add, x, y), Some((_, old))) = (op, loaded)
                    && b.ty(sum).is_integer()
                    && (x == old || y == old)
                {
                    increments.insert(sum, if x == old { y } else { x });
                }
                b.push(inst);
            }
            _ => {
                loaded = None;
                b.push(inst);
            }
        }
    }
    block.exit
}

/// One cell of an array, what it holds, and whether it is the one at `address`.
fn cell(b: &mut Builder, address: Address, nth: u32) -> (Address, Value, Value) {
    let cell = Address { index: b.constant(b.ty(address.index), nth.into()), ..address };
    (cell, b.load(cell), b.compare(Compare::Eq, address.index, cell.index))
}

fn load(b: &mut Builder, address: Address, len: u32, result: Value) {
    let mut chosen = None;
    for nth in 0..len {
        let (_, old, hit) = cell(b, address, nth);
        let next = if nth + 1 == len { result } else { b.function.new_value(b.ty(old)) };
        b.push(Inst::Let(next, Op::Select(hit, old, chosen.unwrap_or(old))));
        chosen = Some(next);
    }
}

/// If the value is the cell's own plus an `increment`, each cell adds that or nothing.
fn store(b: &mut Builder, address: Address, len: u32, value: Value, increment: Option<&Value>) {
    for nth in 0..len {
        let (cell, old, hit) = cell(b, address, nth);
        let new = match increment {
            Some(&increment) => {
                let zero = b.constant(b.ty(old), 0);
                let added = b.select(hit, increment, zero);
                b.binary(Binary::Add, old, added)
            }
            None => b.select(hit, value, old),
        };
        b.store(cell, new);
    }
}
