//! Sine, cosine and tangent, from two polynomials on the octant around zero.

use super::format::times_sign;
use super::pair::Pair;
use super::polynomials::{cos_tail, sin_tail};
use super::quadrant::reduce;
use super::{Bits, Real};
use anykern_macros::device;

/// Moves the bit that counts half turns to the sign.
const TO_SIGN: u32 = Bits::BITS - 2;

/// The sine of an angle in radians.
#[device]
pub fn sin(x: Real) -> Real {
    let (r, k) = reduce(x.abs());
    times_sign(sine_in_quadrant(r, k), x)
}

/// The cosine of an angle in radians.
#[device]
pub fn cos(x: Real) -> Real {
    let (r, k) = reduce(x.abs());
    sine_in_quadrant(r, k.wrapping_add(1))
}

/// The sine and the cosine, for little more than the cost of one.
#[device]
pub fn sin_cos(x: Real) -> (Real, Real) {
    let (r, k) = reduce(x.abs());
    (times_sign(sine_in_quadrant(r, k), x), sine_in_quadrant(r, k.wrapping_add(1)))
}

/// The tangent of an angle in radians.
#[device]
pub fn tan(x: Real) -> Real {
    let (r, k) = reduce(x.abs());
    let z = Pair::product(r.hi, r.hi);
    let cosine = Pair::product_plus(z.hi, cos_tail(z.hi), 1.0);
    let cosine = cosine.nudged(-r.hi.mul_add(r.lo, 0.5 * z.lo));
    let sine = Pair::ordered_sum(r.hi, (r.hi * z.hi).mul_add(sin_tail(z.hi), r.lo * cosine.hi));
    let (above, below) = if k & 1 == 0 { (sine, cosine) } else { (-cosine, sine) };
    times_sign((above / below).rounded(), x)
}

/// sin(k π / 2 + r).
#[device]
fn sine_in_quadrant(r: Pair, k: Bits) -> Real {
    let z = r.hi * r.hi;
    let sine = r.hi + (r.hi * z).mul_add(sin_tail(z), r.lo);
    let cosine = cos_tail(z).mul_add(z, 1.0);
    times_sign(if k & 1 == 0 { sine } else { cosine }, Real::from_bits(k << TO_SIGN))
}
