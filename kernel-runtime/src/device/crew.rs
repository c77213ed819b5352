//! Several host threads that copy at once.
//!
//! A discrete GPU reaches only pinned memory, so each byte of an ordinary array is first copied by
//! the host, and one core copies at a fraction of the bus's speed.

use super::{Device, Span};
use crate::host::HostSlice;
use crate::{DeviceKind, Error, Result, lock};
use std::ops::Range;
use std::sync::{LazyLock, Mutex};
use std::thread;

/// What a thread copies at a time. The tests of this crate run on the interpreter.
pub(crate) const PART_BYTES: u64 = if cfg!(test) { 4 << 10 } else { 4 << 20 };

/// More than this would only queue for the bus.
const MAX_THREADS: usize = 12;

pub(crate) struct Crew {
    /// With the caller's.
    pub(crate) threads: usize,
}

impl Device {
    /// Whether threads pay for copies of so many bytes.
    pub(crate) fn needs_crew(&self, bytes: u64) -> bool {
        self.kind() == DeviceKind::DiscreteGpu && bytes >= 2 * PART_BYTES
    }

    /// A crew, if it pays. Its copies overtake the queue, so this waits for all that is queued.
    pub(crate) fn crew_for(&self, bytes: u64) -> Result<Option<Crew>> {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
        if !self.needs_crew(bytes) {
            return Ok(None);
        }
        self.driver().finish()?;
        let most = CORES.min(MAX_THREADS) as u64;
        Ok(Some(Crew { threads: most.min(bytes / PART_BYTES) as usize }))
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
        let member = || {
            let mut room = Vec::new();
            while let Some((position, task)) = next() {
                if let Err(error) = work(task, &mut room) {
                    lock(&errors).push((position, error));
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..self.threads {
                // The others do the work of a thread that cannot be had.
                _ = thread::Builder::new()
                    .name("anykern copier".into())
                    .spawn_scoped(scope, member);
            }
            member();
        });
        let earliest = lock(&errors).drain(..).min_by_key(|(position, _)| *position);
        earliest.map_or(Ok(()), |(_, error)| Err(error))
    }
}

/// Some elements of a host array, and the span that mirrors the whole array.
pub(crate) struct Part<'a> {
    slice: &'a HostSlice<'a>,
    mirror: Span<'a>,
    elements: Range<usize>,
}

/// Splits a range of elements, which have bytes.
pub(crate) fn parts<'a>(
    slice: &'a HostSlice<'a>,
    mirror: Span<'a>,
    range: Range<usize>,
) -> impl Iterator<Item = Part<'a>> {
    // A multiple of 4 elements is whole words, which some drivers copy faster.
    let step = (PART_BYTES as usize).div_ceil(slice.element().layout.size).next_multiple_of(4);
    let end = range.end;
    let part = move |start: usize| Part { slice, mirror, elements: start..end.min(start + step) };
    range.step_by(step).map(part)
}

impl Part<'_> {
    fn offset(&self) -> u64 {
        self.mirror.offset + (self.elements.start * self.slice.element().layout.size) as u64
    }

    pub(crate) fn upload(self, device: &Device, room: &mut Vec<u8>) -> Result<()> {
        let offset = self.offset();
        let bytes = self.slice.bytes(self.elements, room);
        device.driver().write_aside(self.mirror.memory, offset, bytes)
    }

    /// # Safety
    /// Nothing else may use the host's elements meanwhile.
    pub(crate) unsafe fn download(self, device: &Device, room: &mut Vec<u8>) -> Result<()> {
        let (memory, offset) = (self.mirror.memory, self.offset());
        let read = |bytes: &mut [u8]| device.driver().read_aside(memory, offset, bytes);
        // SAFETY: the caller's promise.
        unsafe { self.slice.set_bytes(self.elements, room, read) }
    }
}
