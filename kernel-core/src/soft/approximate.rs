//! The fast functions of f32, about as good as a GPU's: a few parts in 10⁷ of the result, or of one
//! if that is more. They have no branch and no table, and no rewriting of floats can break them.

use anykern_macros::device;
use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

#[device]
pub(crate) fn exp2(x: f32) -> f32 {
    let x = if x < -160.0 { -160.0 } else { x };
    let x = if x > 160.0 { 160.0 } else { x };
    let whole = x.round_ties_even();
    let r = x - whole;
    // The least greatest relative error, of 10⁻⁷, among polynomials of this degree that start at 1.
    let tail = 0.055_507_337 + r * (0.009_671_513 + r * 0.001_326_472_4);
    let series = 1.0 + r * (LN_2 - 1.8e-7 + r * (0.240_222_42 + r * tail));
    // In two steps, since the whole power may be out of range where the result is not. The low bits
    // of the sum count in ones, and hold the exponent's bias twice.
    let both = (whole + (12_582_912.0 + 254.0)).to_bits();
    let first = both >> 1;
    series * f32::from_bits(first << 23) * f32::from_bits(both.wrapping_sub(first) << 23)
}

/// Subnormals count as zero.
#[device]
pub(crate) fn log2(x: f32) -> f32 {
    let exponent = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let near_one = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let s = (near_one - 1.0) / (near_one + 1.0);
    let square = s * s;
    let series = 1.0 + square * (1.0 / 3.0 + square * (0.2 + square * (1.0 / 7.0)));
    let usual = exponent as f32 + 2.0 * LOG2_E * s * series;
    let small = if x < 0.0 { f32::NAN } else { f32::NEG_INFINITY };
    let result = if x < f32::MIN_POSITIVE { small } else { usual };
    if x <= f32::MAX { result } else { x }
}

#[device]
pub(crate) fn sin(x: f32) -> f32 {
    sin_of_turns(x * (1.0 / TAU))
}

#[device]
pub(crate) fn cos(x: f32) -> f32 {
    sin_of_turns(0.25 - x.abs() * (1.0 / TAU))
}

#[device]
fn sin_of_turns(turns: f32) -> f32 {
    let halves = (2.0 * turns).round_ties_even();
    let r = (turns - 0.5 * halves) * TAU;
    let square = r * r;
    let tail = 1.0 / 5040.0 - square * (1.0 / 362_880.0 - square * (1.0 / 39_916_800.0));
    let sine = r - r * square * (1.0 / 6.0 - square * (1.0 / 120.0 - square * tail));
    f32::from_bits(sine.to_bits() ^ (halves as i32 as u32) << 31)
}
