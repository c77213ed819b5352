//! Division of 64-bit integers. The divisor is never zero.

use anykern_macros::device;

/// Just under 2⁶³ / (`x` + 1), by less than one part in 2²⁸. The top bit of `x` is set.
#[device]
pub(super) fn reciprocal(x: u32) -> u64 {
    let rough = ((0xffff_ffff / ((x >> 16) + 1)) << 15) as u64;
    let shortfall = (1 << 63) - rough * x as u64 - rough;
    let step = (rough * ((shortfall >> 17) as u32 as u64)) >> 46;
    (rough + step) as u32 as u64
}

#[device]
pub(crate) fn div_unsigned(x: u64, y: u64) -> u64 {
    if (x | y) >> 32 == 0 {
        return (x as u32 / y as u32) as u64;
    }
    let scale = y.leading_zeros();
    let inverse = reciprocal((y << scale >> 32) as u32);
    let (mut quotient, mut rest) = (0, x);
    // Each round finds 28 bits of the quotient, and never too much.
    while rest >= y {
        let zeros = rest.leading_zeros();
        let part = (((rest << zeros >> 32) * inverse) >> (63 + zeros - scale)).max(1);
        quotient += part;
        rest -= part * y;
    }
    quotient
}

#[device]
pub(crate) fn div_signed(x: i64, y: i64) -> i64 {
    let quotient = div_unsigned(magnitude(x), magnitude(y)) as i64;
    if x ^ y < 0 { quotient.wrapping_neg() } else { quotient }
}

#[device]
pub(crate) fn rem_unsigned(x: u64, y: u64) -> u64 {
    x - div_unsigned(x, y) * y
}

#[device]
pub(crate) fn rem_signed(x: i64, y: i64) -> i64 {
    x - div_signed(x, y) * y
}

#[device]
pub(super) fn magnitude(x: i64) -> u64 {
    (if x < 0 { x.wrapping_neg() } else { x }) as u64
}
