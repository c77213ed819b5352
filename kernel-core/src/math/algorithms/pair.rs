//! Numbers of nearly twice the precision, as sums of two floats.

use super::Real;
use anykern_macros::device;
use std::ops::{Add, Div, Mul, Neg};

/// The number `hi + lo`, where `lo` is at most a few ulps of `hi`. Nothing here may overflow, and
/// `lo` loses its meaning near underflow.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub(crate) hi: Real,
    pub(crate) lo: Real,
}

#[device]
impl Pair {
    pub(super) fn of(x: Real) -> Pair {
        Pair { hi: x, lo: 0.0 }
    }

    /// a + b, exactly.
    pub(super) fn sum(a: Real, b: Real) -> Pair {
        let hi = a + b;
        let from_b = hi - a;
        Pair { hi, lo: (a - (hi - from_b)) + (b - from_b) }
    }

    /// a + b, exactly, where a is zero or no smaller than b.
    pub(super) fn ordered_sum(a: Real, b: Real) -> Pair {
        let hi = a + b;
        Pair { hi, lo: (a - hi) + b }
    }

    /// a × b, exactly.
    pub(super) fn product(a: Real, b: Real) -> Pair {
        let hi = a * b;
        Pair { hi, lo: a.mul_add(b, -hi) }
    }

    /// a × b + c, where the product is at most half of c.
    pub(super) fn product_plus(a: Real, b: Real, c: Real) -> Pair {
        let hi = a.mul_add(b, c);
        Pair { hi, lo: a.mul_add(b, c - hi) }
    }

    /// Adds something as small as `lo`.
    pub(super) fn nudged(self, by: Real) -> Pair {
        Pair { hi: self.hi, lo: self.lo + by }
    }

    pub(super) fn times(self, factor: Real) -> Pair {
        let product = Pair::product(self.hi, factor);
        Pair { hi: product.hi, lo: self.lo.mul_add(factor, product.lo) }
    }

    /// Of a positive number.
    pub(super) fn root(self) -> Pair {
        let hi = self.hi.sqrt();
        Pair { hi, lo: (hi.mul_add(-hi, self.hi) + self.lo) / (hi + hi) }
    }

    pub(super) fn rounded(self) -> Real {
        self.hi + self.lo
    }
}

#[device]
impl Neg for Pair {
    type Output = Pair;

    fn neg(self) -> Pair {
        Pair { hi: -self.hi, lo: -self.lo }
    }
}

#[device]
impl Add for Pair {
    type Output = Pair;

    fn add(self, other: Pair) -> Pair {
        let sum = Pair::sum(self.hi, other.hi);
        Pair::ordered_sum(sum.hi, sum.lo + (self.lo + other.lo))
    }
}

#[device]
impl Mul for Pair {
    type Output = Pair;

    fn mul(self, other: Pair) -> Pair {
        let product = self.times(other.hi);
        Pair { hi: product.hi, lo: self.hi.mul_add(other.lo, product.lo) }
    }
}

#[device]
impl Div for Pair {
    type Output = Pair;

    fn div(self, other: Pair) -> Pair {
        let inverse = 1.0 / other.hi;
        let hi = self.hi * inverse;
        let remainder = hi.mul_add(-other.hi, self.hi) + hi.mul_add(-other.lo, self.lo);
        Pair { hi, lo: remainder * inverse }
    }
}
