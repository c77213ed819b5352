//! The fault: two instances of one generic function share a name, so one body serves for every
//! type or constant.

use anykern::prelude::*;

#[device]
fn largest<T: Copy + PartialOrd, const N: usize>(values: [T; N]) -> T {
    let mut best = values[0];
    for i in 1..N {
        if values[i] > best {
            best = values[i];
        }
    }
    best
}

#[device]
fn low_bits<const BITS: u32>(v: u32) -> u32 {
    v & ((1 << BITS) - 1)
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let v = x.wrapping_sub(30);
    let unsigned = largest([v, 5]);
    let signed = largest([v as i32, 5]);
    let longer = largest([v as i32, 5, 17]);
    let float = largest([(x % 64) as f32 * 0.5, 9.25]);
    let mut h = (low_bits::<3>(x) * 64 + low_bits::<5>(x)) as u64;
    h = h.wrapping_mul(1_000_003).wrapping_add(unsigned as u64);
    h = h.wrapping_mul(1_000_003).wrapping_add(signed as u64);
    h = h.wrapping_mul(1_000_003).wrapping_add(longer as u64);
    h.wrapping_mul(1_000_003).wrapping_add(float.to_bits() as u64)
}
