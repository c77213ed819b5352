//! Sums and extremes, which are launches that reduce.

use super::word::{Format, Word, with_word};
use crate::prelude::*;
use anykern_runtime::support::{Input, device_for, empty_error, home_of, shape_of};
use anykern_runtime::{Number, Summable};

/// The sum of numbers, or of arrays or tuples of them, in the order of a kernel's `sum`.
///
/// Integers wrap. The sum of nothing is zero.
pub fn sum<T: Summable>(x: &(impl Array<T> + ?Sized)) -> Result<T> {
    element::sum(x)
}

/// The least number. NaN is passed over unless all are NaN, and −0.0 is below 0.0.
///
/// # Errors
/// The array must not be empty.
pub fn min<T: Number>(x: &(impl Array<T> + ?Sized)) -> Result<T> {
    refuse_empty("algo::min", x)?;
    element::min(x)
}

/// The greatest number, by the rules of [`min`].
///
/// # Errors
/// The array must not be empty.
pub fn max<T: Number>(x: &(impl Array<T> + ?Sized)) -> Result<T> {
    refuse_empty("algo::max", x)?;
    element::max(x)
}

/// The first row-major index at which the array has its [`min`].
///
/// # Errors
/// The array must not be empty.
pub fn arg_min<T: Number>(x: &(impl Array<T> + ?Sized)) -> Result<usize> {
    first_extreme("algo::arg_min", x, 0)
}

/// The first row-major index at which the array has its [`max`].
///
/// # Errors
/// The array must not be empty.
pub fn arg_max<T: Number>(x: &(impl Array<T> + ?Sized)) -> Result<usize> {
    first_extreme("algo::arg_max", x, u64::MAX)
}

fn refuse_empty<T>(call: &str, x: &(impl Array<T> + ?Sized)) -> Result<()> {
    if shape_of(x).contains(&0) { Err(empty_error(call)) } else { Ok(()) }
}

fn first_extreme<T: Number>(call: &str, x: &(impl Array<T> + ?Sized), flip: u64) -> Result<usize> {
    refuse_empty(call, x)?;
    let device = device_for(call, &[("x", home_of(x))])?;
    let (x, launch) = (Input::read(&device, x)?, candidate::on(&device));
    let (nobody, format) = ((u64::MAX, usize::MAX), Format::of::<T>());
    let best = with_word!(T as W => {
        launch.reduce::<lesser, W>(nobody, &x.cast::<W>().flat(), format, flip)
    });
    Ok(best?.1)
}

#[kernel]
fn element<T: Copy>(x: &T) -> T {
    *x
}

#[kernel]
fn candidate<W: Word>(t: Thread, x: &W, format: Format, flip: u64) -> (u64, usize) {
    (if format.is_nan(*x) { u64::MAX } else { format.rank(*x) ^ flip }, t.index())
}

#[device]
fn lesser(a: (u64, usize), b: (u64, usize)) -> (u64, usize) {
    if b.0 < a.0 || (b.0 == a.0 && b.1 < a.1) { b } else { a }
}
