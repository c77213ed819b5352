//! Scans. [`runs`] has the one order for any operator. Sums of integers are the same in any order, so
//! they take a quicker way where there is one.

mod blocks;
mod one_pass;
mod runs;
mod tiles;

use super::function::{Combine, Named};
use super::schedule::is_serial;
use super::word::{Format, Word, with_word};
use super::{Operator, With, device_for_pair};
use crate::prelude::*;
use anykern_runtime::support::{Input, Output, device_for, home_of};
use anykern_runtime::{BufferSlice, BufferSliceMut, Number};

/// Whether a segment starts at each element, if there are segments.
type Starts<'a> = Option<BufferSlice<'a, bool>>;

/// Replaces each number by the sum of those up to it, and itself.
///
/// Integers wrap. Floats are added in an order that is the same on every device.
pub fn inclusive_scan<T: Number>(x: &mut (impl ArrayMut<T> + ?Sized)) -> Result<()> {
    of_numbers(whole("algo::inclusive_scan", x)?, None, false)
}

/// Replaces each number by the sum of those before it. The first becomes zero.
///
/// Integers wrap. Floats are added in an order that is the same on every device.
pub fn exclusive_scan<T: Number>(x: &mut (impl ArrayMut<T> + ?Sized)) -> Result<()> {
    of_numbers(whole("algo::exclusive_scan", x)?, None, true)
}

/// As [`inclusive_scan`], but it begins afresh wherever `starts` is true.
///
/// # Errors
/// The arrays must have one shape.
pub fn segmented_inclusive_scan<T: Number>(
    x: &mut (impl ArrayMut<T> + ?Sized),
    starts: &(impl Array<bool> + ?Sized),
) -> Result<()> {
    let (x, starts) = in_segments("algo::segmented_inclusive_scan", x, starts)?;
    of_numbers(x, Some(starts.flat()), false)
}

/// As [`exclusive_scan`], but it begins afresh wherever `starts` is true.
///
/// # Errors
/// The arrays must have one shape.
pub fn segmented_exclusive_scan<T: Number>(
    x: &mut (impl ArrayMut<T> + ?Sized),
    starts: &(impl Array<bool> + ?Sized),
) -> Result<()> {
    let (x, starts) = in_segments("algo::segmented_exclusive_scan", x, starts)?;
    of_numbers(x, Some(starts.flat()), true)
}

/// The operator must be associative. It need not be commutative: its first argument is the earlier.
impl<F> With<F> {
    /// Replaces each element by the combination of those up to it, and itself.
    pub fn inclusive_scan<T: DeviceType>(&self, x: &mut (impl ArrayMut<T> + ?Sized)) -> Result<()>
    where
        F: Operator<T>,
    {
        of_any::<T, Named<F>>(whole("algo::inclusive_scan", x)?, None, None)
    }

    /// Replaces each element by the combination of `initial` and the elements before it.
    pub fn exclusive_scan<T: DeviceType>(
        &self,
        initial: T,
        x: &mut (impl ArrayMut<T> + ?Sized),
    ) -> Result<()>
    where
        F: Operator<T>,
    {
        of_any::<T, Named<F>>(whole("algo::exclusive_scan", x)?, None, Some(initial))
    }

    /// As [`inclusive_scan`](With::inclusive_scan), but it begins afresh wherever `starts` is true.
    ///
    /// # Errors
    /// The arrays must have one shape.
    pub fn segmented_inclusive_scan<T: DeviceType>(
        &self,
        x: &mut (impl ArrayMut<T> + ?Sized),
        starts: &(impl Array<bool> + ?Sized),
    ) -> Result<()>
    where
        F: Operator<T>,
    {
        let (x, starts) = in_segments("algo::segmented_inclusive_scan", x, starts)?;
        of_any::<T, Named<F>>(x, Some(starts.flat()), None)
    }

    /// As [`exclusive_scan`](With::exclusive_scan), but it begins afresh, from `initial`, wherever
    /// `starts` is true.
    ///
    /// # Errors
    /// The arrays must have one shape.
    pub fn segmented_exclusive_scan<T: DeviceType>(
        &self,
        initial: T,
        x: &mut (impl ArrayMut<T> + ?Sized),
        starts: &(impl Array<bool> + ?Sized),
    ) -> Result<()>
    where
        F: Operator<T>,
    {
        let (x, starts) = in_segments("algo::segmented_exclusive_scan", x, starts)?;
        of_any::<T, Named<F>>(x, Some(starts.flat()), Some(initial))
    }
}

fn whole<'a, T: DeviceType>(
    call: &str,
    x: &'a mut (impl ArrayMut<T> + ?Sized),
) -> Result<Output<'a, T>> {
    Output::update(&device_for(call, &[("x", home_of(x))])?, x)
}

fn in_segments<'a, T: DeviceType>(
    call: &str,
    x: &'a mut (impl ArrayMut<T> + ?Sized),
    starts: &'a (impl Array<bool> + ?Sized),
) -> Result<(Output<'a, T>, Input<'a, bool>)> {
    let device = device_for_pair(call, ("x", x), ("starts", starts))?;
    Ok((Output::update(&device, x)?, Input::read(&device, starts)?))
}

/// A scan is exclusive if it has an `initial` value.
fn of_any<T: DeviceType, O: Combine<T>>(
    mut x: Output<'_, T>,
    starts: Starts<'_>,
    initial: Option<T>,
) -> Result<()> {
    runs::scan::<T, O>(x.flat_mut(), starts, initial, runs::RUN)?;
    x.finish()
}

fn of_numbers<T: Number>(x: Output<'_, T>, starts: Starts<'_>, exclusive: bool) -> Result<()> {
    let is_float = Format::of::<T>().is_float();
    if const { T::LAYOUT.size == 4 } && is_float {
        return of_any::<f32, Named<plus>>(x.cast(), starts, exclusive.then_some(0.0));
    }
    if const { T::LAYOUT.size == 8 } && is_float {
        return of_any::<f64, Named<plus>>(x.cast(), starts, exclusive.then_some(0.0));
    }
    with_word!(T as W => {
        let mut x = x.cast::<W>();
        of_words(x.flat_mut(), starts, exclusive)?;
        x.finish()
    })
}

pub(super) fn of_words<W: Word>(
    x: BufferSliceMut<'_, W>,
    starts: Starts<'_>,
    exclusive: bool,
) -> Result<()> {
    if const { W::BITS <= 32 } && starts.is_none() && one_pass::suits(x.device()) {
        return one_pass::scan(x, exclusive);
    }
    if starts.is_none() && blocks::suit(x.device(), x.len()) {
        return blocks::scan(x, exclusive);
    }
    let run = if is_serial(x.device()) { runs::LONG_RUN } else { runs::RUN };
    runs::scan::<W, Named<wrapping_plus>>(x, starts, exclusive.then(|| W::truncated(0)), run)
}

#[device]
fn plus<T: Float>(a: T, b: T) -> T {
    a + b
}

#[device]
fn wrapping_plus<W: Word>(a: W, b: W) -> W {
    W::truncated(a.widened().wrapping_add(b.widened()))
}
