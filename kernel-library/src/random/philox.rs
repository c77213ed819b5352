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
    // With no loop, a kernel that draws a few numbers is straight code, whose cost is known.
    let state = round(round(round(round(round((counter, key))))));
    round(round(round(round(round(state))))).0
}

#[device]
#[inline]
fn round(([a, b, c, d], key): ([u32; 4], [u32; 2])) -> ([u32; 4], [u32; 2]) {
    let (p, q) = (MULTIPLIERS[0] * u64::from(a), MULTIPLIERS[1] * u64::from(c));
    (
        [(q >> 32) as u32 ^ b ^ key[0], q as u32, (p >> 32) as u32 ^ d ^ key[1], p as u32],
        [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])],
    )
}
