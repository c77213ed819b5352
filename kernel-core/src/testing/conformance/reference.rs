//! Each operation of the IR beside the plain Rust that it must equal. The interpreter is tested
//! against this too, so nothing here may call it.

use crate::ir::{Binary, Builder, Compare, Convert, Exit, Op, Type, Unary, Value};

/// An operation, or a short formula that drivers are tempted to simplify.
pub(super) struct Operation {
    /// The Rust, as text.
    pub(super) name: &'static str,
    /// How many of the three operands it uses.
    pub(super) arity: usize,
    /// Whether it rounds more than once.
    pub(super) compound: bool,
    pub(super) write: fn(&mut Builder, [Value; 3]) -> Value,
    pub(super) rust: fn([u64; 3]) -> u64,
}

trait Bits {
    fn from_raw(bits: u64) -> Self;
    fn raw(self) -> u64;
}

macro_rules! bits {
    ($($ty:ty: |$bits:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Bits for $ty {
            fn from_raw($bits: u64) -> Self {
                $from
            }

            fn raw(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

bits! {
    bool: |bits| bits != 0, |value| value.into();
    u32: |bits| bits as u32, |value| value.into();
    i32: |bits| bits as i32, |value| (value as u32).into();
    u64: |bits| bits, |value| value;
    i64: |bits| bits as i64, |value| value as u64;
    f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
}

/// Each row is `|operands| Rust => IR;`. The Rust sees the operands as `$ty`, and the IR sees
/// values, and the builder as `$b`.
macro_rules! operations {
    ($ty:ty, $b:ident, compound: $compound:literal; $(|$($x:ident),+| $rust:expr => $ir:expr;)*) => {
        vec![$(Operation {
            name: stringify!($rust),
            arity: [$(stringify!($x)),+].len(),
            compound: $compound,
            write: |$b, [$($x),+, ..]| $ir,
            rust: |[$($x),+, ..]| {
                $(let $x = <$ty>::from_raw($x);)+
                Bits::raw($rust)
            },
        }),*]
    };
}

macro_rules! integer_operations {
    ($unsigned:ty, $signed:ty, $wide_unsigned:ty, $wide_signed:ty) => {{
        const WIDTH: u32 = <$unsigned>::BITS;
        let unsigned = operations! { $unsigned, b, compound: false;
            |x| !x => b.unary(Unary::Not, x);
            |x| x.count_ones() => b.unary(Unary::CountOnes, x);
            |x| x.leading_zeros() => b.unary(Unary::LeadingZeros, x);
            |x| x.trailing_zeros() => b.unary(Unary::TrailingZeros, x);
            |x| x.reverse_bits() => b.unary(Unary::ReverseBits, x);
            |x| x as f32 => b.convert(Convert::FromUnsigned, x, Type::F32);
            |x| x as f64 => b.convert(Convert::FromUnsigned, x, Type::F64);
            |x, y| x.wrapping_add(y) => b.binary(Binary::Add, x, y);
            |x, y| x.wrapping_sub(y) => b.binary(Binary::Sub, x, y);
            |x, y| x.wrapping_mul(y) => b.binary(Binary::Mul, x, y);
            |x, y| x.checked_div(y).unwrap_or(x) => divide(b, Binary::DivU, x, y);
            |x, y| x.checked_rem(y).unwrap_or(x) => divide(b, Binary::RemU, x, y);
            |x, y| ((x as $wide_unsigned * y as $wide_unsigned) >> WIDTH) as $unsigned
                => b.binary(Binary::MulHighU, x, y);
            |x, y| x & y => b.binary(Binary::And, x, y);
            |x, y| x | y => b.binary(Binary::Or, x, y);
            |x, y| x ^ y => b.binary(Binary::Xor, x, y);
            |x, y| x.wrapping_shl(y as _) => b.binary(Binary::Shl, x, y);
            |x, y| x.wrapping_shr(y as _) => b.binary(Binary::ShrU, x, y);
            |x, y| x.rotate_left(y as _) => b.binary(Binary::RotateLeft, x, y);
            |x, y| x.min(y) => b.binary(Binary::MinU, x, y);
            |x, y| x.max(y) => b.binary(Binary::MaxU, x, y);
            |x, y| x == y => b.compare(Compare::Eq, x, y);
            |x, y| x != y => b.compare(Compare::Ne, x, y);
            |x, y| x < y => b.compare(Compare::LtU, x, y);
            |x, y| x <= y => b.compare(Compare::LeU, x, y);
            |x, y, z| if x == y { z } else { x } => select_if(b, Compare::Eq, [x, y], [z, x]);
        };
        let signed = operations! { $signed, b, compound: false;
            |i| i as f32 => b.convert(Convert::FromSigned, i, Type::F32);
            |i| i as f64 => b.convert(Convert::FromSigned, i, Type::F64);
            |i, j| i.checked_div(j).unwrap_or(i) => divide(b, Binary::DivS, i, j);
            |i, j| i.checked_rem(j).unwrap_or(i) => divide(b, Binary::RemS, i, j);
            |i, j| ((i as $wide_signed * j as $wide_signed) >> WIDTH) as $signed
                => b.binary(Binary::MulHighS, i, j);
            |i, j| i.wrapping_shr(j as _) => b.binary(Binary::ShrS, i, j);
            |i, j| i.min(j) => b.binary(Binary::MinS, i, j);
            |i, j| i.max(j) => b.binary(Binary::MaxS, i, j);
            |i, j| i < j => b.compare(Compare::LtS, i, j);
            |i, j| i <= j => b.compare(Compare::LeS, i, j);
            |i, j| i < i.wrapping_add(j) => {
                let sum = b.binary(Binary::Add, i, j);
                b.compare(Compare::LtS, i, sum)
            };
        };
        [unsigned, signed].into_iter().flatten()
    }};
}

macro_rules! float_operations {
    ($float:ty) => {{
        fn min(x: $float, y: $float) -> $float {
            if x == y { <$float>::from_bits(x.to_bits() | y.to_bits()) } else if x < y || y.is_nan() { x } else { y }
        }
        let single = operations! { $float, b, compound: false;
            |x| -x => b.unary(Unary::Neg, x);
            |x| x.abs() => b.unary(Unary::Abs, x);
            |x| x.sqrt() => b.unary(Unary::Sqrt, x);
            |x| x.floor() => b.unary(Unary::Floor, x);
            |x| x.ceil() => b.unary(Unary::Ceil, x);
            |x| x.trunc() => b.unary(Unary::Trunc, x);
            |x| x.round_ties_even() => b.unary(Unary::RoundEven, x);
            |x| x as u32 => b.convert(Convert::ToUnsigned, x, Type::I32);
            |x| x as u64 => b.convert(Convert::ToUnsigned, x, Type::I64);
            |x| x as i32 => b.convert(Convert::ToSigned, x, Type::I32);
            |x| x as i64 => b.convert(Convert::ToSigned, x, Type::I64);
            |x| x.is_nan() => b.compare(Compare::Ne, x, x);
            |x| if x.is_finite() { 0.0 } else { <$float>::NAN } => b.binary(Binary::Sub, x, x);
            |x| if x.is_finite() && x != 0.0 { 1.0 } else { <$float>::NAN } => b.binary(Binary::Div, x, x);
            |x, y| x + y => b.binary(Binary::Add, x, y);
            |x, y| x - y => b.binary(Binary::Sub, x, y);
            |x, y| x * y => b.binary(Binary::Mul, x, y);
            |x, y| x / y => b.binary(Binary::Div, x, y);
            |x, y| min(x, y) => b.binary(Binary::Min, x, y);
            |x, y| -min(-x, -y) => b.binary(Binary::Max, x, y);
            |x, y| x == y => b.compare(Compare::Eq, x, y);
            |x, y| x != y => b.compare(Compare::Ne, x, y);
            |x, y| x < y => b.compare(Compare::Lt, x, y);
            |x, y| x <= y => b.compare(Compare::Le, x, y);
            |x, y| if x < y { x } else { y } => select_if(b, Compare::Lt, [x, y], [x, y]);
            |x, y, z| x.mul_add(y, z) => b.op(b.ty(x), Op::Fma(x, y, z));
        };
        let compound = operations! { $float, b, compound: true;
            |x, y, z| x * y + z => chain(b, [Binary::Mul, Binary::Add], [x, y, z]);
            |x, y, z| x * y - z => chain(b, [Binary::Mul, Binary::Sub], [x, y, z]);
            |x, y, z| x + y + z => chain(b, [Binary::Add, Binary::Add], [x, y, z]);
            |x, y| x + y - x => chain(b, [Binary::Add, Binary::Sub], [x, y, x]);
            |x, y| x * y / y => chain(b, [Binary::Mul, Binary::Div], [x, y, y]);
            |x, y| x / y.sqrt() => {
                let root = b.unary(Unary::Sqrt, y);
                b.binary(Binary::Div, x, root)
            };
        };
        [single, compound].into_iter().flatten()
    }};
}

/// The operations whose operands have this type.
pub(super) fn operations(ty: Type) -> Vec<Operation> {
    match ty {
        Type::Bool => operations! { bool, b, compound: false;
            |x| !x => b.unary(Unary::Not, x);
            |x| x as u32 => b.convert(Convert::ZeroExtend, x, Type::I32);
            |x| x as u64 => b.convert(Convert::ZeroExtend, x, Type::I64);
            |x, y| x & y => b.binary(Binary::And, x, y);
            |x, y| x | y => b.binary(Binary::Or, x, y);
            |x, y| x ^ y => b.binary(Binary::Xor, x, y);
            |x, y, z| if x { y } else { z } => b.select(x, y, z);
        },
        Type::I32 => {
            let own = operations! { u32, b, compound: false;
                |x| x as u64 => b.convert(Convert::ZeroExtend, x, Type::I64);
                |x| x as i32 as i64 => b.convert(Convert::SignExtend, x, Type::I64);
                |x| f32::from_bits(x) => b.convert(Convert::Bitcast, x, Type::F32);
            };
            integer_operations!(u32, i32, u64, i64).chain(own).collect()
        }
        Type::I64 => {
            let own = operations! { u64, b, compound: false;
                |x| x as u32 => b.convert(Convert::Truncate, x, Type::I32);
                |x| f64::from_bits(x) => b.convert(Convert::Bitcast, x, Type::F64);
            };
            integer_operations!(u64, i64, u128, i128).chain(own).collect()
        }
        Type::F32 => {
            let own = operations! { f32, b, compound: false;
                |x| x as f64 => b.convert(Convert::Float, x, Type::F64);
                |x| x.to_bits() => b.convert(Convert::Bitcast, x, Type::I32);
            };
            float_operations!(f32).chain(own).collect()
        }
        Type::F64 => {
            let own = operations! { f64, b, compound: false;
                |x| x as f32 => b.convert(Convert::Float, x, Type::F32);
                |x| x.to_bits() => b.convert(Convert::Bitcast, x, Type::I64);
            };
            float_operations!(f64).chain(own).collect()
        }
    }
}

/// A division, or the dividend where it may not run.
fn divide(b: &mut Builder, op: Binary, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let mut undefined = b.compare_with(Compare::Eq, y, 0);
    if let Binary::DivS | Binary::RemS = op {
        let minimum = b.compare_with(Compare::Eq, x, 1 << (ty.bits() - 1));
        let minus_one = b.compare_with(Compare::Eq, y, u64::MAX);
        let overflows = b.binary(Binary::And, minimum, minus_one);
        undefined = b.binary(Binary::Or, undefined, overflows);
    }
    b.if_else(undefined, &[ty], |_| Exit::Yield(vec![x]), |b| Exit::Yield(vec![b.binary(op, x, y)]))
        [0]
}

fn select_if(b: &mut Builder, op: Compare, [x, y]: [Value; 2], arms: [Value; 2]) -> Value {
    let condition = b.compare(op, x, y);
    b.select(condition, arms[0], arms[1])
}

/// `(x first y) second z`.
fn chain(b: &mut Builder, [first, second]: [Binary; 2], [x, y, z]: [Value; 3]) -> Value {
    let inner = b.binary(first, x, y);
    b.binary(second, inner, z)
}
