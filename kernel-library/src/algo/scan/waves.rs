//! The scan of integers on a CPU, which fetches each from memory once.
//!
//! The array goes by in waves of blocks that fit the caches. A group scans its block of one wave, and
//! sums its block of the next, which the same core will then find in its cache.

use super::wrapping_plus;
use crate::algo::word::Word;
use crate::prelude::*;
use anykern_runtime::BufferSliceMut;
use anykern_runtime::support::capabilities;

const BLOCK: usize = 1 << 13;
/// The blocks in a wave.
const WIDTH: usize = 1024;
const LANES: usize = 16;
/// The elements in one turn of the serial loop.
const STEP: usize = 8;

pub(super) fn suit(device: &Device, len: usize) -> bool {
    capabilities(device).lanes && len > 4 * BLOCK
}

pub(super) fn scan<W: Word>(mut x: BufferSliceMut<'_, W>, exclusive: bool) -> Result<()> {
    let (device, blocks) = (&x.device().clone(), x.len().div_ceil(BLOCK));
    let (mut sums, mut next_sums) = (device.zeros([WIDTH + 1])?, device.zeros([WIDTH + 1])?);
    let launch = sweep::on(device).grid(blocks.min(WIDTH) * LANES).group(LANES);
    for wave in 0..=blocks.div_ceil(WIDTH) {
        launch.run(&mut x, exclusive, wave * WIDTH, &sums, &mut next_sums)?;
        (sums, next_sums) = (next_sums, sums);
    }
    Ok(())
}

/// Sums the wave that starts at block `front`, and scans the one behind it. A wave's sums are that of
/// all before it, and then that of each of its blocks.
#[kernel(specialise(exclusive))]
fn sweep<W: Word>(
    t: Thread,
    x: &mut [W],
    exclusive: bool,
    front: usize,
    sums: &[W],
    next_sums: &mut [W],
) {
    let (block, lane) = (t.group_index(), t.local_index());
    let ahead = (front + block) * BLOCK;
    let mut before = W::truncated(0);
    for index in (lane..block + 1).step_by(LANES) {
        before = wrapping_plus(before, sums[index]);
    }
    let mut running = t.sum(before);
    if lane == 0 && front > 0 {
        let mut advance = |element: &mut W| {
            let next = wrapping_plus(running, *element);
            *element = if exclusive { running } else { next };
            running = next;
        };
        let first = (front.max(WIDTH) - WIDTH + block) * BLOCK;
        if first + BLOCK <= x.len() {
            for step in 0..BLOCK / STEP {
                (0..STEP).for_each(|k| advance(&mut x[first + step * STEP + k]));
            }
        } else {
            (first..x.len()).for_each(|index| advance(&mut x[index]));
        }
        if block == WIDTH - 1 {
            next_sums[0] = running;
        }
    }

    // No block comes after one that is not full.
    if ahead + BLOCK <= x.len() {
        let mut sum = W::truncated(0);
        for row in 0..BLOCK / LANES {
            sum = wrapping_plus(sum, x[ahead + row * LANES + lane]);
        }
        let sum = t.sum(sum);
        if lane == 0 {
            next_sums[block + 1] = sum;
        }
    }
}
