//! Reduces an angle to k π / 2 + r, with |r| at most a little over π / 4.

use super::constants::{HALF_PI, HALF_PI_REST, TWO_OVER_PI, TWO_OVER_PI_WORDS, WINDOW_WORDS};
use super::format::{BIAS, FRACTION_BITS, FRACTION_MASK, INTEGERS, power_of_two};
use super::pair::Pair;
use super::{ANGLE_LIMIT, Bits, Real};
use anykern_macros::device;

/// The bits of a `u64` that do not fit in a float.
const SPARE_BITS: u32 = 63 - FRACTION_BITS;
const SPARE_UNIT: Real = 1.0 / (1_u64 << SPARE_BITS) as Real;
/// The biased exponent at which the window begins with the table's first bit.
const FIRST_EXPONENT: u32 = BIAS + FRACTION_BITS - 30;

/// The r, and k in its two lowest bits, of an angle that is not negative.
/// Where r is tiny, its low part may be much more than an ulp.
#[device]
pub(super) fn reduce(angle: Real) -> (Pair, Bits) {
    if angle >= ANGLE_LIMIT {
        return reduce_large(angle);
    }
    let k = (angle * TWO_OVER_PI).round_ties_even();
    let first = k.mul_add(-HALF_PI.hi, angle);
    let hi = first - k * HALF_PI.lo;
    let lo = k.mul_add(-HALF_PI_REST, k.mul_add(-HALF_PI.lo, first - hi));
    (Pair { hi, lo }, (k + INTEGERS).to_bits())
}

/// Payne and Hanek's method. Only a window of the bits of 2 / π matters: those before it give
/// whole turns, and those after it are too small.
#[allow(clippy::unnecessary_cast, reason = "`Bits` differs between the formats")]
#[device]
fn reduce_large(angle: Real) -> (Pair, Bits) {
    if angle == Real::INFINITY {
        return (Pair::of(Real::NAN), 0);
    }
    let mantissa = (angle.to_bits() & FRACTION_MASK | (FRACTION_MASK + 1)) as u64;
    let start = ((angle.to_bits() >> FRACTION_BITS) as u32).wrapping_sub(FIRST_EXPONENT);

    // The top 128 bits of the product, as a fraction of a turn.
    let (mut high, mut low, mut carry) = (0_u64, 0_u64, 0_u64);
    let mut index = start / 32 + WINDOW_WORDS;
    for _ in 0..WINDOW_WORDS {
        let both = word(index - 1) << 32 | word(index);
        let digit = both << (start % 32) >> 32;
        let sum = digit * (mantissa & 0xffff_ffff) + (carry & 0xffff_ffff);
        carry = (sum >> 32) + digit * (mantissa >> 32) + (carry >> 32);
        low = low >> 32 | high << 32;
        high = high >> 32 | sum << 32;
        index -= 1;
    }
    let k = high.wrapping_add(1 << 61) >> 62;

    // No float is so near a multiple of π / 2 that the first 64 bits of the distance are zero.
    let before = high << 2 >> 63 != 0;
    let flip = if before { u64::MAX } else { 0 };
    let (high, low) = ((high << 2 | low >> 62) ^ flip, low << 2 ^ flip);
    let zeros = high.leading_zeros();
    let top = high.wrapping_shl(zeros) | low.wrapping_shr(zeros.wrapping_neg());
    let distance = Pair {
        hi: (top >> SPARE_BITS) as Bits as Real,
        lo: (top << (FRACTION_BITS + 1) >> (FRACTION_BITS + 1)) as Real * SPARE_UNIT,
    } * HALF_PI;
    let unit = power_of_two(-((zeros + FRACTION_BITS + 1) as Real));
    let unit = if before { -unit } else { unit };
    (Pair::ordered_sum(distance.hi * unit, distance.lo * unit), k as Bits)
}

/// The test is never false. It leaves the routine with no way to fault.
#[device]
fn word(index: u32) -> u64 {
    let index = index as usize;
    if index < TWO_OVER_PI_WORDS.len() { TWO_OVER_PI_WORDS[index] as u64 } else { 0 }
}
