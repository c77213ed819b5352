//! The fault: zero counts come from a find-bit instruction that gives -1 for 0, or are taken at 32
//! bits for narrow types.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let byte = x as u8;
    let short = (x as i16).wrapping_neg();
    let counts = [
        x.leading_zeros(),
        x.trailing_zeros(),
        x.count_ones(),
        (x as i32).leading_zeros(),
        byte.leading_zeros(),
        byte.trailing_zeros(),
        byte.count_zeros(),
        short.count_ones(),
        short.leading_zeros(),
    ];
    let mut h = 0u64;
    for i in 0..9 {
        h = h * 64 + counts[i] as u64;
    }
    h
}
