//! The fault: `round` is mapped to ties-to-even or to floor(v + 0.5), where Rust rounds ties away
//! from zero.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let quarter = ((x % 64) as f32 - 32.0) * 0.25;
    let awkward = match x % 4 {
        0 => 0.49999997f32,
        1 => -0.49999997,
        2 => 8388609.0,
        _ => -4194304.5,
    };
    (quarter.round().to_bits() as u64) << 32 | awkward.round().to_bits() as u64
}
