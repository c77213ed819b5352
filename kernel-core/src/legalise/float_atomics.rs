//! Atomic addition of floats, from atomics on their bits.
//!
//! A loop of compare-and-swap lets one thread through in each round, so a million that add to one
//! cell take minutes on a GPU. Where nobody looks at the cell meanwhile, threads instead swap its
//! contents out, and swap their sum back in. Whoever displaces another's sum takes that on too.

use super::rewrite;
use crate::ir::{
    Address, AtomicOp, Binary, Builder, Cell, Compare, Convert, Exit, Inst, MemoryId, Module,
    Space, Type, Value,
};
use rustc_hash::FxHashSet;

/// The bits of 2⁻¹⁰⁰. Adding an `f32` at least this large ignores a subnormal, and cannot make one.
const SAFE_FROM_FLUSHING: u64 = 27 << 23;

/// Removes `AddFloat`. If the target `has` it, that is needed only where it could flush.
pub(super) fn remove(module: &mut Module, has: bool) {
    if !rewrite::any(module, |_, inst| matches!(inst, Inst::Atomic { op: AtomicOp::AddFloat, .. }))
    {
        return;
    }
    let observed = observed_memories(module);
    let is_global = |space: &Space| matches!(space, Space::Global { .. });
    let global: Vec<bool> = module.memories.iter().map(|memory| is_global(&memory.space)).collect();
    rewrite::expand(module, |b, inst| {
        let &Inst::Atomic { op: AtomicOp::AddFloat, address, operand, .. } = inst else {
            return None;
        };
        Some(match has {
            true if address.cell == Cell::I64 || !global[address.memory.index()] => return None,
            true => {
                let magnitude = b.binary_with(Binary::And, operand, i32::MAX as u64);
                let tiny = b.compare_with(Compare::LtU, magnitude, SAFE_FROM_FLUSHING);
                b.if_else(
                    tiny,
                    &[Type::I32],
                    |b| Exit::Yield(by_comparing(b, address, operand)),
                    |b| Exit::Yield(vec![b.atomic(AtomicOp::AddFloat, address, operand)]),
                )
            }
            false if observed.contains(&address.memory) => by_comparing(b, address, operand),
            false => by_swapping(b, address, operand),
        })
    });
}

/// Those with any access but an `AddFloat` whose result is unused.
fn observed_memories(module: &Module) -> FxHashSet<MemoryId> {
    let mut observed = FxHashSet::default();
    for function in &module.functions {
        let mut used: FxHashSet<Value> = function.body.exit.values().iter().copied().collect();
        function.body.walk(&mut |statement| {
            statement.inst.operands(|&value| _ = used.insert(value));
            statement.inst.blocks(|block| used.extend(block.exit.values()));
        });
        function.body.walk(&mut |statement| match &statement.inst {
            Inst::Atomic { op: AtomicOp::AddFloat, result, .. } if !used.contains(result) => {}
            inst => observed.extend(inst.address().map(|address| address.memory)),
        });
    }
    observed
}

/// The bits of the sum of two floats, given theirs.
fn add(b: &mut Builder, x: Value, y: Value) -> Value {
    let bits = b.ty(x);
    let float = if bits == Type::I64 { Type::F64 } else { Type::F32 };
    let [x, y] = [x, y].map(|value| b.convert(Convert::Bitcast, value, float));
    let sum = b.binary(Binary::Add, x, y);
    b.convert(Convert::Bitcast, sum, bits)
}

fn by_comparing(b: &mut Builder, address: Address, operand: Value) -> Vec<Value> {
    let first = b.atomic(AtomicOp::Load, address, operand);
    b.repeat(vec![first], &[address.cell.ty()], |b, label, params| {
        let (old, new) = (params[0], add(b, params[0], operand));
        let unchanged = b.compare(Compare::Eq, old, new);
        b.if_then(unchanged, |_| Exit::Break(label, vec![old]));
        let found = b.atomic(AtomicOp::CompareExchange(old), address, new);
        let swapped = b.compare(Compare::Eq, found, old);
        b.if_then(swapped, |_| Exit::Break(label, vec![old]));
        Exit::Continue(label, vec![found])
    })
}

/// Its result means nothing. An empty cell holds −0.0, which changes no sum.
fn by_swapping(b: &mut Builder, address: Address, operand: Value) -> Vec<Value> {
    let ty = address.cell.ty();
    let empty = b.constant(ty, 1 << (ty.bits() - 1));
    b.repeat(vec![operand], &[], |b, label, carried| {
        let taken = b.atomic(AtomicOp::Swap, address, empty);
        let sum = add(b, taken, carried[0]);
        let displaced = b.atomic(AtomicOp::Swap, address, sum);
        let done = b.compare(Compare::Eq, displaced, empty);
        b.if_then(done, |_| Exit::Break(label, Vec::new()));
        Exit::Continue(label, vec![displaced])
    });
    vec![empty]
}
