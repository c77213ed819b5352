//! The twin of core's traits, through which kernels reach an impl, and its impls for core's types.

use super::{Callee, Data, Datum, Declared, Fields, Given, Methods};
use crate::lang::Integer;
use crate::types::Primitive;
use num_complex::Complex;
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::slice::SliceIndex;

/// The twin of the trait that the key `K` names, with `R` on the right, or `()`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use this operator or trait on `{Self}`",
    label = "its impl has no `#[device]`",
    note = "put `#[device]` on the `impl`, or above the `#[derive]`"
)]
pub trait Op<K, R: ?Sized> {
    /// One method of the impl.
    fn callee(method: &str) -> Callee;

    /// See [`Hides`](super::Hides).
    fn hides(_method: &str) -> bool {
        false
    }
}

/// A number or a `bool`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use `{Self}` here",
    note = "they have `bool`, `f32`, `f64` and integers of up to 64 bits"
)]
pub trait Scalar: Copy {
    /// Always `Self`, but not until the type is known.
    type Settled;
    #[doc(hidden)]
    const PRIMITIVE: Primitive;
}

/// A type whose arithmetic is built in.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use this operator or trait on `{Self}`",
    label = "its impl has no `#[device]`",
    note = "put `#[device]` on the `impl`, or above the `#[derive]`"
)]
pub trait Operand {
    #[doc(hidden)]
    fn __zero() -> Datum;
}

/// The key of a trait with one method that every impl has.
pub trait Required {
    /// Its name.
    const METHOD: &'static str;
}

