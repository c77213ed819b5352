//! One argument of a launch.

use crate::array::{Array, ArrayMut, Place};
use crate::host::{ElementType, HostSlice};
use anykern_core::types::DeviceType;

/// A borrowed value or array, with its type erased. A launch checks it against the kernel.
pub struct Argument<'a> {
    pub(crate) place: Place<'a>,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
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

    /// Its type and its shape and, if it is a value, its bytes as a device stores them.
    pub(crate) fn sample(&self) -> (&'static ElementType, &[usize], Option<Vec<u8>>) {
        let value = match &self.place {
            Place::Host(value) if self.role == Role::Value => {
                let mut bytes = vec![0; value.device_size() as usize];
                value.encode(0..1, &mut bytes);
                Some(bytes)
            }
            _ => None,
        };
        (self.place.element(), self.place.shape(), value)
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
