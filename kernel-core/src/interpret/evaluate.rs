//! The meaning of each pure operation, on bits.
//!
//! A value is a `u64` whose bits beyond its type's width are zero. The operations must suit their
//! types, as they do in a valid module.

use crate::ir::{AtomicOp, Binary, Compare, Convert, Op, Type, Unary, Value};

/// The result, of type `ty`, of an operation whose operands have the given types and bits.
///
/// There is none for a division that may never run, nor for `GroupId` and `LocalId`.
pub fn evaluate(op: Op, ty: Type, operand: impl Fn(Value) -> (Type, u64)) -> Option<u64> {
    let bits = |value| operand(value).1;
    match op {
        Op::Unary(op, a) => Some(unary(op, ty, bits(a))),
        Op::Binary(op, a, b) => binary(op, ty, bits(a), bits(b)),
        Op::Compare(op, a, b) => Some(compare(op, operand(a).0, bits(a), bits(b)).into()),
        Op::Convert(op, a) => Some(convert(op, operand(a).0, ty, bits(a))),
        Op::Fma(a, b, c) => Some(fma(ty, bits(a), bits(b), bits(c))),
        Op::Select(condition, a, b) => Some(bits(if bits(condition) != 0 { a } else { b })),
        Op::GroupId(_) | Op::LocalId(_) => None,
    }
}

/// Evaluates an expression with the named bits read as floats of type `$ty`.
macro_rules! on_floats {
    ($ty:expr, |$($x:ident),+| $body:expr) => {
        if $ty == Type::F32 {
            $(let $x = f32::from_bits($x as u32);)+
            $body
        } else {
            $(let $x = f64::from_bits($x);)+
            $body
        }
    };
}

/// As `on_floats`, for an expression that gives a float of the same type.
macro_rules! float {
    ($ty:expr, |$($x:ident),+| $body:expr) => {
        on_floats!($ty, |$($x),+| $body.to_bits() as u64)
    };
}

#[inline(always)]
fn signed(ty: Type, a: u64) -> i64 {
    if ty == Type::I32 { a as i32 as i64 } else { a as i64 }
}

/// An [`Op::Unary`].
#[inline(always)]
pub fn unary(op: Unary, ty: Type, a: u64) -> u64 {
    let spare = 64 - ty.bits();
    match op {
        Unary::Not => a ^ ty.mask(),
        Unary::CountOnes => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() - spare).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        Unary::ReverseBits => a.reverse_bits() >> spare,
        Unary::Neg => float!(ty, |a| -a),
        Unary::Abs => float!(ty, |a| a.abs()),
        Unary::Sqrt => float!(ty, |a| a.sqrt()),
        Unary::Floor => float!(ty, |a| a.floor()),
        Unary::Ceil => float!(ty, |a| a.ceil()),
        Unary::Trunc => float!(ty, |a| a.trunc()),
        Unary::RoundEven => float!(ty, |a| a.round_ties_even()),
        Unary::FastExp2 => float!(ty, |a| a.exp2()),
        Unary::FastLog2 => float!(ty, |a| a.log2()),
        Unary::FastSin => float!(ty, |a| a.sin()),
        Unary::FastCos => float!(ty, |a| a.cos()),
    }
}

