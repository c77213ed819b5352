//! One argument of a launch.

use crate::array::{Array, ArrayMut, Place};
use crate::host::HostSlice;
use anykern_core::types::DeviceType;

/// A borrowed value or array, with its type erased. A launch checks it against the kernel.
pub struct Argument<'a> {
    pub(super) place: Place<'a>,
    pub(super) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Value,
    Read,
    Write,
}

impl<'a> Argument<'a> {
    /// A value that every thread gets.
    pub fn value<T: DeviceType>(value: &'a T) -> Self {
        let place = Place::Host(HostSlice::new(std::slice::from_ref(value)));
        Argument { place, role: Role::Value }
    }

    /// An array that the kernel reads.
    pub fn read<T: DeviceType, A: Array<T> + ?Sized>(array: &'a A) -> Self {
        Argument { place: array.__borrow().0, role: Role::Read }
    }

    /// An array that the kernel may write.
    pub fn write<T: DeviceType, A: ArrayMut<T> + ?Sized>(array: &'a mut A) -> Self {
        Argument { place: array.__borrow_mut().0, role: Role::Write }
    }
}
