//! The border to code that anykern did not compile, and to memory that it did not allocate.
//!
//! All that faces CUDA and OpenCL has raw handles in its signatures. The facade adds each version of
//! each crate that wraps those drivers as a thin layer on top.

#![cfg_attr(not(any(feature = "cuda", feature = "opencl", feature = "wgpu")), allow(dead_code))]

#[cfg(feature = "cuda")]
pub mod cuda;
mod kernel;
mod loan;
#[cfg(feature = "opencl")]
pub mod opencl;
#[cfg(feature = "wgpu")]
pub mod wgpu;

pub use kernel::{Kernel, Launch};

use crate::device::{FIRST_WRAPPED, erase};
use crate::support::argument_error;
use crate::{Device, Error, Result, lock};
use anykern_core::backend::Backend;
use anykern_core::native::Refusal;
use std::sync::Mutex;

/// Where an array lies in one of a driver's buffers.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Part<B> {
    /// The buffer. The bytes outside this part are not the array's.
    pub buffer: B,
    /// The first byte.
    pub offset: u64,
    /// The number of bytes.
    pub size: u64,
}

fn refused(call: &str, refusal: Refusal) -> Error {
    match refusal {
        Refusal::Unfit(problem) => argument_error(call, problem),
        Refusal::Driver(error) => Error::from_driver(error),
    }
}

/// The backend of a device, if that is the one with this name.
fn backend_of<B: Backend>(call: &str, name: &str, device: &Device) -> Result<&'static B> {
    let other = || argument_error(call, format_args!("{device} is not a device of `{name}`"));
    device.driver().backend().downcast_ref().ok_or_else(other)
}

/// The device that has wrapped these handles before, or else a new one.
fn wrapped<B: Backend>(
    call: &str,
    name: &'static str,
    has_handles: impl Fn(&B) -> bool,
    wrap: impl FnOnce() -> Result<B, Refusal>,
) -> Result<Device> {
    static WRAPPED: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    let mut all = lock(&WRAPPED);
    let is_it =
        |device: &&Device| device.driver().backend().downcast_ref().is_some_and(&has_handles);
    if let Some(device) = all.iter().find(is_it) {
        return Ok(device.clone());
    }
    let backend = wrap().map_err(|refusal| refused(call, refusal))?;
    let device =
        Device::new(name, FIRST_WRAPPED + all.len(), backend.info().clone(), erase(backend))?;
    all.push(device.clone());
    Ok(device)
}
