//! The fault: a rotate built from two shifts breaks at count 0, at counts past the width, and for
//! signed or narrow types.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let word = x ^ 0x8421_c0de;
    let mut h = word.rotate_left(x) as u64;
    h = h.wrapping_mul(1_000_003).wrapping_add((word as i32).rotate_right(x) as u32 as u64);
    h = h.wrapping_mul(1_000_003).wrapping_add((word as u8).rotate_left(x) as u64);
    h = h.wrapping_mul(1_000_003).wrapping_add((word as u16).rotate_right(5) as u64);
    h.wrapping_mul(1_000_003).wrapping_add(0x8000_0001_f00d_1234u64.rotate_right(x))
}
