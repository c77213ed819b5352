//! The operations of reductions and collectives, and the tree in which they are applied.

use crate::interpret::evaluate;
use crate::ir::{Binary, Builder, Type, Value};
use crate::types::Primitive;

/// How the results of threads become one, cell by cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// Integers wrap.
    Sum,
    /// NaN is passed over, unless all are NaN.
    Min,
    /// NaN is passed over, unless all are NaN.
    Max,
}

/// A reduction of one type. A `bool` is an `I32` here.
#[derive(Clone, Copy)]
pub(super) struct Operator {
    op: Binary,
    pub(super) ty: Type,
}

impl Operator {
    pub(super) fn new(reduction: Reduction, primitive: Primitive) -> Operator {
        let op = match (reduction, primitive.is_float(), primitive.is_signed()) {
            (Reduction::Sum, ..) => Binary::Add,
            (Reduction::Min, true, _) => Binary::Min,
            (Reduction::Min, false, true) => Binary::MinS,
            (Reduction::Min, false, false) => Binary::MinU,
            (Reduction::Max, true, _) => Binary::Max,
            (Reduction::Max, false, true) => Binary::MaxS,
            (Reduction::Max, false, false) => Binary::MaxU,
        };
        Operator { op, ty: primitive.cell().ty() }
    }

    /// The value that changes no other: −0.0 for a sum of floats, and NaN for their extremes.
    pub(super) fn identity(self, b: &mut Builder) -> Value {
        let sign = 1 << (self.ty.bits() - 1);
        let bits = match self.op {
            Binary::Add if self.ty.is_float() => sign,
            Binary::Min | Binary::Max | Binary::MinS => sign - 1,
            Binary::MinU => u64::MAX,
            Binary::MaxS => sign,
            _ => 0,
        };
        b.constant(self.ty, bits)
    }

    pub(super) fn apply(self, b: &mut Builder, left: Value, right: Value) -> Value {
        b.binary(self.op, left, right)
    }

    /// Combines values in a tree of adjacent pairs.
    pub(super) fn tree(self, b: &mut Builder, values: Vec<Value>) -> Value {
        pairwise(values, |left, right| self.apply(b, left, right))
    }

    /// The same tree, over bits.
    pub(super) fn tree_on_host(self, values: Vec<u64>) -> u64 {
        let (single, double) = (|bits| f32::from_bits(bits as u32), f64::from_bits);
        // The interpreter takes longer over a thousand sums than a GPU does over a launch.
        match (self.op, self.ty) {
            (Binary::Add, Type::F32) => {
                pairwise(values, |a, b| (single(a) + single(b)).to_bits().into())
            }
            (Binary::Add, Type::F64) => pairwise(values, |a, b| (double(a) + double(b)).to_bits()),
            (op, ty) => pairwise(values, |a, b| evaluate::binary(op, ty, a, b).unwrap_or(0)),
        }
    }
}

/// Combines adjacent pairs until one value is left. An odd one out goes on as it is, just as if it
/// had met the identity.
fn pairwise<T: Copy>(mut values: Vec<T>, mut combine: impl FnMut(T, T) -> T) -> T {
    let mut len = values.len();
    while len > 1 {
        for pair in 0..len / 2 {
            values[pair] = combine(values[2 * pair], values[2 * pair + 1]);
        }
        if len % 2 == 1 {
            values[len / 2] = values[len - 1];
        }
        len = len.div_ceil(2);
    }
    values[0]
}

/// Extends the low bits of a narrow integer according to its sign. Other values stay as they are.
pub(super) fn extend(b: &mut Builder, value: Value, primitive: Primitive) -> Value {
    if primitive.bits() >= 32 {
        return value;
    }
    let spare = u64::from(32 - primitive.bits());
    let raised = b.binary_with(Binary::Shl, value, spare);
    b.binary_with(if primitive.is_signed() { Binary::ShrS } else { Binary::ShrU }, raised, spare)
}
