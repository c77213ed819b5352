//! `half::f16` and `half::bf16`.
//!
//! Conversions work on bits, so they are exact on a driver that flushes subnormals too.

use crate::front::{Adt, Callee, Data, Datum, Declared, Def, Given, Variant, inherent};
use crate::lang::Table;
use crate::types::{DataType, DeviceType, Field, Layout, Structure};
use anykern_macros::builtin;
use half::{bf16, f16};
use std::marker::PhantomData;
use std::sync::Arc;

/// Marks a function that is given the zero of `H`.
///
/// A half is no `Operand`, which would admit `Iterator::sum`: the crate's depends on the processor.
pub struct HalfZero<H>(PhantomData<H>);

impl<H: Data + Default> Def for HalfZero<H> {
    fn callee() -> Callee {
        Callee::Builtin(Given::Datum(H::default().__datum()))
    }
}

macro_rules! operators {
    ($ty:ident: $($key:ident $assign:ident),*) => {$(
        twin!([] $key<$ty> for $ty);
        twin!([] $key<&$ty> for $ty);
        twin!([] $key<$ty> for &$ty);
        twin!([] $key<&$ty> for &$ty);
        twin!([] $assign<$ty> for $ty);
        twin!([] $assign<&$ty> for $ty);
    )*};
}

macro_rules! halves {
    ($($ty:ident)*) => {$(
        impl Declared for $ty {
            const __UNMARKED: &'static [&'static str] = inherent::HALF;
            const ADT: &'static Adt = &Adt {
                name: concat!("half::", stringify!($ty)),
                is_enum: false,
                variants: &[Variant { name: "", discriminant: 0, fields: &["bits"] }],
            };
        }

        impl Data for $ty {
            const __UNMARKED: &'static [&'static str] = inherent::HALF;

            fn __datum(&self) -> Datum {
                Datum::Adt(Self::ADT, 0, vec![self.to_bits().__datum()])
            }

            fn __example(_: usize) -> Option<Self> {
                Some(Self::ZERO)
            }
        }

        // SAFETY: the type is `repr(transparent)` over a `u16`, and `from_bits` takes any.
        unsafe impl DeviceType for $ty {
            const LAYOUT: Layout = Layout::number::<$ty>(2);

            fn __structure() -> Structure {
                let bits = Field { offset: 0, ty: DataType::of::<u16>() };
                Structure::Record(Some(Self::ADT), Arc::new([bits]))
            }

            #[inline]
            fn __encode(&self, bytes: &mut [u8]) {
                self.to_bits().__encode(bytes);
            }

            #[inline]
            fn __decode(bytes: &[u8]) -> Option<Self> {
                u16::__decode(bytes).map(Self::from_bits)
            }
        }

        impl HalfMethods for $ty {}

        operators!($ty: Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign);
        twin!([] Neg<()> for $ty);
        twin!([] Neg<()> for &$ty);
        twin!([] PartialEq<$ty> for $ty);
        twin!([] PartialOrd<$ty> for $ty);
        twin!([] Default<()> for $ty, given $ty::ZERO.__datum());
        twin!([] From<$ty> for $ty, given $ty::ZERO.__datum());
        twin!([] From<u8> for $ty, given $ty::ZERO.__datum());
        twin!([] From<i8> for $ty, given $ty::ZERO.__datum());
        twin!([] From<$ty> for f32, given 0_f32.__datum());
        twin!([] From<$ty> for f64, given 0_f64.__datum());
    )*};
}
halves!(f16 bf16);

pub(super) fn tables(name: &str) -> Vec<Table> {
    // How the crate narrows an `f64` to an `f16` depends on the processor, so it is asked.
    let sees_bit =
        |bit: u32| f16::from_f64(1.0 + 1.0 / 2048.0 + 1.0 / (1_u64 << bit) as f64) != f16::ONE;
    let own: &[Table] = &match name {
        "bf16" => [BRAIN, FROM_HIGH_WORD],
        _ if sees_bit(40) => [BINARY, FROM_ALL_BITS],
        _ if sees_bit(22) => [BINARY, THROUGH_SINGLE],
        _ => [BINARY, FROM_HIGH_WORD],
    };
    [own, &[HALF, HALF_METHODS]].concat()
}

