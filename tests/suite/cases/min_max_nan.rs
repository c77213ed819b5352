//! The fault: min and max become a compare and select, so a NaN operand wins on one side; Rust
//! returns the other operand.

use anykern::prelude::*;

#[device]
fn bits(v: f32) -> u64 {
    if v.is_nan() { 1 } else { v.to_bits() as u64 }
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let nan = f32::from_bits(0x7fc0_0000 | x & 0xff);
    let a = if x & 1 == 1 { nan } else { (x % 64) as f32 - 20.5 };
    let b = if x & 2 == 2 { nan } else { 3.25 };
    let mut h = bits(a.min(b));
    h = h.wrapping_mul(1_000_003).wrapping_add(bits(b.min(a)));
    h = h.wrapping_mul(1_000_003).wrapping_add(bits(a.max(b)));
    h.wrapping_mul(1_000_003).wrapping_add(bits(b.max(a)))
}
