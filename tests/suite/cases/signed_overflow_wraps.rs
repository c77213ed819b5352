//! The fault: wrapping signed arithmetic is emitted as plain signed arithmetic, which the target
//! assumes never overflows.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let v = x as i32;
    let grows = v.wrapping_add(1) > v;
    let round_trip = v.wrapping_mul(2) / 2;
    let square_is_negative = v.wrapping_mul(v) < 0;
    let mut probe = v | 1;
    let mut doublings = 0u32;
    while probe > 0 && doublings < 40 {
        probe = probe.wrapping_add(probe);
        doublings += 1;
    }
    (round_trip as u32 as u64) << 16
        | (doublings as u64) << 8
        | (grows as u64) << 1
        | square_is_negative as u64
}
