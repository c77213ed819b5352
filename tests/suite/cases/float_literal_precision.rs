//! The fault: float literals are printed with too few digits, parsed inexactly, or rounded twice
//! by way of f64.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let literal: f32 = match x % 6 {
        0 => 0.1,
        1 => 262144.34,
        2 => 1.0000001,
        3 => 16777217.0,
        4 => 1.00000005960464477539062500001,
        _ => 7.0385313e-26,
    };
    let scaled = (x % 1000 + 1) as f32 * 0.7;
    (literal.to_bits() as u64) << 32 | scaled.to_bits() as u64
}
