//! The types that launches can reduce.

use super::DeviceType;
use num_complex::Complex;

/// An integer or a float: what `min` and `max` take.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    note = "`min` and `max` need a kernel that returns an integer or a float"
)]
pub trait Number: Summable {}

/// What `sum` takes: numbers, complex numbers, and arrays and tuples of them. With their features,
/// so are the vectors and matrices of `glam` and `nalgebra`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be summed",
    note = "`sum` needs a kernel that returns a number, or an array or tuple of numbers"
)]
pub trait Summable: DeviceType + sealed::Summable {}

pub(super) mod sealed {
    pub trait Summable {}
}

macro_rules! summable {
    ([$($generics:tt)*] $ty:ty) => {
        impl<$($generics)*> sealed::Summable for $ty {}
        impl<$($generics)*> Summable for $ty {}
    };
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        summable!([] $ty);
        impl Number for $ty {}
    )*};
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        summable!([$first: Summable, $($rest: Summable),*] ($first, $($rest),*));
        tuples!($($rest)*);
    };
}

numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);
tuples!(A B C D E F G H I J K L);
summable!([T: Summable, const N: usize] [T; N]);
summable!([T: Number] Complex<T>);
