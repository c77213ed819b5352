//! Fast Fourier transforms: complex and real, of `f32` and `f64`, of any length and shape.
//!
//! The forward transform of `n` points is `X[k] = Σ x[j]·e^(−2πi·jk/n)`. The inverse has the other
//! sign, and divides by `n`. The functions take the same arrays as a launch, run where a launch
//! would, and give the same bits on every device. Calls on buffers alone are queued.
//!
//! The tables for a length are made at its first use, and kept for later calls from any thread.

mod bluestein;
mod butterfly;
mod lines;
mod plans;
mod real;
mod roots;
mod schedule;
mod smooth;
mod stage;
mod tile;

pub use plans::forget_plans;
#[doc(hidden)]
pub use smooth::__use_tiles;

use crate::prelude::*;
use anykern_runtime::support::{Input, Output, device_for, home_of, shape_error, shape_of};
use anykern_runtime::{BufferSlice, BufferSliceMut};
use bluestein::Bluestein;
use lines::Axis;
use num_complex::Complex;
use plans::Plan;
use smooth::Smooth;
use std::ops::Range;

/// The points of an array of any shape, on its device.
type Points<'a, T> = BufferSlice<'a, Complex<T>>;
/// The same, to write.
type Row<'a, T> = BufferSliceMut<'a, Complex<T>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Inverse,
}

/// Transforms an array in place, over every axis.
pub fn forward<T: Float>(z: &mut (impl ArrayMut<Complex<T>> + ?Sized)) -> Result<()> {
    complex("fft::forward", z, None, Direction::Forward)
}

/// Undoes [`forward`].
pub fn inverse<T: Float>(z: &mut (impl ArrayMut<Complex<T>> + ?Sized)) -> Result<()> {
    complex("fft::inverse", z, None, Direction::Inverse)
}

/// Transforms an array in place along one axis, of which 0 is the slowest. The others are a batch.
///
/// # Errors
/// The array must have that axis.
pub fn forward_axis<T: Float>(
    z: &mut (impl ArrayMut<Complex<T>> + ?Sized),
    axis: usize,
) -> Result<()> {
    complex("fft::forward_axis", z, Some(axis), Direction::Forward)
}

/// Undoes [`forward_axis`].
///
/// # Errors
/// The array must have that axis.
pub fn inverse_axis<T: Float>(
    z: &mut (impl ArrayMut<Complex<T>> + ?Sized),
    axis: usize,
) -> Result<()> {
    complex("fft::inverse_axis", z, Some(axis), Direction::Inverse)
}

/// Transforms real numbers over every axis. Of the `n` points along the last one, `z` gets the first
/// `n / 2 + 1`, since the rest of the spectrum is their conjugates.
///
/// # Errors
/// The shapes must be equal but for that.
pub fn forward_real<T: Float>(
    x: &(impl Array<T> + ?Sized),
    z: &mut (impl ArrayMut<Complex<T>> + ?Sized),
) -> Result<()> {
    from_real("fft::forward_real", x, z, None)
}

/// Undoes [`forward_real`], and leaves `z` as it is. The shape of `x` says whether the length is odd.
/// Imaginary parts that real numbers cannot have given, such as the first, are ignored.
///
/// # Errors
/// As for [`forward_real`].
pub fn inverse_real<T: Float>(
    z: &(impl Array<Complex<T>> + ?Sized),
    x: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    to_real("fft::inverse_real", z, x, None)
}

/// Transforms real numbers along one axis, in which `z` has `n / 2 + 1` points for their `n`.
///
/// # Errors
/// The arrays must have that axis, and the same size along the others.
pub fn forward_real_axis<T: Float>(
    x: &(impl Array<T> + ?Sized),
    z: &mut (impl ArrayMut<Complex<T>> + ?Sized),
    axis: usize,
) -> Result<()> {
    from_real("fft::forward_real_axis", x, z, Some(axis))
}

/// Undoes [`forward_real_axis`], as [`inverse_real`] does for every axis.
///
/// # Errors
/// As for [`forward_real_axis`].
pub fn inverse_real_axis<T: Float>(
    z: &(impl Array<Complex<T>> + ?Sized),
    x: &mut (impl ArrayMut<T> + ?Sized),
    axis: usize,
) -> Result<()> {
    to_real("fft::inverse_real_axis", z, x, Some(axis))
}

