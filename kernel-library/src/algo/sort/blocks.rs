//! The pass in which one thread walks through each block.

use super::{DIGITS, Pairs, digit};
use crate::algo::scan;
use crate::algo::word::{Format, Word};
use crate::prelude::*;
use anykern_runtime::support::scratch;
use std::ops::Range;

/// A block's keys and values fit a core's own cache, and so do the places that they go to.
const BLOCK_BYTES: usize = 256 << 10;
/// A block is much longer than its counts.
const SHORTEST: usize = 1 << 13;
/// The blocks that keep the cores busy.
const ENOUGH: usize = 64;
const CACHE_LINE: usize = 64;

pub(super) fn pass<W: Word, V: DeviceType>(
    from: &Pairs<'_, W, V>,
    to: &mut Pairs<'_, W, V>,
    format: Format,
    shift: u32,
) -> Result<()> {
    let (device, len) = (from.keys.device(), from.keys.len());
    let longest = BLOCK_BYTES / (W::LAYOUT.size + V::LAYOUT.size);
    let block = len.div_ceil(ENOUGH).min(longest).max(SHORTEST);
    let blocks = len.div_ceil(block);
    // With one more offset, each ends where the next starts.
    let mut offsets = scratch(device, [DIGITS * blocks + 1])?;
    let launch = count_blocks::on(device).grid(blocks).group(1);
    launch.run(&from.keys, format, shift, block, &mut offsets)?;
    scan::of_words(offsets.slice_mut(..)?, None, true)?;
    let launch = move_blocks::on(device).grid(blocks).group(1);
    launch.run(
        &from.keys,
        &from.values,
        format,
        shift,
        block,
        &offsets,
        &mut to.keys,
        &mut to.values,
    )
}

#[kernel(specialise(format))]
fn count_blocks<W: Word>(
    t: Thread,
    keys: &[W],
    format: Format,
    shift: u32,
    block: usize,
    counts: &mut [u64],
) {
    // On a CPU, a thread's own array would have a lane for each thread that the group could hold.
    let mut own = t.shared::<[u64; DIGITS]>();
    let (first, blocks) = (t.index() * block, counts.len() / DIGITS);
    for index in first..keys.len().min(first + block) {
        own[digit(keys[index], format, shift) as usize] += 1;
    }
    for digit in 0..DIGITS {
        counts[digit * blocks + t.index()] = own[digit];
    }
}

#[kernel(specialise(format))]
fn move_blocks<W: Word, V: DeviceType>(
    t: Thread,
    keys: &[W],
    values: &[V],
    format: Format,
    shift: u32,
    block: usize,
    offsets: &[u64],
    sorted_keys: &mut [W],
    sorted_values: &mut [V],
) {
    let mut next = t.shared::<[usize; DIGITS]>();
    let (first, blocks) = (t.index() * block, offsets.len() / DIGITS);
    for digit in 0..DIGITS {
        let at = digit * blocks + t.index();
        let (start, end) = (offsets[at] as usize, offsets[at + 1] as usize);
        next[digit] = start;
        claim(sorted_keys, start..end, keys[first]);
        if const { V::LAYOUT.size > 0 } {
            claim(sorted_values, start..end, values[first]);
        }
    }
    for index in first..keys.len().min(first + block) {
        let next = &mut next[digit(keys[index], format, shift) as usize];
        let place = *next;
        *next += 1;
        sorted_keys[place] = keys[index];
        if const { V::LAYOUT.size > 0 } {
            sorted_values[place] = values[index];
        }
    }
}

/// Writes to each cache line of some places. A core fetches many lines at once like this, but would
/// wait for each if it met them among the writes to other digits' places.
#[device]
fn claim<T: DeviceType>(array: &mut [T], places: Range<usize>, filler: T) {
    for place in places.step_by(const { per_line(T::LAYOUT.size) }) {
        array[place] = filler;
    }
}

const fn per_line(size: usize) -> usize {
    if size == 0 || size > CACHE_LINE { 1 } else { CACHE_LINE / size }
}
