//! Up to four stages in one trip: a group takes a tile of lines through its shared memory.
//!
//! The first stage reads the array, and the last writes it. Those between work in place: the digit
//! of a point's position that a stage sums over becomes the digit of its output. So a thread may
//! take any number of butterflies, and a stage needs one barrier.

use super::butterfly::{Butterfly, POINTS};
use super::lines::{Ends, Line, Lines, coordinates};
use super::roots::{SMALL_ROOTS, rounded};
use crate::prelude::*;
use num_complex::Complex;

pub(super) const MAX_STAGES: usize = 4;

/// All that the kernel is compiled for.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Tile {
    pub(super) stages: usize,
    /// Filled up with ones.
    pub(super) radices: [usize; MAX_STAGES],
    pub(super) lines: usize,
    /// For each of the first three directions of [`Lines`], whether it has just one.
    pub(super) single: [bool; 3],
    /// The fastest direction that has more, if tiles divide it.
    pub(super) along: Option<u8>,
    /// Whether neighbouring threads take neighbouring lines, and not neighbouring points of one: in
    /// the first stage, and in the others.
    pub(super) across: [bool; 2],
    pub(super) cells: Cells,
    pub(super) ends: Ends,
}

/// Distances in shared memory. A point has a line, a *head*, which is the digit that the first stage
/// made, and a *slot*, which is its other digits with the earliest as the highest.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Cells {
    pub(super) line: usize,
    pub(super) slot: usize,
    pub(super) head: usize,
    /// From a real part to its imaginary one.
    pub(super) imaginary: usize,
}

#[kernel(specialise(tile))]
pub(super) fn fft_tile<T: Float, const CELLS: usize>(
    t: Thread,
    tile: Tile,
    lines: Lines,
    scale: T,
    twiddles: &[Complex<T>],
    from: &[Complex<T>],
    to: &mut [Complex<T>],
) {
    let mut shared = t.shared::<[T; CELLS]>();
    let along = |n: usize| if tile.single[n] { 1 } else { lines[n] };
    let lines = [along(0), along(1), along(2), lines[3]];
    let mut run = |nth: usize| {
        if nth < tile.stages {
            stage(t, tile, nth, lines, scale, twiddles, from, to, &mut shared);
        }
    };
    run(0);
    run(1);
    run(2);
    run(3);
}

/// The quotient and the remainder of a thread's `turn × threads + local`. Where the quotient is the
/// same for the whole group, this shows it, and a CPU's lanes then move whole vectors.
#[device]
fn split(t: Thread, turn: usize, divisor: usize) -> (usize, usize) {
    let (threads, local) = (t.group_size(), t.local_index());
    if divisor.is_multiple_of(threads) {
        (turn / (divisor / threads), turn % (divisor / threads) * threads + local)
    } else {
        ((turn * threads + local) / divisor, (turn * threads + local) % divisor)
    }
}

/// A butterfly of a tile. Those of a line are numbered as in Stockham's order, and fall into runs
/// whose cells are evenly spaced.
#[device]
struct Job {
    line: usize,
    run: usize,
    in_run: usize,
}

/// A thread's butterfly, unless it is past the last. A line has `runs` of `run_len`.
#[device]
fn job(t: Thread, turn: usize, across: bool, [lines, runs, run_len]: [usize; 3]) -> Option<Job> {
    if across {
        let (number, line) = split(t, turn, lines);
        (number < runs * run_len).then(|| Job {
            line,
            run: number / run_len,
            in_run: number % run_len,
        })
    } else {
        let (run, in_run) = split(t, turn, run_len);
        (run < lines * runs).then(|| Job { line: run / runs, run: run % runs, in_run })
    }
}

/// The coordinates of a line of the group's tile, unless it is past the last.
#[device]
fn place(t: Thread, tile: Tile, line: usize, lines: Lines) -> Option<[usize; 4]> {
    let Some(along) = tile.along else {
        let number = t.group_index() * tile.lines + line;
        let count = lines[0] * lines[1] * lines[2] * lines[3];
        return (number < count).then(|| coordinates(number, lines));
    };
    let (along, mut tiles) = (along as usize, lines);
    tiles[along] /= tile.lines;
    let mut at = coordinates(t.group_index(), tiles);
    at[along] = at[along] * tile.lines + line;
    Some(at)
}

#[device]
#[expect(clippy::too_many_arguments, reason = "they are the kernel's")]
fn stage<T: Float>(
    t: Thread,
    tile: Tile,
    nth: usize,
    lines: Lines,
    scale: T,
    twiddles: &[Complex<T>],
    from: &[Complex<T>],
    to: &mut [Complex<T>],
    shared: &mut [T],
) {
    let (is_first, is_last) = (nth == 0, nth + 1 == tile.stages);
    if !is_first {
        t.barrier();
    }
    let ([r1, r2, r3, r4], Tile { cells, ends, .. }) = (tile.radices, tile);
    let (len, radix) = (r1 * r2 * r3 * r4, tile.radices[nth]);
    let before = [1, r1, r1 * r2, r1 * r2 * r3][nth];
    let (butterfly, after) = (Butterfly::new(radix), len / (before * radix));
    let (runs, run_len) = if is_first { (1, after) } else { (before / r1 * after, r1) };
    let (across, mut turn) = (tile.across[usize::from(!is_first)], 0);
    loop {
        if let Some(Job { line, run, in_run }) = job(t, turn, across, [tile.lines, runs, run_len])
            && let Some(at) = place(t, tile, line, lines)
        {
            // The digits that earlier stages made after the head, and those that are to come.
            let (made, to_come) = match is_first {
                true => (0, in_run),
                false => (run % (before / r1), run / (before / r1)),
            };
            let k = if is_first { 0 } else { made * r1 + in_run };
            let reversed = if nth == 3 { made % r2 * r3 + made / r2 } else { made };
            let cell = |slot: usize, head: usize| {
                line * cells.line + slot * cells.slot + head * cells.head
            };
            let own_cell =
                |digit: usize| cell((reversed * radix + digit) * after + to_come, in_run);
            let (points, done) = (Line::at(at, lines, len), lines[1] * before);

            let mut v = [Complex::new(T::ZERO, T::ZERO); POINTS];
            for slot in 0..radix {
                let q = butterfly.input_in(slot);
                let z = if is_first {
                    let index = points.source + (to_come + q * after) * points.source_step;
                    ends.enter(if ends.in_place { to[index] } else { from[index] })
                } else {
                    let cell = own_cell(q);
                    Complex::new(shared[cell], shared[cell + cells.imaginary])
                };
                let is_plain = q == 0 || (is_first && tile.single[1]);
                v[slot] = if is_plain { z } else { z * twiddles[q * done + k * lines[1] + at[1]] };
            }
            butterfly.apply(&mut v, |k| rounded(SMALL_ROOTS[radix][k]));
            for p in 0..radix {
                let z = v[butterfly.slot_of(p)];
                if is_last {
                    to[points.target + (k + p * before) * points.target_step] =
                        ends.leave(z, scale);
                } else {
                    let cell = if is_first { cell(to_come, p) } else { own_cell(p) };
                    (shared[cell], shared[cell + cells.imaginary]) = (z.re, z.im);
                }
            }
        }
        turn += 1;
        if turn >= (tile.lines * runs * run_len).div_ceil(t.group_size()) {
            break;
        }
    }
}
