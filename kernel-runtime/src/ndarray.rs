//! ndarray's arrays and views, in any layout.

use crate::array::Place;
use crate::array::sealed::{Borrowed, Read, Write};
use crate::host::HostSlice;
use crate::{Array, ArrayMut};
use anykern_core::types::DeviceType;
use ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dimension};

impl<T: DeviceType, D: Dimension> Array<T> for ArrayRef<T, D> {}
impl<T: DeviceType, D: Dimension> ArrayMut<T> for ArrayRef<T, D> {}
impl<T: DeviceType, S: Data<Elem = T>, D: Dimension> Array<T> for ArrayBase<S, D> {}
impl<T: DeviceType, S: DataMut<Elem = T>, D: Dimension> ArrayMut<T> for ArrayBase<S, D> {}

/// # Safety
/// `start` must be the array's own, and may be `writable` only if that is borrowed mutably.
unsafe fn borrow<T: DeviceType, D: Dimension>(
    array: &ArrayRef<T, D>,
    start: *mut T,
    writable: bool,
) -> Borrowed<'_> {
    let strides = (!array.is_standard_layout()).then(|| array.strides());
    // SAFETY: these describe the borrowed elements, which ndarray keeps apart if they are mutable.
    Borrowed(Place::Host(unsafe { HostSlice::strided(start, array.shape(), strides, writable) }))
}

impl<T: DeviceType, D: Dimension> Read<T> for ArrayRef<T, D> {
    fn __borrow(&self) -> Borrowed<'_> {
        // SAFETY: it is not writable.
        unsafe { borrow(self, self.as_ptr().cast_mut(), false) }
    }
}

impl<T: DeviceType, D: Dimension> Write<T> for ArrayRef<T, D> {
    fn __borrow_mut(&mut self) -> Borrowed<'_> {
        let start = self.as_mut_ptr();
        // SAFETY: the result keeps the mutable borrow.
        unsafe { borrow(self, start, true) }
    }
}

impl<T: DeviceType, S: Data<Elem = T>, D: Dimension> Read<T> for ArrayBase<S, D> {
    fn __borrow(&self) -> Borrowed<'_> {
        ArrayRef::__borrow(self)
    }
}

impl<T: DeviceType, S: DataMut<Elem = T>, D: Dimension> Write<T> for ArrayBase<S, D> {
    fn __borrow_mut(&mut self) -> Borrowed<'_> {
        ArrayRef::__borrow_mut(self)
    }
}
