//! The fault: `powi` is mapped to a general power function that is NaN for a negative base; every
//! power here is exact in f32.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let base = (x % 8) as f32 - 5.0;
    let exponent = ((x / 8) % 7) as i32;
    let whole = base.powi(exponent) + base.powi(2);
    let fraction = (-2.0f32).powi(-exponent);
    (whole.to_bits() as u64) << 32 | fraction.to_bits() as u64
}
