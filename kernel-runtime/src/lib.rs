//! The runtime of anykern: it picks the device, and owns buffers, launches, reductions and faults.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

mod array;
mod buffer;
mod bundle;
mod cache;
mod device;
mod error;
mod headroom;
mod host;
mod kernel;
mod launch;
pub mod native;
#[cfg(feature = "ndarray")]
mod ndarray;
pub mod profile;
mod recording;
mod shape;
pub mod support;
#[cfg(test)]
mod tests;
mod view;

pub use anykern_core::backend::DeviceKind;
pub use anykern_core::types::{Number, Summable};
pub use array::{Array, ArrayMut};
pub use buffer::{Buffer, BufferSlice, BufferSliceMut};
pub use buffer::{UnifiedBuffer, UnifiedSlice, UnifiedSliceMut};
pub use bundle::{Arguments, Bundle, BundleBuilder, BundledKernel, Source, Target};
pub use device::{Device, MissingBackend};
pub use error::{Error, Result};
pub use launch::{Argument, Launch, parallel};
pub use recording::{Recording, Repeats};
pub use shape::{Shape, ShapeOf};
pub use view::{View, ViewMut};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks, even after a panic on another thread, which must not take the device down with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
extern crate self as anykern;

/// What the expansions of the tests' kernels refer to.
#[cfg(test)]
mod __private {
    pub(crate) use crate::*;
    pub(crate) use anykern_core::__private::*;
}
