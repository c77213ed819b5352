//! What `#[kernel]` says about a function beyond its body.

use super::Callee;
use crate::kernel::{Kernel, KernelSource, Parameter, Passing, Rejection};
use crate::lang::Thread;
use crate::lower::{self, Options};
use crate::types::{DataType, DeviceType};

/// One instance of a `#[kernel]` function.
pub struct KernelDefinition {
    /// Its body.
    pub function: fn() -> Callee,
    /// In order. A `Thread` is `None`.
    pub parameters: Vec<Option<Parameter>>,
    /// What a thread returns.
    pub result: DataType,
    /// Whether it is `#[kernel(fast_math)]`.
    pub fast_math: bool,
}

/// The marker type of a `#[kernel]` function.
pub trait KernelFunction: 'static {
    /// The instance that this type names.
    fn definition() -> KernelDefinition;
}

// SAFETY: the lowering checks every index, and stores only to arguments that are marked as written.
unsafe impl<K: KernelFunction> KernelSource for K {
    fn lower() -> Result<Kernel, Rejection> {
        lower::kernel(K::definition, Options::RELEASE)
    }

    fn lower_with_overflow_checks() -> Result<Kernel, Rejection> {
        lower::kernel(K::definition, Options::DEBUG)
    }
}

/// A parameter that the launch supplies.
pub fn parameter<T: DeviceType>(name: &str, passing: Passing) -> Option<Parameter> {
    Some(Parameter { name: name.to_owned(), ty: DataType::of::<T>(), passing })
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