/// An [`Op::Binary`]. There is no result for a division that may never run.
#[inline(always)]
pub fn binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let width = ty.bits();
    let amount = b as u32 & (width - 1);
    let overflows = || a == 1 << (width - 1) && b == ty.mask();
    let result = match op {
        Binary::Add if ty.is_float() => float!(ty, |a, b| a + b),
        Binary::Sub if ty.is_float() => float!(ty, |a, b| a - b),
        Binary::Mul if ty.is_float() => float!(ty, |a, b| a * b),
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => float!(ty, |a, b| a / b),
        Binary::DivU => a.checked_div(b)?,
        Binary::RemU => a.checked_rem(b)?,
        Binary::DivS | Binary::RemS if overflows() => return None,
        Binary::DivS => signed(ty, a).checked_div(signed(ty, b))? as u64,
        Binary::RemS => signed(ty, a).checked_rem(signed(ty, b))? as u64,
        Binary::MulHighU => ((a as u128 * b as u128) >> width) as u64,
        Binary::MulHighS => ((signed(ty, a) as i128 * signed(ty, b) as i128) >> width) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << amount,
        Binary::ShrU => a >> amount,
        Binary::ShrS => (signed(ty, a) >> amount) as u64,
        Binary::RotateLeft => a << amount | a >> ((width - amount) & (width - 1)),
        Binary::MinU => a.min(b),
        Binary::MinS => signed(ty, a).min(signed(ty, b)) as u64,
        Binary::MaxU => a.max(b),
        Binary::MaxS => signed(ty, a).max(signed(ty, b)) as u64,
        Binary::Min => float!(ty, |a, b| {
            if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_le() { a } else { b }
        }),
        Binary::Max => float!(ty, |a, b| {
            if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_ge() { a } else { b }
        }),
    };
    Some(result & ty.mask())
}

/// An [`Op::Compare`] of operands of type `ty`.
#[inline(always)]
pub fn compare(op: Compare, ty: Type, a: u64, b: u64) -> bool {
    match op {
        Compare::Eq if ty.is_float() => on_floats!(ty, |a, b| a == b),
        Compare::Ne if ty.is_float() => on_floats!(ty, |a, b| a != b),
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::LtU => a < b,
        Compare::LeU => a <= b,
        Compare::LtS => signed(ty, a) < signed(ty, b),
        Compare::LeS => signed(ty, a) <= signed(ty, b),
        Compare::Lt => on_floats!(ty, |a, b| a < b),
        Compare::Le => on_floats!(ty, |a, b| a <= b),
    }
}

/// An [`Op::Convert`].
#[inline(always)]
pub fn convert(op: Convert, from: Type, to: Type, a: u64) -> u64 {
    let narrow = to.bits() == 32;
    match op {
        Convert::ZeroExtend | Convert::Bitcast => a,
        Convert::SignExtend => signed(from, a) as u64,
        Convert::Truncate => a & to.mask(),
        Convert::FromUnsigned if narrow => (a as f32).to_bits().into(),
        Convert::FromUnsigned => (a as f64).to_bits(),
        Convert::FromSigned if narrow => (signed(from, a) as f32).to_bits().into(),
        Convert::FromSigned => (signed(from, a) as f64).to_bits(),
        Convert::ToUnsigned if narrow => on_floats!(from, |a| a as u32).into(),
        Convert::ToUnsigned => on_floats!(from, |a| a as u64),
        Convert::ToSigned if narrow => on_floats!(from, |a| a as i32 as u32).into(),
        Convert::ToSigned => on_floats!(from, |a| a as i64 as u64),
        Convert::Float if narrow => (f64::from_bits(a) as f32).to_bits().into(),
        Convert::Float => f64::from(f32::from_bits(a as u32)).to_bits(),
    }
}

/// An [`Op::Fma`].
#[inline(always)]
pub fn fma(ty: Type, a: u64, b: u64, c: u64) -> u64 {
    float!(ty, |a, b, c| a.mul_add(b, c))
}

/// What an atomic operation leaves in a cell that held `old`.
pub(super) fn atomic(op: AtomicOp, ty: Type, old: u64, operand: u64, expected: u64) -> u64 {
    let op = match op {
        AtomicOp::Load => return old,
        AtomicOp::Swap => return operand,
        AtomicOp::CompareExchange(_) => return if old == expected { operand } else { old },
        AtomicOp::AddFloat => {
            let float = if ty == Type::I64 { Type::F64 } else { Type::F32 };
            return atomic(AtomicOp::Add, float, old, operand, expected);
        }
        AtomicOp::Add => Binary::Add,
        AtomicOp::And => Binary::And,
        AtomicOp::Or => Binary::Or,
        AtomicOp::Xor => Binary::Xor,
        AtomicOp::MinU => Binary::MinU,
        AtomicOp::MinS => Binary::MinS,
        AtomicOp::MaxU => Binary::MaxU,
        AtomicOp::MaxS => Binary::MaxS,
    };
    binary(op, ty, old, operand).expect("no atomic operation divides")
}
