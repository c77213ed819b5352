//! The methods of floats, and the trait that covers both formats.

use crate::front::{On, Op, Operand, Scalar, Zero, op};
use crate::math::generic::Routines;
use crate::types::{DeviceType, Number};
use anykern_macros::builtin;
use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};

/// `f32` or `f64`, for kernels and helpers that are generic over both.
///
/// It has the arithmetic and methods of [`num_traits::Float`], so `Complex<T>` works too.
///
/// ```
/// # use anykern_core::lang::Float;
/// fn mean<T: Float>(a: T, b: T) -> T {
///     (a + b) * T::from_f64(0.5)
/// }
/// assert_eq!(mean(1.0_f32, 2.0), 1.5);
/// ```
pub trait Float:
    num_traits::Float
    + num_traits::NumAssign
    + Default
    + Debug
    + Display
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + DeviceType
    + Number
    + Twins
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// π.
    const PI: Self;

    /// `x as Self`.
    fn from_f64(x: f64) -> Self;

    /// `n as Self`.
    fn from_usize(n: usize) -> Self;
}

/// What witnesses need of a generic float. It also seals [`Float`].
pub trait Twins:
    Scalar
    + Operand
    + GenericFloatMethods
    + Routines<Self>
    + Op<op::PartialEq, Self>
    + Op<op::PartialOrd, Self>
    + Op<op::Default, ()>
{
    /// The integer of the same width.
    type __Bits;
}

macro_rules! floats {
    ($($ty:ident: $bits:ty),*) => {$(
        impl Float for $ty {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const PI: Self = std::$ty::consts::PI;

            fn from_f64(x: f64) -> Self {
                x as $ty
            }

            fn from_usize(n: usize) -> Self {
                n as $ty
            }
        }

        impl Twins for $ty {
            type __Bits = $bits;
        }

        impl GenericFloatMethods for $ty {}
    )*};
}
floats!(f32: u32, f64: u64);

impl<T: Twins> FloatMethods<T> for T {}
impl<T: Twins> FloatMethods<T> for On<T> {}

#[builtin]
pub trait FloatMethods<T: Twins>: Sized {
    fn abs(self) -> T;
    fn sqrt(self) -> T;
    fn floor(self) -> T;
    fn ceil(self) -> T;
    fn trunc(self) -> T;
    fn round(self) -> T;
    fn round_ties_even(self) -> T;
    fn min(self, other: T) -> T;
    fn max(self, other: T) -> T;
    fn mul_add(self, factor: T, addend: T) -> T;
    fn to_bits(self) -> T::__Bits;
    fn from_bits(bits: T::__Bits) -> T {
        bits.as_float()
    }

    fn exp(self) -> T;
    fn exp2(self) -> T;
    fn exp_m1(self) -> T;
    fn ln(self) -> T;
    fn ln_1p(self) -> T;
    fn log(self, base: T) -> T;
    fn log2(self) -> T;
    fn log10(self) -> T;
    fn powf(self, exponent: T) -> T;
    fn powi(self, exponent: i32) -> T;
    fn cbrt(self) -> T;
    fn hypot(self, other: T) -> T;
    fn sin(self) -> T;
    fn cos(self) -> T;
    fn tan(self) -> T;
    fn sin_cos(self) -> (T, T);
    fn asin(self) -> T;
    fn acos(self) -> T;
    fn atan(self) -> T;
    fn atan2(self, other: T) -> T;
    fn sinh(self) -> T;
    fn cosh(self) -> T;
    fn tanh(self) -> T;
    fn asinh(self) -> T;
    fn acosh(self) -> T;
    fn atanh(self) -> T;

