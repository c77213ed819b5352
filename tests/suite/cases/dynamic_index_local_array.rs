//! The fault: a local array, or an array value that was never stored, is misread or rejected when
//! indexed at run time.

use anykern::prelude::*;

#[device]
fn ramp(start: u32) -> [u32; 3] {
    [start, start + 10, start + 20]
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let order = [3usize, 0, 4, 1, 2];
    let mut bins = [0u32; 5];
    for i in 0..6u32 {
        bins[order[((x >> i) % 5) as usize]] += i + 1;
    }
    let hop = bins[bins[(x % 5) as usize] as usize % 5];
    let from_literal = [2u32, 3, 5, 7][(x & 3) as usize];
    let from_call = ramp(x & 63)[(x % 3) as usize];
    (hop as u64) << 24 | (bins[4] as u64) << 16 | (from_literal as u64) << 8 | from_call as u64
}
