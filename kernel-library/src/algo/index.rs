//! Gathers and scatters.

use super::same_shape;
use crate::prelude::*;
use anykern_runtime::Number;
use anykern_runtime::support::{Input, Output, check_limit, device_for, home_of, shape_of};

/// An integer of any type, as an index.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer, so it cannot be an index")]
pub trait Integer: Number + sealed::Position {}

mod sealed {
    use crate::prelude::*;

    #[device]
    pub trait Position {
        /// Faults unless it is an index of so many elements.
        fn __within(self, len: usize) -> usize;
    }
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Integer for $ty {}

        #[device]
        #[allow(clippy::unnecessary_cast)]
        impl sealed::Position for $ty {
            fn __within(self, len: usize) -> usize {
                let index = self as usize;
                assert!(index < len, "index out of bounds: the len is {} but the index is {}", len, self);
                index
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

/// Sets `output[i]` to `source[indices[i]]`, for each `i`.
///
/// # Errors
/// `indices` and `output` must have one shape. An index outside `source` is a fault that names it,
/// with its position as the thread.
pub fn gather<T: DeviceType, I: Integer>(
    source: &(impl Array<T> + ?Sized),
    indices: &(impl Array<I> + ?Sized),
    output: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    same_shape("algo::gather", ("indices", &shape_of(indices)), ("output", &shape_of(output)))?;
    kernels::gather::run(source, indices, output)
}

/// Sets `output[indices[i]]` to `values[i]`, for each `i`. Of equal indices, the last counts.
///
/// # Errors
/// `values` and `indices` must have one shape, of under 2³² elements. An index outside `output` is a
/// fault that names it, with its position as the thread.
pub fn scatter<T: DeviceType, I: Integer>(
    values: &(impl Array<T> + ?Sized),
    indices: &(impl Array<I> + ?Sized),
    output: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    const CALL: &str = "algo::scatter";
    same_shape(CALL, ("values", &shape_of(values)), ("indices", &shape_of(indices)))?;
    let len: usize = shape_of(values).iter().product();
    check_limit("values in one scatter", len as u64, u32::MAX.into())?;
    let homes =
        [("values", home_of(values)), ("indices", home_of(indices)), ("output", home_of(output))];
    let device = device_for(CALL, &homes)?;
    let (values, indices) = (Input::read(&device, values)?, Input::read(&device, indices)?);
    let mut output = Output::update(&device, output)?;

    // A few values in a long array get a hash table, so that the work follows their number.
    let (places, table) = (output.flat().len(), (2 * len).next_power_of_two());
    let hashed = places > 4 * table;
    let mut winners = device.zeros::<u32, 1>(if hashed { table } else { places })?;
    kernels::scatter::on(&device).grid(len).run(&indices.flat(), places, hashed, &mut winners)?;
    kernels::deliver::run(&winners, &values.flat(), &indices.flat(), &mut output.flat_mut())?;
    output.finish()
}

/// Faults carry these names.
mod kernels {
    use super::Integer;
    use crate::prelude::*;

    #[kernel]
    pub(super) fn gather<T: Copy, I: Integer>(source: &[T], indices: &I, output: &mut T) {
        *output = source[(*indices).__within(source.len())];
    }

    /// Leaves one more than the last position of each index in a slot of `winners`.
    #[kernel]
    pub(super) fn scatter<I: Integer>(
        t: Thread,
        indices: &[I],
        places: usize,
        hashed: bool,
        winners: &[Atomic<u32>],
    ) {
        let (index, ticket) = (indices[t.index()].__within(places), t.index() as u32 + 1);
        let mut slot = index;
        if hashed {
            let hash = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            slot = (hash >> (64 - winners.len().ilog2())) as usize;
            while let Err(owner) = winners[slot].compare_exchange(0, ticket) {
                if indices[owner as usize - 1].__within(usize::MAX) == index {
                    break;
                }
                slot = (slot + 1) & (winners.len() - 1);
            }
        }
        winners[slot].fetch_max(ticket);
    }

    #[kernel]
    pub(super) fn deliver<T: Copy, I: Integer>(
        winner: &u32,
        values: &[T],
        indices: &[I],
        output: &mut [T],
    ) {
        if let Some(position) = (*winner as usize).checked_sub(1) {
            let index = indices[position].__within(output.len());
            output[index] = values[position];
        }
    }
}
