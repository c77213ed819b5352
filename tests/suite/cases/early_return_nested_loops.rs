//! The fault: a return from nested loops leaves only one loop, or, once inlined, leaves the caller
//! too.

use anykern::prelude::*;

#[device]
fn factor(target: u32, steps: &mut u32) -> u32 {
    for a in 2..8u32 {
        for b in a..10u32 {
            *steps += 1;
            if a * b == target {
                return a * 16 + b;
            }
        }
        *steps += 100;
    }
    0
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut steps = 0u32;
    let mut h = 0u64;
    for round in 0..3u32 {
        let found = factor(x % 64 + round, &mut steps);
        if found & 15 == 7 {
            return 1 << 60 | h << 16 | steps as u64;
        }
        h = h * 256 + found as u64;
    }
    h << 16 | steps as u64
}
