//! The fault: both operands of && and || get evaluated, so a skipped side effect or a guarded
//! index runs anyway.

use anykern::prelude::*;

#[device]
fn note(log: &mut u32, id: u32, answer: bool) -> bool {
    *log = log.wrapping_mul(8).wrapping_add(id);
    answer
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut log = 0u32;
    let a = note(&mut log, 1, x & 1 != 0) && note(&mut log, 2, x & 2 != 0);
    let b = note(&mut log, 3, x & 4 != 0) || note(&mut log, 4, x & 8 != 0) && note(&mut log, 5, a);
    let mut n = 0u32;
    while n < (x & 3) && note(&mut log, 6, b) {
        n += 1;
    }
    let table = [4u32, 9, 2, 7];
    let i = (x % 7) as usize;
    let c = i >= 4 || table[i] > 5;
    (log as u64) << 8 | (n as u64) << 3 | (a as u64) << 2 | (b as u64) << 1 | c as u64
}
