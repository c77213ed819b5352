//! Casts as Rust's `as` does them. Floats come and go as their bits.

use super::format::{DOUBLE, Finite, Format, SINGLE};
use super::long::magnitude;
use anykern_macros::device;

#[device]
pub(crate) fn f64_from_f32(x: u32) -> u64 {
    reformat(SINGLE, DOUBLE, x as u64)
}

#[device]
pub(crate) fn f32_from_f64(x: u64) -> u32 {
    reformat(DOUBLE, SINGLE, x) as u32
}

#[device]
pub(crate) fn f32_from_u64(x: u64) -> u32 {
    from_integer(SINGLE, false, x) as u32
}

#[device]
pub(crate) fn f32_from_i64(x: i64) -> u32 {
    from_integer(SINGLE, x < 0, magnitude(x)) as u32
}

#[device]
pub(crate) fn f64_from_u32(x: u32) -> u64 {
    f64_from_u64(x as u64)
}

#[device]
pub(crate) fn f64_from_i32(x: i32) -> u64 {
    f64_from_i64(x as i64)
}

#[device]
pub(crate) fn f64_from_u64(x: u64) -> u64 {
    from_integer(DOUBLE, false, x)
}

#[device]
pub(crate) fn f64_from_i64(x: i64) -> u64 {
    from_integer(DOUBLE, x < 0, magnitude(x))
}

#[device]
pub(crate) fn u64_from_f32(x: u32) -> u64 {
    to_integer(SINGLE, x as u64, 0, 0xffff_ffff_ffff_ffff)
}

#[device]
pub(crate) fn i64_from_f32(x: u32) -> i64 {
    to_integer(SINGLE, x as u64, 1 << 63, (1 << 63) - 1) as i64
}

#[device]
pub(crate) fn u32_from_f64(x: u64) -> u32 {
    to_integer(DOUBLE, x, 0, 0xffff_ffff) as u32
}

#[device]
pub(crate) fn i32_from_f64(x: u64) -> i32 {
    to_integer(DOUBLE, x, 1 << 31, (1 << 31) - 1) as i32
}

#[device]
pub(crate) fn u64_from_f64(x: u64) -> u64 {
    to_integer(DOUBLE, x, 0, 0xffff_ffff_ffff_ffff)
}

#[device]
pub(crate) fn i64_from_f64(x: u64) -> i64 {
    to_integer(DOUBLE, x, 1 << 63, (1 << 63) - 1) as i64
}

#[device]
fn reformat(from: Format, to: Format, x: u64) -> u64 {
    if from.is_finite(x) {
        return to.round(from.unpack(x));
    }
    to.sign(from.is_negative(x)) | if from.is_nan(x) { to.nan() } else { to.infinity() }
}

#[device]
fn from_integer(format: Format, negative: bool, significand: u64) -> u64 {
    format.round(Finite { negative, exponent: 0, significand })
}

/// Rounds toward zero, and saturates at `-below` and at `above`.
#[device]
fn to_integer(format: Format, x: u64, below: u64, above: u64) -> u64 {
    let number = format.unpack(x);
    if format.is_nan(x) || number.exponent <= -64 {
        return 0;
    }
    let limit = if number.negative { below } else { above };
    let size =
        if number.exponent > 0 { limit } else { limit.min(number.significand >> -number.exponent) };
    if number.negative { size.wrapping_neg() } else { size }
}
