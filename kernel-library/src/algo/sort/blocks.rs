//! The pass in which one thread walks through each block.

use super::{DIGITS, Pairs, digit};
use crate::algo::scan;
use crate::algo::word::{Format, Word};
use crate::prelude::*;
use anykern_runtime::support::scratch;

/// A block is much longer than its counts, and there are enough to keep any device busy.
const SHORTEST: usize = 1 << 14;
const MOST: usize = 1 << 10;

pub(super) fn pass<W: Word, V: DeviceType>(
    from: &Pairs<'_, W, V>,
    to: &mut Pairs<'_, W, V>,
    format: Format,
    shift: u32,
) -> Result<()> {
    let (device, len) = (from.keys.device(), from.keys.len());
    let block = len.div_ceil(MOST).max(SHORTEST);
    let blocks = len.div_ceil(block);
    let mut offsets = scratch(device, [DIGITS * blocks])?;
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
fn move_blocks<W: Word, V: Copy>(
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
        next[digit] = offsets[digit * blocks + t.index()] as usize;
    }
    for index in first..keys.len().min(first + block) {
        let next = &mut next[digit(keys[index], format, shift) as usize];
        let place = *next;
        *next += 1;
        sorted_keys[place] = keys[index];
        if const { size_of::<V>() > 0 } {
            sorted_values[place] = values[index];
        }
    }
}
