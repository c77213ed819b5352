//! Ownership of the driver's objects, and its status codes as errors.
//!
//! The owning types of opencl3 panic when a release fails, as it may on a lost device or at exit,
//! so its plain functions are used, with this one owner.

use anykern_core::backend::DriverError;
use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, ClError};
use std::ffi::c_void;

type Release = unsafe fn(*mut c_void) -> Result<(), i32>;

/// One reference to an object. The driver keeps the object for as long as queued work or another
/// object needs it.
pub(crate) struct Handle {
    raw: *mut c_void,
    release: Release,
}

// SAFETY: OpenCL's calls are thread-safe, but for setting a kernel's arguments, which has a lock.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    /// Takes over what a call of the driver made.
    ///
    /// # Safety
    /// Nothing else may own the reference, and `release` must be the function for its kind.
    pub(crate) unsafe fn new(
        call: &'static str,
        made: Result<*mut c_void, i32>,
        release: Release,
    ) -> Result<Handle, DriverError> {
        Ok(Handle { raw: made.map_err(failed(call))?, release })
    }

    pub(crate) fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let _turn = crate::turns::take();
        // SAFETY: see `new`.
        _ = unsafe { (self.release)(self.raw) };
    }
}

/// Takes over the event of a command that was just queued.
pub(crate) fn queued(
    call: &'static str,
    event: Result<*mut c_void, i32>,
) -> Result<Handle, DriverError> {
    // SAFETY: every command gives a new event.
    unsafe { Handle::new(call, event, opencl3::event::release_event) }
}

/// Makes the error for a call's status.
pub(crate) fn failed<S: Into<ClError>>(call: &'static str) -> impl Fn(S) -> DriverError {
    move |status| match status.into() {
        ClError(CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY) => {
            DriverError::OutOfMemory
        }
        status => {
            DriverError::Call { call, code: format!("{status} ({})", status.0), log: String::new() }
        }
    }
}
