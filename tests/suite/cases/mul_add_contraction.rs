//! The fault: a * b + c is fused into one rounding, or `mul_add` is split into two; Rust does
//! neither.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let a = f32::from_bits(0x3f80_0001 + (x % 64) * 4099);
    let b = f32::from_bits(0x3f80_0003 + (x % 61) * 8209);
    let separate = a * b - 1.0;
    let fused = a.mul_add(b, -1.0);
    (separate.to_bits() as u64) << 32 | fused.to_bits() as u64
}
