//! The same bytes as larger elements, as when the library takes pairs of reals for complex numbers.

use super::{BufferSlice, BufferSliceMut};
use anykern_core::types::DeviceType;
use std::marker::PhantomData;

impl<'a, T: DeviceType> BufferSlice<'a, T> {
    /// There are none unless the slice starts and ends at a multiple of their size.
    #[doc(hidden)]
    pub fn __regrouped<U: DeviceType>(self) -> Option<BufferSlice<'a, U>> {
        let BufferSlice { allocation, offset, .. } = self;
        let (bytes, size) = (self.len() * T::LAYOUT.size, U::LAYOUT.size);
        let shape = [bytes.checked_div(size)?];
        let fits = bytes.is_multiple_of(size) && offset.is_multiple_of(size as u64);
        fits.then_some(BufferSlice { allocation, offset, shape, element: PhantomData })
    }
}

impl<T: DeviceType> BufferSliceMut<'_, T> {
    /// As for a slice that is read.
    #[doc(hidden)]
    pub fn __regrouped<U: DeviceType>(&mut self) -> Option<BufferSliceMut<'_, U>> {
        let BufferSlice { allocation, offset, shape, .. } =
            self.slice(..).ok()?.__regrouped::<U>()?;
        Some(BufferSliceMut { allocation, offset, shape, element: PhantomData })
    }
}
