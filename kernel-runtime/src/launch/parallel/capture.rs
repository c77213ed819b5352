//! What kind of argument a captured variable makes. The macro knows no types, so rustc chooses.
//!
//! A [`Probe`] dereferences to the next one in turn, and method lookup stops at the first whose
//! `form` applies to the variable's type.

use super::Kind;
use crate::{
    Argument, Array, ArrayMut, Buffer, BufferSlice, BufferSliceMut, UnifiedBuffer, View, ViewMut,
};
use anykern_core::front::{ViewParameter, parameter};
use anykern_core::kernel::Passing;
use anykern_core::lang::{Atomic, AtomicNumber, Shareable};
use anykern_core::types::{DataType, DeviceType};
use std::marker::PhantomData;
use std::ops::Deref;

/// The body's indices into an array do not show its rank.
pub struct ByType;
/// The body indexes an array with one number.
pub struct Flat;
/// The body indexes an array with `N` numbers.
pub struct Axes<const N: usize>;

/// An array that the body sees as a view, given how it is indexed.
pub trait Viewed<Spelling> {
    /// An [`Axes`].
    type Rank;
}

impl<A: ?Sized, const N: usize> Viewed<Axes<N>> for A {
    type Rank = Axes<N>;
}

macro_rules! viewed {
    ($([$($generics:tt)*] $ty:ty => $rank:ty),*) => {$(
        impl<$($generics)*> Viewed<ByType> for $ty {
            type Rank = $rank;
        }
    )*};
    ($($n:literal)*) => {$(
        viewed!([T] Buffer<T, $n> => Axes<$n>, [T] BufferSlice<'_, T, $n> => Axes<$n>);
        viewed!([T] BufferSliceMut<'_, T, $n> => Axes<$n>, [T] UnifiedBuffer<T, $n> => Axes<$n>);
        #[cfg(feature = "ndarray")]
        viewed!([S: ndarray::RawData] ndarray::ArrayBase<S, ndarray::Dim<[usize; $n]>> => Axes<$n>);
        #[cfg(feature = "ndarray")]
        viewed!([T] ndarray::ArrayRef<T, ndarray::Dim<[usize; $n]>> => Axes<$n>);
    )*};
}
viewed!(2 3 4 5 6);
viewed!([T, const N: usize] View<'_, T, N> => Axes<N>, [T, const N: usize] ViewMut<'_, T, N> => Axes<N>);
viewed!([A: Viewed<ByType> + ?Sized] &A => A::Rank, [A: Viewed<ByType> + ?Sized] &mut A => A::Rank);

/// Asks about a variable of type `X`.
pub struct Probe<X: ?Sized, Spelling, const STEP: u8>(PhantomData<(*const X, Spelling)>);

/// For a variable that may be a value or an array.
pub fn any<X: ?Sized, S>(_: &X, _: S) -> Probe<X, S, 0> {
    Probe(PhantomData)
}

/// For a variable that must be an array.
pub fn array<X: ?Sized, S>(_: &X, _: S) -> Probe<X, S, 5> {
    Probe(PhantomData)
}

/// The body sees a `T`, through a parameter of type `Seen`.
pub struct AsValue<T, Seen>(PhantomData<(T, Seen)>);
/// The body sees a slice. The variable is a reference to it if it is `BORROWED`.
pub struct AsSlice<const BORROWED: bool>(PhantomData<()>);
/// The body sees a view, or a reference to one.
pub struct AsView<Rank, const BORROWED: bool>(PhantomData<Rank>);

macro_rules! forms {
    ($($step:literal [$($generics:tt)*] $variable:ty => $form:ident<$($argument:ty),* $(; $flag:literal)?>;)*) => {$(
        impl<S, $($generics)*> Probe<$variable, S, $step> {
            /// How the body sees the variable.
            pub fn form(&self) -> $form<$($argument,)* $($flag)?> {
                $form(PhantomData)
            }
        }

        impl<X: ?Sized, S> Deref for Probe<X, S, $step> {
            type Target = Probe<X, S, { $step + 1 }>;

            fn deref(&self) -> &Self::Target {
                &Probe(PhantomData)
            }
        }
    )*};
}

forms! {
    0 [T: DeviceType] T => AsValue<T, &'static T>;
    1 [T: DeviceType] &T => AsValue<T, &'static &'static T>;
    2 [T: DeviceType] &&T => AsValue<T, &'static &'static &'static T>;
    3 [T, const N: usize] &mut [T; N] => AsSlice<; true>;
    4 [T: DeviceType] &mut T => AsValue<T, &'static &'static T>;
    5 [T, const N: usize] &View<'_, T, N> => AsView<Axes<N>; true>;
    6 [A: Viewed<S> + ?Sized] A => AsView<A::Rank; false>;
    7 [A: ?Sized] &A => AsSlice<; true>;
    8 [A: ?Sized] &mut A => AsSlice<; true>;
    9 [A: ?Sized] A => AsSlice<; false>;
}

/// A borrow of an array of `T`, and the types that the body may see it as.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot capture `{Self}`",
    label = "neither a `DeviceType` nor an array of one",
    note = "a struct needs `#[derive(Clone, Copy, DeviceType)]`; its fields, such as `grid.values`, \
            can be captured without that"
)]
pub trait Lent<'a, T> {
    /// A reference of the same kind.
    type Reference<U: 'static>;
    /// A reference to a slice.
    type Slice: Passed + 'static;
    /// A view.
    type View<const N: usize>: Passed + 'static;

    /// What the launch gets.
    fn argument(self) -> Argument<'a>;
}

