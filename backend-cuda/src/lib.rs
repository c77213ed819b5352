//! The CUDA backend of anykern: PTX from our own emitter, handed to NVIDIA's driver.
//!
//! It needs no toolkit. The driver is loaded when it is first asked for, so a program that
//! includes this crate still starts on a machine without one.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

mod ahead;
mod context;
mod device;
mod driver;
mod graph;
mod managed;
mod native;
mod program;
pub mod ptx;
mod staging;
mod sys;
mod timer;

pub use ahead::EMITTER;
pub use device::{Cuda, Fence, Memory, open, probe};
pub use program::Program;
