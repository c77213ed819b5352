//! Several host threads that copy at once.
//!
//! A discrete GPU reaches only pinned memory, so each byte of an ordinary array is first copied by
//! the host, and one core copies at a fraction of the bus's speed.

use super::{Device, Span, helpers};
use crate::host::HostSlice;
use crate::profile::{self, Direction};
use crate::{DeviceKind, Error, Result, lock};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex};

/// The most that a thread copies at a time. The tests of this crate run on the interpreter.
pub(crate) const PART_BYTES: u64 = if cfg!(test) { 4 << 10 } else { 4 << 20 };

/// More than this would only queue for the bus.
const MAX_THREADS: u64 = 16;

pub(crate) struct Crew {
    /// With the caller's.
    pub(crate) threads: usize,
    pub(super) part_bytes: usize,
}

impl Device {
    /// Whether threads pay for copies of so many bytes.
    pub(crate) fn needs_crew(&self, bytes: u64) -> bool {
        self.kind() == DeviceKind::DiscreteGpu && bytes >= 4 * PART_BYTES
    }

    /// A crew, if it pays. Its copies overtake the queue, so this waits for all that is queued.
    pub(crate) fn crew_for(&self, bytes: u64) -> Result<Option<Crew>> {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        if !self.needs_crew(bytes) {
            return Ok(None);
        }
        profile::waiting(self)?;
        let threads = MAX_THREADS.min(*CORES as u64).min(bytes / (PART_BYTES / 2));
        let part_bytes = PART_BYTES.min(bytes.div_ceil(threads)) as usize;
        Ok(Some(Crew { threads: threads as usize, part_bytes }))
    }
}

impl Crew {
    /// Starts the tasks in their order, so one may wait for those before it. Each thread has its own
    /// room for conversions. After an error no more are started, and that of the earliest counts.
    pub(crate) fn run<T>(
        &self,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(T, &mut Vec<u8>) -> Result<()> + Sync,
    ) -> Result<()> {
        let (tasks, errors) = (Mutex::new(tasks.enumerate()), Mutex::<Vec<(_, Error)>>::default());
        let next = || if lock(&errors).is_empty() { lock(&tasks).next() } else { None };
        helpers::together(self.threads, &|| {
            let mut room = Vec::new();
            while let Some((position, task)) = next() {
                if let Err(error) = catching(|| work(task, &mut room)) {
                    lock(&errors).push((position, error));
                }
            }
        });
        let earliest = lock(&errors).drain(..).min_by_key(|(position, _)| *position);
        earliest.map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Splits a range of elements, which have bytes.
    pub(crate) fn parts<'a>(
        &self,
        slice: &'a HostSlice<'a>,
        mirror: Span<'a>,
        range: Range<usize>,
    ) -> impl Iterator<Item = Part<'a>> + use<'a> {
        // A multiple of 4 elements is whole words, which some drivers copy faster.
        let step = self.part_bytes.div_ceil(slice.element().layout.size).next_multiple_of(4);
        let end = range.end;
        let part =
            move |start: usize| Part { slice, mirror, elements: start..end.min(start + step) };
        range.step_by(step).map(part)
    }
}

/// A panic on a helper must not pass for a task that was done.
pub(crate) fn catching(task: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|_| Err(Error::bug("a copy panicked")))
}

/// Some elements of a host array, and the span that mirrors the whole array.
pub(crate) struct Part<'a> {
    slice: &'a HostSlice<'a>,
    mirror: Span<'a>,
    elements: Range<usize>,
}

impl Part<'_> {
    fn offset(&self) -> u64 {
        self.mirror.offset + (self.elements.start * self.slice.element().layout.size) as u64
    }

    pub(crate) fn upload(self, device: &Device, room: &mut Vec<u8>) -> Result<()> {
        self.profiled(device, Direction::ToDevice, || {
            let bytes = self.slice.bytes(self.elements.clone(), room);
            device.driver().write_aside(self.mirror.memory, self.offset(), bytes)
        })
    }

    /// # Safety
    /// Nothing else may use the host's elements meanwhile.
    pub(crate) unsafe fn download(self, device: &Device, room: &mut Vec<u8>) -> Result<()> {
        let (memory, offset) = (self.mirror.memory, self.offset());
        let read = |bytes: &mut [u8]| device.driver().read_aside(memory, offset, bytes);
        // SAFETY: the caller's promise.
        let copy = || unsafe { self.slice.set_bytes(self.elements.clone(), room, read) };
        self.profiled(device, Direction::ToHost, copy)
    }

    fn profiled(
        &self,
        device: &Device,
        way: Direction,
        copy: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let bytes = self.elements.len() * self.slice.element().layout.size;
        profile::copying_part(device, way, bytes as u64, self.elements.start == 0, copy)
    }
}
