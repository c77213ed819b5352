//! The operations of f64, on its bits, with integers alone.

use super::format::{DOUBLE, Finite};
use super::long::reciprocal;
use super::wide::Wide;
use anykern_macros::device;

const SIGN: u64 = 1 << 63;
const ONE: u64 = 1f64.to_bits();
const HALF: u64 = 0.5f64.to_bits();

#[device]
pub(crate) fn neg(x: u64) -> u64 {
    x ^ SIGN
}

#[device]
pub(crate) fn abs(x: u64) -> u64 {
    x & !SIGN
}

#[device]
pub(crate) fn add(x: u64, y: u64) -> u64 {
    let (larger, smaller) = if abs(x) >= abs(y) { (x, y) } else { (y, x) };
    if !DOUBLE.is_finite(larger) {
        return DOUBLE.special_sum(x, y);
    }
    DOUBLE.round(DOUBLE.unpack(larger).plus_smaller(DOUBLE.unpack(smaller)))
}

#[device]
pub(crate) fn sub(x: u64, y: u64) -> u64 {
    add(x, neg(y))
}

#[device]
pub(crate) fn mul(x: u64, y: u64) -> u64 {
    if !DOUBLE.is_finite(abs(x).max(abs(y))) {
        return DOUBLE.special_product(x, y);
    }
    let (x, y) = (unpack(x), unpack(y));
    DOUBLE.round(Finite {
        negative: x.negative != y.negative,
        exponent: x.exponent + y.exponent + 64,
        significand: Wide::product(x.significand, y.significand).upper_half(),
    })
}

#[device]
pub(crate) fn mul_add(x: u64, y: u64, z: u64) -> u64 {
    if !DOUBLE.is_finite(abs(x).max(abs(y)).max(abs(z))) {
        return DOUBLE.special_mul_add(x, y, z);
    }
    let (x, y, z) = (unpack(x), unpack(y), unpack(z));
    // Both terms leave two bits free, for a carry and a sign.
    let product = Wide::product(x.significand >> 1, y.significand >> 1);
    let addend = Wide { high: z.significand >> 2, low: 0 };
    let (product_exponent, addend_exponent) = (x.exponent + y.exponent + 2, z.exponent - 62);
    let product_negative = x.negative != y.negative;

    let exponent = product_exponent.max(addend_exponent);
    let distance = (exponent - product_exponent.min(addend_exponent)) as u32;
    let (fixed, moved, negative) = if exponent == product_exponent {
        (product, addend, product_negative)
    } else {
        (addend, product, z.negative)
    };
    let opposed = product_negative != z.negative;
    let sum = fixed.plus(moved.shifted_right(distance).negated_if(opposed));
    let flipped = sum.high & SIGN != 0;
    let sum = sum.negated_if(flipped);

    let zeros = sum.high.leading_zeros().min(63);
    let significand = sum.shifted_left(zeros).upper_half();
    DOUBLE.round(Finite {
        negative: negative != flipped && !(opposed && significand == 0),
        exponent: exponent + 64 - zeros as i32,
        significand,
    })
}

#[device]
pub(crate) fn div(x: u64, y: u64) -> u64 {
    if !DOUBLE.is_finite(abs(x).max(abs(y))) || abs(y) == 0 {
        let undefined = is_unordered(x, y) || abs(x) == abs(y);
        let size = if abs(x) > abs(y) { DOUBLE.infinity() } else { 0 };
        return if undefined { DOUBLE.nan() } else { (x ^ y) & SIGN | size };
    }
    let (x, y) = (unpack(x), unpack(y));
    let (divisor, inverse) = (y.significand >> 11, reciprocal((y.significand >> 32) as u32));
    let (mut quotient, mut rest) = (0, x.significand >> 11);
    // Long division with digits of 27 bits. Each is at most three short, so the rest cannot wrap.
    for _ in 0..2 {
        let digit = (((rest >> 23) as u32 as u64) * inverse) >> 34;
        quotient = (quotient << 27) + digit;
        rest = (rest << 27).wrapping_sub(digit.wrapping_mul(divisor));
    }
    while rest >= divisor {
        quotient += 1;
        rest -= divisor;
    }
    DOUBLE.round(Finite {
        negative: x.negative != y.negative,
        exponent: x.exponent - y.exponent - 55,
        significand: quotient << 1 | (rest != 0) as u64,
    })
}

