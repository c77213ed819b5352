//! The kernels of [`runs`](super::runs) for a GPU. A group takes its runs through shared memory, so
//! that neighbouring threads read and write neighbouring elements.

use super::runs::{RUN, scan_run, total_run};
use crate::algo::function::Combine;
use crate::algo::schedule::can_share;
use crate::prelude::*;
use anykern_core::types::DataType;
use std::array;

pub(super) const THREADS: usize = 64;
/// A gap after each run keeps threads out of each other's banks.
const PITCH: usize = RUN + 1;
/// The loads that each thread has in flight.
const BATCH: usize = 16;

pub(super) fn suit<T: DeviceType>(device: &Device, runs: usize) -> bool {
    // No number takes less than four bytes there, and the compiler needs a few of its own.
    let bytes = || {
        let cells = DataType::of::<T>().cells();
        let element: usize = cells.iter().map(|at| at.primitive.bits().max(32) as usize / 8).sum();
        element * THREADS * PITCH + 64
    };
    runs >= THREADS && can_share(device, bytes())
}

#[kernel(specialise(segmented))]
pub(super) fn total_tiles<T: DeviceType, O: Combine<T>>(
    t: Thread,
    x: &[T],
    starts: &[bool],
    segmented: bool,
    totals: &mut [T],
    flags: &mut [bool],
) {
    let mut tile = t.shared::<[T; THREADS * PITCH]>();
    load(t, x, &mut tile);
    if t.index() < totals.len() {
        let is_start = |k: usize| segmented && starts[t.index() * RUN + k];
        let (total, flagged) = total_run::<T, O>(&tile, t.local_index() * PITCH, RUN, is_start);
        totals[t.index()] = total;
        if segmented {
            flags[t.index()] = flagged;
        }
    }
}

#[kernel(specialise(segmented))]
pub(super) fn scan_tiles<T: DeviceType, O: Combine<T>>(
    t: Thread,
    x: &mut [T],
    starts: &[bool],
    segmented: bool,
    totals: &[T],
    initial: Option<T>,
) {
    let mut tile = t.shared::<[T; THREADS * PITCH]>();
    load(t, x, &mut tile);
    let first = t.index() * RUN;
    if first < x.len() {
        let before = totals.get(t.index().wrapping_sub(1)).copied();
        let (start, len) = (t.local_index() * PITCH, (x.len() - first).min(RUN));
        let is_start = |slot: usize| segmented && starts[first + (slot - start)];
        scan_run::<T, O>(&mut tile, start, start + len, is_start, before, initial);
    }
    t.barrier();
    for row in 0..RUN {
        if let Some(element) = x.get_mut(index_of(t, row)) {
            *element = tile[slot_of(t, row)];
        }
    }
}

/// The last tile is filled up with the last element.
#[device]
fn load<T: Copy>(t: Thread, x: &[T], tile: &mut [T; THREADS * PITCH]) {
    let last = x.len() - 1;
    for batch in 0..RUN / BATCH {
        let loaded: [T; BATCH] = array::from_fn(|k| x[index_of(t, batch * BATCH + k).min(last)]);
        for k in 0..BATCH {
            tile[slot_of(t, batch * BATCH + k)] = loaded[k];
        }
    }
    t.barrier();
}

/// Where the array has the element that a thread moves in one row of its group's tile.
#[device]
fn index_of(t: Thread, row: usize) -> usize {
    (t.group_index() * RUN + row) * THREADS + t.local_index()
}

/// Where the tile has it.
#[device]
fn slot_of(t: Thread, row: usize) -> usize {
    row * (THREADS / RUN * PITCH) + t.local_index() + t.local_index() / RUN
}
