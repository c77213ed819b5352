//! What every target can work out about scalars before it chooses an instruction.

use super::{Graph, Operation, Src};
use anykern_core::ir::{Binary, Compare, Type};

pub(crate) enum Folded {
    Value(Src),
    /// What is left to do. A constant stands second, where it can.
    Operation(Binary, Src, Src),
}

/// An integer of this type as a signed number.
pub(crate) fn signed(ty: Type, bits: u64) -> i64 {
    if ty == Type::I32 { (bits as i32).into() } else { bits as i64 }
}

/// The result of an operation on integers, or the cheapest operation that gives it.
pub(crate) fn fold(graph: &Graph<impl Operation>, op: Binary, ty: Type, a: Src, b: Src) -> Folded {
    use Binary::*;
    let (a, b) =
        if matches!(op, Add | Mul | And | Or | Xor) { graph.ordered(a, b) } else { (a, b) };
    let constant = |bits: u64| Folded::Value(Src::Imm(bits & ty.mask()));
    let with = |op, bits: u64| Folded::Operation(op, a, Src::Imm(bits & ty.mask()));
    match (op, a, b) {
        (Add, Src::Imm(a), Src::Imm(b)) => constant(a.wrapping_add(b)),
        (Sub, Src::Imm(a), Src::Imm(b)) => constant(a.wrapping_sub(b)),
        (Mul, Src::Imm(a), Src::Imm(b)) => constant(a.wrapping_mul(b)),
        (Add | Sub | Or | Xor | Shl | ShrU | ShrS, _, Src::Imm(0)) => Folded::Value(a),
        (Mul | DivU, _, Src::Imm(1)) => Folded::Value(a),
        (Mul | And, _, Src::Imm(0)) | (RemU, _, Src::Imm(1)) => constant(0),
        (And, _, Src::Imm(bits)) if bits == ty.mask() => Folded::Value(a),
        (Or, _, Src::Imm(bits)) if bits == ty.mask() => Folded::Value(b),
        (Sub, _, Src::Imm(bits)) => with(Add, bits.wrapping_neg()),
        (Mul, _, Src::Imm(bits)) if bits.is_power_of_two() => with(Shl, bits.ilog2().into()),
        (DivU, _, Src::Imm(bits)) if bits.is_power_of_two() => with(ShrU, bits.ilog2().into()),
        (RemU, _, Src::Imm(bits)) if bits.is_power_of_two() => with(And, bits - 1),
        _ => Folded::Operation(op, a, b),
    }
}

/// Compares two integers.
pub(crate) fn holds(op: Compare, ty: Type, a: u64, b: u64) -> bool {
    match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::LtU => a < b,
        Compare::LeU => a <= b,
        Compare::LtS | Compare::Lt => signed(ty, a) < signed(ty, b),
        Compare::LeS | Compare::Le => signed(ty, a) <= signed(ty, b),
    }
}
