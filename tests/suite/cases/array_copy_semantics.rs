//! The fault: arrays decay to pointers, so a copy or a by-value argument aliases the original.

use anykern::prelude::*;

#[device]
fn doubled(mut values: [u32; 3], at: usize) -> [u32; 3] {
    values[at] = values[at].wrapping_mul(2).wrapping_add(1);
    values
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let at = (x % 3) as usize;
    let mut a = [x, x ^ 9, 5];
    let before = a;
    a[at] = 77;
    let b = doubled(a, at);
    a = [a[2], a[0], a[1]];
    let mut h = 0u64;
    for i in 0..3 {
        h = h.wrapping_mul(1_000_003).wrapping_add(a[i] as u64);
        h = h.wrapping_mul(1_000_003).wrapping_add(b[i] as u64);
        h = h.wrapping_mul(1_000_003).wrapping_add(before[i] as u64);
    }
    h
}
