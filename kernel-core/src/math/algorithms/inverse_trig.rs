//! Inverse trigonometric functions: a multiple of π / 4, and an odd series of at most ½.

use super::Real;
use super::constants::HALF_PI;
use super::format::{INTEGERS, times_sign};
use super::pair::Pair;
use super::polynomials::{asin_tail, atan_tail};
use anykern_macros::device;

/// The arcsine, in radians.
#[device]
pub fn asin(x: Real) -> Real {
    let (s, excess, halved) = asin_series(x.abs());
    let (right_angles, factor) = if halved { (1.0, -2.0) } else { (0.0, 1.0) };
    angle(right_angles, factor, s, excess).copysign(x)
}

/// The arccosine, in radians.
#[device]
pub fn acos(x: Real) -> Real {
    let (s, excess, halved) = asin_series(x.abs());
    let end = if x < 0.0 { 2.0 } else { 0.0 };
    let (right_angles, factor) = if halved { (end, 2.0) } else { (1.0, -1.0) };
    angle(right_angles, times_sign(factor, x), s, excess)
}

/// The arctangent, in radians.
#[device]
pub fn atan(x: Real) -> Real {
    direction(x.abs(), 1.0, 1.0, false).copysign(x)
}

/// The angle of the point (x, y), in radians from −π to π.
#[device]
pub fn atan2(y: Real, x: Real) -> Real {
    let (rise, run) = (y.abs(), x.abs());
    // Two zeros lie along the x axis, and two infinities on a diagonal.
    let slope = if rise == 0.0 { 0.0 } else { 1.0 };
    let (rise, run) = if rise == run { (slope, 1.0) } else { (rise, run) };
    let unit = if run > 1.0 { 0.25 } else { 2.0 * INTEGERS };
    direction(rise, run, unit, x.is_sign_negative()).copysign(y)
}

/// An s, asin s − s, and whether s is the sine of half the complement, rather than `size` itself.
#[device]
fn asin_series(size: Real) -> (Real, Real, bool) {
    let halved = size > 0.5;
    let z = if halved { size.mul_add(-0.5, 0.5) } else { size * size };
    let s = if halved { z.sqrt() } else { size };
    (s, z * asin_tail(z) * s, halved)
}

/// The angle of (±run, rise). Times `unit`, their sum and difference are far from the range's ends.
#[device]
fn direction(rise: Real, run: Real, unit: Real, leftward: bool) -> Real {
    let steep = rise > run;
    let (short, long) = if steep { (run, rise) } else { (rise, run) };
    // Near the diagonal, measure from there. The difference is then exact.
    let diagonal = short + short > long;
    let above = if diagonal { short * unit - long * unit } else { short };
    let below = if diagonal { short * unit + long * unit } else { long };
    let t = above / below;
    let z = t * t;

    let axis = if steep { 1.0 } else { 0.0 };
    let right_angles = if diagonal { 0.5 } else { axis };
    let right_angles = if leftward { 2.0 - right_angles } else { right_angles };
    angle(right_angles, if steep == leftward { 1.0 } else { -1.0 }, t, z * atan_tail(z) * t)
}

/// `right_angles` × π / 2 + `factor` × (s + `excess`).
#[device]
fn angle(right_angles: Real, factor: Real, s: Real, excess: Real) -> Real {
    // Three eighths of a turn is the one multiple that is not exact.
    let start = HALF_PI.times(right_angles);
    let head = Pair::ordered_sum(start.hi, factor * s);
    head.hi + factor.mul_add(excess, head.lo + start.lo)
}
