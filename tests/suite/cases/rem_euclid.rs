//! The fault: euclidean division is mapped to the truncating or the flooring form, which differ
//! for negative operands.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let n = (x as i32).wrapping_sub(40);
    let size = (x % 5 + 2) as i32;
    let d = if x & 1 == 0 { size } else { -size };
    let r = n.rem_euclid(d);
    let q = n.div_euclid(d);
    let near_max = (x as i32).rem_euclid(i32::MAX);
    ((q as u32 as u64) << 8 | r as u64).wrapping_mul(1_000_003).wrapping_add(near_max as u64)
}