#[builtin]
pub trait HalfMethods: Data + Default {
    fn from_bits(bits: u16, zero: Given<HalfZero<Self>>) -> Self {
        zero.with(bits)
    }
    fn from_f32(x: f32, zero: Given<HalfZero<Self>>) -> Self {
        zero.of_f32(x)
    }
    fn from_f64(x: f64, zero: Given<HalfZero<Self>>) -> Self {
        zero.of_f64(x)
    }
    fn to_bits(self) -> u16 {
        self.bits
    }
    fn to_f32(self) -> f32;
    fn to_f64(self) -> f64 {
        let (size, shift) = (self.magnitude(), 20u32 - self.fraction_bits());
        let high = if self.is_nan() {
            size << shift | 0x7ff8_0000
        } else if self.is_infinite() {
            0x7ff0_0000u32
        } else if size >> self.fraction_bits() != 0 {
            (size << shift) + ((1023 - self.bias()) << 20)
        } else if size != 0 {
            ((size as f32).to_bits() >> 3) + ((897 - self.bias() - self.fraction_bits()) << 20)
        } else {
            0u32
        };
        (((self.sign() << 16 | high) as u64) << 32).as_float()
    }
    fn is_nan(self) -> bool {
        self.magnitude() > self.infinity()
    }
    fn is_infinite(self) -> bool {
        self.magnitude() == self.infinity()
    }
    fn is_finite(self) -> bool {
        self.magnitude() < self.infinity()
    }
    fn is_normal(self) -> bool {
        self.is_finite() & (self.magnitude() >> self.fraction_bits() != 0)
    }
    fn is_sign_negative(self) -> bool {
        self.sign() != 0
    }
    fn is_sign_positive(self) -> bool {
        self.sign() == 0
    }
    fn copysign(self, sign: Self) -> Self {
        self.with(sign.sign() | self.magnitude())
    }
    fn min(self, other: Self) -> Self {
        if self.is_nan() | (other < self) { other } else { self }
    }
    fn max(self, other: Self) -> Self {
        if self.is_nan() | (other > self) { other } else { self }
    }
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        let raised = if self < min { min } else { self };
        if raised > max { max } else { raised }
    }
}

#[builtin]
impl Half {
    fn with(self, bits: T) {
        like(self, |_| bits as u16)
    }
    fn sign(self) {
        self.bits as u32 & 0x8000
    }
    fn magnitude(self) {
        self.bits as u32 & 0x7fff
    }
    fn bias(self) {
        0x3fff_u32 >> self.fraction_bits()
    }
    fn infinity(self) {
        0x7fff_u32 >> self.fraction_bits() << self.fraction_bits()
    }
    fn converted(self, x: T) {
        if is_scalar(x) { self.of_f32(x as f32) } else { x }
    }
    fn converted_to(self, zero: T) {
        if zero.to_bits().bits() == 32 { self.to_f32() } else { self.to_f64() }
    }

    // Rounds the upper half of an `f64`, to even. `sticky` is 1 if lower bits are to break a tie.
    fn of_high_word(self, x: f64, sticky: u32) {
        let (high, rebias) = ((x.to_bits() >> 32) as u32, 1023 - self.bias());
        let (size, shift) = (high & 0x7fff_ffff | sticky, 20u32 - self.fraction_bits());
        let rounded = |n, cut| (n + (1u32 << (cut - 1)) - 1 + (n >> cut & 1)) >> cut;
        let narrow = if x.is_nan() {
            self.infinity() | (high & 0xf_ffff | 0x8_0000) >> shift
        } else if size >> 20 > rebias {
            rounded(size - (rebias << 20), shift).min(self.infinity())
        } else {
            rounded(size & 0xf_ffff | 0x10_0000, (shift + 1 + rebias - (size >> 20)).min(30u32))
        };
        self.with(high >> 16 & 0x8000 | narrow)
    }

