//! The one error type, sorted by who has to act.

use anykern_core::backend::DriverError;
use anykern_core::kernel::Rejection;
use std::fmt;

/// The result of anything that uses a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a launch, a copy or the choice of a device failed.
///
/// Match on the variant for the kind of failure. `Debug` prints the same text as `Display`, so that
/// `unwrap` and a `main` that returns the error show a sentence.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A thread did what would panic in Rust. The device still works.
    #[non_exhaustive]
    Fault {
        /// The kernel's name.
        kernel: String,
        /// The source file.
        file: String,
        /// The line in it.
        line: u32,
        /// The row-major index of one thread that failed.
        thread: u64,
        /// What went wrong, with the values.
        message: String,
    },
    /// The device `check` found two threads that use one element with nothing to order them.
    /// Nothing was written.
    #[non_exhaustive]
    Race {
        /// The kernel's name.
        kernel: String,
        /// The element, and both accesses with their threads and lines.
        message: String,
    },
    /// The kernel uses something that no device supports, or calls a `#[host]` function on a device
    /// that cannot.
    #[non_exhaustive]
    Unsupported {
        /// The kernel's name.
        kernel: String,
        /// The source file.
        file: String,
        /// The line in it.
        line: u32,
        /// What is wrong, and what to do.
        message: String,
    },
    /// Shapes, a grid, a group or a range do not fit. Nothing was written.
    #[non_exhaustive]
    Shape {
        /// What does not fit what.
        message: String,
    },
    /// An argument is on another device, or is not what the kernel takes. Nothing was written.
    #[non_exhaustive]
    Argument {
        /// Which argument, and why.
        message: String,
    },
    /// A call inside [`Device::record`](crate::Device::record) is one that a replay could not
    /// repeat. It did nothing.
    #[non_exhaustive]
    Unrecordable {
        /// Which call, and why.
        message: String,
    },
    /// `min` or `max` was asked of no threads, or of an empty array.
    #[non_exhaustive]
    Empty {
        /// The name of the kernel, or of the library's function.
        kernel: String,
    },
    /// An element that was read back holds an invalid `bool` or enum, as a race can leave it.
    #[non_exhaustive]
    InvalidValue {
        /// The element's type.
        ty: &'static str,
        /// Its row-major position.
        index: usize,
    },
    /// The device that was asked for does not exist, or cannot be used.
    #[non_exhaustive]
    NoDevice {
        /// Why, and which devices exist.
        message: String,
    },
    /// An allocation failed, on the device or on the host. The device still works.
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation, if it was one of anykern's own.
        bytes: Option<u64>,
    },
    /// The job needs more than this device has.
    #[non_exhaustive]
    Limit {
        /// What is counted, such as "bytes in one array".
        what: &'static str,
        /// How many the job needs.
        needed: u64,
        /// How many the device allows.
        limit: u64,
    },
    /// A call of the driver failed.
    #[non_exhaustive]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// The driver's code, by name where it has one.
        code: String,
        /// What its compiler printed, if anything.
        log: String,
    },
    /// A bundle cannot be built or read, or has no code for a launch.
    #[non_exhaustive]
    Bundle {
        /// Why, and what would help.
        message: String,
    },
    /// In a call that all ranks of an MPI job make together, another rank failed or had left.
    #[non_exhaustive]
    Rank {
        /// The lowest such rank.
        rank: usize,
        /// The text of its error.
        message: String,
    },
    /// A fault in anykern itself.
    #[non_exhaustive]
    Bug {
        /// What to put in the report.
        message: String,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Fault { kernel, file, line, thread, message } => {
                write!(f, "kernel `{kernel}` failed at {file}:{line} in thread {thread}: {message}")
            }
            Error::Race { kernel, message } => {
                write!(f, "kernel `{kernel}` has a race on {message}")
            }
            Error::Unsupported { kernel, file, line, message } => {
                write!(f, "kernel `{kernel}` cannot be compiled: {file}:{line}: {message}")
            }
            Error::Shape { message }
            | Error::Argument { message }
            | Error::Unrecordable { message }
            | Error::Bundle { message }
            | Error::NoDevice { message } => f.write_str(message),
            Error::Empty { kernel } => {
                write!(f, "`{kernel}` has no values to compare, so there is no minimum or maximum")
            }
            Error::InvalidValue { ty, index } => write!(
                f,
                "element {index} is not a valid `{ty}`; threads that write one element at once can \
                 cause this"
            ),
            Error::OutOfMemory { bytes: Some(bytes) } => {
                write!(f, "out of memory: could not allocate {bytes} bytes")
            }
            Error::OutOfMemory { bytes: None } => f.write_str("the device is out of memory"),
            Error::Limit { what, needed, limit } => {
                write!(f, "this needs {needed} {what}, and the device allows {limit}")
            }
            Error::Driver { call, code, log } if log.is_empty() => {
                write!(f, "`{call}` failed with {code}")
            }
            Error::Driver { call, code, log } => write!(f, "`{call}` failed with {code}:\n{log}"),
            Error::Rank { rank, message } => write!(f, "on rank {rank}: {message}"),
            Error::Bug { message } => write!(f, "a bug in anykern, please report it: {message}"),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

// These are not `From` impls, which would put the core's types in the public API.
impl Error {
    pub(crate) fn from_driver(error: DriverError) -> Error {
        match error {
            DriverError::Unavailable(message) => Error::NoDevice { message },
            DriverError::OutOfMemory => Error::OutOfMemory { bytes: None },
            DriverError::Limit { what, needed, limit } => Error::Limit { what, needed, limit },
            DriverError::Call { call, code, log } => Error::Driver { call, code, log },
            DriverError::Bug(message) => Error::Bug { message },
        }
    }

    pub(crate) fn bug(what: impl fmt::Display) -> Error {
        Error::Bug { message: what.to_string() }
    }

    pub(crate) fn check_limit(what: &'static str, needed: u64, limit: u64) -> Result<()> {
        if needed <= limit { Ok(()) } else { Err(Error::Limit { what, needed, limit }) }
    }

    pub(crate) fn from_rejection(Rejection { kernel, file, line, message }: Rejection) -> Error {
        Error::Unsupported { kernel, file, line, message }
    }
}
