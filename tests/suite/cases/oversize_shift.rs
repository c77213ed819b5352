//! The fault: a shift count at or above the width is clamped, or masked to 32 bits, where Rust
//! masks it to the type's width.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut h = 0x8123_4567u32.wrapping_shl(x) as u64;
    h = h.wrapping_mul(1_000_003).wrapping_add(0x8123_4567u32.wrapping_shr(x) as u64);
    h = h.wrapping_mul(1_000_003).wrapping_add((-123_456_789i32).wrapping_shr(x) as u32 as u64);
    h = h.wrapping_mul(1_000_003).wrapping_add(0xb5u8.wrapping_shl(x) as u64);
    h = h.wrapping_mul(1_000_003).wrapping_add((-21_555i16).wrapping_shr(x) as u16 as u64);
    h.wrapping_mul(1_000_003).wrapping_add(x.wrapping_shl(35) as u64)
}
