//! Memory that holds machine code, under each system's rules for making it.

#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod pages;

use anykern_core::backend::DriverError;
use std::io;
use std::ops::Deref;

/// Bytes that can run. No thread may write them while it could run them.
#[derive(Debug)]
pub(crate) struct Executable(pages::Pages);

impl Executable {
    pub(crate) fn new(bytes: &[u8]) -> Result<Executable, DriverError> {
        pages::with_code(bytes).map(Executable).map_err(|error| match error.kind() {
            io::ErrorKind::OutOfMemory => DriverError::OutOfMemory,
            _ => DriverError::Unavailable(format!(
                "the system does not let this program run new code: {error}{}",
                pages::REMEDY
            )),
        })
    }

    /// An address that this core may jump to, whichever core wrote the code.
    pub(crate) fn entry(&self, offset: usize) -> *const u8 {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: it only discards the instructions that the core has fetched ahead.
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags));
        }
        self[offset..].as_ptr()
    }
}

impl Deref for Executable {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}
