//! The fault: `&mut a[i]` points at a temporary copy, or the index is re-read later, so the write
//! is lost or misplaced.

use anykern::prelude::*;

#[device]
fn absorb(slot: &mut u32, index: &mut usize, amount: u32) {
    *index = (*index + 1) % 4;
    *slot = slot.wrapping_mul(3).wrapping_add(amount);
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut cells = [1u32, 2, 3, 4];
    let mut i = (x % 4) as usize;
    absorb(&mut cells[i], &mut i, x);
    absorb(&mut cells[i], &mut i, 9);
    let chosen = &mut cells[i];
    i = 0;
    *chosen ^= 0x40;
    let mut h = cells[i] as u64;
    for k in 1..4 {
        h = h.wrapping_mul(1_000_003).wrapping_add(cells[k] as u64);
    }
    h
}
