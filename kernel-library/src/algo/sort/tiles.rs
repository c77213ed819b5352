//! The pass in which a group sorts each tile in shared memory, so that it writes runs of equal digits.
//!
//! It sorts one word of 32 bits for each key: the key's rank, if that is all there is to move, and
//! else its digit and its place in the tile. It takes the digit half by half, since each thread can
//! then have a counter of its own for each of the 16 values.

use super::{DIGITS, Pairs, digit};
use crate::algo::scan;
use crate::algo::schedule::{can_share, is_serial, striped};
use crate::algo::word::{Format, Word};
use crate::prelude::*;
use anykern_runtime::support::scratch;
use std::array;

/// Each thread also looks after one digit.
const THREADS: usize = DIGITS;
/// Odd, which keeps threads out of each other's banks.
const ITEMS: usize = 21;
const TILE: usize = THREADS * ITEMS;

/// Two threads' counters share a word. A row has the words for one value of a half digit, and a gap
/// after every 32 of them.
const PAIRS: usize = THREADS / 2;
const ROW: usize = PAIRS + PAIRS / 32;
const COUNTERS: usize = 16 * ROW;
/// The words of counters that each thread scans.
const SHARE: usize = 16 * PAIRS / THREADS;

/// With room for the group's scan.
const SHARED_BYTES: usize = 4 * (TILE + COUNTERS + DIGITS + THREADS + 64);

/// A word that sorts last, for the places after the array's end.
const ABSENT: u32 = u32::MAX;
/// Where the digit starts, in a word that holds a place.
const PLACE_BITS: u32 = 24;

pub(super) fn suit(device: &Device, len: usize) -> bool {
    !is_serial(device) && can_share(device, SHARED_BYTES) && len <= u32::MAX as usize - TILE
}

pub(super) fn pass<W: Word, V: DeviceType>(
    from: &Pairs<'_, W, V>,
    to: &mut Pairs<'_, W, V>,
    format: Format,
    shift: u32,
) -> Result<()> {
    let (device, tiles) = (from.keys.device(), from.keys.len().div_ceil(TILE));
    // With one more offset, each count is the difference of two.
    let mut offsets = scratch(device, [DIGITS * tiles + 1])?;
    let launch = count_tiles::on(device).grid(tiles * THREADS).group(THREADS);
    launch.run(&from.keys, format, shift, tiles, &mut offsets)?;
    scan::of_words(offsets.slice_mut(..)?, None, true)?;
    let launch = move_tiles::on(device).grid(tiles * THREADS).group(THREADS);
    launch.run(
        &from.keys,
        &from.values,
        format,
        shift,
        tiles,
        &offsets,
        &mut to.keys,
        &mut to.values,
    )
}

#[kernel(specialise(format))]
fn count_tiles<W: Word>(
    t: Thread,
    keys: &[W],
    format: Format,
    shift: u32,
    tiles: usize,
    counts: &mut [u32],
) {
    let bins = t.shared::<[Atomic<u32>; DIGITS]>();
    for digit in striped::<ITEMS>(t, keys.len(), ABSENT, |i| digit(keys[i], format, shift)) {
        bins[digit as usize % DIGITS].fetch_add(1);
    }
    t.barrier();
    counts[t.local_index() * tiles + t.group_index()] = bins[t.local_index()].load();
}

#[kernel(specialise(format))]
fn move_tiles<W: Word, V: DeviceType>(
    t: Thread,
    keys: &[W],
    values: &[V],
    format: Format,
    shift: u32,
    tiles: usize,
    offsets: &[u32],
    sorted_keys: &mut [W],
    sorted_values: &mut [V],
) {
    let mut tile = t.shared::<[u32; TILE]>();
    let counters = t.shared::<[Atomic<u32>; COUNTERS]>();
    // For each digit, how far its keys are from their places in the array, once the tile is sorted.
    let mut distances = t.shared::<[u32; DIGITS]>();
    let (own, first) = (t.local_index(), t.group_index() * TILE);
    let ranks = const { W::BITS <= 32 && V::LAYOUT.size == 0 };

    let at = own * tiles + t.group_index();
    let (offset, next_offset) = (offsets[at], offsets[at + 1]);
    let loaded = striped::<ITEMS>(t, keys.len(), ABSENT, |i| match ranks {
        true => format.rank(keys[i]) as u32,
        false => digit(keys[i], format, shift) << PLACE_BITS | (i - first) as u32,
    });
    for k in 0..ITEMS {
        tile[k * THREADS + own] = loaded[k];
    }
    distances[own] = offset.wrapping_sub(t.exclusive_scan(next_offset - offset));
    t.barrier();

    let shift = if ranks { shift } else { PLACE_BITS };
    for half in 0..2 {
        if half > 0 {
            share(t, &counters).iter().for_each(|counter| counter.store(0));
            t.barrier();
        }
        sort_by_half_digit(t, &mut tile, &counters, shift + 4 * half);
    }

    for k in 0..ITEMS {
        let (slot, word) = (k * THREADS + own, tile[k * THREADS + own]);
        let place = distances[(word >> shift) as usize % DIGITS].wrapping_add(slot as u32) as usize;
        // An absent word's place is after the end.
        if let Some(key) = sorted_keys.get_mut(place) {
            if ranks {
                *key = format.word(word as u64);
            } else {
                let origin = first + (word % (1 << PLACE_BITS)) as usize;
                *key = keys[origin];
                sorted_values[place] = values[origin];
            }
        }
    }
}

/// The counters that a thread scans.
#[device]
fn share(t: Thread, counters: &[Atomic<u32>; COUNTERS]) -> &[Atomic<u32>] {
    let first = t.local_index() * SHARE;
    &counters[first + first / 32..][..SHARE]
}

/// Sorts stably by the four bits from `shift` on. The counters must be zero.
#[device]
fn sort_by_half_digit(
    t: Thread,
    tile: &mut [u32; TILE],
    counters: &[Atomic<u32>; COUNTERS],
    shift: u32,
) {
    // The threads of a pair take adjacent stretches of the tile. They are far apart in the group, and
    // chosen so that 32 neighbours use 32 banks, both of the tile and of the counters.
    let own = t.local_index();
    let (pair, side) = (own % PAIRS, (own / PAIRS + own / 16) % 2);
    let words: [u32; ITEMS] = array::from_fn(|k| tile[(2 * pair + side) * ITEMS + k]);
    let field = 16 * side as u32;
    let count = |word: u32| {
        counters[(word >> shift) as usize % 16 * ROW + (pair + pair / 32)].fetch_add(1 << field)
    };
    for word in words {
        count(word);
    }
    t.barrier();

    // Each count becomes the sum of those before it, and so the slot of the first word that it counted.
    let share = share(t, counters);
    let counts: [u32; SHARE] = array::from_fn(|k| share[k].load());
    let both = |counts: u32| (counts & 0xffff) + (counts >> 16);
    let mut before = t.exclusive_scan(both(counts.iter().sum()));
    for k in 0..SHARE {
        share[k].store(before * 0x1_0001 + (counts[k] << 16));
        before += both(counts[k]);
    }
    t.barrier();

    let slots = words.map(|word| count(word) >> field & 0xffff);
    for k in 0..ITEMS {
        tile[(slots[k] as usize).min(TILE - 1)] = words[k];
    }
    t.barrier();
}
