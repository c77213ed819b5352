//! The counter-based generator of Salmon, Moraes, Dror and Shaw (2011).

use crate::prelude::*;

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// Philox4x32-10: four random words for each counter and key, as Random123 gives them.
///
/// It works in kernels and on the host.
#[device]
#[inline]
pub fn philox4x32(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    let ([mut a, mut b, mut c, mut d], [mut first, mut second]) = (counter, key);
    for _ in 0..10 {
        let (p, q) = (MULTIPLIERS[0] * u64::from(a), MULTIPLIERS[1] * u64::from(c));
        (a, b, c, d) =
            ((q >> 32) as u32 ^ b ^ first, q as u32, (p >> 32) as u32 ^ d ^ second, p as u32);
        (first, second) = (first.wrapping_add(KEY_STEPS[0]), second.wrapping_add(KEY_STEPS[1]));
    }
    [a, b, c, d]
}
