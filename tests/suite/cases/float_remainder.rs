//! The fault: float % takes the divisor's sign, or is computed as a - b * trunc(a / b), which is
//! inexact for large quotients.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let a = ((x % 64) as f32 - 30.0) * 1.375;
    let b = if x & 1 == 0 { 2.75f32 } else { -1.5 };
    let large = (x as f32 + 1.0) * 1.0e7;
    ((a % b).to_bits() as u64) << 32 | (large % 0.3).to_bits() as u64
}
