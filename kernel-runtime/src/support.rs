//! What the library needs beyond the public API.

pub use crate::buffer::resident::{
    Input, Output, Resident, device_for, home_of, scratch, shape_of,
};
pub use crate::device::claim_device;
pub use crate::host::decode_one;
pub use crate::recording::tape::unrecorded;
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

/// An [`Error::Driver`] from a call that another crate has made.
pub fn driver_error(call: &'static str, code: impl Display) -> Error {
    Error::Driver { call, code: code.to_string(), log: String::new() }
}

/// An [`Error::Empty`] from a function of the library.
pub fn empty_error(call: &str) -> Error {
    Error::Empty { kernel: call.into() }
}

/// An [`Error::Rank`].
pub fn rank_error(rank: usize, message: String) -> Error {
    Error::Rank { rank, message }
}

/// An [`Error::OutOfMemory`], from an allocation on the host.
pub fn memory_error(bytes: u64) -> Error {
    Error::OutOfMemory { bytes: Some(bytes) }
}

/// An [`Error::Limit`], if the need is over the limit.
pub fn check_limit(what: &'static str, needed: u64, limit: u64) -> Result<(), Error> {
    Error::check_limit(what, needed, limit)
}

/// The names of the targets of bundles that a device runs, the best first.
pub fn targets(device: &Device) -> Vec<String> {
    match &device.offer().languages[..] {
        [] => vec![crate::Target::Cpu.to_string()],
        languages => languages.iter().map(ToString::to_string).collect(),
    }
}

/// What a device can do, to choose a schedule by. No result may depend on it.
pub fn capabilities(device: &Device) -> &'static Capabilities {
    device.capabilities(true)
}
