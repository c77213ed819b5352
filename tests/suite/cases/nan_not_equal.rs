//! The fault: float `!=` is lowered as an ordered comparison, or `v != v` is folded to false, so
//! NaN goes unnoticed.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let v = f32::from_bits(if x % 3 == 0 { 0x7fc0_0000 } else { 0x4000_0000 + ((x & 1) << 22) });
    let w = (x % 4) as f32;
    let mut flags = (v != v) as u64;
    flags |= ((v == v) as u64) << 1;
    flags |= ((v != w) as u64) << 2;
    flags |= ((v == w) as u64) << 3;
    if v != 2.0 {
        flags |= 16;
    }
    flags | (v.is_nan() as u64) << 5
}
