//! The fault: adapter chains are flattened into one counter, so the order of rev, step_by, filter
//! and enumerate is lost.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let end = x % 13 + 1;
    let mut h = 0u64;
    for i in (0..end).step_by(3).rev() {
        h = h.wrapping_mul(31).wrapping_add(i as u64);
    }
    for (n, i) in (0..end).rev().step_by(3).enumerate() {
        h = h.wrapping_mul(31).wrapping_add(n as u64 * 16 + i as u64);
    }
    let weights = [3u32, 1, 4, 1, 5];
    for (w, i) in weights.iter().zip(2..end) {
        h = h.wrapping_mul(31).wrapping_add((*w * i) as u64);
    }
    let sum: u32 = (0..end).filter(|i| i % 2 == 1).skip(1).map(|i| i * i).take(3).sum();
    h.wrapping_mul(31).wrapping_add(sum as u64)
}
