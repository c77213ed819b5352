//! The runtime of anykern: it picks the device, and owns buffers, launches, reductions and faults.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.
#![allow(dead_code)]

mod array;
mod buffer;
mod device;
mod error;
mod host;
mod launch;
mod number;
mod shape;

pub use array::{Array, ArrayMut};
pub use buffer::Buffer;
pub use device::Device;
pub use error::{Error, Result};
pub use launch::{Argument, Launch};
pub use number::{Number, Summable};
pub use shape::{Shape, ShapeOf};
