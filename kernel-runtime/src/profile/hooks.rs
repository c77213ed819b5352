//! What the rest of the runtime calls, around all that is not a launch.

use super::ledger::Identity;
use super::trace::{Category, now};
use super::{Direction, LEDGER, is_on};
use crate::host::HostSlice;
use crate::{Device, Result, lock};
use anykern_core::advice::is_users_file;
use std::panic::Location;

/// A smaller array costs no more to copy than a launch does.
const SMALLEST_TO_MENTION: u64 = 1 << 10;

/// Runs a step of a kernel's compilation. `kernel` names the kernel, perhaps in what that made.
pub(crate) fn compiled<T>(
    work: impl FnOnce() -> T,
    kernel: impl FnOnce(&T) -> Option<Identity>,
) -> T {
    let start = is_on().then(now);
    let made = work();
    if let Some(start) = start
        && let Some(kernel) = kernel(&made)
    {
        note_compilation(kernel, start);
    }
    made
}

fn note_compilation(kernel: Identity, start: u64) {
    let (end, mut ledger) = (now(), lock(&LEDGER));
    let name = format!("compile {}", kernel.name);
    ledger.trace.add(None, Category::Compile, name, start..end, 0);
    *ledger.compilations.entry(kernel).or_default() += end - start;
}

/// Waits for all that is queued on a device.
pub(crate) fn waiting(device: &Device) -> Result<()> {
    let start = is_on().then(now);
    device.driver().finish()?;
    if let Some(start) = start {
        lock(&LEDGER).trace.add(None, Category::Wait, "wait", start..now(), 0);
    }
    Ok(())
}

/// Runs a copy. With the profiler on, it has the device to itself, so that its time is its own.
#[inline]
pub(crate) fn copying(
    device: &Device,
    direction: Direction,
    bytes: u64,
    copy: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if !is_on() {
        return copy();
    }
    waiting(device)?;
    copying_part(device, direction, bytes, true, || copy().and_then(|()| device.driver().finish()))
}

/// Runs a part of a copy, beside others. `first` says whether it is the first of its array.
pub(crate) fn copying_part(
    device: &Device,
    direction: Direction,
    bytes: u64,
    first: bool,
    copy: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if !is_on() {
        return copy();
    }
    let start = begin_copy(device, direction);
    let outcome = copy();
    end_copy(device, direction, start, bytes, first);
    outcome
}

fn begin_copy(device: &Device, direction: Direction) -> u64 {
    let mut ledger = lock(&LEDGER);
    let (copies, start) = (ledger.copies.entry((direction, device.clone())).or_default(), now());
    if copies.running == 0 {
        copies.since = start;
    }
    copies.running += 1;
    start
}

fn end_copy(device: &Device, direction: Direction, start: u64, bytes: u64, first: bool) {
    let mut ledger = lock(&LEDGER);
    let (copies, end) = (ledger.copies.entry((direction, device.clone())).or_default(), now());
    copies.running -= 1;
    copies.totals.calls += u64::from(first);
    copies.totals.bytes += bytes;
    copies.totals.nanoseconds += end - std::mem::replace(&mut copies.since, end);
    ledger.trace.add(None, Category::Copy, direction.name(), start..end, bytes);
}

/// Notes that a call has a host array copied, for a parameter of a kernel.
pub(crate) fn host_array(
    call: &'static Location<'static>,
    kernel: &'static str,
    parameter: &'static str,
    array: &HostSlice<'_>,
) {
    let size = array.device_size();
    if is_on() && size >= SMALLEST_TO_MENTION && is_users_file(call.file()) {
        let mut ledger = lock(&LEDGER);
        ledger
            .host_arrays
            .entry((call, kernel, parameter))
            .or_default()
            .note((array.address(), size));
    }
}
