//! What a call leads to, and the marker types that name it.

use super::{Adt, Data, Datum, Op, Operand, Site};
use crate::ir::HostId;
use crate::lang::Shareable;
use crate::types::{DataType, DeviceType};
use std::marker::PhantomData;

/// One instance of a function.
#[derive(Clone, Debug)]
pub enum Callee {
    /// A `#[device]` function.
    Body(Body),
    /// A `#[host]` function.
    Host(HostId),
    /// One of core's, which the lowering finds by the call's name and its receiver.
    Builtin(Given),
    /// The method of the call's name, in an impl of one of core's traits.
    Trait(Methods, Hides),
    /// A derived impl, with the same trait's impl for each field.
    Fieldwise(Fields, Vec<Methods>),
    /// The impl leaves this method to the trait's default.
    Missing,
    /// On the host, an inherent method with no `#[device]` takes the place of this trait's method.
    Hidden,
    /// The function at this path, which has no `#[device]`.
    Unmarked(&'static str),
}

impl Callee {
    /// The conversion of a value that is no number to its own type.
    pub fn identity() -> Callee {
        Callee::Builtin(Given::Datum(().__datum()))
    }
}

/// A `#[host]` function, which takes its arguments as a tuple.
pub fn host_function<A: DeviceType, R: DeviceType>(name: &'static str, body: fn(A) -> R) -> Callee {
    Callee::Host(crate::host::register(name, body))
}

/// A function's encoded tree, and all that it refers to.
#[derive(Clone, Debug)]
pub struct Body {
    /// An [`anykern_syntax::Function`].
    pub tree: &'static [u8],
    /// By number.
    pub sites: Vec<Site>,
    /// By the number in their site.
    pub constants: Vec<Datum>,
}

/// An impl of one of core's traits: it gives each method by name.
pub type Methods = fn(&str) -> Callee;

/// Whether an inherent method with no `#[device]` has this name too.
pub type Hides = fn(&str) -> bool;

/// What a built-in function gets after its arguments, where their values cannot tell it enough.
#[derive(Clone, Debug)]
pub enum Given {
    /// No more arguments.
    Nothing,
    /// A constant, often just to show a type.
    Datum(Datum),
    /// The named method of an impl, as a function.
    Method(Methods, &'static str),
    /// The type of a variable in shared memory.
    Shared(DataType),
}

/// The type that a [`Callee::Fieldwise`] is for.
#[derive(Clone, Copy, Debug)]
pub enum Fields {
    /// With its default variant. The impls are of that variant's fields for `Default`, and else of
    /// the fields of every variant in turn.
    Adt(&'static Adt, usize),
    /// One impl for each field.
    Tuple,
    /// An array of this length, or a slice. The one impl is the element's.
    Array(usize),
}

/// A marker type that stands for one instance of a function.
pub trait Def {
    /// That instance.
    fn callee() -> Callee;
}

/// The struct that has the name of a `#[device]` function with no generic parameters.
pub trait Routine {
    /// The function.
    fn callee() -> Callee;
}

/// Marks a built-in function that needs only its arguments.
impl Def for () {
    fn callee() -> Callee {
        Callee::Builtin(Given::Nothing)
    }
}

/// Marks a built-in function that is given the zero of `T`.
pub struct Zero<T>(PhantomData<T>);

impl<T: Operand> Def for Zero<T> {
    fn callee() -> Callee {
        Callee::Builtin(Given::Datum(T::__zero()))
    }
}

/// Marks a built-in function that is given `N`.
pub struct Count<const N: usize>;

impl<const N: usize> Def for Count<N> {
    fn callee() -> Callee {
        Callee::Builtin(Given::Datum(N.__datum()))
    }
}

/// Marks a built-in function that is given the size of `T`.
pub struct Size<T>(PhantomData<T>);

impl<T> Def for Size<T> {
    fn callee() -> Callee {
        Callee::Builtin(Given::Datum(size_of::<T>().__datum()))
    }
}

/// Marks the declaration of a `T` in shared memory.
pub struct Shared<T>(PhantomData<T>);

impl<T: Shareable> Def for Shared<T> {
    fn callee() -> Callee {
        Callee::Builtin(Given::Shared(T::__described()))
    }
}

/// Marks a built-in function that is given the required method of the trait `K` for `L`.
pub struct Method<K, L: ?Sized, R: ?Sized>(PhantomData<(K, *const L, *const R)>);

impl<K: super::op::Required, L: Op<K, R> + ?Sized, R: ?Sized> Def for Method<K, L, R> {
    fn callee() -> Callee {
        Callee::Builtin(Given::Method(L::callee, K::METHOD))
    }
}

/// Marks a method of the trait `K` for `L`.
pub struct Via<K, L: ?Sized, R: ?Sized>(PhantomData<(K, *const L, *const R)>);

impl<K, L: Op<K, R> + ?Sized, R: ?Sized> Def for Via<K, L, R> {
    fn callee() -> Callee {
        Callee::Trait(L::callee, L::hides)
    }
}

/// One row of a table that `#[builtin]` writes.
#[derive(Debug)]
pub struct BuiltinMethod {
    /// As users call it.
    pub name: &'static str,
    /// How it takes `self`.
    pub receiver: Receiver,
    /// Empty where the lowering itself knows the method.
    pub tree: &'static [u8],
}

/// How a method takes `self`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// It is an associated function.
    None,
    /// `self`.
    Value,
    /// `&self`.
    Shared,
    /// `&mut self`.
    Mutable,
}
