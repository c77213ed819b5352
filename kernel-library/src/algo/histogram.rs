//! Histograms. They are plain atomic counts, which the compiler spreads over private copies.

use super::Integer;
use crate::prelude::*;
use anykern_core::lang::AtomicInteger;
use anykern_runtime::support::{Input, Output, argument_error, device_for, home_of, shape_of};
use std::ops::RangeInclusive;

/// Sets `bins[i]` to the number of samples that equal `i`. A count that is too large for its type wraps.
///
/// # Errors
/// A sample outside `bins` is a fault that names it, with its position as the thread.
pub fn histogram<I: Integer, C: AtomicInteger + From<u8>>(
    samples: &(impl Array<I> + ?Sized),
    bins: &mut (impl ArrayMut<C> + ?Sized),
) -> Result<()> {
    let (samples, mut bins) = cleared("algo::histogram", samples, bins)?;
    kernels::histogram::run(&samples.flat(), C::from(1), &mut bins.flat_mut())?;
    bins.finish()
}

/// Divides a range into bins of equal width, and sets each to the number of samples in it.
///
/// The bin of `x` is `(x − start) × bins.len() / (end − start)` in `f64`, rounded down, and the last
/// bin includes `end`. Samples outside the range, and NaN, are not counted.
///
/// # Errors
/// The range must ascend, and be finite.
pub fn histogram_in<T: Float, C: AtomicInteger + From<u8>>(
    range: RangeInclusive<T>,
    samples: &(impl Array<T> + ?Sized),
    bins: &mut (impl ArrayMut<C> + ?Sized),
) -> Result<()> {
    const CALL: &str = "algo::histogram_in";
    let [start, end] = [range.start(), range.end()].map(|x| x.to_f64().unwrap_or(f64::NAN));
    let count: usize = shape_of(bins).iter().product();
    if !(start < end && ((end - start) * count as f64).is_finite()) {
        let problem = format_args!("the range {range:?} cannot be divided into {count} bins");
        return Err(argument_error(CALL, problem));
    }
    let (samples, mut bins) = cleared(CALL, samples, bins)?;
    if count > 0 {
        kernels::histogram_in::run(&samples.flat(), start, end, C::from(1), &mut bins.flat_mut())?;
    }
    bins.finish()
}

fn cleared<'a, T: DeviceType, C: AtomicInteger + From<u8>>(
    call: &str,
    samples: &'a (impl Array<T> + ?Sized),
    bins: &'a mut (impl ArrayMut<C> + ?Sized),
) -> Result<(Input<'a, T>, Output<'a, C>)> {
    let device = device_for(call, &[("samples", home_of(samples)), ("bins", home_of(bins))])?;
    let mut bins = Output::overwrite(&device, bins)?;
    kernels::fill::run(&mut bins.flat_mut(), C::from(0))?;
    Ok((Input::read(&device, samples)?, bins))
}

/// Faults carry these names.
mod kernels {
    use super::{AtomicInteger, Integer};
    use crate::prelude::*;

    #[kernel]
    pub(super) fn fill<T: Copy>(element: &mut T, value: T) {
        *element = value;
    }

    #[kernel]
    pub(super) fn histogram<I: Integer, C: AtomicInteger>(sample: &I, one: C, bins: &[Atomic<C>]) {
        bins[(*sample).__within(bins.len())].fetch_add(one);
    }

    #[kernel]
    pub(super) fn histogram_in<T: Float, C: AtomicInteger>(
        sample: &T,
        start: f64,
        end: f64,
        one: C,
        bins: &[Atomic<C>],
    ) {
        if let Some(x) = sample.to_f64()
            && start <= x
            && x <= end
        {
            let bin = (x - start) * bins.len() as f64 / (end - start);
            bins[(bin as usize).min(bins.len() - 1)].fetch_add(one);
        }
    }
}
