//! The fault: `a..=b` becomes `i <= b` or `i < b + 1`, which never ends or never starts when b is
//! the type's maximum.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut h = 0u64;
    for i in (u32::MAX - x % 4)..=u32::MAX {
        h = h.wrapping_mul(31).wrapping_add(i as u64);
    }
    for b in (x as u8 | 0xf0)..=u8::MAX {
        if b & 1 == 1 {
            continue;
        }
        h = h.wrapping_mul(31).wrapping_add(b as u64);
    }
    let top = x as i32;
    for i in top.saturating_sub(2)..=top {
        h = h.wrapping_mul(31).wrapping_add(i as u32 as u64);
    }
    h
}
