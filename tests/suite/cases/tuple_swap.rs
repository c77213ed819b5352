//! The fault: a tuple assignment is split into sequential stores, so later elements read already
//! overwritten values.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut p = x;
    let mut q = x ^ 0x9e37;
    if x & 1 == 1 {
        (p, q) = (q, p);
    }
    (p, q) = (q.wrapping_mul(3), p.wrapping_sub(q));
    let mut v = [p, q, 11];
    let i = (x % 3) as usize;
    (v[0], v[i]) = (v[i], v[0]);
    ((v[0] as u64) << 32 | v[1] as u64).wrapping_mul(31).wrapping_add(v[2] as u64)
}
