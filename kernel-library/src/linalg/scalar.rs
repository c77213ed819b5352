//! The numbers of linear algebra, and the one way in which each operation on them rounds.

use crate::prelude::*;
use anykern_runtime::Summable;
use num_complex::Complex;

/// `f32`, `f64`, or a `Complex` of either. `T::Real` is the type of its parts.
#[diagnostic::on_unimplemented(
    message = "`linalg` does not compute with `{Self}`",
    note = "it takes `f32`, `f64`, `Complex<f32>` and `Complex<f64>`"
)]
pub trait Scalar: Arithmetic {}

impl Scalar for f32 {}
impl Scalar for f64 {}
impl Scalar for Complex<f32> {}
impl Scalar for Complex<f64> {}

/// One impl covers both reals, so that rustc knows the norm's type of literals with no suffix.
pub trait Parts {
    /// The type of a norm.
    type Real: Float;
}

/// [`Float`], but of this crate, so that rustc knows that no `Complex` is one.
pub trait NotComplex: Float {}

impl NotComplex for f32 {}
impl NotComplex for f64 {}

impl<R: NotComplex> Parts for R {
    type Real = R;
}

impl<R: Float> Parts for Complex<R> {
    type Real = R;
}

/// Seals [`Scalar`]. Its names differ from those of `Float`, since a user's `T` may have both.
#[device]
pub trait Arithmetic: DeviceType + Summable + Parts {
    #[doc(hidden)]
    const NOUGHT: Self;

    #[doc(hidden)]
    fn plus(self, other: Self) -> Self;
    #[doc(hidden)]
    fn times(self, other: Self) -> Self;
    /// `self + a × b`, with fused operations.
    #[doc(hidden)]
    fn plus_product(self, a: Self, b: Self) -> Self;
    #[doc(hidden)]
    fn times_real(self, factor: Self::Real) -> Self;
    #[doc(hidden)]
    fn conjugated(self) -> Self;
    #[doc(hidden)]
    fn real_part(self) -> Self::Real;
}

macro_rules! reals {
    ($($real:ty),*) => {$(
        #[device]
        impl Arithmetic for $real {
            const NOUGHT: Self = 0.0;

            fn plus(self, other: Self) -> Self {
                self + other
            }

            fn times(self, other: Self) -> Self {
                self * other
            }

            fn plus_product(self, a: Self, b: Self) -> Self {
                a.mul_add(b, self)
            }

            fn times_real(self, factor: Self) -> Self {
                self * factor
            }

            fn conjugated(self) -> Self {
                self
            }

            fn real_part(self) -> Self {
                self
            }
        }
    )*};
}
reals!(f32, f64);

#[device]
impl<R: Float> Arithmetic for Complex<R> {
    const NOUGHT: Self = Complex { re: R::ZERO, im: R::ZERO };

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn times(self, other: Self) -> Self {
        self * other
    }

    fn plus_product(self, a: Self, b: Self) -> Self {
        let (re, im) = (a.re.mul_add(b.re, self.re), a.re.mul_add(b.im, self.im));
        Complex { re: (-a.im).mul_add(b.im, re), im: a.im.mul_add(b.re, im) }
    }

    fn times_real(self, factor: R) -> Self {
        self.scale(factor)
    }

    fn conjugated(self) -> Self {
        self.conj()
    }

    fn real_part(self) -> R {
        self.re
    }
}

/// The real part of `conj(x) × y`.
#[device]
pub(super) fn inner<T: Scalar>(x: T, y: T) -> T::Real {
    x.conjugated().times(y).real_part()
}
