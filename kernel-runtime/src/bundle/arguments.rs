//! Arguments whose types only the launch can check.

use crate::{Argument, Array, ArrayMut};
use anykern_core::types::DeviceType;
use sealed::{ByMutableReference, ByReference, ByValue, Lend, LendAll};
use smallvec::SmallVec;

/// A tuple of the arguments of a kernel, in its order: values, `&array` and `&mut array`.
///
/// One argument alone is `(&mut array,)`, and there may be up to 24. Rust takes `1.0` for an `f64` and
/// `1` for an `i32`, so give other numbers their suffix. `Kinds` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of a kernel's arguments",
    note = "pass a tuple of values, `&array` and `&mut array`; one argument alone is `(argument,)`"
)]
pub trait Arguments<Kinds>: LendAll<Kinds> {}

pub(super) mod sealed {
    use crate::Argument;
    use smallvec::SmallVec;
    use std::marker::PhantomData;

    pub struct ByValue;
    pub struct ByReference<T>(PhantomData<T>);
    pub struct ByMutableReference<T>(PhantomData<T>);

    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be an argument of a kernel",
        note = "pass a `DeviceType` by value, or an array of one as `&array` or `&mut array`"
    )]
    pub trait Lend<Kind> {
        fn __lend(&mut self) -> Argument<'_>;
    }

    pub trait LendAll<Kinds> {
        fn __lend_all(&mut self) -> SmallVec<[Argument<'_>; 8]>;
    }
}

impl<T: DeviceType> Lend<ByValue> for T {
    fn __lend(&mut self) -> Argument<'_> {
        Argument::value(self)
    }
}

impl<T: DeviceType, A: Array<T> + ?Sized> Lend<ByReference<T>> for &A {
    fn __lend(&mut self) -> Argument<'_> {
        Argument::read::<T, A>(self)
    }
}

impl<T: DeviceType, A: ArrayMut<T> + ?Sized> Lend<ByMutableReference<T>> for &mut A {
    fn __lend(&mut self) -> Argument<'_> {
        Argument::write::<T, A>(self)
    }
}

/// Implements the traits for the tuple of these, and for each shorter one.
macro_rules! tuples {
    ($($ty:ident $kind:ident)*) => {
        impl<$($ty: Lend<$kind>, $kind),*> Arguments<($($kind,)*)> for ($($ty,)*) {}

        impl<$($ty: Lend<$kind>, $kind),*> LendAll<($($kind,)*)> for ($($ty,)*) {
            #[allow(non_snake_case, reason = "each variable has its type's name")]
            fn __lend_all(&mut self) -> SmallVec<[Argument<'_>; 8]> {
                let ($($ty,)*) = self;
                SmallVec::from_iter([$(<$ty as Lend<$kind>>::__lend($ty)),*])
            }
        }

        tuples!(@shorter $($ty $kind)*);
    };
    (@shorter) => {};
    (@shorter $ty:ident $kind:ident $($rest:tt)*) => {
        tuples!($($rest)*);
    };
}

tuples!(
    A KA B KB C KC D KD E KE F KF G KG H KH I KI J KJ K KK L KL
    M KM N KN O KO P KP Q KQ R KR S KS T KT U KU V KV W KW X KX
);
