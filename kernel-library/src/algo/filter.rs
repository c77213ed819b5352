//! Filters: mark the elements to keep as bits, scan the counts of those, and move them.

use super::function::{Named, Test};
use super::{Predicate, With, device_for_pair, scan};
use crate::prelude::*;
use anykern_runtime::BufferSlice;
use anykern_runtime::support::{Input, device_for, home_of, scratch};

/// The elements of one mask.
const RUN: usize = 32;
/// The threads of a group that makes masks, and the masks in one row of its elements.
const THREADS: usize = 128;
const PER_ROW: usize = THREADS / RUN;

impl<F> With<F> {
    /// The elements for which the predicate holds, in their order. It waits to learn their number.
    pub fn filter<T: DeviceType>(&self, x: &(impl Array<T> + ?Sized)) -> Result<Buffer<T>>
    where
        F: Predicate<T>,
    {
        let device = device_for("algo::filter", &[("x", home_of(x))])?;
        let x = Input::read(&device, x)?;
        kept::<T, T, Named<F>>(x.flat(), x.flat())
    }
}

/// The elements at which `keep` is true, in their order. It waits to learn their number.
///
/// # Errors
/// The arrays must have one shape.
pub fn compact<T: DeviceType>(
    x: &(impl Array<T> + ?Sized),
    keep: &(impl Array<bool> + ?Sized),
) -> Result<Buffer<T>> {
    let device = device_for_pair("algo::compact", ("x", x), ("keep", keep))?;
    let (x, keep) = (Input::read(&device, x)?, Input::read(&device, keep)?);
    kept::<T, bool, Named<is_true>>(x.flat(), keep.flat())
}

#[device]
fn is_true(flag: bool) -> bool {
    flag
}

/// The elements of `x` whose counterparts in `tested` pass.
fn kept<T: DeviceType, U: DeviceType, P: Test<U>>(
    x: BufferSlice<'_, T>,
    tested: BufferSlice<'_, U>,
) -> Result<Buffer<T>> {
    // At least one more run has no elements, and so the last offset is the total.
    let (device, runs) = (x.device(), (x.len().div_ceil(RUN) + 1).next_multiple_of(THREADS));
    let (mut masks, mut offsets) = (scratch(device, [runs])?, scratch(device, [runs])?);
    filter::on(device).group(THREADS).run::<U, P>(&tested, &mut masks, &mut offsets)?;
    scan::of_words::<u64>(offsets.slice_mut(..)?, None, true)?;
    let mut kept = scratch(device, [offsets.slice(runs - 1..)?.to_vec()?[0] as usize])?;
    pack::run(&x, &masks, &offsets, &mut kept)?;
    Ok(kept)
}

/// A thread tests a column of its group's elements, so that neighbours read neighbours. The bits then
/// change places in shared memory.
#[kernel]
fn filter<T: Copy, P: Test<T>>(t: Thread, x: &[T], mask: &mut u32, count: &mut u64) {
    // A gap after each run keeps threads out of each other's banks.
    let mut columns = t.shared::<[u32; THREADS + PER_ROW]>();
    let (own, mut column, mut bits) = (t.local_index(), 0_u32, 0_u32);
    if let Some(last) = x.len().checked_sub(1) {
        for row in 0..RUN {
            let index = (t.group_index() * RUN + row) * THREADS + own;
            column |= ((P::test(x[index.min(last)]) & (index <= last)) as u32) << row;
        }
    }
    columns[own + own / RUN] = column;
    t.barrier();
    for k in 0..RUN {
        bits |= ((columns[own % PER_ROW * (RUN + 1) + k] >> (own / PER_ROW)) & 1) << k;
    }
    *mask = bits;
    *count = bits.count_ones() as u64;
}

#[kernel]
fn pack<T: Copy>(t: Thread, x: &T, masks: &[u32], offsets: &[u64], kept: &mut [T]) {
    let (run, bit) = (t.index() / RUN, 1_u32 << (t.index() % RUN));
    if masks[run] & bit != 0 {
        kept[offsets[run] as usize + (masks[run] & (bit - 1)).count_ones() as usize] = *x;
    }
}
