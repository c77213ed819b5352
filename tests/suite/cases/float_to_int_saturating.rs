//! The fault: float-to-integer casts wrap or are undefined out of range, where Rust saturates and
//! sends NaN to zero.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let step = (x % 64) as f32 - 31.5;
    let f = match x % 5 {
        0 => step,
        1 => step * 1.0e9,
        2 => step * 20.0,
        3 => f32::from_bits(0x7fc0_0000 | x & 0xff),
        _ => f32::from_bits(0x7f80_0000 | (x & 1) << 31),
    };
    let mut h = (f as u32) as u64;
    h = h.wrapping_mul(1_000_003).wrapping_add(f as i32 as u32 as u64);
    h = h.wrapping_mul(1_000_003).wrapping_add(f as u8 as u64);
    h.wrapping_mul(1_000_003).wrapping_add(f as i8 as u8 as u64)
}
