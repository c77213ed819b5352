//! The fault: the most negative i32 is printed as the negation of an out-of-range literal, which
//! widens or is rejected.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let v = x as i32;
    let low: i32 = -2147483648;
    let is_min = v == -2147483648;
    let above = v > i32::MIN;
    let wrapped_negative = v.wrapping_add(-2147483648) < 0;
    let picked = if x & 1 == 0 { low } else { -2147483647 };
    let shifted = picked >> (x & 31);
    (shifted as u32 as u64) << 8
        | (is_min as u64) << 2
        | (above as u64) << 1
        | wrapped_negative as u64
}
