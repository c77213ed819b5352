//! The fault: 64-bit literals lose their upper half or their suffix, and the most negative i64
//! cannot be spelled directly.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let signed: i64 = match x % 4 {
        0 => -9223372036854775808,
        1 => 9223372036854775807,
        2 => -4294967297,
        _ => 2147483648,
    };
    let bit: u64 = 1 << (x % 64);
    let spread = (x as u64).wrapping_mul(0xd1b5_4a32_d192_ed03);
    let large = spread > 9_007_199_254_740_993;
    ((signed >> (x % 5)) as u64 ^ bit)
        .wrapping_add(spread)
        .wrapping_mul(3)
        .wrapping_add(large as u64)
}
