//! Moves elements between the host and a device.

use super::{Device, Span};
use crate::Result;
use crate::host::HostSlice;
use std::ops::Range;

/// Elements that need converting go through the host in pieces of about this many bytes.
const PIECE: usize = 4 << 20;

/// Splits `len` elements of `size` bytes into pieces.
fn pieces(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let step = PIECE.div_ceil(size);
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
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
        if let Some(bytes) = from.as_bytes() {
            return self.write_bytes(to, 0, bytes);
        }
        let size = from.element().layout.size;
        let mut bytes = Vec::new();
        pieces(from.len(), size).try_for_each(|piece| {
            bytes.clear();
            bytes.resize(piece.len() * size, 0);
            from.encode(piece.clone(), &mut bytes);
            self.write_bytes(to, piece.start * size, &bytes)
        })
    }

    /// Waits, and copies from a span of the slice's size.
    pub(crate) fn read(&self, from: Span<'_>, to: &mut HostSlice<'_>) -> Result<()> {
        if from.size == 0 {
            return Ok(());
        }
        if let Some(bytes) = to.as_bytes_mut() {
            return self.driver().read(from.memory, from.offset, bytes);
        }
        let size = to.element().layout.size;
        let mut bytes = Vec::new();
        pieces(to.len(), size).try_for_each(|piece| {
            bytes.resize(piece.len() * size, 0);
            self.driver().read(
                from.memory,
                from.offset + (piece.start * size) as u64,
                &mut bytes,
            )?;
            to.decode(piece, &bytes)
        })
    }

    /// Queues a copy from a span of the same size on any device.
    pub(crate) fn copy_from(&self, source: &Device, from: Span<'_>, to: Span<'_>) -> Result<()> {
        if self == source && to.size != 0 {
            self.note_queued(0)?;
            return self.driver().copy(from, to);
        }
        let mut bytes = Vec::new();
        pieces(to.size as usize, 1).try_for_each(|piece| {
            bytes.resize(piece.len(), 0);
            source.driver().read(from.memory, from.offset + piece.start as u64, &mut bytes)?;
            self.write_bytes(to, piece.start, &bytes)
        })
    }

    /// Queues a fill of a whole lease's span with copies of one element's bytes.
    pub(crate) fn fill(&self, to: Span<'_>, element: &[u8]) -> Result<()> {
        if to.size == 0 {
            return Ok(());
        }
        if element.iter().all(|&byte| byte == 0) {
            self.note_queued(0)?;
            return self.driver().zero(Span { size: to.size.next_multiple_of(4), ..to });
        }
        // A multiple of 16 elements keeps the copies aligned.
        let count = PIECE.div_ceil(element.len()).next_multiple_of(16);
        let pattern = element.repeat(count.min(to.size as usize / element.len()));
        if pattern.len() as u64 == to.size {
            return self.write_bytes(to, 0, &pattern);
        }
        let source = self.lease(pattern.len() as u64)?;
        self.write_bytes(source.span(), 0, &pattern)?;
        (0..to.size).step_by(pattern.len()).try_for_each(|offset| {
            let size = source.span().size.min(to.size - offset);
            self.copy_from(self, Span { size, ..source.span() }, Span { offset, size, ..to })
        })
    }
}
