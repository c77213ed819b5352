//! A sparse matrix times a vector.
//!
//! Indices come from memory, so no launch can prove their checks. The matrix has been checked, and
//! its indices are only clamped, which changes none of them and needs no branch.

use super::Csr;
use super::schedule::{BLOCK, GROUP, PIECE, SHORT, Span};
use crate::linalg::{Form, Scalar, check_vectors};
use crate::prelude::*;
use anykern_runtime::support::{
    Input, Output, capabilities, device_for, home_of, scratch, shape_of,
};
use anykern_runtime::{BufferSlice, BufferSliceMut};

/// On a CPU, rows of fewer entries than this, on average, gain from being in the lanes of a vector.
const TINY: usize = 10;

/// Overwrites `y` with `a × x`, on the device of `a`.
///
/// A row of up to 256 entries is added as a plain loop would: `sum += value * x[column]`, in the
/// order of its entries. A longer one is added by many threads, in an order that depends on its
/// length alone.
///
/// # Errors
/// If `a` has shape `[m, n]`, `x` must have `[n]` and `y` `[m]`.
pub fn spmv<T: Scalar>(
    a: &Csr<T>,
    x: &(impl Array<T> + ?Sized),
    y: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    const CALL: &str = "spmv";
    check_vectors(CALL, a.shape, Form::Plain, [("x", shape_of(x)), ("y", shape_of(y))])?;
    let homes = [("a", home_of(&a.values)), ("x", home_of(x)), ("y", home_of(y))];
    let device = device_for(CALL, &homes)?;
    let (x, mut y) = (Input::read(&device, x)?, Output::overwrite(&device, y)?);
    multiply(a, &x.flat(), &mut y.flat_mut())?;
    y.finish()
}

fn multiply<T: Scalar>(
    a: &Csr<T>,
    x: &BufferSlice<'_, T>,
    y: &mut BufferSliceMut<'_, T>,
) -> Result<()> {
    let (Csr { starts, columns, values, schedule, .. }, device) = (a, a.device());
    let lanes = capabilities(device).lanes;
    if values.is_empty() || lanes && values.len() < TINY * y.len() {
        spmv_row::run(starts, columns, values, x, y)?;
    } else if lanes {
        spmv_rows::on(device).group(1).run(&schedule.blocks, starts, columns, values, x, y)?;
    } else {
        let launch = spmv_block::on(device).grid(schedule.blocks.len() * GROUP).group(GROUP);
        launch.run(&schedule.blocks, starts, columns, values, x, y)?;
    }
    if !schedule.pieces.is_empty() {
        let mut sums = scratch::<T, 1>(device, schedule.pieces.len())?;
        let launch = spmv_piece::on(device).grid(sums.len() * GROUP).group(GROUP);
        launch.run(&schedule.pieces, columns, values, x, &mut sums)?;
        let launch = spmv_long_row::on(device).grid(schedule.long_rows.len() * GROUP).group(GROUP);
        launch.run(&schedule.long_rows, &sums, y)?;
    }
    Ok(())
}

#[device]
fn clamped<T: Copy>(array: &[T], index: usize) -> T {
    array[index.min(array.len() - 1)]
}

/// The term of an entry, or of `last` if it lies beyond that.
#[device]
fn term<T: Scalar>(columns: &[u32], values: &[T], x: &[T], entry: u32, last: u32) -> T {
    let entry = entry.min(last.min(values.len() as u32 - 1)) as usize;
    values[entry].times(clamped(x, columns[entry] as usize))
}

/// Each short row has a thread.
#[kernel]
fn spmv_row<T: Scalar>(
    t: Thread,
    starts: &[u32],
    columns: &[u32],
    values: &[T],
    x: &[T],
    y: &mut T,
) {
    let (start, end) = (starts[t.index()], starts[t.index() + 1]);
    let mut sum = T::NOUGHT;
    for entry in start..if end - start <= SHORT as u32 { end } else { start } {
        sum = sum.plus(term(columns, values, x, entry, u32::MAX));
    }
    *y = sum;
}

/// A core takes a block, and streams through its rows with no gathers.
#[kernel]
fn spmv_rows<T: Scalar>(
    block: &[Span; 2],
    starts: &[u32],
    columns: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
) {
    for row in block[0].start as usize..y.len().min(block[0].end as usize) {
        let mut sum = T::NOUGHT;
        for entry in starts[row] as usize..values.len().min(starts[row + 1] as usize) {
            sum = sum.plus(values[entry].times(clamped(x, columns[entry] as usize)));
        }
        y[row] = sum;
    }
}

/// On a GPU, neighbours multiply neighbouring entries, and then each thread adds up a row.
#[kernel]
fn spmv_block<T: Scalar>(
    t: Thread,
    blocks: &[[Span; 2]],
    starts: &[u32],
    columns: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
) {
    // The gaps keep rows of equal length from meeting in one bank of shared memory.
    let mut terms = t.shared::<[T; BLOCK + BLOCK / 32]>();
    let slot = |nth: usize| nth + nth / 32;
    let ([rows, entries], local) = (blocks[t.group_index()], t.local_index());
    let row = (rows.start as usize + local).min(y.len() - 1);
    let (start, end) = (starts[row], starts[row + 1]);

    // Threads past the end repeat an entry, so that no branch keeps the loads apart.
    let mine: [T; BLOCK / GROUP] = std::array::from_fn(|turn| {
        let entry = entries.start.wrapping_add((turn * GROUP + local) as u32);
        term(columns, values, x, entry, entries.end)
    });
    for turn in 0..BLOCK / GROUP {
        terms[slot(turn * GROUP) + slot(local)] = mine[turn];
    }
    t.barrier();

    if (local as u32) < rows.end - rows.start {
        let mut sum = T::NOUGHT;
        for nth in start - entries.start..(end - entries.start).min(BLOCK as u32) {
            sum = sum.plus(terms[slot(nth as usize)]);
        }
        y[row] = sum;
    }
}

#[kernel]
fn spmv_piece<T: Scalar>(
    t: Thread,
    pieces: &[Span],
    columns: &[u32],
    values: &[T],
    x: &[T],
    sums: &mut [T],
) {
    let Span { start, end } = pieces[t.group_index()];
    let nth = |turn: usize| (turn * GROUP + t.local_index()) as u32;
    let mine: [T; PIECE / GROUP] =
        std::array::from_fn(|turn| term(columns, values, x, start.wrapping_add(nth(turn)), end));
    let mut sum = T::NOUGHT;
    for turn in 0..PIECE / GROUP {
        sum = sum.plus(if nth(turn) < end - start { mine[turn] } else { T::NOUGHT });
    }
    let total = t.sum(sum);
    if t.local_index() == 0 {
        sums[t.group_index()] = total;
    }
}

#[kernel]
fn spmv_long_row<T: Scalar>(t: Thread, long_rows: &[(u32, Span)], sums: &[T], y: &mut [T]) {
    let (row, pieces) = long_rows[t.group_index()];
    let (mut sum, mut piece) = (T::NOUGHT, pieces.start as usize + t.local_index());
    while piece < pieces.end as usize {
        sum = sum.plus(clamped(sums, piece));
        piece += GROUP;
    }
    let total = t.sum(sum);
    if t.local_index() == 0 && (row as usize) < y.len() {
        y[row as usize] = total;
    }
}
