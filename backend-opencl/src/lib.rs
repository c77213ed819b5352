//! The OpenCL backend of anykern: OpenCL C 1.2 from our own emitter, built by the device's driver.
//!
//! The OpenCL library is loaded when it is first asked for, so a program that includes this crate
//! still starts on a machine without one.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

mod ahead;
mod arithmetic_test;
mod device;
mod discovery;
mod handle;
mod kernel;
mod native;
mod process;
pub mod source;
mod staging;
mod timer;
mod turns;
mod unified;

pub use ahead::EMITTER;
pub use device::{Fence, Memory, OpenCl, open, open_with};
pub use discovery::probe;
pub use kernel::Program;
