//! Loads and launches PTX that we did not write.

use super::interface;
use crate::context::{Handle, Release};
use crate::device::{Cuda, Memory, address};
use crate::driver::call;
use crate::program::compile;
use crate::ptx::CAPABILITIES;
use crate::sys::{CUfunction, CUfunction_attribute, CUmodule};
use anykern_core::backend::{DriverError, Span};
use anykern_core::native::{Argument, Interface, Native, Refusal, Size};
use std::borrow::Cow;
use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

#[allow(unreachable_pub, reason = "an associated type names it")]
pub struct Kernel {
    _module: Handle<CUmodule>,
    function: CUfunction,
    /// The most dynamic shared memory that the function has been allowed.
    shared_bytes: Mutex<u32>,
}

// SAFETY: the function is a part of the module, which may be used from any thread.
unsafe impl Send for Kernel {}
// SAFETY: as above. The driver does its own locking.
unsafe impl Sync for Kernel {}

impl Native for Cuda {
    type Kernel = Kernel;

    fn compile(&self, source: &str, entry: &str, _: &str) -> Result<(Kernel, Interface), Refusal> {
        // The driver takes what starts like a cubin for one, and trusts the offsets in it.
        let is_text =
            !source.starts_with(|first: char| first.is_control() && !first.is_whitespace());
        Refusal::unless(is_text, "the source is not PTX text")?;
        let (driver, _entered) = (self.context.driver, self.context.enter()?);
        let module = compile(&self.context, source.as_bytes())?;
        // SAFETY: the module is new.
        let module = unsafe {
            Handle::new(&self.context, module, driver.cuModuleUnload, Release::AfterQueuedWork)
        };
        let parameters = interface::parameters(source, entry)?;
        let (entry, mut function) = (CString::new(entry).unwrap_or_default(), null_mut());
        // SAFETY: the pointers are valid for the call.
        unsafe { call!(driver, cuModuleGetFunction(&mut function, module.raw, entry.as_ptr())) }?;
        let kernel = Kernel { _module: module, function, shared_bytes: Mutex::new(0) };
        Ok((kernel, Interface { parameters, group: None }))
    }

    fn can_bind(&self, _: Span<'_, Memory>) -> bool {
        true
    }

    unsafe fn run(
        &self,
        kernel: &Kernel,
        arguments: &[Argument<'_, Memory>],
        size: Size,
    ) -> Result<(), Refusal> {
        let no_group =
            || Refusal::Unfit("PTX needs the size of a block; set it with `.group(n)`".into());
        let block @ [width, height, depth] = size.group.ok_or_else(no_group)?;
        let [x, y, z] = size.groups(block, CAPABILITIES.max_groups)?;
        let (driver, stream, _entered) =
            (self.context.driver, self.context.stream, self.context.enter()?);
        self.allow_shared(kernel, size.shared_bytes)?;
        let values: Vec<_> = (arguments.iter())
            .map(|argument| match argument {
                Argument::Value(bytes) => Cow::from(bytes),
                Argument::Array(span) => Cow::from(address(*span).to_ne_bytes().to_vec()),
            })
            .collect();
        let mut pointers: Vec<*const c_void> = values.iter().map(|it| it.as_ptr().cast()).collect();
        let (function, shared, pointers) =
            (kernel.function, size.shared_bytes, pointers.as_mut_ptr());
        // SAFETY: each parameter has its pointer, and the caller vouches for the accesses.
        let status = unsafe {
            let launch = driver.cuLaunchKernel;
            launch(function, x, y, z, width, height, depth, shared, stream, pointers, null_mut())
        };
        Ok(driver.check("cuLaunchKernel", status)?)
    }
}

impl Cuda {
    /// A function has 48 KiB of shared memory unless it asks for more.
    fn allow_shared(&self, kernel: &Kernel, bytes: u32) -> Result<(), DriverError> {
        let mut allowed = kernel.shared_bytes.lock().unwrap_or_else(PoisonError::into_inner);
        if bytes > *allowed {
            let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            let value = i32::try_from(bytes).unwrap_or(i32::MAX);
            // SAFETY: the function is alive.
            unsafe {
                call!(self.context.driver, cuFuncSetAttribute(kernel.function, attribute, value))
            }?;
            *allowed = bytes;
        }
        Ok(())
    }
}
