//! Logarithms: x = (1 + f) × 2ᵉ, with 1 + f between √½ and √2.

use super::constants::{LN_2, LOG2_E, LOG10_2, LOG10_E, TWO_THIRDS};
use super::format::{NORMAL_EXPONENT, is_positive_finite, power_of_two, split};
use super::pair::Pair;
use super::polynomials::ln_ratio_fine_tail;
use super::{Real, ln_1p_excess};
use anykern_macros::device;

/// The natural logarithm.
#[device]
pub fn ln(x: Real) -> Real {
    let (m, e) = split(x);
    let f = m - 1.0;
    or_limit(x, e.mul_add(LN_2.hi, f + e.mul_add(LN_2.lo, ln_1p_excess(f))))
}

/// The logarithm to base 2.
#[device]
pub fn log2(x: Real) -> Real {
    let (m, e) = split(x);
    or_limit(x, e + scaled_ln(m, LOG2_E, 0.0))
}

/// The logarithm to base 10.
#[device]
pub fn log10(x: Real) -> Real {
    let (m, e) = split(x);
    or_limit(x, e.mul_add(LOG10_2.hi, scaled_ln(m, LOG10_E, e * LOG10_2.lo)))
}

/// The logarithm to any base.
#[device]
pub fn log(x: Real, base: Real) -> Real {
    let (above, below) = (ln_as_pair(x), ln_as_pair(base));
    let (hi_above, hi_below) = (or_limit(x, above.hi), or_limit(base, below.hi));
    if is_positive_finite((hi_above * hi_below).abs()) {
        (above / below).rounded()
    } else {
        hi_above / hi_below
    }
}

/// ln(1 + x).
#[device]
pub fn ln_1p(x: Real) -> Real {
    ln_of_pair(Pair::sum(1.0, x), 0.0).copysign(x)
}

/// ln(x × 2^`doublings`).
#[device]
pub(super) fn ln_of_pair(x: Pair, doublings: Real) -> Real {
    let (m, e) = split(x.hi);
    let f = m - 1.0;
    // The low part adds lo / hi, and is so small that 1 − f will do for 1 / (1 + f).
    let lo = x.lo * power_of_two(-e.min(NORMAL_EXPONENT));
    let excess = lo + lo.mul_add(-f, ln_1p_excess(f));
    let e = e + doublings;
    or_limit(x.hi, e.mul_add(LN_2.hi, f + e.mul_add(LN_2.lo, excess)))
}

/// ln x with a dozen more bits, for a positive, finite x.
#[device]
pub(super) fn ln_as_pair(x: Real) -> Pair {
    let (m, e) = split(x);
    // ln m = 2 atanh s = 2s + ⅔s³ + …
    let s = Pair::of(m - 1.0) / Pair::ordered_sum(1.0, m);
    let z = s * s;
    let tail = ln_ratio_fine_tail(z.rounded());
    let factor = Pair::product_plus(z.hi, tail, TWO_THIRDS.hi);
    let cubic = s * z * factor.nudged(z.lo.mul_add(tail, TWO_THIRDS.lo));
    let series = Pair::ordered_sum(2.0 * s.hi, cubic.hi).nudged(s.lo.mul_add(2.0, cubic.lo));
    let octaves = LN_2.times(e);
    let sum = Pair::ordered_sum(octaves.hi, series.hi);
    Pair::ordered_sum(sum.hi, sum.lo + (octaves.lo + series.lo))
}

/// `found` if x is positive and finite, and else what every logarithm is there.
#[device]
pub(super) fn or_limit(x: Real, found: Real) -> Real {
    if is_positive_finite(x) {
        found
    } else if x == 0.0 {
        Real::NEG_INFINITY
    } else if x < 0.0 {
        Real::NAN
    } else {
        x
    }
}

/// `factor` × ln m + `small`.
#[device]
fn scaled_ln(m: Real, factor: Pair, small: Real) -> Real {
    let f = m - 1.0;
    f.mul_add(factor.hi, ln_1p_excess(f).mul_add(factor.hi, f.mul_add(factor.lo, small)))
}
