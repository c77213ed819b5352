//! The fault: a second `let` of the same name is emitted as a redeclaration, or its initialiser
//! reads the new variable.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let first = x;
    let x = x.wrapping_mul(3).wrapping_add(1);
    let x_1 = x ^ 0x55;
    let x = (x & 0xff) as f32 * 0.5;
    let mut x = x as u64 + first as u64;
    x += x_1 as u64;
    let (x, first) = (first as u64, x);
    first.wrapping_mul(1_000_003).wrapping_add(x)
}
