//! What a witness calls. rustc checks the types of these calls, and none of them ever runs.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// Holds nothing, and has whatever type inference gives it in the witness.
pub struct Slot<T: ?Sized>(PhantomData<*mut T>);

impl<T: ?Sized> Slot<T> {
    /// A slot whose type is still open.
    pub const NEW: Self = Slot(PhantomData);
}

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

/// Makes a path of a type that has none.
pub type Same<T> = T;

/// The body of every stub.
pub fn never<T>() -> T {
    unreachable!("a witness never runs")
}

/// Observes a value.
pub fn see<T>(_: Slot<T>, value: T) -> T {
    value
}

/// Observes a place. One form serves `+`, `==`, `+=` and `[]`.
pub fn at<'a, T: ?Sized>(_: Slot<T>, _: &T) -> &'a mut T {
    never()
}

/// Makes two expressions have one type.
pub fn either<T>(first: T, _: T) -> T {
    first
}

/// A receiver. Stubs on this wrapper win over the receiver's own, as inherent methods do on the host.
pub struct On<T: ?Sized>(PhantomData<T>);

/// Observes a receiver, and wraps it.
pub fn on<T: ?Sized>(_: Slot<T>, _: &T) -> On<T> {
    never()
}

impl<T: ?Sized> Deref for On<T> {
    type Target = T;

    fn deref(&self) -> &T {
        never()
    }
}

impl<T: ?Sized> DerefMut for On<T> {
    fn deref_mut(&mut self) -> &mut T {
        never()
    }
}

/// Hides a primitive's type behind a projection, so that a bound on it cannot steer inference.
pub fn settled<T: super::Scalar>(_: Slot<T>) -> Slot<T::Settled> {
    Slot::NEW
}

/// A function whose stub is `S`, with a slot for `M`.
pub trait Mirrored<S, M, Signature> {}

macro_rules! mirrored {
    ($($n:tt $value:ident $ty:ident)*) => {
        impl<Real, S, M, R, $($ty),*> Mirrored<S, M, (R, $($ty,)*)> for Real
        where
            Real: FnOnce($($ty),*) -> R,
            S: FnOnce($($ty,)* Slot<M>) -> R,
        {
        }
    };
}
crate::for_each_tuple!(mirrored);

/// Has the stub of what is no marked function, and so had better be a constant.
pub struct NoFunction;

#[allow(non_upper_case_globals)]
impl NoFunction {
    /// In place of a stub.
    pub const __call: NoFunction = NoFunction;
}

impl<Real> Mirrored<NoFunction, NoFunction, ()> for Real {}

/// Observes a function that is named but not called.
pub fn function_value<F: Mirrored<S, M, A>, S, M, A>(real: F, _: S, _: Slot<M>) -> F {
    real
}

/// What `?` takes.
#[diagnostic::on_unimplemented(message = "in a kernel, `?` takes an `Option` or a `Result`")]
pub trait Fallible {
    /// What it gives on success.
    type Output;
    /// What it returns otherwise.
    type Error;
}

impl<T> Fallible for Option<T> {
    type Output = T;
    type Error = ();
}

impl<T, E> Fallible for Result<T, E> {
    type Output = T;
    type Error = E;
}

/// The two outcomes of `?` in a function that returns `R`.
pub fn tried<T: Fallible, R: Fallible<Error: From<T::Error>>>(
    _: T,
    _: Slot<T::Error>,
    _: Slot<R::Error>,
) -> Result<T::Output, R> {
    never()
}
