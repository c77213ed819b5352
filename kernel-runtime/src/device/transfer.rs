//! Moves elements between the host and a device, or between two devices.

use super::{Device, Lease, Span};
use crate::Result;
use crate::host::HostSlice;
use crate::profile::{Direction, copying};
use std::ops::Range;

/// Elements that need converting go through the host in pieces of about this many bytes.
const PIECE: usize = 4 << 20;

/// Splits `len` elements into pieces of `step`.
fn pieces(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
}

/// For a slice that has bytes. One that needs no conversion is one piece.
fn pieces_of(slice: &HostSlice<'_>) -> impl Iterator<Item = Range<usize>> + use<> {
    let size = slice.element().layout.size;
    pieces(slice.len(), if slice.is_plain() { slice.len() } else { PIECE.div_ceil(size) })
}

impl Device {
    pub(crate) fn write_bytes(&self, to: Span<'_>, offset: usize, bytes: &[u8]) -> Result<()> {
        self.note_queued(bytes.len() as u64)?;
        self.driver().write(to.memory, to.offset + offset as u64, bytes)
    }

    /// Queues a copy into a span of the slice's size.
    pub(crate) fn write(&self, from: &HostSlice<'_>, to: Span<'_>) -> Result<()> {
        if to.size == 0 {
            return Ok(());
        }
        if let Some(crew) = self.crew_for(to.size)? {
            let parts = crew.parts(from, to, 0..from.len());
            return crew.run(parts, |part, room| part.upload(self, room));
        }
        let (size, mut room) = (from.element().layout.size, Vec::new());
        copying(self, Direction::ToDevice, to.size, || {
            pieces_of(from).try_for_each(|piece| {
                self.write_bytes(to, piece.start * size, from.bytes(piece, &mut room))
            })
        })
    }

    /// Waits, and copies from a span of the slice's size.
    pub(crate) fn read(&self, from: Span<'_>, to: &mut HostSlice<'_>) -> Result<()> {
        if from.size == 0 {
            return Ok(());
        }
        if let Some(crew) = self.crew_for(from.size)? {
            let parts = crew.parts(to, from, 0..to.len());
            // SAFETY: the slice is borrowed mutably, and its parts are disjoint.
            return crew.run(parts, |part, room| unsafe { part.download(self, room) });
        }
        let (size, mut room) = (to.element().layout.size, Vec::new());
        copying(self, Direction::ToHost, from.size, || {
            pieces_of(to).try_for_each(|piece| {
                let offset = from.offset + (piece.start * size) as u64;
                let read = |bytes: &mut [u8]| self.driver().read(from.memory, offset, bytes);
                // SAFETY: the slice is borrowed mutably.
                unsafe { to.set_bytes(piece, &mut room, read) }
            })
        })
    }

    /// Queues a copy from a span of the same size on any device.
    pub(crate) fn copy_from(&self, source: &Device, from: Span<'_>, to: Span<'_>) -> Result<()> {
        if to.size == 0 {
            Ok(())
        } else if self == source {
            self.note_queued(0)?;
            copying(self, Direction::BetweenBuffers, to.size, || self.driver().copy(from, to))
        } else {
            copying(self, Direction::BetweenBuffers, to.size, || self.relay(source, from, to))
        }
    }

    /// Takes bytes from another device through the host, a piece at a time. All devices store an
    /// element alike, and no lock of one is held during a call of the other.
    fn relay(&self, source: &Device, from: Span<'_>, to: Span<'_>) -> Result<()> {
        let (readers, writers) = (source.crew_for(to.size)?, self.crew_for(to.size)?);
        let relay = |piece: Range<usize>, room: &mut Vec<u8>| {
            let [read_at, write_at] = [from, to].map(|span| span.offset + piece.start as u64);
            room.resize(piece.len(), 0);
            match readers {
                Some(_) => source.driver().read_aside(from.memory, read_at, room)?,
                None => source.driver().read(from.memory, read_at, room)?,
            }
            match writers {
                Some(_) => self.driver().write_aside(to.memory, write_at, room),
                None => self.write_bytes(to, piece.start, room),
            }
        };
        let len = to.size as usize;
        let Some(crew) = readers.as_ref().or(writers.as_ref()) else {
            let mut room = Vec::new();
            return pieces(len, PIECE).try_for_each(|piece| relay(piece, &mut room));
        };
        // No two threads may write to one word.
        let ahead = (to.offset.next_multiple_of(4) - to.offset) as usize;
        let rest = pieces(len - ahead, crew.part_bytes.next_multiple_of(4));
        let rest = rest.map(|piece| piece.start + ahead..piece.end + ahead);
        crew.run(pieces(ahead, 4).chain(rest), relay)
    }

    /// Queues a fill of a whole lease's span with copies of one element's bytes.
    pub(crate) fn fill(&self, to: Span<'_>, element: &[u8]) -> Result<()> {
        if to.size == 0 {
            Ok(())
        } else if element.iter().all(|&byte| byte == 0) {
            self.note_queued(0)?;
            copying(self, Direction::Fill, to.size, || self.driver().zero(whole_words(to)))
        } else if to.size <= PIECE as u64 {
            let bytes = element.repeat(to.size as usize / element.len());
            copying(self, Direction::Fill, to.size, || self.write_bytes(to, 0, &bytes))
        } else {
            let pattern = self.pattern(element, to.size)?;
            repeated(pattern.span(), to).try_for_each(|[from, to]| self.copy_from(self, from, to))
        }
    }

    /// Copies of one element's bytes, to be [`repeated`] over a span of this size.
    pub(crate) fn pattern(&self, element: &[u8], size: u64) -> Result<Lease> {
        // A multiple of 16 elements keeps the copies aligned.
        let count = PIECE.div_ceil(element.len()).next_multiple_of(16);
        let bytes = element.repeat(count.min(size as usize / element.len()));
        let pattern = self.lease(bytes.len() as u64)?;
        self.write_bytes(pattern.span(), 0, &bytes).map(|()| pattern)
    }
}

/// A whole lease's span, with the rest of its last word.
pub(crate) fn whole_words(span: Span<'_>) -> Span<'_> {
    Span { size: span.size.next_multiple_of(4), ..span }
}

/// The source and the target of each copy that it takes to fill one span with another.
pub(crate) fn repeated<'a>(from: Span<'a>, to: Span<'a>) -> impl Iterator<Item = [Span<'a>; 2]> {
    pieces(to.size as usize, from.size.max(1) as usize).map(move |piece| {
        let (offset, size) = (to.offset + piece.start as u64, piece.len() as u64);
        [Span { size, ..from }, Span { offset, size, ..to }]
    })
}
