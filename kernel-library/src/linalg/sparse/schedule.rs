//! Shares a matrix's entries evenly among groups, whatever the lengths of its rows.

use crate::prelude::*;

/// The threads of a group.
pub(super) const GROUP: usize = 128;
/// The most entries in a row that one thread adds up.
pub(super) const SHORT: usize = 256;
/// The most entries in a block.
pub(super) const BLOCK: usize = 7 * GROUP;
/// The most entries in a piece.
pub(super) const PIECE: usize = 8 * GROUP;

/// Some consecutive rows, entries or pieces.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

pub(super) struct Schedule {
    /// Runs of short rows, with their entries. Each has at most one row for each thread.
    pub(super) blocks: Buffer<[Span; 2]>,
    /// The entries of the long rows, cut up.
    pub(super) pieces: Buffer<Span>,
    /// Each long row, and its pieces.
    pub(super) long_rows: Buffer<(u32, Span)>,
}

impl Schedule {
    pub(super) fn new(device: &Device, starts: &[u32]) -> Result<Schedule> {
        let mut blocks: Vec<[Span; 2]> = Vec::new();
        let (mut pieces, mut long_rows) = (Vec::new(), Vec::new());
        for (row, pair) in starts.windows(2).enumerate() {
            let (row, start, end) = (row as u32, pair[0], pair[1]);
            if end - start > SHORT as u32 {
                let first = pieces.len() as u32;
                let piece =
                    |start: u32| Span { start, end: start + (end - start).min(PIECE as u32) };
                pieces.extend((start..end).step_by(PIECE).map(piece));
                long_rows.push((row, Span { start: first, end: pieces.len() as u32 }));
            } else if let Some([rows, entries]) = blocks.last_mut()
                && rows.end == row
                && row - rows.start < GROUP as u32
                && end - entries.start <= BLOCK as u32
            {
                (rows.end, entries.end) = (row + 1, end);
            } else {
                blocks.push([Span { start: row, end: row + 1 }, Span { start, end }]);
            }
        }
        Ok(Schedule {
            blocks: device.upload(&blocks)?,
            pieces: device.upload(&pieces)?,
            long_rows: device.upload(&long_rows)?,
        })
    }
}
