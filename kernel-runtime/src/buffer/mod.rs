//! Arrays that live on a device.

mod region;
mod regroup;
pub(crate) mod resident;
mod sharing;
mod unified;
mod word;
mod wrapped;

pub(crate) use region::{Allocation, Region};
pub(crate) use sharing::Claim;
pub use unified::{UnifiedBuffer, UnifiedSlice, UnifiedSliceMut};
pub(crate) use word::Word;

use crate::array::Place;
use crate::array::sealed::{Borrowed, Read, Write};
use crate::host::{self, ElementType};
use crate::{Array, ArrayMut, Device, Error, Result, ShapeOf, shape};
use anykern_core::types::DeviceType;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

/// A dense, row-major array of `N` dimensions in a device's memory.
///
/// [`Device::upload`], [`Device::zeros`] and [`Device::full`] make one. A launch on buffers alone is
/// queued, and reading a buffer waits for it. If the launch fails, its error stays with all that it
/// wrote, and with all that is computed from that, until [`copy_from`](Buffer::copy_from) overwrites
/// it. A buffer may be dropped while work on it is queued.
pub struct Buffer<T, const N: usize = 1> {
    allocation: Arc<Allocation>,
    shape: [usize; N],
    element: PhantomData<T>,
}

/// A range of a [`Buffer`] along its first axis, to read.
#[derive(Clone, Copy)]
pub struct BufferSlice<'a, T, const N: usize = 1> {
    allocation: &'a Arc<Allocation>,
    offset: u64,
    shape: [usize; N],
    element: PhantomData<&'a [T]>,
}

/// A range of a [`Buffer`] along its first axis, to read and write.
pub struct BufferSliceMut<'a, T, const N: usize = 1> {
    allocation: &'a Arc<Allocation>,
    offset: u64,
    shape: [usize; N],
    element: PhantomData<&'a mut [T]>,
}

impl Device {
    /// Copies an array to this device, as one row. [`Buffer::reshape`] gives it more axes.
    pub fn upload<T: DeviceType>(&self, array: &(impl Array<T> + ?Sized)) -> Result<Buffer<T>> {
        let mut buffer = Buffer::unspecified(self, [array.__borrow().0.len()])?;
        buffer.copy_from(array)?;
        Ok(buffer)
    }

    /// A buffer of zeros. A `bool` in it is false, and an enum is its first variant.
    pub fn zeros<T: DeviceType, const N: usize>(
        &self,
        shape: impl ShapeOf<N>,
    ) -> Result<Buffer<T, N>> {
        let buffer = Buffer::unspecified(self, shape::to_array(shape))?;
        buffer.region().fill(&[0])?;
        Ok(buffer)
    }

    /// A buffer with `value` in every element.
    pub fn full<T: DeviceType, const N: usize>(
        &self,
        shape: impl ShapeOf<N>,
        value: T,
    ) -> Result<Buffer<T, N>> {
        let buffer = Buffer::unspecified(self, shape::to_array(shape))?;
        let mut bytes = vec![0; T::LAYOUT.size];
        value.__encode(&mut bytes);
        buffer.region().fill(&bytes)?;
        Ok(buffer)
    }
}

impl<T: DeviceType, const N: usize> Buffer<T, N> {
    fn unspecified(device: &Device, shape: [usize; N]) -> Result<Self> {
        let allocation = Allocation::new(device, &shape, ElementType::of::<T>())?;
        Ok(Buffer { allocation, shape, element: PhantomData })
    }

    /// The same elements in the same order, with another shape. Nothing is copied.
    ///
    /// # Errors
    /// The shape must have as many elements.
    pub fn reshape<const M: usize>(self, shape: impl ShapeOf<M>) -> Result<Buffer<T, M>> {
        let shape = shape::to_array(shape);
        if shape::count(&shape)? != self.len() {
            let message = format!("cannot reshape a buffer of shape {:?} to {shape:?}", self.shape);
            return Err(Error::Shape { message });
        }
        Ok(Buffer { allocation: self.allocation, shape, element: PhantomData })
    }
}

