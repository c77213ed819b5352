//! Takes floats apart, and puts them together.
//!
//! Exponents are held as floats, so that no routine needs a conversion, which is slow on GPUs.

use super::{Bits, Real};
use anykern_macros::device;

pub(super) const FRACTION_BITS: u32 = Real::MANTISSA_DIGITS - 1;
pub(super) const FRACTION_MASK: Bits = (1 << FRACTION_BITS) - 1;
pub(super) const BIAS: u32 = Real::MAX_EXP as u32 - 1;
pub(super) const ONE_BITS: Bits = (BIAS as Bits) << FRACTION_BITS;
const SIGN_BIT: Bits = 1 << (Bits::BITS - 1);

/// From here to its double, floats are the integers, and their low bits count from zero.
pub(super) const INTEGERS: Real = 1.0 / Real::EPSILON;
/// Beside 1, the square of anything below this vanishes.
pub(super) const TINY: Real = 1.0 / (2 << (FRACTION_BITS / 2)) as Real;

const BIASED_INTEGERS: Real = INTEGERS + BIAS as Real;
/// The greatest k for which 2ᵏ and 2⁻ᵏ are both normal.
pub(super) const NORMAL_EXPONENT: Real = (BIAS - 1) as Real;
/// Just below √½, with zeros for low bits, so that an `f64` needs work on one half only.
const LEAST_MANTISSA: Bits = (0.707_031_25 as Real).to_bits();

/// 2ᵏ, for an integer k that makes it normal.
#[device]
pub(super) fn power_of_two(k: Real) -> Real {
    Real::from_bits((k + BIASED_INTEGERS).to_bits() << FRACTION_BITS)
}

/// p × 2ᵏ, for a positive p within 2⁶⁰ of 1 and an integer k. If k is so far out that the result
/// is zero or infinite for all such p, then p may be anything.
#[device]
pub(super) fn scale(p: Real, k: Real) -> Real {
    if k.abs() <= NORMAL_EXPONENT {
        p * power_of_two(k)
    } else if k > 2.0 * NORMAL_EXPONENT {
        Real::INFINITY
    } else if k < -2.0 * NORMAL_EXPONENT {
        0.0
    } else {
        let half = (0.5 * k).floor();
        p * power_of_two(half) * power_of_two(k - half)
    }
}

/// The m between √½ and √2 and the integer e with x = m × 2ᵉ, for a positive, finite x.
#[device]
pub(super) fn split(x: Real) -> (Real, Real) {
    let subnormal = x < Real::MIN_POSITIVE;
    let normal = if subnormal { x * INTEGERS } else { x };
    let bias = if subnormal { BIASED_INTEGERS + FRACTION_BITS as Real } else { BIASED_INTEGERS };
    let bits = normal.to_bits().wrapping_add(ONE_BITS - LEAST_MANTISSA);
    let mantissa = Real::from_bits((bits & FRACTION_MASK).wrapping_add(LEAST_MANTISSA));
    (mantissa, Real::from_bits(bits >> FRACTION_BITS | INTEGERS.to_bits()) - bias)
}

/// Whether [`split`] takes x.
#[device]
pub(super) fn is_positive_finite(x: Real) -> bool {
    (x > 0.0) & (x < Real::INFINITY)
}

/// x, negated if the sign bit of `sign` is set.
#[device]
pub(super) fn times_sign(x: Real, sign: Real) -> Real {
    Real::from_bits(x.to_bits() ^ sign.to_bits() & SIGN_BIT)
}

/// Whether an integer is odd.
#[device]
pub(super) fn is_odd(n: Real) -> bool {
    let half = 0.5 * n;
    half.trunc() != half
}
