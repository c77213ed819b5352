//! The fault: a labelled break or continue leaves only the innermost loop, or its exit flag stays
//! set for later iterations.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut h = 1u64;
    'plane: for a in 0..4u32 {
        'row: for b in 0..4u32 {
            for c in 0..4u32 {
                let key = (x % 64 + a * 7 + b * 3 + c) % 23;
                if key == 22 {
                    break 'plane;
                } else if key % 11 == 5 {
                    continue 'plane;
                } else if key == 9 {
                    break 'row;
                } else if key % 4 == 3 {
                    continue 'row;
                }
                h = h.wrapping_mul(31).wrapping_add(key as u64);
            }
            h = h.wrapping_mul(31).wrapping_add(100);
        }
        h = h.wrapping_mul(31).wrapping_add(200);
    }
    h
}
