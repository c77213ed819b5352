//! What the library needs beyond the public API.

pub use crate::buffer::resident::{
    Input, Output, Resident, device_for, home_of, scratch, shape_of,
};
use crate::{Device, Error};
use anykern_core::backend::Capabilities;
use std::fmt::Display;

/// An [`Error::Shape`] from a function of the library.
pub fn shape_error(call: &str, problem: impl Display) -> Error {
    Error::Shape { message: format!("`{call}`: {problem}") }
}

/// An [`Error::Argument`] from a function of the library.
pub fn argument_error(call: &str, problem: impl Display) -> Error {
    Error::Argument { message: format!("`{call}`: {problem}") }
}

/// What a device can do, to choose a schedule by. No result may depend on it.
pub fn capabilities(device: &Device) -> &'static Capabilities {
    device.capabilities(true)
}