fn complex<T: Float>(
    call: &str,
    z: &mut (impl ArrayMut<Complex<T>> + ?Sized),
    axis: Option<usize>,
    direction: Direction,
) -> Result<()> {
    let shape = shape_of(z);
    let axes = chosen_axes(call, &shape, axis)?;
    let mut z = Output::update(&device_for(call, &[("z", home_of(z))])?, z)?;
    transform_axes(&mut z.flat_mut(), &shape, axes, direction)?;
    z.finish()
}

fn from_real<T: Float>(
    call: &str,
    x: &(impl Array<T> + ?Sized),
    z: &mut (impl ArrayMut<Complex<T>> + ?Sized),
    axis: Option<usize>,
) -> Result<()> {
    let shape = shape_of(z);
    let (others, halved) = real_axes(call, &shape_of(x), &shape, axis)?;
    let device = device_for(call, &[("x", home_of(x)), ("z", home_of(z))])?;
    let (x, mut z) = (Input::read(&device, x)?, Output::overwrite(&device, z)?);
    let mut points = z.flat_mut();
    if x.flat().is_empty() {
        let zeros = device.zeros::<Complex<T>, 1>([points.len()])?;
        points.copy_from(&zeros)?;
    } else {
        real::forward(x.flat(), &mut points, Axis::of(x.shape(), halved))?;
        transform_axes(&mut points, &shape, others, Direction::Forward)?;
    }
    z.finish()
}

fn to_real<T: Float>(
    call: &str,
    z: &(impl Array<Complex<T>> + ?Sized),
    x: &mut (impl ArrayMut<T> + ?Sized),
    axis: Option<usize>,
) -> Result<()> {
    let shape = shape_of(x);
    let (others, halved) = real_axes(call, &shape, &shape_of(z), axis)?;
    let device = device_for(call, &[("z", home_of(z)), ("x", home_of(x))])?;
    if shape.contains(&0) {
        return Ok(());
    }
    let (z, mut x) = (Input::read(&device, z)?, Output::overwrite(&device, x)?);
    let mut copy = None;
    if !others.is_empty() {
        let copy = copy.insert(device.upload(&z.flat())?);
        transform_axes(&mut copy.slice_mut(..)?, z.shape(), others, Direction::Inverse)?;
    }
    let spectrum = copy.as_ref().map_or(Ok(z.flat()), |copy| copy.slice(..))?;
    real::inverse(spectrum, &mut x.flat_mut(), Axis::of(&shape, halved))?;
    x.finish()
}

/// One axis, or else all.
fn chosen_axes(call: &str, shape: &[usize], axis: Option<usize>) -> Result<Range<usize>> {
    match axis {
        None => Ok(0..shape.len()),
        Some(axis) if axis < shape.len() => Ok(axis..axis + 1),
        Some(axis) => {
            Err(shape_error(call, format_args!("an array of shape {shape:?} has no axis {axis}")))
        }
    }
}

/// The chosen axes but the last, and that one, along which the spectrum is halved.
fn real_axes(
    call: &str,
    x: &[usize],
    z: &[usize],
    axis: Option<usize>,
) -> Result<(Range<usize>, usize)> {
    let mut axes = chosen_axes(call, x, axis)?;
    let Some(halved) = axes.next_back() else {
        return Err(shape_error(call, "`x` has shape [], and needs an axis"));
    };
    let mut needed = x.to_vec();
    needed[halved] = x[halved] / 2 + 1;
    // The spectrum of no numbers may be empty too.
    if z == needed || (z == x && x[halved] == 0) {
        return Ok((axes, halved));
    }
    let problem =
        format_args!("`x` has shape {x:?}, so `z` needs shape {needed:?}, but it has {z:?}");
    Err(shape_error(call, problem))
}

fn transform_axes<T: Float>(
    z: &mut Row<'_, T>,
    shape: &[usize],
    axes: Range<usize>,
    direction: Direction,
) -> Result<()> {
    if z.is_empty() {
        return Ok(());
    }
    axes.rev().try_for_each(|axis| transform(None, z, Axis::of(shape, axis), direction))
}

/// Sets `z` to the transform of `source`, or else of itself.
fn transform<T: Float>(
    source: Option<Points<'_, T>>,
    z: &mut Row<'_, T>,
    axis: Axis,
    direction: Direction,
) -> Result<()> {
    if axis.len == 1 {
        source.map_or(Ok(()), |source| z.copy_from(&source))
    } else if butterfly::radices(axis.len).is_some() {
        Smooth::of(z.device(), axis.len)?.run(source, z, axis, direction)
    } else {
        Bluestein::of(z.device(), axis.len)?.run(source, z, axis, direction)
    }
}
