//! The entry of [`Plan::Tallied`](super::Plan::Tallied), and the arrays that it suits.
//!
//! A GPU makes atomics on one cell one at a time, so a histogram of few bins keeps most of it idle.
//! If no thread looks at the array, each group can count in shared memory, and hand in its totals.

use super::Source;
use super::entry::Entry;
use crate::analysis::shape::each_use;
use crate::ir::{
    Address, AtomicOp, Binary, Cell, Compare, Exit, Inst, MemoryId, Module, Space, Type, Value,
};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// A global array of 32-bit cells that a kernel changes by one atomic operation, and never reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub(crate) binding: u32,
    op: AtomicOp,
    /// The operand that changes nothing.
    identity: u32,
}

impl Tally {
    /// Those of a module, in the order of their bindings.
    pub(super) fn all(module: &Module) -> Vec<Tally> {
        let mut found: BTreeMap<u32, Option<AtomicOp>> = BTreeMap::new();
        for id in module.callees_first() {
            let body = &module.function(id).body;
            let mut used: FxHashSet<Value> = FxHashSet::default();
            each_use(body, &mut |value| _ = used.insert(value));
            body.walk(&mut |statement| {
                let Some(address) = statement.inst.address() else { return };
                let Space::Global { binding, .. } = module.memory(address.memory).space else {
                    return;
                };
                let op = match statement.inst {
                    Inst::Atomic { op, result, .. } if !used.contains(&result) => Some(op),
                    _ => None,
                };
                let op = op.filter(|_| address.cell == Cell::I32);
                let known = found.entry(binding).or_insert(op);
                *known = op.filter(|_| *known == op);
            });
        }
        let tally = |(binding, op): (u32, Option<AtomicOp>)| {
            let identity = match op? {
                AtomicOp::Add | AtomicOp::Or | AtomicOp::Xor | AtomicOp::MaxU => 0,
                AtomicOp::And | AtomicOp::MinU => u32::MAX,
                AtomicOp::AddFloat | AtomicOp::MaxS => 1 << 31,
                AtomicOp::MinS => i32::MAX as u32,
                AtomicOp::Load | AtomicOp::Swap | AtomicOp::CompareExchange(_) => return None,
            };
            Some(Tally { binding, op: op?, identity })
        };
        found.into_iter().filter_map(tally).take(u32::BITS as usize).collect()
    }
}

/// Each hardware thread runs `turns` kernel threads. Each tally has at most `cells` cells.
pub(super) fn build(e: &mut Entry<'_>, group: u32, turns: u32, cells: u32, tallies: &[Tally]) {
    let moved: Vec<_> = tallies.iter().map(|tally| move_to_shared(e, tally, cells)).collect();
    let (local, remaining) = (e.local_id(0), e.remaining(0));
    let end = e.b.constant(Type::I32, cells.into());
    let each_cell = |e: &mut Entry<'_>, visit: &dyn Fn(&mut Entry<'_>, &Tally, [Address; 2])| {
        e.count([local, end], group, Vec::new(), |e, index, none| {
            for (tally, memories) in tallies.iter().zip(&moved) {
                visit(e, tally, memories.map(|memory| Address::element(memory, Cell::I32, index)));
            }
            none
        });
    };

    each_cell(e, &|e, tally, [_, own]| {
        let identity = e.b.constant(Type::I32, tally.identity.into());
        e.b.store(own, identity);
    });
    e.b.push(Inst::Barrier);
    let origin = e.group_origin(Source::Start(0), 0, group * turns);
    let threads = e.b.binary_with(Binary::MinU, remaining, (group * turns).into());
    e.count([local, threads], group, Vec::new(), |e, position, none| {
        let index = e.offset(origin, position);
        let place = e.place(index);
        e.run(&place, None);
        none
    });
    e.b.push(Inst::Barrier);
    // A cell that has changed lies inside the array.
    each_cell(e, &|e, tally, [total, own]| {
        let subtotal = e.b.load(own);
        let changed = e.b.compare_with(Compare::Ne, subtotal, tally.identity.into());
        e.b.if_then(changed, |b| {
            b.atomic(tally.op, total, subtotal);
            Exit::Yield(Vec::new())
        });
    });
}

/// Turns the kernel's memory into a shared one. Gives a new one for the binding, and that one.
fn move_to_shared(e: &mut Entry<'_>, tally: &Tally, len: u32) -> [MemoryId; 2] {
    let is_bound =
        |space: &Space| matches!(*space, Space::Global { binding, .. } if binding == tally.binding);
    let own = e.module.memories.iter().position(|memory| is_bound(&memory.space));
    let own = own.expect("the tally is one of this module's");
    let global = e.module.memories[own].clone();
    e.module.memories[own].space = Space::Shared { cell: Cell::I32, len };
    [e.module.add_memory(global.name, global.space), MemoryId(own as u32)]
}
