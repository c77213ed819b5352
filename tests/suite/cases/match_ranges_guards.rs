//! The fault: arms lose their order, a failed guard does not fall through, or a constant pattern
//! is taken for a binding.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    const PIVOT: i32 = 12;
    let v = (x as i32).wrapping_sub(20);
    let class: u64 = match v {
        i32::MIN..=-15 => 1,
        -3 | 0 | 5..=7 if x & 1 == 0 => 2,
        PIVOT => 3,
        n @ -14..0 => 100 + (-n) as u64,
        n if n % 4 == 1 => 4,
        0..=9 | 30..=35 => 5,
        1000.. => 6,
        _ => 7,
    };
    let pair: u64 = match (x % 4, (x / 4) % 4) {
        (n, 1) | (1, n) if n >= 2 => 10 + n as u64,
        (0, _) | (_, 0) => 1,
        _ => 2,
    };
    class << 8 | pair
}
