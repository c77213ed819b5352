//! The length of a vector, scaled so that its square is in range.

use super::format::{FRACTION_MASK, ONE_BITS};
use super::{Bits, Real};
use anykern_macros::device;

const GREATEST_UNIT: Real = 1.0 / Real::MIN_POSITIVE;
/// The bits of a power of two and those of its inverse add up to this.
const INVERSE_SUM: Bits = 2 * ONE_BITS;

/// √(x² + y²), with no overflow or underflow on the way.
#[device]
pub fn hypot(x: Real, y: Real) -> Real {
    let (x, y) = (x.abs(), y.abs());
    let (long, short) = if x < y { (y, x) } else { (x, y) };
    let size = if long < Real::MIN_POSITIVE { Real::MIN_POSITIVE } else { long.min(GREATEST_UNIT) };
    let unit = size.to_bits() & !FRACTION_MASK;
    let inverse = Real::from_bits(INVERSE_SUM.wrapping_sub(unit));
    let (long, short) = (long * inverse, short * inverse);
    let length = short.mul_add(short, long * long).sqrt() * Real::from_bits(unit);
    if (x == Real::INFINITY) | (y == Real::INFINITY) { Real::INFINITY } else { length }
}
