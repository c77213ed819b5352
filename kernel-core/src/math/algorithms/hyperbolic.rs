//! Hyperbolic functions and their inverses.

use super::Real;
use super::constants::LN_2;
use super::exponential::{exp_unscaled, reduce};
use super::format::{FRACTION_BITS, TINY, power_of_two, scale};
use super::logarithm::ln_of_pair;
use super::pair::Pair;
use super::polynomials::{cosh_tail, sinh_tail, tanh_tail};
use anykern_macros::device;

/// Beyond this, e⁻ˣ vanishes beside eˣ.
const ONE_SIDED: Real = 0.5 * FRACTION_BITS as Real;
/// Beyond this, 1 vanishes beside x².
const LARGE: Real = 1.0 / TINY;

/// The hyperbolic sine.
#[device]
pub fn sinh(x: Real) -> Real {
    let (r, odd, even, k) = series(x.abs());
    let size = if x.abs() < ONE_SIDED {
        let (up, down) = (power_of_two(k - 1.0), power_of_two(-1.0 - k));
        let (sum, difference) = (up + down, up - down);
        sum.mul_add(r, difference) + sum.mul_add(odd, difference * even)
    } else {
        scale(1.0 + (r + (odd + even)), k - 1.0)
    };
    size.copysign(x)
}

/// The hyperbolic cosine.
#[device]
pub fn cosh(x: Real) -> Real {
    let (r, odd, even, k) = series(x.abs());
    let ratio = power_of_two(-2.0 * k.min(2.0 * ONE_SIDED));
    let rest = (1.0 - ratio).mul_add(r, (1.0 - ratio).mul_add(odd, (1.0 + ratio) * even));
    let start = Pair::ordered_sum(1.0, ratio);
    scale(start.hi + (rest + start.lo), k - 1.0)
}

/// The hyperbolic tangent.
#[device]
pub fn tanh(x: Real) -> Real {
    let size = x.abs();
    let result = if size >= 0.625 {
        let (p, k) = exp_unscaled(2.0 * size.min(ONE_SIDED));
        1.0 - 2.0 / p.mul_add(power_of_two(k), 1.0)
    } else {
        let z = size * size;
        (z * tanh_tail(z)).mul_add(size, size)
    };
    result.copysign(x)
}

/// The inverse hyperbolic sine.
#[device]
pub fn asinh(x: Real) -> Real {
    if x.abs() < TINY { x } else { ln_of_sum_with_root(x.abs(), 1.0).copysign(x) }
}

/// The inverse hyperbolic cosine.
#[device]
pub fn acosh(x: Real) -> Real {
    if x > 1.0 {
        ln_of_sum_with_root(x, -1.0)
    } else if x == 1.0 {
        0.0
    } else {
        Real::NAN
    }
}

/// The inverse hyperbolic tangent.
#[device]
pub fn atanh(x: Real) -> Real {
    let ratio = Pair::ordered_sum(1.0, x.abs()) / Pair::ordered_sum(1.0, -x.abs());
    if x.abs() < TINY { x } else { (0.5 * ln_of_pair(ratio, 0.0)).copysign(x) }
}

/// With `size` = k ln 2 + t: an r near t, sinh t − r, cosh t − 1, and k.
#[device]
fn series(size: Real) -> (Real, Real, Real, Real) {
    let (r, k) = reduce(size);
    let small = k * -LN_2.lo;
    let t = r + small;
    let z = t * t;
    (r, (t * z).mul_add(sinh_tail(z), small), z * cosh_tail(z), k)
}

/// ln(x + √(x² + one)), where `one` is ±1.
#[device]
fn ln_of_sum_with_root(x: Real, one: Real) -> Real {
    let root = (Pair::product(x, x) + Pair::of(one)).root();
    let sum = Pair::sum(x, root.hi).nudged(root.lo);
    let (sum, doublings) = if x < LARGE { (sum, 0.0) } else { (Pair::of(x), 1.0) };
    ln_of_pair(sum, doublings)
}
