//! Buffers that the host uses as slices.

use super::sharing::Sharing;
use super::{Allocation, Buffer, BufferSliceMut};
use crate::array::sealed::{Borrowed, Read, Write};
use crate::recording::tape;
use crate::{Array, ArrayMut, Device, Result, ShapeOf, shape};
use anykern_core::backend::MAPPED_ALIGNMENT;
use anykern_core::types::DeviceType;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, RangeBounds};

/// A [`Buffer`] whose elements the host also reads and writes, as a slice.
///
/// [`Device::unified`] makes one. Launches and the library take it as they take any buffer, and it
/// dereferences to one. [`read`](Self::read) and [`write`](Self::write) lend its elements to the host.
pub struct UnifiedBuffer<T, const N: usize = 1>(Buffer<T, N>);

impl Device {
    /// A unified buffer of zeros. A `bool` in it is false, and an enum is its first variant.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) unless it fits the device's free memory. It
    /// cannot be made inside [`record`](Device::record).
    pub fn unified<T: DeviceType, const N: usize>(
        &self,
        shape: impl ShapeOf<N>,
    ) -> Result<UnifiedBuffer<T, N>> {
        tape::refuse(format_args!("the making of a unified buffer"))?;
        let shape = shape::to_array(shape);
        let size = (shape::count(&shape)? as u64).checked_mul(T::LAYOUT.size as u64);
        // Whatever a kernel leaves in the memory must be a slice of `T`.
        let fits = T::LAYOUT.host && align_of::<T>() <= MAPPED_ALIGNMENT;
        let lease = size.filter(|&size| fits && size != 0).map(|size| self.lease_unified(size));
        let (buffer, sharing) = match lease.transpose()?.flatten() {
            Some(lease) => {
                let buffer =
                    Buffer { allocation: Allocation::of(lease), shape, element: PhantomData };
                buffer.region().fill(&[0])?;
                (buffer, Sharing::in_place())
            }
            None => {
                let buffer = self.zeros::<T, N>(shape)?;
                let sharing = Sharing::mirrored(buffer.to_vec()?);
                (buffer, sharing)
            }
        };
        buffer.allocation.sharing.get_or_init(|| Box::new(sharing));
        Ok(UnifiedBuffer(buffer))
    }
}

impl<T, const N: usize> UnifiedBuffer<T, N> {
    fn sharing(&self) -> &Sharing {
        self.0.allocation.sharing.get().expect("`unified` sets it")
    }

    /// Whether the host's slices are the very memory that kernels use. If not, they are a copy that
    /// anykern keeps up to date.
    pub fn is_in_place(&self) -> bool {
        self.sharing().is_in_place()
    }

    /// It must not leave this module, where it could be swapped for another.
    fn buffer_mut(&mut self) -> &mut Buffer<T, N> {
        self.sharing().reclaim(&self.0.allocation, true);
        &mut self.0
    }
}

impl<T: DeviceType, const N: usize> UnifiedBuffer<T, N> {
    /// Waits for the work that writes the elements, and lends them in row-major order. Kernels may
    /// read them meanwhile. A replay that would write them fails until the slice is dropped.
    ///
    /// # Errors
    /// The error of any failed launch that they were computed from, or
    /// [`Error::InvalidValue`](crate::Error::InvalidValue) if a race has torn one.
    pub fn read(&self) -> Result<UnifiedSlice<'_, T>> {
        let (sharing, start) = (self.sharing(), self.sharing().lend(self.0.region(), false)?);
        let elements = std::ptr::slice_from_raw_parts(start.cast(), self.0.len());
        Ok(UnifiedSlice { elements, sharing })
    }

    /// As [`read`](Self::read), to change them too. Later work sees the changes. A replay that would
    /// use the elements fails until the slice is dropped.
    ///
    /// # Errors
    /// As for that. [`copy_from`](Self::copy_from) rids the buffer of an error.
    pub fn write(&mut self) -> Result<UnifiedSliceMut<'_, T>> {
        let (sharing, start) = (self.sharing(), self.sharing().lend(self.0.region(), true)?);
        let elements = std::ptr::slice_from_raw_parts_mut(start.cast(), self.0.len());
        Ok(UnifiedSliceMut { elements, sharing })
    }

    /// As [`Buffer::copy_from`].
    pub fn copy_from(&mut self, array: &(impl Array<T> + ?Sized)) -> Result<()> {
        self.buffer_mut().copy_from(array)
    }

    /// As [`Buffer::slice_mut`].
    pub fn slice_mut(
        &mut self,
        range: impl RangeBounds<usize>,
    ) -> Result<BufferSliceMut<'_, T, N>> {
        self.buffer_mut().slice_mut(range)
    }

    /// As [`Buffer::reshape`].
    pub fn reshape<const M: usize>(self, shape: impl ShapeOf<M>) -> Result<UnifiedBuffer<T, M>> {
        let allocation = self.0.allocation.clone();
        Buffer { allocation, ..self.0 }.reshape(shape).map(UnifiedBuffer)
    }
}

impl<T, const N: usize> Deref for UnifiedBuffer<T, N> {
    type Target = Buffer<T, N>;

    fn deref(&self) -> &Buffer<T, N> {
        self.sharing().reclaim(&self.0.allocation, false);
        &self.0
    }
}

impl<T, const N: usize> Drop for UnifiedBuffer<T, N> {
    fn drop(&mut self) {
        self.sharing().abandon();
    }
}

impl<T: DeviceType, const N: usize> Array<T> for UnifiedBuffer<T, N> {}
impl<T: DeviceType, const N: usize> ArrayMut<T> for UnifiedBuffer<T, N> {}

impl<T: DeviceType, const N: usize> Read<T> for UnifiedBuffer<T, N> {
    fn __borrow(&self) -> Borrowed<'_> {
        Buffer::__borrow(self)
    }
}

impl<T: DeviceType, const N: usize> Write<T> for UnifiedBuffer<T, N> {
    fn __borrow_mut(&mut self) -> Borrowed<'_> {
        self.buffer_mut().__borrow_mut()
    }
}

impl<T, const N: usize> fmt::Debug for UnifiedBuffer<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("UnifiedBuffer").field(&self.0).finish()
    }
}

/// The elements of a [`UnifiedBuffer`], for the host to read. It dereferences to a slice.
pub struct UnifiedSlice<'a, T> {
    elements: *const [T],
    sharing: &'a Sharing,
}

/// The elements of a [`UnifiedBuffer`], for the host to change. It dereferences to a slice.
pub struct UnifiedSliceMut<'a, T> {
    elements: *mut [T],
    sharing: &'a Sharing,
}

macro_rules! slices {
    ($($name:ident: $written:literal),*) => {$(
        // SAFETY: it stands for a reference to elements that are `Send` and `Sync`.
        unsafe impl<T: DeviceType> Send for $name<'_, T> {}
        // SAFETY: as above.
        unsafe impl<T: DeviceType> Sync for $name<'_, T> {}

        impl<T> Deref for $name<'_, T> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                // SAFETY: `lend` gave valid elements, and counts them as lent until the drop.
                unsafe { &*self.elements }
            }
        }

        impl<T> Drop for $name<'_, T> {
            fn drop(&mut self) {
                self.sharing.take_back($written);
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&**self, f)
            }
        }
    )*};
}

slices!(UnifiedSlice: false, UnifiedSliceMut: true);

impl<T> DerefMut for UnifiedSliceMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and nothing else may use elements that are lent to be written.
        unsafe { &mut *self.elements }
    }
}
