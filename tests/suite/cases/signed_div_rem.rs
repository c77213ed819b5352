//! The fault: signed / and % with a negative operand are computed as unsigned, or round down and
//! not toward zero.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let n = (x as i32).wrapping_sub(29);
    let size = (x % 6 + 2) as i32;
    let d = if x & 8 == 0 { size } else { -size };
    let parts = [n / d, n % d, n / 4, n % 4, n % -3];
    let mut h = 0u64;
    for i in 0..5 {
        h = h.wrapping_mul(1_000_003).wrapping_add(parts[i] as u32 as u64);
    }
    h
}
