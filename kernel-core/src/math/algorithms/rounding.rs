//! Rounding away from zero, and the remainder. Both are exact.

use super::Real;
use super::format::INTEGERS;
use anykern_macros::device;

/// A half would carry the float just below it up to 1.
const BELOW_HALF: Real = 0.5 - 0.25 * Real::EPSILON;

/// The nearest integer, with ties away from zero.
#[device]
pub fn round(x: Real) -> Real {
    (x + BELOW_HALF.copysign(x)).trunc()
}

/// `x % y`: long division, in digits as large as a float holds.
#[device]
pub fn rem(x: Real, y: Real) -> Real {
    let mut rest = x.abs();
    let mut divisor = y.abs();
    if !((rest < Real::INFINITY) & (divisor > 0.0)) {
        return Real::NAN;
    }
    let mut digits = 1_u32;
    // A driver that flushes subnormals can turn the divisor into zero.
    while (divisor * INTEGERS < rest) & (divisor > 0.0) {
        divisor *= INTEGERS;
        digits += 1;
    }
    while digits > 0 {
        if rest >= divisor {
            // The quotient may have been rounded up to the next integer.
            let left = (rest / divisor).trunc().mul_add(-divisor, rest);
            rest = if left < 0.0 { left + divisor } else { left };
        }
        divisor *= Real::EPSILON;
        digits -= 1;
    }
    rest.copysign(x)
}
