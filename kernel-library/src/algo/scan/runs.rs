//! The scan for any operator, in one order on every device.
//!
//! Cut the array into runs, and total each from left to right. Scan those totals in the same way. Then
//! scan each run from left to right, going on from the total of all runs before it.

use super::Starts;
use super::tiles::{self, THREADS, scan_tiles, total_tiles};
use crate::algo::function::Combine;
use crate::algo::schedule::is_serial;
use crate::prelude::*;
use anykern_runtime::BufferSliceMut;
use anykern_runtime::support::scratch;

/// The length of a run. The bits of every scan of floats depend on it.
pub(super) const RUN: usize = 32;
/// The length that suits a serial device, for an operator whose order does not matter.
pub(super) const LONG_RUN: usize = 1 << 13;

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
    let (tiled, in_tiles) =
        (!serial && tiles::suit::<T>(device, runs), runs.next_multiple_of(THREADS));

    if carried > 0 {
        if tiled {
            let launch = total_tiles::on(device).grid(in_tiles).group(THREADS);
            launch.run::<T, O>(&x, &starts, segmented, &mut totals, &mut flags)?;
        } else {
            let launch = total_runs::on(device);
            let launch = if serial { launch.group(1) } else { launch };
            launch.run::<T, O>(&x, &starts, segmented, run, &mut totals, &mut flags)?;
        }
        let flags = segmented.then_some(flags.slice(..)?);
        scan::<T, O>(totals.slice_mut(..)?, flags, None, run)?;
    }
    if tiled {
        let launch = scan_tiles::on(device).grid(in_tiles).group(THREADS);
        return launch.run::<T, O>(&mut x, &starts, segmented, &totals, initial);
    }
    let launch = scan_runs::on(device).grid(runs);
    let launch = if serial { launch.group(1) } else { launch };
    launch.run::<T, O>(&mut x, &starts, segmented, run, &totals, initial)
}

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
    let (running, flagged) = total_run::<T, O>(x, first, run, |k| segmented && starts[first + k]);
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

/// The total of a run from its last start, and whether it has one. `is_start` counts from `first`.
#[device]
pub(super) fn total_run<T: Copy, O: Combine<T>>(
    x: &[T],
    first: usize,
    run: usize,
    is_start: impl Fn(usize) -> bool,
) -> (T, bool) {
    let (mut running, mut flagged) = (x[first], is_start(0));
    for k in 1..run {
        let (element, starts_here) = (x[first + k], is_start(k));
        running = if starts_here { element } else { O::combine(running, element) };
        flagged |= starts_here;
    }
    (running, flagged)
}

/// Scans `x[first..end]`, which is not empty. `before` is the total of its segment so far.
#[device]
pub(super) fn scan_run<T: Copy, O: Combine<T>>(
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
