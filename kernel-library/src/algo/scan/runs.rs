//! The scan for any operator, in one order on every device.
//!
//! Cut the array into runs, and total each from left to right. Scan those totals in the same way. Then
//! scan each run from left to right, going on from the total of all runs before it.

use super::Starts;
use crate::algo::function::Combine;
use crate::algo::schedule::{can_share, is_serial};
use crate::prelude::*;
use anykern_core::types::DataType;
use anykern_runtime::BufferSliceMut;
use anykern_runtime::support::scratch;
use std::array;

/// The length of a run. The bits of every scan of floats depend on it.
pub(super) const RUN: usize = 32;
/// The length that suits a serial device, for an operator whose order does not matter.
pub(super) const LONG_RUN: usize = 1 << 13;

/// The threads of a group that takes its runs through shared memory.
const THREADS: usize = 64;
/// A gap after each run keeps threads out of each other's banks.
const PITCH: usize = RUN + 1;
/// The loads that each of them has in flight.
const BATCH: usize = 16;

pub(super) fn scan<T: DeviceType, O: Combine<T>>(
    mut x: BufferSliceMut<'_, T>,
    starts: Starts<'_>,
    initial: Option<T>,
    run: usize,
) -> Result<()> {
    let (device, runs) = (&x.device().clone(), x.len().div_ceil(run));
    let (segmented, carried) = (starts.is_some(), runs.saturating_sub(1));
    let mut totals = scratch(device, [carried])?;
    let mut flags = scratch(device, [if segmented { carried } else { 0 }])?;
    let no_starts = scratch(device, [0])?;
    let starts = starts.map_or_else(|| no_starts.slice(..), Ok)?;
    let serial = is_serial(device);

    if carried > 0 {
        let launch = total_runs::on(device);
        let launch = if serial { launch.group(1) } else { launch };
        launch.run::<T, O>(&x, &starts, segmented, run, &mut totals, &mut flags)?;
        let flags = segmented.then_some(flags.slice(..)?);
        scan::<T, O>(totals.slice_mut(..)?, flags, None, run)?;
    }
    if !serial && runs >= THREADS && can_share(device, tile_bytes::<T>()) {
        let launch = scan_tiles::on(device).grid(runs.next_multiple_of(THREADS)).group(THREADS);
        return launch.run::<T, O>(&mut x, &starts, segmented, &totals, initial);
    }
    let launch = scan_runs::on(device).grid(runs);
    let launch = if serial { launch.group(1) } else { launch };
    launch.run::<T, O>(&mut x, &starts, segmented, run, &totals, initial)
}

/// With room for the compiler's own use. In shared memory, no number takes less than four bytes.
fn tile_bytes<T: DeviceType>() -> usize {
    let cells = DataType::of::<T>().cells();
    let element: u32 = cells.iter().map(|cell| cell.primitive.bits().max(32) / 8).sum();
    element as usize * THREADS * PITCH + 64
}

/// Totals a full run from its last start, and flags whether it has one.
#[kernel(specialise(segmented, run))]
fn total_runs<T: Copy, O: Combine<T>>(
    t: Thread,
    x: &[T],
    starts: &[bool],
    segmented: bool,
    run: usize,
    total: &mut T,
    flags: &mut [bool],
) {
    let first = t.index() * run;
    let (mut running, mut flagged) = (x[first], false);
    for k in 0..run {
        let (element, is_start) = (x[first + k], segmented && starts[first + k]);
        running = if k == 0 || is_start { element } else { O::combine(running, element) };
        flagged |= is_start;
    }
    *total = running;
    if segmented {
        flags[t.index()] = flagged;
    }
}

#[kernel(specialise(segmented, run))]
fn scan_runs<T: Copy, O: Combine<T>>(
    t: Thread,
    x: &mut [T],
    starts: &[bool],
    segmented: bool,
    run: usize,
    totals: &[T],
    initial: Option<T>,
) {
    let (first, end) = (t.index() * run, x.len().min(t.index() * run + run));
    let before = totals.get(t.index().wrapping_sub(1)).copied();
    scan_run::<T, O>(x, first, end, |i| segmented && starts[i], before, initial);
}

/// As [`scan_runs`], but neighbours read and write neighbours, and change places in shared memory.
#[kernel(specialise(segmented))]
fn scan_tiles<T: Copy + DeviceType, O: Combine<T>>(
    t: Thread,
    x: &mut [T],
    starts: &[bool],
    segmented: bool,
    totals: &[T],
    initial: Option<T>,
) {
    let mut tile = t.shared::<[T; THREADS * PITCH]>();
    let (own, last) = (t.local_index(), x.len() - 1);
    let index = |row: usize| (t.group_index() * RUN + row) * THREADS + own;
    let slot = |row: usize| row * (THREADS / RUN * PITCH) + own + own / RUN;
    for batch in 0..RUN / BATCH {
        // The last tile is filled up with the last element.
        let loaded: [T; BATCH] = array::from_fn(|k| x[index(batch * BATCH + k).min(last)]);
        for k in 0..BATCH {
            tile[slot(batch * BATCH + k)] = loaded[k];
        }
    }
    t.barrier();

    let first = t.index() * RUN;
    if first <= last {
        let before = totals.get(t.index().wrapping_sub(1)).copied();
        let (start, len) = (own * PITCH, (x.len() - first).min(RUN));
        let is_start = |slot: usize| segmented && starts[first + (slot - start)];
        scan_run::<T, O>(&mut tile, start, start + len, is_start, before, initial);
    }
    t.barrier();
    for row in 0..RUN {
        if let Some(element) = x.get_mut(index(row)) {
            *element = tile[slot(row)];
        }
    }
}

/// Scans `x[first..end]`, which is not empty. `before` is the total of its segment so far.
#[device]
fn scan_run<T: Copy, O: Combine<T>>(
    x: &mut [T],
    first: usize,
    end: usize,
    is_start: impl Fn(usize) -> bool,
    before: Option<T>,
    initial: Option<T>,
) {
    if let Some(initial) = initial {
        let mut running = before.map_or(initial, |before| O::combine(initial, before));
        for i in first..end {
            let element = x[i];
            running = if is_start(i) { initial } else { running };
            x[i] = running;
            running = O::combine(running, element);
        }
        return;
    }
    let mut running = match before {
        Some(before) if !is_start(first) => O::combine(before, x[first]),
        _ => x[first],
    };
    x[first] = running;
    for i in first + 1..end {
        running = if is_start(i) { x[i] } else { O::combine(running, x[i]) };
        x[i] = running;
    }
}
