//! The fault: the sign of zero is lost: negation becomes 0 - v, abs a comparison, and v + 0.0 or v
//! * 0.0 is folded away.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let v = match x % 4 {
        0 => 0.0f32,
        1 => -0.0,
        2 => -0.25,
        _ => (x % 64) as f32,
    };
    let results = [-v, v.abs(), v + 0.0, v * 0.0, 0.0 - v, v.ceil(), v.trunc(), 2.0f32.copysign(v)];
    let mut h = (v == 0.0) as u64;
    for i in 0..8 {
        h = h.wrapping_mul(1_000_003).wrapping_add(results[i].to_bits() as u64);
    }
    h
}
