//! The user's `#[device]` functions, named as types.

use crate::__private::{Callee, Data, Datum, Layout, MergeFunction, PredicateFunction, Structure};
use crate::prelude::*;
use std::marker::PhantomData;

/// The name of a `#[device]` function of type `fn(T, T) -> T`. It may be generic.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot combine two values of `{T}`",
    note = "an operator is a `#[device]` function of type `fn({T}, {T}) -> {T}`"
)]
pub trait Operator<T>: MergeFunction<fn(T, T) -> T> {}

#[diagnostic::do_not_recommend]
impl<T, F: MergeFunction<fn(T, T) -> T>> Operator<T> for F {}

/// The name of a `#[device]` function of type `fn(T) -> bool`. It may be generic.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot test a value of `{T}`",
    note = "a predicate is a `#[device]` function of type `fn({T}) -> bool`, which takes no reference"
)]
pub trait Predicate<T>: PredicateFunction<fn(T) -> bool> {}

#[diagnostic::do_not_recommend]
impl<T, F: PredicateFunction<fn(T) -> bool>> Predicate<T> for F {}

/// The algorithms that take a `#[device]` function: scans with an [`Operator`], and the filter with a
/// [`Predicate`]. For example, `algo::with::<compose>().inclusive_scan(&mut x)`.
pub fn with<F>() -> With<F> {
    With(PhantomData)
}

/// The algorithms that take the function `F`. [`with`] makes it.
#[must_use = "nothing runs until an algorithm is called"]
pub struct With<F>(PhantomData<fn() -> F>);

/// The function `F`, as an argument for a kernel's generic parameter.
pub(super) struct Named<F>(PhantomData<fn() -> F>);

#[device]
pub(super) trait Combine<T>: DeviceType {
    fn combine(a: T, b: T) -> T;
}

#[device]
pub(super) trait Test<T>: DeviceType {
    fn test(x: T) -> bool;
}

// These two are what `#[device]` would write, but a method's definition is the function's own.
impl<T, F: Operator<T>> Combine<T> for Named<F> {
    fn combine(a: T, b: T) -> T {
        F::FUNCTION(a, b)
    }

    fn __define_combine() -> Callee {
        F::callee()
    }

    fn __impl_needs_device_attribute(_: &str) -> bool {
        false
    }
}

impl<T, F: Predicate<T>> Test<T> for Named<F> {
    fn test(x: T) -> bool {
        F::FUNCTION(x)
    }

    fn __define_test() -> Callee {
        F::callee()
    }

    fn __impl_needs_device_attribute(_: &str) -> bool {
        false
    }
}

impl<F> Clone for Named<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Named<F> {}

impl<F> Data for Named<F> {
    fn __datum(&self) -> Datum {
        ().__datum()
    }
}

// SAFETY: it has no bytes, as `()` has none.
unsafe impl<F: 'static> DeviceType for Named<F> {
    const LAYOUT: Layout = <()>::LAYOUT;

    fn __structure() -> Structure {
        <()>::__structure()
    }

    fn __encode(&self, _: &mut [u8]) {}

    fn __decode(_: &[u8]) -> Option<Self> {
        Some(Named(PhantomData))
    }
}
