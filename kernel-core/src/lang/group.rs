//! A thread's group. On the host it has one thread.

use super::atomic::ATOMIC;
use super::{Atomic, AtomicNumber, Thread};
use crate::front::{Count, Shared};
use crate::types::{DataType, DeviceType, Field, Structure};
use anykern_macros::builtin;
use std::sync::Arc;

/// What a group can [share](Thread::shared): a [`DeviceType`], an [`Atomic`], or an array of atomics.
#[diagnostic::on_unimplemented(
    message = "threads cannot share a `{Self}`",
    note = "they share a `DeviceType`, an `Atomic`, or an array of those"
)]
pub trait Shareable: Sized + sealed::Sealed {
    #[doc(hidden)]
    fn __described() -> DataType;
    #[doc(hidden)]
    fn __zeroed() -> Self;
}

mod sealed {
    pub trait Sealed {}
}

impl<T: DeviceType> sealed::Sealed for T {}
impl<T: AtomicNumber> sealed::Sealed for Atomic<T> {}

impl<T: DeviceType> Shareable for T {
    fn __described() -> DataType {
        DataType::of::<T>()
    }

    fn __zeroed() -> T {
        T::__decode(&vec![0; T::LAYOUT.size])
            .expect("zeros are `false`, and an enum's first variant")
    }
}

impl<T: AtomicNumber> Shareable for Atomic<T> {
    fn __described() -> DataType {
        let structure = Structure::Record(Some(&ATOMIC), Arc::new([Field::of::<T>(0)]));
        DataType { layout: T::LAYOUT, structure }
    }

    fn __zeroed() -> Self {
        Atomic::new(T::__zeroed())
    }
}

// An impl for arrays of any `Shareable` would overlap that for `DeviceType`s.
macro_rules! arrays_of_atomics {
    ($([$($len:ident)*] $element:ty),*) => {$(
        impl<T: AtomicNumber, $(const $len: usize,)* const N: usize> sealed::Sealed for [$element; N] {}

        impl<T: AtomicNumber, $(const $len: usize,)* const N: usize> Shareable for [$element; N] {
            fn __described() -> DataType {
                let element = <$element>::__described();
                DataType { layout: element.layout.array(N), structure: Structure::Array(Arc::new(element), N) }
            }

            fn __zeroed() -> Self {
                std::array::from_fn(|_| <$element>::__zeroed())
            }
        }
    )*};
}
arrays_of_atomics!([] Atomic<T>, [A] [Atomic<T>; A], [A B] [[Atomic<T>; A]; B]);

/// A kernel that calls any of these must be launched with `.group(..)`. All threads of a group must
/// reach a barrier or a collective together. In a direct call on the host, the group has one thread.
impl Thread {
    /// The thread's row-major position in its group.
    pub fn local_index(&self) -> usize {
        0
    }

    /// The thread's position along each axis of its group.
    pub fn local_coords<const N: usize>(&self) -> [usize; N] {
        self.coords().map(|_| 0)
    }

    /// The group's row-major position among the groups.
    pub fn group_index(&self) -> usize {
        self.index()
    }

    /// The group's position along each axis of the groups.
    pub fn group_coords<const N: usize>(&self) -> [usize; N] {
        self.coords()
    }

    /// The number of threads in a group.
    pub fn group_size(&self) -> usize {
        1
    }

    /// A group's size along each axis.
    pub fn group_shape<const N: usize>(&self) -> [usize; N] {
        self.coords().map(|_| 1)
    }

    /// Declares a zeroed variable that the group shares: `let mut tile = t.shared::<[f32; 256]>();`.
    ///
    /// That `let` stands in the kernel's own body, outside loops. Helpers borrow the variable.
    pub fn shared<T: Shareable>(&self) -> T {
        T::__zeroed()
    }

    /// Waits for all threads of the group, and shows each what the others have written.
    pub fn barrier(&self) {}

    /// The sum of a number over the group, by a tree of adjacent pairs. Integers wrap. Arrays, tuples
    /// and structs of numbers are taken number by number, here and in the other collectives.
    pub fn sum<T: DeviceType>(&self, x: T) -> T {
        x
    }

    /// The least of a number over the group. NaN is passed over.
    pub fn min<T: DeviceType>(&self, x: T) -> T {
        x
    }

    /// The greatest of a number over the group. NaN is passed over.
    pub fn max<T: DeviceType>(&self, x: T) -> T {
        x
    }

    /// The sum over the threads of the group up to this one, and this one.
    pub fn inclusive_scan<T: DeviceType>(&self, x: T) -> T {
        x
    }

    /// The sum over the threads of the group before this one.
    pub fn exclusive_scan<T: DeviceType>(&self, _x: T) -> T {
        T::__zeroed()
    }

    /// Whether this holds in any thread of the group.
    pub fn any(&self, condition: bool) -> bool {
        condition
    }

    /// Whether this holds in all threads of the group.
    pub fn all(&self, condition: bool) -> bool {
        condition
    }

    /// What the group's first thread passed.
    pub fn broadcast<T: DeviceType>(&self, x: T) -> T {
        x
    }
}

impl GroupMethods for Thread {}

#[builtin]
pub trait GroupMethods {
    fn local_index(&self) -> usize;
    fn local_coords<const N: usize>(&self, rank: Given<Count<N>>) -> [usize; N];
    fn group_index(&self) -> usize;
    fn group_coords<const N: usize>(&self, rank: Given<Count<N>>) -> [usize; N];
    fn group_size(&self) -> usize;
    fn group_shape<const N: usize>(&self, rank: Given<Count<N>>) -> [usize; N];
    fn shared<T: Shareable>(&self, ty: Given<Shared<T>>) -> T;
    fn barrier(&self);
    fn sum<T: DeviceType>(&self, x: T) -> T;
    fn min<T: DeviceType>(&self, x: T) -> T;
    fn max<T: DeviceType>(&self, x: T) -> T;
    fn inclusive_scan<T: DeviceType>(&self, x: T) -> T;
    fn exclusive_scan<T: DeviceType>(&self, x: T) -> T;
    fn any(&self, condition: bool) -> bool;
    fn all(&self, condition: bool) -> bool;
    fn broadcast<T: DeviceType>(&self, x: T) -> T;
}