macro_rules! keys {
    ($($key:ident $(: $method:literal)?),*) => {$(
        #[doc = concat!("The key of `", stringify!($key), "`.")]
        pub struct $key;
        $(impl Required for $key { const METHOD: &'static str = $method; })?
    )*};
}

macro_rules! arithmetic {
    ($($key:ident)*) => {$(
        keys!($key);
        impl<L: Operand, R: Operand> Op<$key, R> for L {
            fn callee(_: &str) -> Callee {
                Callee::Builtin(Given::Nothing)
            }
        }
    )*};
}

keys!(PartialEq: "eq", PartialOrd: "partial_cmp", Ord: "cmp", Default: "default", From: "from", TryFrom, Index, IndexMut);
arithmetic! {
    Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not AddAssign SubAssign MulAssign DivAssign
    RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign
}

/// Implements the twin with one callee for all methods.
macro_rules! twin {
    ([$($generics:tt)*] $key:ident<$right:ty> for $ty:ty, $method:pat => $callee:expr) => {
        impl<$($generics)*> Op<$key, $right> for $ty {
            fn callee($method: &str) -> Callee {
                $callee
            }
        }
    };
}

twin!([L: Operand, R: Operand] From<R> for L, _ => Callee::Builtin(Given::Datum(L::__zero())));

twin!([T, const N: usize] From<Self> for [T; N], _ => Callee::identity());
twin!([T] From<Self> for Option<T>, _ => Callee::identity());

// A conversion is given what it is to make: a zero, or the length of an array.
twin!([L: Integer + Operand, R: Integer] TryFrom<R> for L, _ => Callee::Builtin(Given::Datum(L::__zero())));
twin!([T, const N: usize] TryFrom<&[T]> for [T; N], _ => Callee::Builtin(Given::Datum(N.__datum())));
twin!([T, const N: usize] TryFrom<&mut [T]> for [T; N], _ => Callee::Builtin(Given::Datum(N.__datum())));
twin!([T, const N: usize] TryFrom<&[T]> for &[T; N], _ => Callee::Builtin(Given::Datum(Data::__datum(&&N))));
twin!([T, const N: usize] TryFrom<&mut [T]> for &mut [T; N], _ => Callee::Builtin(Given::Datum(Data::__datum(&&N))));

macro_rules! scalars {
    ($($ty:ty: $primitive:ident),*) => {$(
        impl Scalar for $ty {
            type Settled = $ty;
            const PRIMITIVE: Primitive = Primitive::$primitive;
        }

        impl super::probe::Concrete for $ty {}

        impl Operand for $ty {
            fn __zero() -> Datum {
                Datum::Primitive(Primitive::$primitive, 0)
            }
        }

        twin!([] PartialEq<$ty> for $ty, _ => Callee::Builtin(Given::Nothing));
        twin!([] PartialOrd<$ty> for $ty, _ => Callee::Builtin(Given::Nothing));
        twin!([] Ord<()> for $ty, _ => Callee::Builtin(Given::Nothing));
        twin!([] Default<()> for $ty, _ => Callee::Builtin(Given::Datum(<$ty>::__zero())));
    )*};
}

scalars! {
    bool: Bool, u8: U8, u16: U16, u32: U32, u64: U64, usize: U64,
    i8: I8, i16: I16, i32: I32, i64: I64, isize: I64, f32: F32, f64: F64
}

/// The right side of a unary operator.
impl Operand for () {
    fn __zero() -> Datum {
        ().__datum()
    }
}

impl<T: Scalar + Operand> Operand for &T {
    fn __zero() -> Datum {
        T::__zero()
    }
}

impl<T: Operand> Operand for Complex<T> {
    fn __zero() -> Datum {
        Datum::Adt(Self::ADT, 0, vec![T::__zero(), T::__zero()])
    }
}

impl<T: Operand> Operand for &Complex<T> {
    fn __zero() -> Datum {
        Complex::<T>::__zero()
    }
}

fn of_adt<T: Declared>(fields: &[Methods]) -> Callee {
    Callee::Fieldwise(Fields::Adt(T::ADT, 0), fields.to_vec())
}

fn of_array(len: usize, element: Methods) -> Callee {
    Callee::Fieldwise(Fields::Array(len), vec![element])
}

macro_rules! comparisons {
    ($($key:ident)*) => {$(
        twin!([A: Op<$key, B> + ?Sized, B: ?Sized] $key<&B> for &A, method => A::callee(method));
        twin!([A: Op<$key, B> + ?Sized, B: ?Sized] $key<&mut B> for &mut A, method => A::callee(method));
        twin!([T: Op<$key, T>] $key<[T]> for [T], _ => of_array(0, T::callee));
        twin!([T: Op<$key, T>, const N: usize] $key<[T; N]> for [T; N], _ => of_array(N, T::callee));
        twin!([T: Op<$key, T>] $key<Option<T>> for Option<T>, _ => of_adt::<Self>(&[T::callee]));
        twin!([T: Op<$key, T>, E: Op<$key, E>] $key<Result<T, E>> for Result<T, E>, _ => of_adt::<Self>(&[T::callee, E::callee]));
        twin!([] $key<Ordering> for Ordering, _ => of_adt::<Self>(&[]));
    )*};
}
comparisons!(PartialEq PartialOrd);

twin!([A: Op<PartialEq, B> + ?Sized, B: ?Sized] PartialEq<&mut B> for &A, method => A::callee(method));
twin!([A: Op<PartialEq, B> + ?Sized, B: ?Sized] PartialEq<&B> for &mut A, method => A::callee(method));
twin!([T: Op<PartialEq, T>, const N: usize] PartialEq<[T; N]> for [T], _ => of_array(N, T::callee));
twin!([T: Op<PartialEq, T>, const N: usize] PartialEq<[T; N]> for &[T], _ => of_array(N, T::callee));
twin!([T: Op<PartialEq, T>, const N: usize] PartialEq<[T]> for [T; N], _ => of_array(N, T::callee));
twin!([T: Op<PartialEq, T>, const N: usize] PartialEq<&[T]> for [T; N], _ => of_array(N, T::callee));
twin!([T: Op<PartialEq, T>] PartialEq<Complex<T>> for Complex<T>, _ => of_adt::<Self>(&[T::callee, T::callee]));

twin!([T: Op<Ord, ()> + ?Sized] Ord<()> for &T, method => T::callee(method));
twin!([T: Op<Ord, ()>] Ord<()> for [T], _ => of_array(0, T::callee));
twin!([T: Op<Ord, ()>, const N: usize] Ord<()> for [T; N], _ => of_array(N, T::callee));
twin!([T: Op<Ord, ()>] Ord<()> for Option<T>, _ => of_adt::<Self>(&[T::callee]));

twin!([T: Op<Default, ()>, const N: usize] Default<()> for [T; N], _ => of_array(N, T::callee));
twin!([T] Default<()> for Option<T>, _ => of_adt::<Self>(&[]));
twin!([T: Op<Default, ()>] Default<()> for Complex<T>, _ => of_adt::<Self>(&[T::callee, T::callee]));

twin!([T: ?Sized] Default<()> for PhantomData<T>, _ => Callee::Fieldwise(Fields::Tuple, Vec::new()));
twin!([T: ?Sized] PartialOrd<Self> for PhantomData<T>, _ => Callee::Fieldwise(Fields::Tuple, Vec::new()));
twin!([T: ?Sized] Ord<()> for PhantomData<T>, _ => Callee::Fieldwise(Fields::Tuple, Vec::new()));
twin!([T: ?Sized] PartialEq<Self> for PhantomData<T>, _ => Callee::Fieldwise(Fields::Tuple, Vec::new()));

macro_rules! tuple {
    ($($n:tt $value:ident $ty:ident)*) => {
        twin!([$($ty: Op<PartialEq, $ty>),*] PartialEq<Self> for ($($ty,)*), _ => Callee::Fieldwise(Fields::Tuple, vec![$($ty::callee),*]));
        twin!([$($ty: Op<PartialOrd, $ty>),*] PartialOrd<Self> for ($($ty,)*), _ => Callee::Fieldwise(Fields::Tuple, vec![$($ty::callee),*]));
        twin!([$($ty: Op<Ord, ()>),*] Ord<()> for ($($ty,)*), _ => Callee::Fieldwise(Fields::Tuple, vec![$($ty::callee),*]));
        twin!([$($ty: Op<Default, ()>),*] Default<()> for ($($ty,)*), _ => Callee::Fieldwise(Fields::Tuple, vec![$($ty::callee),*]));
    };
}
crate::for_each_tuple!(tuple);

macro_rules! indexing {
    ($($key:ident)*) => {$(
        twin!([T, I: SliceIndex<[T]>] $key<I> for [T], _ => Callee::Builtin(Given::Nothing));
        twin!([T, I: SliceIndex<[T]>, const N: usize] $key<I> for [T; N], _ => Callee::Builtin(Given::Nothing));
        twin!([T: Op<$key, I> + ?Sized, I] $key<I> for &T, method => T::callee(method));
        twin!([T: Op<$key, I> + ?Sized, I] $key<I> for &mut T, method => T::callee(method));
    )*};
}
indexing!(Index IndexMut);

/// Asks whether `T` has a twin of `IndexMut<I>`: method calls prefer the impl with fewer borrows.
pub struct IndexProbe<T: ?Sized, I>(PhantomData<(*const T, I)>);

impl<T: ?Sized, I> IndexProbe<T, I> {
    /// The question.
    pub const NEW: Self = IndexProbe(PhantomData);
}

/// The answer yes.
pub trait WithIndexMut {
    /// `index_mut`.
    fn index_mut_callee(&self) -> Callee;
}

/// The answer no.
pub trait WithoutIndexMut {
    /// Nothing.
    fn index_mut_callee(&self) -> Callee {
        Callee::Missing
    }
}

impl<T: Op<IndexMut, I> + ?Sized, I> WithIndexMut for IndexProbe<T, I> {
    fn index_mut_callee(&self) -> Callee {
        T::callee("index_mut")
    }
}

impl<T: ?Sized, I> WithoutIndexMut for &IndexProbe<T, I> {}