/// The methods that read. Each type says where its elements start.
macro_rules! readable {
    ($($name:ident<$($life:lifetime)?> |$this:ident| $start:expr;)*) => {$(
        impl<T: DeviceType, const N: usize> $name<$($life,)? T, N> {
            fn region(&self) -> Region<'_> {
                let $this = self;
                let (allocation, offset) = $start;
                Region { allocation, offset, shape: &self.shape, element: ElementType::of::<T>() }
            }

            /// The size along each axis, the slowest first.
            pub fn shape(&self) -> [usize; N] {
                self.shape
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.shape.iter().product()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The device that holds the elements.
            pub fn device(&self) -> &Device {
                self.region().device()
            }

            /// Waits for the elements, and copies them to the host in row-major order.
            ///
            /// # Errors
            /// The error of any failed launch that they were computed from.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                let from = Place::Device(self.region());
                let copy = |to: host::HostSlice<'_>| region::copy(from, Place::Host(to));
                // SAFETY: a copy to the host sets every element, and reads none.
                unsafe { host::filled_vec(self.device(), self.len(), copy) }
            }

            /// Copies the elements to an array anywhere. A copy within a device is queued.
            ///
            /// # Errors
            /// The shapes must be equal, unless one is the other as a single row. A copy that
            /// leaves the device returns the error that the elements carry, and a buffer that was
            /// to get them carries it too.
            pub fn copy_to(&self, array: &mut (impl ArrayMut<T> + ?Sized)) -> Result<()> {
                region::copy(Place::Device(self.region()), array.__borrow_mut().0)
            }

            /// A range along the first axis.
            ///
            /// # Errors
            /// The range must lie within that axis.
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BufferSlice<'_, T, N>> {
                let region = self.region();
                let (elements, shape) = shape::rows(self.shape, range)?;
                let offset = region.offset + elements.start as u64 * T::LAYOUT.size as u64;
                Ok(BufferSlice { allocation: region.allocation, offset, shape, element: PhantomData })
            }
        }

        impl<T: DeviceType, const N: usize> Array<T> for $name<$($life,)? T, N> {}

        impl<T: DeviceType, const N: usize> Read<T> for $name<$($life,)? T, N> {
            fn __borrow(&self) -> Borrowed<'_> {
                Borrowed(Place::Device(self.region()))
            }
        }

        impl<T, const N: usize> fmt::Debug for $name<$($life,)? T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("element", &format_args!("{}", std::any::type_name::<T>()))
                    .field("shape", &self.shape)
                    .field("device", self.allocation.lease.device())
                    .finish()
            }
        }
    )*};
}

macro_rules! writable {
    ($($name:ident$(<$life:lifetime>)?),*) => {$(
        impl<T: DeviceType, const N: usize> $name<$($life,)? T, N> {
            /// Overwrites the elements with those of an array anywhere. Overwriting a whole buffer
            /// rids it of the error that it carried.
            ///
            /// # Errors
            /// As for [`copy_to`](Self::copy_to).
            pub fn copy_from(&mut self, array: &(impl Array<T> + ?Sized)) -> Result<()> {
                region::copy(array.__borrow().0, Place::Device(self.region()))
            }

            /// A range along the first axis, to write.
            ///
            /// # Errors
            /// The range must lie within that axis.
            pub fn slice_mut(
                &mut self,
                range: impl RangeBounds<usize>,
            ) -> Result<BufferSliceMut<'_, T, N>> {
                let BufferSlice { allocation, offset, shape, .. } = self.slice(range)?;
                Ok(BufferSliceMut { allocation, offset, shape, element: PhantomData })
            }
        }

        impl<T: DeviceType, const N: usize> ArrayMut<T> for $name<$($life,)? T, N> {}

        impl<T: DeviceType, const N: usize> Write<T> for $name<$($life,)? T, N> {
            fn __borrow_mut(&mut self) -> Borrowed<'_> {
                Borrowed(Place::Device(self.region()))
            }
        }
    )*};
}

readable! {
    Buffer<> |buffer| (&buffer.allocation, 0);
    BufferSlice<'_> |slice| (slice.allocation, slice.offset);
    BufferSliceMut<'_> |slice| (slice.allocation, slice.offset);
}
writable!(Buffer, BufferSliceMut<'_>);