#[device]
pub(crate) fn sqrt(x: u64) -> u64 {
    if x == 0 || x >= DOUBLE.infinity() {
        return if x > SIGN { DOUBLE.nan() } else { x };
    }
    let x = unpack(x);
    let shift = 10 + (x.exponent & 1);
    let square = x.significand >> shift;

    // Newton's iteration gives 16 bits of the root, then 27, then 54.
    let top = (square >> 22) as u32;
    let mut rough = (top >> 17) + 0x8000;
    for _ in 0..3 {
        rough = (rough + top / rough) >> 1;
    }
    let rest = square as i64 - ((rough as i64 * rough as i64) << 22);
    let better = ((rough << 11) as i32 + (rest >> 12) as i32 / rough as i32) as i64;
    let better = better.clamp(1 << 26, (1 << 27) - 1);
    let rest = square as i64 - better * better;
    let mut root = (better << 27) + ((rest * reciprocal((better << 5) as u32) as i64) >> 32);

    let mut rest = ((square << 54) as i64).wrapping_sub(root.wrapping_mul(root));
    while rest < 0 {
        root -= 1;
        rest += 2 * root + 1;
    }
    while rest > 2 * root {
        rest -= 2 * root + 1;
        root += 1;
    }
    DOUBLE.round(Finite {
        negative: false,
        exponent: ((x.exponent + shift - 54) >> 1) - 1,
        significand: (root as u64) << 1 | (rest != 0) as u64,
    })
}

#[device]
fn unpack(x: u64) -> Finite {
    DOUBLE.unpack(x).normalised()
}

#[device]
pub(crate) fn eq(x: u64, y: u64) -> bool {
    x == y && !DOUBLE.is_nan(x) || abs(x | y) == 0
}

#[device]
pub(crate) fn ne(x: u64, y: u64) -> bool {
    !eq(x, y)
}

#[device]
pub(crate) fn lt(x: u64, y: u64) -> bool {
    !is_unordered(x, y) && rank(x) < rank(y) && abs(x | y) != 0
}

#[device]
pub(crate) fn le(x: u64, y: u64) -> bool {
    !is_unordered(x, y) && (rank(x) <= rank(y) || abs(x | y) == 0)
}

#[device]
pub(crate) fn min(x: u64, y: u64) -> u64 {
    if DOUBLE.is_nan(y) || !DOUBLE.is_nan(x) && rank(x) <= rank(y) { x } else { y }
}

#[device]
pub(crate) fn max(x: u64, y: u64) -> u64 {
    if DOUBLE.is_nan(y) || !DOUBLE.is_nan(x) && rank(x) >= rank(y) { x } else { y }
}

#[device]
fn is_unordered(x: u64, y: u64) -> bool {
    DOUBLE.is_nan(x) || DOUBLE.is_nan(y)
}

/// Grows with the float, and is less for −0 than for +0.
#[device]
fn rank(x: u64) -> i64 {
    (if x & SIGN == 0 { x } else { x ^ !SIGN }) as i64
}

#[device]
pub(crate) fn trunc(x: u64) -> u64 {
    x & !fraction(x).0
}

#[device]
pub(crate) fn floor(x: u64) -> u64 {
    let (mask, unit) = fraction(x);
    (x & !mask) + if x & SIGN != 0 && x & mask != 0 { unit } else { 0 }
}

#[device]
pub(crate) fn ceil(x: u64) -> u64 {
    neg(floor(neg(x)))
}

#[device]
pub(crate) fn round_ties_even(x: u64) -> u64 {
    let (mask, unit) = fraction(x);
    let (whole, half) = (x & !mask, if unit == ONE { HALF } else { unit >> 1 });
    let odd = (whole & unit != 0) as u64;
    whole + if mask != 0 && (x & mask) + odd > half { unit } else { 0 }
}

/// The bits of `x` that stand for less than one, and what to add to the others to go one further
/// from zero.
#[device]
fn fraction(x: u64) -> (u64, u64) {
    let exponent = (abs(x) >> 52) as i32 - 1023;
    if exponent < 0 {
        return (!SIGN, ONE);
    }
    let unit = 1 << (52 - exponent.min(52));
    (unit - 1, unit)
}
