//! Exponentials: eˣ = 2ᵏ eʳ, with an integer k and |r| ≤ ½ ln 2.

use super::Real;
use super::constants::{LN_2, LOG2_E};
use super::format::{FRACTION_BITS, power_of_two, scale};
use super::pair::Pair;
use super::polynomials::{exp_tail, exp2_tail};
use anykern_macros::device;

/// Up to here, 2ᵏ ± 1 is exact.
const MODERATE: Real = FRACTION_BITS as Real * LN_2.hi;

/// eˣ.
#[device]
pub fn exp(x: Real) -> Real {
    let (p, k) = exp_unscaled(x);
    scale(p, k)
}

/// 2ˣ.
#[device]
pub fn exp2(x: Real) -> Real {
    let k = x.round_ties_even();
    let r = x - k;
    scale(exp2_tail(r).mul_add(r, 1.0), k)
}

/// eˣ − 1.
#[device]
pub fn exp_m1(x: Real) -> Real {
    let (r, k) = reduce(x);
    let excess = excess(r, k * -LN_2.lo);
    if x.abs() < MODERATE {
        let power = power_of_two(k);
        power.mul_add(excess, power.mul_add(r, power - 1.0)).copysign(x)
    } else {
        scale(1.0 + (r + excess), k) - 1.0
    }
}

/// The p and k with eˣ = p × 2ᵏ.
#[device]
pub(super) fn exp_unscaled(x: Real) -> (Real, Real) {
    let (r, k) = reduce(x);
    let r = k.mul_add(-LN_2.lo, r);
    (exp_tail(r).mul_add(r, 1.0).mul_add(r, 1.0), k)
}

/// The p and k with eˣ = p × 2ᵏ, where p is right to about a quarter of an ulp.
#[device]
pub(super) fn exp_of_pair(x: Pair) -> (Pair, Real) {
    let (r, k) = reduce(x.hi);
    let start = Pair::ordered_sum(1.0, r);
    (Pair::ordered_sum(start.hi, start.lo + excess(r, k.mul_add(-LN_2.lo, x.lo))), k)
}

/// The r and k with x = k × `LN_2.hi` + r, exactly.
#[device]
pub(super) fn reduce(x: Real) -> (Real, Real) {
    let k = (x * LOG2_E.hi).round_ties_even();
    (k.mul_add(-LN_2.hi, x), k)
}

/// e^(r + small) − 1 − r.
#[device]
fn excess(r: Real, small: Real) -> Real {
    let whole = r + small;
    (whole * whole).mul_add(exp_tail(whole), small)
}
