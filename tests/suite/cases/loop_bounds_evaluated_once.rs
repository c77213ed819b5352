//! The fault: the end of a range is placed in the loop condition and re-evaluated on every
//! iteration.

use anykern::prelude::*;

#[device]
fn limit(calls: &mut u32, x: u32) -> u32 {
    *calls += 1;
    x % 5 + 1
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut end = x % 9 + 2;
    let mut trips = 0u32;
    for _ in 0..end {
        end -= 1;
        trips += 1;
    }
    let mut calls = 0u32;
    let mut sum = 0u32;
    for i in 0..limit(&mut calls, x) {
        sum += i + 1;
    }
    (trips as u64) << 24 | (end as u64) << 16 | (calls as u64) << 8 | sum as u64
}
