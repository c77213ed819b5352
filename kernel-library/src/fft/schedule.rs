//! Cuts the stages of a length into trips, and shapes their tiles. No result depends on this.

use super::lines::{Axis, Ends, Lines};
use super::tile::{Cells, MAX_STAGES, Tile};
use anykern_core::backend::Capabilities;

/// The sizes of shared memory that the kernel comes in, in real numbers. After the first, each
/// holds a power of two of points, and one more for every 16.
pub(super) const SHARED_CELLS: [usize; 5] = [1, 2176, 4352, 8704, 34_816];

/// The most shared memory for a GPU's group, which leaves room for several on each core.
const GPU_BYTES: usize = 36 << 10;
/// What the runtime may add to that, for faults.
const RESERVED_BYTES: usize = 64;
/// The least that a GPU reads from memory.
const SECTOR_BYTES: usize = 32;
const GPU_THREADS: usize = 256;
/// The threads that one core runs in the lanes of its vectors.
const LANES: usize = 16;

/// One launch of the tiled kernel.
pub(super) struct Trip {
    pub(super) tile: Tile,
    pub(super) lines: Lines,
    pub(super) threads: usize,
    /// A position in [`SHARED_CELLS`].
    pub(super) shared: usize,
}

/// A device, and the bytes of a real number.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) capabilities: &'a Capabilities,
    pub(super) real_bytes: usize,
}

impl Target<'_> {
    /// The longest trip that can start with these stages, after those that make `done`.
    pub(super) fn trip(self, axis: Axis, done: usize, radices: &[usize]) -> Trip {
        let mut longest_first = (2..=radices.len().min(MAX_STAGES)).rev();
        let shared = longest_first.find_map(|stages| self.tiled(axis, done, &radices[..stages]));
        shared.unwrap_or_else(|| {
            let count = if self.capabilities.lanes { 4 * LANES } else { GPU_THREADS };
            let lines = axis.lines(done, radices[0]);
            self.shaped(lines, &radices[..1], count, [true; 2], 0)
        })
    }

    /// The trip for two or more stages, if enough of their lines fit in shared memory.
    fn tiled(self, axis: Axis, done: usize, radices: &[usize]) -> Option<Trip> {
        let (len, lanes) = (radices.iter().product(), self.capabilities.lanes);
        let lines = axis.lines(done, len);
        let count: usize = lines.iter().product();
        let [source_step, target_step] = [lines[0] * lines[1] * lines[2], lines[0] * lines[1]];
        let (across, least) = if lanes {
            // Lanes that would straddle the ends of runs must gather, so they do better across lines.
            let runs = [(source_step, len / radices[0]), (target_step, radices[0])];
            let [reads, writes] = runs.map(|(step, run)| step > 1 || !run.is_multiple_of(LANES));
            let across = [reads || writes, writes].map(|across| across && count >= LANES / 2);
            (across, if across[0] { LANES } else { 1 })
        } else {
            let per_sector = SECTOR_BYTES / (2 * self.real_bytes);
            ([source_step > 1, target_step > 1], per_sector.min(source_step.next_power_of_two()))
        };

        let per_line = 2 * len / radices[0] * self.pitch(radices[0]);
        let room =
            |class: usize| (SHARED_CELLS[class] - if lanes { 2 * LANES } else { 0 }) / per_line;
        let mut classes = (1..SHARED_CELLS.len()).filter(|&class| {
            let bytes = SHARED_CELLS[class] * self.real_bytes;
            let limit =
                (self.capabilities.max_shared_bytes as usize).saturating_sub(RESERVED_BYTES);
            room(class) >= least && bytes <= if lanes { limit } else { limit.min(GPU_BYTES) }
        });
        // A core wants its nearest cache, and a GPU's group wants work for all its threads.
        let class = if lanes { classes.next() } else { classes.next_back() }?;
        let per_tile = (1 << room(class).ilog2()).min(count.next_power_of_two());
        Some(self.shaped(lines, radices, per_tile, across, class))
    }

    /// The points from one slot to the next. An odd number spreads them over a GPU's banks.
    fn pitch(self, heads: usize) -> usize {
        if self.capabilities.lanes { heads } else { heads | 1 }
    }

    fn shaped(
        self,
        lines: Lines,
        radices: &[usize],
        per_tile: usize,
        across: [bool; 2],
        shared: usize,
    ) -> Trip {
        let (slots, pitch) = (radices[1..].iter().product::<usize>(), self.pitch(radices[0]));
        let [line, slot, head] = match across {
            [_, true] => [1, pitch * per_tile, per_tile],
            [true, false] => [pitch, pitch * per_tile, 1],
            [false, false] => [pitch * slots, pitch, 1],
        };
        let (cells, threads) = if self.capabilities.lanes {
            // Vectors hold one part of many points. The two planes start in different cache sets.
            let imaginary = (per_tile * slots * pitch).next_multiple_of(LANES) + LANES;
            (Cells { line, slot, head, imaginary }, LANES)
        } else {
            let threads = (per_tile * slots).next_power_of_two().clamp(32, GPU_THREADS);
            (Cells { line: 2 * line, slot: 2 * slot, head: 2 * head, imaginary: 1 }, threads)
        };
        let single = [0, 1, 2].map(|direction| lines[direction] == 1);
        let fastest = single.iter().position(|&single| !single).unwrap_or(3);
        let tile = Tile {
            stages: radices.len(),
            radices: std::array::from_fn(|stage| radices.get(stage).copied().unwrap_or(1)),
            lines: per_tile,
            single,
            along: lines[fastest].is_multiple_of(per_tile).then_some(fastest as u8),
            across,
            cells,
            ends: Ends::default(),
        };
        Trip { tile, lines, threads, shared }
    }
}
