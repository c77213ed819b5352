//! The fault: a loop variable shares storage with another variable of the same name, or writes to
//! it change the trip count.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut k = x % 5;
    let mut h = 1u64;
    for k in k..k + 3 {
        let k = k * 2 + 1;
        h = h.wrapping_mul(31).wrapping_add(k as u64);
    }
    for mut k in 0..4u32 {
        k += x & 3;
        h = h.wrapping_mul(31).wrapping_add(k as u64);
    }
    while k < 6 {
        h = h.wrapping_mul(31).wrapping_add(k as u64);
        k += 2;
    }
    h.wrapping_mul(31).wrapping_add(k as u64)
}