#[diagnostic::do_not_recommend]
impl<'a, T: DeviceType, A: Array<T> + ?Sized> Lent<'a, T> for &'a A {
    type Reference<U: 'static> = &'static U;
    type Slice = &'static [T];
    type View<const N: usize> = View<'static, T, N>;

    fn argument(self) -> Argument<'a> {
        Argument::read(self)
    }
}

impl<'a, T: DeviceType, A: ArrayMut<T> + ?Sized> Lent<'a, T> for &'a mut A {
    type Reference<U: 'static> = &'static mut U;
    type Slice = &'static mut [T];
    type View<const N: usize> = ViewMut<'static, T, N>;

    fn argument(self) -> Argument<'a> {
        Argument::write(self)
    }
}

/// An array on whose elements the body calls the methods of an [`Atomic`].
pub struct Atomically<'a, A: ?Sized>(pub &'a mut A);

impl<'a, T: AtomicNumber, A: ArrayMut<T> + ?Sized> Lent<'a, T> for Atomically<'a, A> {
    type Reference<U: 'static> = &'static U;
    type Slice = &'static [Atomic<T>];
    type View<const N: usize> = View<'static, Atomic<T>, N>;

    fn argument(self) -> Argument<'a> {
        Argument::write(self.0)
    }
}

/// Marks the [`Kind`] of a capture, which is [`Passed`] as a `P`.
pub struct PassedAs<P>(PhantomData<P>);

type Captured<'a, Seen, P> = (Kind<Seen, PassedAs<P>>, Argument<'a>);

impl<T: DeviceType, Seen> AsValue<T, Seen> {
    /// The kind and the argument.
    pub fn capture(self, value: &T) -> Captured<'_, Seen, AsValue<T, ()>> {
        (Kind::NEW, Argument::value(value))
    }
}

macro_rules! arrays {
    ($([$($generics:tt)*] $form:ty => $passed:ty as $seen:ty;)*) => {$(
        impl<$($generics)*> $form {
            /// The kind and the argument.
            pub fn capture<'a, T, L: Lent<'a, T>>(self, array: L) -> Captured<'a, $seen, $passed> {
                (Kind::NEW, array.argument())
            }
        }
    )*};
}

arrays! {
    [] AsSlice<false> => L::Slice as L::Slice;
    [] AsSlice<true> => L::Slice as L::Reference<L::Slice>;
    [const N: usize] AsView<Axes<N>, false> => L::View<N> as L::Reference<L::View<N>>;
    [const N: usize] AsView<Axes<N>, true> => L::View<N> as &'static &'static L::View<N>;
}

/// The parameter of a kernel that a capture amounts to.
pub trait Passed {
    /// The type of the value or of the elements, and how threads see it.
    fn described() -> (DataType, Passing);
}

impl<T: DeviceType> Passed for AsValue<T, ()> {
    fn described() -> (DataType, Passing) {
        let value = parameter::<T>("", Passing::Value).expect("a value is passed");
        (value.ty, value.passing)
    }
}

macro_rules! passed {
    ($([$($generics:tt)*] $ty:ty => $passing:expr;)*) => {$(
        impl<T: Shareable, $($generics)*> Passed for $ty {
            fn described() -> (DataType, Passing) {
                (T::__described(), $passing)
            }
        }
    )*};
}

passed! {
    [] &[T] => Passing::Slice { written: false };
    [] &mut [T] => Passing::Slice { written: true };
    [const N: usize] View<'_, T, N> => Self::PASSING;
    [const N: usize] ViewMut<'_, T, N> => Self::PASSING;
}

/// Borrows an array that the body writes. As a method, it needs no `mut` on a `&mut` variable.
#[diagnostic::on_unimplemented(message = "a parallel loop can change only the elements of arrays")]
pub trait Changed<T> {
    /// Itself. rustc shows this name where there is no such method.
    fn changed_by_a_parallel_loop(&mut self) -> &mut Self {
        self
    }
}

impl<T, A: ArrayMut<T> + ?Sized> Changed<T> for A {}

/// Borrows what the body may write: mutably, if it is a `&mut` of an array already.
pub trait LendMut<T>: Sized {
    /// Itself.
    fn __lend(self) -> Self {
        self
    }
}

/// Borrows all else that the body may write.
pub trait LendShared {
    /// Itself.
    fn __lend(&self) -> &Self {
        self
    }
}

impl<T, A: ArrayMut<T> + ?Sized> LendMut<T> for &mut A {}
impl<X: ?Sized> LendShared for X {}
