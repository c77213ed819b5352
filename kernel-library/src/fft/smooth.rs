//! Lengths whose prime factors are all small: their plans, and the launches that they take.

use super::lines::{Axis, Ends};
use super::plans::Plan;
use super::roots::{Formula, SMALL_ROOTS, fill, rounded};
use super::schedule::{SHARED_CELLS, Target, Trip};
use super::stage::fft_stage;
use super::tile::{Tile, fft_tile};
use super::{Direction, Points, Row, butterfly};
use crate::prelude::*;
use anykern_runtime::support;
use num_complex::Complex;
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A length gets kernels of its own once it has been asked for so many points in all.
const WORTH_COMPILING: usize = 1 << 18;
/// What any call counts for.
const LEAST_POINTS: usize = 1 << 12;

thread_local! {
    static TILES: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Makes this thread's transforms use tiles or not, whatever their size, so that tests can compare.
#[doc(hidden)]
pub fn __use_tiles(choice: Option<bool>) {
    TILES.set(choice);
}

pub(super) struct Smooth<T> {
    radices: Vec<usize>,
    /// Input `q` of a butterfly at `k`, in a stage that starts from `done`, has its twiddle at
    /// `q × done + k`.
    twiddles: Buffer<Complex<T>>,
    small_roots: Buffer<Complex<T>>,
    points_so_far: AtomicUsize,
}

impl<T: Float> Plan for Smooth<T> {
    fn make(device: &Device, len: usize) -> Result<Self> {
        let radices = butterfly::radices(len).expect("the length is smooth");
        let (mut twiddles, mut done) = (support::scratch(device, [len])?, radices[0]);
        for &radix in &radices[1..] {
            fill(&mut twiddles.slice_mut(done..done * radix)?, Formula::Twiddles { done, radix })?;
            done *= radix;
        }
        let rows = &SMALL_ROOTS[..=radices.iter().copied().max().unwrap_or(0)];
        let roots: Vec<Complex<T>> =
            rows.as_flattened().iter().map(|&root| rounded(root)).collect();
        let small_roots = device.upload(&roots)?;
        Ok(Smooth { radices, twiddles, small_roots, points_so_far: AtomicUsize::new(0) })
    }

    fn bytes(&self) -> usize {
        (self.twiddles.len() + self.small_roots.len()) * size_of::<Complex<T>>()
    }
}

impl<T: Float> Smooth<T> {
    /// Trips go to and fro between the array and a spare one. The last can stay where it is.
    pub(super) fn run(
        &self,
        source: Option<Points<'_, T>>,
        z: &mut Row<'_, T>,
        axis: Axis,
        direction: Direction,
    ) -> Result<()> {
        let (device, inverse) = (self.twiddles.device(), direction == Direction::Inverse);
        let target =
            Target { capabilities: support::capabilities(device), real_bytes: size_of::<T>() };
        let (tiled, scale) = (self.is_worth_compiling(axis), T::from_f64(1.0 / axis.len as f64));
        let (mut radices, mut done) = (&self.radices[..], 1);
        let (mut spare, mut is_in_spare) = (None, false);
        while !radices.is_empty() {
            let source = source.filter(|_| done == 1);
            let trip = tiled.then(|| target.trip(axis, done, radices));
            let (taken, left) = radices.split_at(trip.as_ref().map_or(1, |trip| trip.tile.stages));
            let ends = Ends {
                in_place: left.is_empty() && !is_in_spare && source.is_none(),
                swaps_first: inverse && done == 1,
                swaps_last: inverse && left.is_empty(),
            };
            let to_spare = !ends.in_place && !is_in_spare && source.is_none();
            if to_spare && spare.is_none() {
                spare = Some(support::scratch(device, [z.len()])?);
            }
            let (from, mut to) = match &mut spare {
                Some(spare) if to_spare => (z.slice(..)?, spare.slice_mut(..)?),
                Some(spare) if is_in_spare => (spare.slice(..)?, z.slice_mut(..)?),
                _ => (source.unwrap_or(self.twiddles.slice(..0)?), z.slice_mut(..)?),
            };
            match trip {
                Some(trip) => self.launch_tiles(trip, ends, scale, from, &mut to)?,
                None => fft_stage::on(device).grid(to.len() / taken[0]).run(
                    taken[0],
                    axis.lines(done, taken[0]),
                    ends,
                    scale,
                    &self.small_roots,
                    &self.twiddles,
                    &from,
                    &mut to,
                )?,
            }
            (radices, is_in_spare) = (left, to_spare);
            done *= taken.iter().product::<usize>();
        }
        Ok(())
    }

    fn is_worth_compiling(&self, axis: Axis) -> bool {
        let points = axis.points().max(LEAST_POINTS);
        let add = |so_far: usize| so_far.saturating_add(points);
        let so_far = self.points_so_far.update(Ordering::Relaxed, Ordering::Relaxed, add);
        TILES.get().unwrap_or(add(so_far) >= WORTH_COMPILING)
    }

    fn launch_tiles(
        &self,
        Trip { tile, lines, threads, shared }: Trip,
        ends: Ends,
        scale: T,
        from: Points<'_, T>,
        to: &mut Row<'_, T>,
    ) -> Result<()> {
        let groups = lines.iter().product::<usize>().div_ceil(tile.lines);
        let launch = fft_tile::on(self.twiddles.device()).grid(groups * threads).group(threads);
        let (tile, twiddles) = (Tile { ends, ..tile }, &self.twiddles);
        match shared {
            0 => launch.run::<T, { SHARED_CELLS[0] }>(tile, lines, scale, twiddles, &from, to),
            1 => launch.run::<T, { SHARED_CELLS[1] }>(tile, lines, scale, twiddles, &from, to),
            2 => launch.run::<T, { SHARED_CELLS[2] }>(tile, lines, scale, twiddles, &from, to),
            3 => launch.run::<T, { SHARED_CELLS[3] }>(tile, lines, scale, twiddles, &from, to),
            _ => launch.run::<T, { SHARED_CELLS[4] }>(tile, lines, scale, twiddles, &from, to),
        }
    }
}
