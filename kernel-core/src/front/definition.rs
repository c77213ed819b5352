//! What `#[kernel]` says about a function beyond its body.

use super::Callee;
use crate::kernel::{Kernel, KernelSource, Parameter, Passing, Rejection};
use crate::lang::{Shareable, Thread};
use crate::lower::{self, Options};
use crate::types::{DataType, DeviceType};
use std::marker::PhantomData;

/// A larger argument is passed in memory, since drivers have little room for parameters.
const MAX_VALUE_SIZE: usize = 128;

/// One instance of a `#[kernel]` function.
pub struct KernelDefinition {
    /// Its body.
    pub function: fn() -> Callee,
    /// In order. A `Thread` is `None`, and an array of atomics has the type that threads see.
    pub parameters: Vec<Option<Parameter>>,
    /// What a thread returns.
    pub result: DataType,
    /// Whether it is `#[kernel(fast_math)]`.
    pub fast_math: bool,
}

/// The marker type of a `#[kernel]` function.
pub trait KernelFunction: 'static {
    /// See [`KernelSource::SPECIALISED`].
    const SPECIALISED: &'static [usize] = &[];

    /// The instance that this type names.
    fn definition() -> KernelDefinition;
}

// SAFETY: the lowering checks every index, and stores only to arguments that are marked as written.
unsafe impl<K: KernelFunction> KernelSource for K {
    const SPECIALISED: &'static [usize] = <K as KernelFunction>::SPECIALISED;

    fn lower() -> Result<Kernel, Rejection> {
        lower::kernel(K::definition, Options::RELEASE)
    }

    fn lower_with_overflow_checks() -> Result<Kernel, Rejection> {
        lower::kernel(K::definition, Options::DEBUG)
    }
}

/// A parameter that the launch supplies.
pub fn parameter<T: DeviceType>(name: &str, passing: Passing) -> Option<Parameter> {
    let is_large = passing == Passing::Value && T::LAYOUT.size > MAX_VALUE_SIZE;
    let passing = if is_large { Passing::ValueInMemory } else { passing };
    Some(Parameter { name: name.to_owned(), ty: DataType::of::<T>(), passing })
}

/// A slice of what the macro took for an `Atomic`, by its name.
pub fn atomics_parameter<T: Shareable>(name: &str) -> Option<Parameter> {
    let passing = Passing::Slice { written: true };
    Some(Parameter { name: name.to_owned(), ty: T::__described(), passing })
}

/// Only anykern's own views.
#[diagnostic::on_unimplemented(
    message = "a kernel's parameter of type `View` or `ViewMut` must be anykern's, of a `DeviceType`",
    note = "give a type of your own another name here, with `use .. as ..`"
)]
pub trait ViewParameter {
    /// It may be an `Atomic`.
    type Element: Shareable;
    /// How threads see it, unless it holds atomics.
    const PASSING: Passing;
}

/// A parameter that the macro took for a view, by its name.
pub fn view_parameter<V: ViewParameter>(name: &str) -> Option<Parameter> {
    Some(Parameter { name: name.to_owned(), ty: V::Element::__described(), passing: V::PASSING })
}

/// The struct with the name of a `#[device]` function that takes two arguments. `S` is its type as
/// a function pointer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot merge what this kernel returns",
    note = "`reduce` needs a `#[device]` function of type `{S}`"
)]
pub trait MergeFunction<S>: 'static {
    /// The instance of that type, on the host.
    const FUNCTION: S;
    /// The same in a kernel.
    fn callee() -> Callee;
}

/// As [`MergeFunction`], for a function that takes one argument and returns `bool`.
pub trait PredicateFunction<S>: 'static {
    /// The instance of that type, on the host.
    const FUNCTION: S;
    /// The same in a kernel.
    fn callee() -> Callee;
}

/// The function `M` as a kernel that takes two `T`s, however large, in its parameters.
pub struct Merging<M, T>(PhantomData<(M, T)>);

impl<M: MergeFunction<fn(T, T) -> T>, T: DeviceType> KernelFunction for Merging<M, T> {
    fn definition() -> KernelDefinition {
        let result = DataType::of::<T>();
        let parameter =
            Parameter { name: "total".into(), ty: result.clone(), passing: Passing::Value };
        KernelDefinition {
            function: M::callee,
            parameters: vec![Some(parameter); 2],
            result,
            fast_math: false,
        }
    }
}

/// Only anykern's own `Thread`.
#[diagnostic::on_unimplemented(
    message = "a kernel's parameter of type `Thread` must be `anykern::Thread`",
    note = "give your own type another name here, with `use .. as ..`"
)]
pub trait IsThread {}

impl IsThread for Thread {}

/// A parameter that the macro took for a [`Thread`], by its name.
pub fn thread_parameter<T: IsThread>() -> Option<Parameter> {
    None
}