    // Orders all but NaN, with both zeros equal.
    fn rank(self) {
        let size = self.magnitude() as i32;
        if self.is_sign_negative() { -size } else { size }
    }
    fn eq(self, w: H) {
        !self.is_nan() & (self.rank() == w.rank())
    }
    fn ne(self, w: H) {
        !(self == w)
    }
    fn lt(self, w: H) {
        !self.is_nan() & !w.is_nan() & (self.rank() < w.rank())
    }
    fn le(self, w: H) {
        !self.is_nan() & !w.is_nan() & (self.rank() <= w.rank())
    }
    fn gt(self, w: H) {
        w < self
    }
    fn ge(self, w: H) {
        w <= self
    }

    fn neg(self) {
        self.with(self.bits ^ 0x8000)
    }
    fn add(self, w: H) {
        self.of_f32(self.to_f32() + w.to_f32())
    }
    fn sub(self, w: H) {
        self.of_f32(self.to_f32() - w.to_f32())
    }
    fn mul(self, w: H) {
        self.of_f32(self.to_f32() * w.to_f32())
    }
    fn div(self, w: H) {
        self.of_f32(self.to_f32() / w.to_f32())
    }
    fn rem(self, w: H) {
        self.of_f32(self.to_f32() % w.to_f32())
    }
}

// IEEE 754's binary16.
#[builtin]
impl Binary {
    fn fraction_bits(self) {
        10u32
    }
    fn to_f32(self) {
        let size = self.magnitude();
        let wide = if size < 0x400 {
            (size as f32 * 5.9604644775390625e-8).to_bits()
        } else if size < 0x7c00 {
            (size << 13) + 0x3800_0000
        } else {
            size << 13 | if size == 0x7c00 { 0x7f80_0000u32 } else { 0x7fc0_0000u32 }
        };
        (self.sign() << 16 | wide).as_float()
    }
    fn of_f32(self, x: f32) {
        let size = x.to_bits() & 0x7fff_ffff;
        let narrow = if size < 0x3880_0000 {
            // The last place of a half is that of the subnormals.
            (size.as_float() + 0.5).to_bits() - 0x3f00_0000
        } else if size <= 0x7f80_0000 {
            ((size - 0x3800_0000 + 0xfff + (size >> 13 & 1)) >> 13).min(0x7c00u32)
        } else {
            size >> 13 & 0x3ff | 0x7e00
        };
        self.with(x.to_bits() >> 16 & 0x8000 | narrow)
    }
}

// The upper half of an `f32`.
#[builtin]
impl Brain {
    fn fraction_bits(self) {
        7u32
    }
    fn to_f32(self) {
        ((self.bits as u32 | (self.is_nan() as u32) << 6) << 16).as_float()
    }
    fn of_f32(self, x: f32) {
        let bits = x.to_bits();
        self.with(if bits & 0x7fff_ffff > 0x7f80_0000 {
            bits >> 16 | 0x40
        } else {
            (bits + 0x7fff + (bits >> 16 & 1)) >> 16
        })
    }
}

// The crate's portable code.
#[builtin]
impl FromHighWord {
    fn of_f64(self, x: f64) {
        self.of_high_word(x, 0u32)
    }
}

// Arm's instruction.
#[builtin]
impl FromAllBits {
    fn of_f64(self, x: f64) {
        self.of_high_word(x, (x.to_bits() as u32 != 0) as u32)
    }
}

// x86's instruction, after a cast.
#[builtin]
impl ThroughSingle {
    fn of_f64(self, x: f64) {
        if x.is_nan() { self.of_high_word(x, 0u32) } else { self.of_f32(x as f32) }
    }
}
