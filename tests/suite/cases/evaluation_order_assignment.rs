//! The fault: the place is evaluated before the value; for `=` and integer `op=` Rust evaluates
//! the right side first.

use anykern::prelude::*;

#[device]
fn next(counter: &mut u32) -> u32 {
    *counter = counter.wrapping_add(1);
    *counter
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut c = x;
    let mut cells = [0u32; 4];
    cells[(next(&mut c) & 3) as usize] = next(&mut c) & 0xff;
    cells[(next(&mut c) & 3) as usize] += (next(&mut c) & 0xff) * 3;
    let mut t = x & 15;
    t += {
        t *= 2;
        5
    };
    let mut h = t as u64;
    for i in 0..4 {
        h = h * 2048 + cells[i] as u64;
    }
    h
}
