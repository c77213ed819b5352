//! The fault: a zeroed variable declared in a loop body is hoisted and keeps its value from the
//! previous iteration.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut h = 0u64;
    for i in 0..5u32 {
        let mut total = 0u32;
        let mut marks = [0u32; 3];
        let mut seen = false;
        if (x >> i) & 1 == 1 {
            total += i + 1;
            seen = true;
        }
        marks[(x.wrapping_add(i) % 3) as usize] += 1;
        let row = total * 1000 + marks[0] * 100 + marks[1] * 10 + marks[2] * 2 + seen as u32;
        h = h.wrapping_mul(10_007).wrapping_add(row as u64);
    }
    h
}
