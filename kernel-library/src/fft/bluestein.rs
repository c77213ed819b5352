//! Lengths with a large prime factor. Since `2jk = j² + k² − (k − j)²`, the transform is a
//! convolution between two products with a chirp, and a smooth length can hold that convolution.

use super::lines::{Axis, Ends, locate};
use super::plans::Plan;
use super::roots::{Formula, fill};
use super::smooth::Smooth;
use super::{Direction, Points, Row};
use crate::prelude::*;
use anykern_runtime::support;
use num_complex::Complex;

/// The square of a position must fit in 64 bits.
const MAX_LEN: usize = u32::MAX as usize;

pub(super) struct Bluestein<T> {
    chirp: Buffer<Complex<T>>,
    /// The transform of what is convolved with.
    filter: Buffer<Complex<T>>,
}

impl<T: Float> Plan for Bluestein<T> {
    fn make(device: &Device, n: usize) -> Result<Self> {
        if n > MAX_LEN {
            let problem =
                format_args!("the length {n} has a large prime factor, and is over {MAX_LEN}");
            return Err(support::argument_error("fft", problem));
        }
        // Few lengths serve all, so that plans and kernels are shared.
        let lengths = [1, 3, 5].map(|odd| odd * (2 * n - 1).div_ceil(odd).next_power_of_two());
        let padded = lengths.into_iter().fold(usize::MAX, usize::min);
        let (mut chirp, mut filter) =
            (support::scratch(device, [n])?, support::scratch(device, [padded])?);
        fill(&mut chirp.slice_mut(..)?, Formula::Chirp { n })?;
        fill(&mut filter.slice_mut(..)?, Formula::Filter { n, padded })?;
        let axis = Axis::of(&[padded], 0);
        Smooth::of(device, padded)?.run(
            None,
            &mut filter.slice_mut(..)?,
            axis,
            Direction::Forward,
        )?;
        Ok(Bluestein { chirp, filter })
    }

    fn bytes(&self) -> usize {
        (self.chirp.len() + self.filter.len()) * size_of::<Complex<T>>()
    }
}

/// Multiplies each transform by the weights, point by point. Past their end, the result is zero.
#[kernel(specialise(is_last))]
fn fft_weigh<T: Float>(
    t: Thread,
    is_last: bool,
    [inner, from_len, to_len]: [usize; 3],
    ends: Ends,
    scale: T,
    weights: &[Complex<T>],
    from: &[Complex<T>],
    to: &mut Complex<T>,
) {
    let at = locate(t.index(), to_len, inner, is_last);
    *to = if at.k < weights.len() {
        let z = if ends.in_place { *to } else { from[at.moved(at.k, from_len)] };
        ends.leave(ends.enter(z) * weights[at.k], scale)
    } else {
        Complex::new(T::ZERO, T::ZERO)
    };
}

impl<T: Float> Bluestein<T> {
    pub(super) fn run(
        &self,
        source: Option<Points<'_, T>>,
        z: &mut Row<'_, T>,
        axis: Axis,
        direction: Direction,
    ) -> Result<()> {
        let (device, inverse) = (self.chirp.device(), direction == Direction::Inverse);
        let (n, wide) = (axis.len, Axis { len: self.filter.len(), ..axis });
        let smooth = Smooth::of(device, wide.len)?;
        let mut padded = support::scratch(device, [wide.points()])?;
        let padded = &mut padded.slice_mut(..)?;
        let weigh = |weights, ends, from: Points<'_, T>, to: &mut Row<'_, T>, lens: [usize; 2]| {
            let (sizes, scale) =
                ([axis.inner, lens[0], lens[1]], T::from_f64(1.0 / lens[1] as f64));
            let weights: &Buffer<Complex<T>> = weights;
            fft_weigh::run(axis.inner == 1, sizes, ends, scale, weights, &from, to)
        };

        let first = Ends { swaps_first: inverse, ..Ends::default() };
        weigh(&self.chirp, first, source.unwrap_or(z.slice(..)?), padded, [n, wide.len])?;
        smooth.run(None, padded, wide, Direction::Forward)?;
        // The swaps on both sides of the second transform make it an inverse one.
        let middle = Ends { in_place: true, swaps_first: false, swaps_last: true };
        weigh(&self.filter, middle, self.chirp.slice(..0)?, padded, [wide.len; 2])?;
        smooth.run(None, padded, wide, Direction::Forward)?;
        let last = Ends { in_place: false, swaps_first: true, swaps_last: inverse };
        weigh(&self.chirp, last, padded.slice(..)?, z, [wide.len, n])
    }
}
