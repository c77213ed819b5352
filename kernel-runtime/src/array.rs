//! What counts as an array, in a launch or a copy.

use crate::buffer::Region;
use crate::host::{ElementType, HostSlice};
use anykern_core::types::DeviceType;
use std::rc::Rc;
use std::sync::Arc;

/// An array of `T` that a launch or a copy can read: a slice, a `Vec`, a fixed array, a
/// [`View`](crate::View), a [`Buffer`](crate::Buffer) or a slice of one, or a reference or smart
/// pointer to any of these. With the feature `ndarray`, so are that crate's arrays, in any layout.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}`",
    label = "expected an array of `{T}`",
    note = "pass a reference to a slice, a `Vec`, a fixed array or a `Buffer` of `{T}`"
)]
pub trait Array<T>: sealed::Read<T> {}

/// An [`Array`] that a launch or a copy can write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}` that can be written",
    label = "expected a mutable array of `{T}`",
    note = "pass `&mut` of a slice, a `Vec`, a fixed array or a `Buffer` of `{T}`"
)]
pub trait ArrayMut<T>: Array<T> + sealed::Write<T> {}

/// Where an array's elements are.
pub(crate) enum Place<'a> {
    Host(HostSlice<'a>),
    Device(Region<'a>),
}

impl Place<'_> {
    pub(crate) fn shape(&self) -> &[usize] {
        match self {
            Place::Host(slice) => slice.shape(),
            Place::Device(region) => region.shape,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.shape().iter().product()
    }

    pub(crate) fn element(&self) -> &'static ElementType {
        match self {
            Place::Host(slice) => slice.element(),
            Place::Device(region) => region.element,
        }
    }
}

pub(crate) mod sealed {
    /// A borrow of an array, which only this crate can open.
    pub struct Borrowed<'a>(pub(crate) super::Place<'a>);

    pub trait Read<T> {
        fn __borrow(&self) -> Borrowed<'_>;
    }

    pub trait Write<T> {
        fn __borrow_mut(&mut self) -> Borrowed<'_>;
    }
}

use sealed::{Borrowed, Read, Write};

macro_rules! host_arrays {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T: DeviceType, $($generics)*> Array<T> for $ty {}
        impl<T: DeviceType, $($generics)*> ArrayMut<T> for $ty {}

        impl<T: DeviceType, $($generics)*> Read<T> for $ty {
            fn __borrow(&self) -> Borrowed<'_> {
                Borrowed(Place::Host(HostSlice::new::<T>(self)))
            }
        }

        impl<T: DeviceType, $($generics)*> Write<T> for $ty {
            fn __borrow_mut(&mut self) -> Borrowed<'_> {
                Borrowed(Place::Host(HostSlice::new_mut::<T>(self)))
            }
        }
    )*};
}

macro_rules! shared_pointers {
    ($($ty:ty),*) => {$(
        impl<T, A: Array<T> + ?Sized> Array<T> for $ty {}

        impl<T, A: Array<T> + ?Sized> Read<T> for $ty {
            fn __borrow(&self) -> Borrowed<'_> {
                A::__borrow(self)
            }
        }
    )*};
}

macro_rules! unique_pointers {
    ($($ty:ty),*) => {$(
        impl<T, A: ArrayMut<T> + ?Sized> ArrayMut<T> for $ty {}

        impl<T, A: ArrayMut<T> + ?Sized> Write<T> for $ty {
            fn __borrow_mut(&mut self) -> Borrowed<'_> {
                A::__borrow_mut(self)
            }
        }
    )*};
}

host_arrays!([] [T], [] Vec<T>, [const N: usize] [T; N]);
shared_pointers!(&A, &mut A, Box<A>, Rc<A>, Arc<A>);
unique_pointers!(&mut A, Box<A>);
