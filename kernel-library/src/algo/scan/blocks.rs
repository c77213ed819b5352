//! The scan of integers on a CPU: vectors sum each block, and then one thread scans it.

use super::{of_words, wrapping_plus};
use crate::algo::word::Word;
use crate::prelude::*;
use anykern_runtime::BufferSliceMut;
use anykern_runtime::support::{capabilities, scratch};

const BLOCK: usize = 1 << 14;
const LANES: usize = 64;
/// The elements in one turn of the serial loop.
const STEP: usize = 8;

pub(super) fn suit(device: &Device, len: usize) -> bool {
    capabilities(device).lanes && len > BLOCK
}

pub(super) fn scan<W: Word>(mut x: BufferSliceMut<'_, W>, exclusive: bool) -> Result<()> {
    // Nothing needs the sum of the last block, which may not be full.
    let (device, blocks) = (&x.device().clone(), x.len().div_ceil(BLOCK));
    let mut sums = scratch(device, [blocks - 1])?;
    sum_blocks::on(device).grid((blocks - 1) * LANES).group(LANES).run::<W>(&x, &mut sums)?;
    of_words(sums.slice_mut(..)?, None, false)?;
    scan_blocks::on(device).grid(blocks).group(1).run::<W>(&mut x, exclusive, &sums)
}

#[kernel]
fn sum_blocks<W: Word>(t: Thread, x: &[W], sums: &mut [W]) {
    let mut sum = W::truncated(0);
    for row in 0..BLOCK / LANES {
        sum = wrapping_plus(sum, x[t.group_index() * BLOCK + row * LANES + t.local_index()]);
    }
    let sum = t.sum(sum);
    if t.local_index() == 0 {
        sums[t.group_index()] = sum;
    }
}

#[kernel(specialise(exclusive))]
fn scan_blocks<W: Word>(t: Thread, x: &mut [W], exclusive: bool, sums: &[W]) {
    // The blocks that were summed last may still be in the cache, so they go first.
    let block = sums.len() - t.index();
    let mut running = if block == 0 { W::truncated(0) } else { sums[block - 1] };
    let mut advance = |element: &mut W| {
        let next = wrapping_plus(running, *element);
        *element = if exclusive { running } else { next };
        running = next;
    };
    let first = block * BLOCK;
    if first + BLOCK <= x.len() {
        for step in 0..BLOCK / STEP {
            (0..STEP).for_each(|k| advance(&mut x[first + step * STEP + k]));
        }
    } else {
        (first..x.len()).for_each(|index| advance(&mut x[index]));
    }
}
