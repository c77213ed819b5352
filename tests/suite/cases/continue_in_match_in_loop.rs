//! The fault: a match becomes a switch, which captures the `break` or `continue` that was meant
//! for the enclosing loop.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut h = 7u64;
    for i in 0..10u32 {
        match x.wrapping_add(i * i) % 7 {
            0 | 3 => continue,
            1 => h = h.wrapping_mul(5),
            5 => {
                if i > 3 {
                    break;
                }
                h = h.wrapping_add(1000);
            }
            _ => {}
        }
        match i {
            _ => {
                if h & 3 == 0 {
                    continue;
                }
            }
        }
        h = h.wrapping_mul(31).wrapping_add(i as u64);
    }
    h
}