    fn recip(self) -> T {
        1.0 / self
    }
    fn fract(self) -> T {
        self - self.trunc()
    }
    fn signum(self) -> T {
        if self.is_nan() { self } else { self.of(1.0).copysign(self) }
    }
    fn copysign(self, sign: T) -> T {
        let magnitude = sign.to_bits().greatest() >> 1;
        (self.to_bits() & magnitude | sign.to_bits() & !magnitude).as_float()
    }
    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        let raised = if self < min { min } else { self };
        if raised > max { max } else { raised }
    }
    fn midpoint(self, other: T) -> T {
        let (small, large) = (
            self.by_width(1.1754943508222875e-38, 2.2250738585072014e-308) * 2.0,
            self.greatest() / 2.0,
        );
        if (self.abs() <= large) & (other.abs() <= large) {
            (self + other) * 0.5
        } else if self.abs() < small {
            self + other * 0.5
        } else if other.abs() < small {
            self * 0.5 + other
        } else {
            self * 0.5 + other * 0.5
        }
    }
    fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        if remainder < 0.0 { remainder + other.abs() } else { remainder }
    }
    fn div_euclid(self, other: T) -> T {
        let quotient = (self / other).trunc();
        if self % other < 0.0 {
            if other > 0.0 { quotient - 1.0 } else { quotient + 1.0 }
        } else {
            quotient
        }
    }
    fn to_degrees(self) -> T {
        self * 57.295779513082320876798154814105
    }
    fn to_radians(self) -> T {
        self * (self.of(3.141592653589793) / 180.0)
    }
    fn next_up(self) -> T {
        let bits = self.to_bits();
        if self.is_nan() | (self > self.greatest()) {
            self
        } else if bits << 1 == 0 {
            bits.of(1).as_float()
        } else {
            (if self.is_sign_negative() { bits - 1 } else { bits + 1 }).as_float()
        }
    }
    fn next_down(self) -> T {
        -(-self).next_up()
    }

    fn is_nan(self) -> bool {
        self != self
    }
    fn is_infinite(self) -> bool {
        self.abs() > self.greatest()
    }
    fn is_finite(self) -> bool {
        self.abs() <= self.greatest()
    }
    fn is_normal(self) -> bool {
        self.is_finite()
            & (self.abs() >= self.by_width(1.1754943508222875e-38, 2.2250738585072014e-308))
    }
    fn is_subnormal(self) -> bool {
        self.is_finite() & !self.is_normal() & (self.to_bits() << 1 != 0)
    }
    fn is_sign_negative(self) -> bool {
        self.to_bits().signed() < 0
    }
    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }
    fn total_cmp(&self, other: &T) -> std::cmp::Ordering {
        let key = |bits| bits ^ ((bits >> (bits.bits() - 1)).unsigned() >> 1).signed();
        compare(key(self.to_bits().signed()), key(other.to_bits().signed()))
    }
}

/// No witness imports this trait, so its stubs exist only for a `T: Float`, as its functions do.
#[builtin]
pub trait GenericFloatMethods: Sized + Operand {
    fn from_f64(x: f64, zero: Given<Zero<Self>>) -> Self {
        zero.of(x)
    }
    fn from_usize(n: usize, zero: Given<Zero<Self>>) -> Self {
        zero.of(n)
    }
    fn from<N: Scalar>(n: N, zero: Given<Zero<Self>>) -> Option<Self> {
        Some(zero.of(n as f64))
    }
    fn zero(zero: Given<Zero<Self>>) -> Self {
        zero
    }
    fn one(zero: Given<Zero<Self>>) -> Self {
        zero + 1.0
    }
    fn epsilon(zero: Given<Zero<Self>>) -> Self {
        zero.by_width(1.1920928955078125e-7, 2.220446049250313e-16)
    }
    fn infinity(zero: Given<Zero<Self>>) -> Self {
        1.0 / zero
    }
    fn neg_infinity(zero: Given<Zero<Self>>) -> Self {
        -(1.0 / zero)
    }
    fn nan(zero: Given<Zero<Self>>) -> Self {
        zero / zero
    }
    fn max_value(zero: Given<Zero<Self>>) -> Self {
        zero.greatest()
    }
    fn min_value(zero: Given<Zero<Self>>) -> Self {
        -zero.greatest()
    }
    fn min_positive_value(zero: Given<Zero<Self>>) -> Self {
        zero.by_width(1.1754943508222875e-38, 2.2250738585072014e-308)
    }
    fn to_usize(&self) -> Option<usize> {
        ((*self > self.of(-1.0)) & (*self < 18446744073709551616.0)).then_some(*self as usize)
    }
    fn is_zero(&self) -> bool {
        *self == 0.0
    }
    fn to_f32(&self) -> Option<f32> {
        Some(*self as f32)
    }
    fn to_f64(&self) -> Option<f64> {
        Some(*self as f64)
    }
}
