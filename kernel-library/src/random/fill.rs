//! Whole arrays. Each four elements in a row come from one generator, which wastes no words.

use super::{Integer, IntegerRange, Rng};
use crate::prelude::*;
use anykern_runtime::BufferSliceMut;
use anykern_runtime::support::{Output, argument_error, device_for, home_of};

/// Fills an array with numbers from 0 to below 1, as [`Rng::uniform`] draws them.
///
/// In row-major order, the elements from `4 * k` on are the first four of `Rng::new(seed, k)`.
///
/// # Errors
/// Those of any launch.
pub fn fill_uniform<T: Float>(array: &mut (impl ArrayMut<T> + ?Sized), seed: u64) -> Result<()> {
    fill("random::fill_uniform", array, |device, threads, to| {
        uniform::on(device).grid(threads).run(to, seed)
    })
}

/// Fills an array with normal numbers of mean 0 and variance 1, as [`Rng::normal_pair`] draws them.
///
/// In row-major order, the elements from `4 * k` on are the first two pairs of `Rng::new(seed, k)`.
///
/// # Errors
/// Those of any launch.
pub fn fill_normal<T: Float>(array: &mut (impl ArrayMut<T> + ?Sized), seed: u64) -> Result<()> {
    fill("random::fill_normal", array, |device, threads, to| {
        normal::on(device).grid(threads).run(to, seed)
    })
}

/// Fills an array with integers of `a..b` or of `a..=b`, as [`Rng::range`] draws them.
///
/// In row-major order, the elements from `4 * k` on are the first four of `Rng::new(seed, k)`.
///
/// # Errors
/// The range must not be empty.
pub fn fill_range<I: Integer>(
    array: &mut (impl ArrayMut<I> + ?Sized),
    seed: u64,
    range: impl IntegerRange<I>,
) -> Result<()> {
    const CALL: &str = "random::fill_range";
    let (first, most) =
        range.__offsets().ok_or_else(|| argument_error(CALL, "the range is empty"))?;
    fill(CALL, array, |device, threads, to| {
        integers::on(device).grid(threads).run(to, seed, first, most)
    })
}

fn fill<T: DeviceType>(
    call: &str,
    array: &mut (impl ArrayMut<T> + ?Sized),
    launch: impl FnOnce(&Device, usize, &mut BufferSliceMut<'_, T>) -> Result<()>,
) -> Result<()> {
    let device = device_for(call, &[("array", home_of(array))])?;
    let mut output = Output::overwrite(&device, array)?;
    let mut elements = output.flat_mut();
    launch(&device, elements.len().div_ceil(4), &mut elements)?;
    output.finish()
}

#[device]
fn put<T: Copy>(to: &mut [T], thread: usize, [a, b, c, d]: [T; 4]) {
    let first = 4 * thread;
    if first + 3 < to.len() {
        (to[first], to[first + 1], to[first + 2], to[first + 3]) = (a, b, c, d);
    } else {
        for (offset, value) in [a, b, c].into_iter().enumerate() {
            if first + offset < to.len() {
                to[first + offset] = value;
            }
        }
    }
}

#[kernel]
fn uniform<T: Float>(t: Thread, to: &mut [T], seed: u64) {
    let mut rng = Rng::new(seed, t.index());
    put(to, t.index(), [rng.uniform(), rng.uniform(), rng.uniform(), rng.uniform()]);
}

#[kernel]
fn normal<T: Float>(t: Thread, to: &mut [T], seed: u64) {
    let mut rng = Rng::new(seed, t.index());
    let ([a, b], [c, d]) = (rng.normal_pair(), rng.normal_pair());
    put(to, t.index(), [a, b, c, d]);
}

#[kernel]
fn integers<I: Integer>(t: Thread, to: &mut [I], seed: u64, first: I, most: u64) {
    let mut rng = Rng::new(seed, t.index());
    let mut draw = || first.__plus(rng.up_to(most));
    put(to, t.index(), [draw(), draw(), draw(), draw()]);
}
