//! What a program brings of its own: PTX, a context with a stream, and memory.

mod interface;
mod kernel;

use crate::context::{Context, Handle, Release};
use crate::device::{Cuda, Memory, address, survey};
use crate::driver::{Driver, SUCCESS, Status, call};
use crate::sys::{CUcontext, CUdeviceptr, CUpointer_attribute};
use anykern_core::backend::{DriverError, Span};
use anykern_core::native::Refusal;
use std::ffi::c_void;
use std::ptr::null_mut;

/// `CU_STREAM_PER_THREAD`.
const PER_THREAD: usize = 2;

impl Cuda {
    /// A device whose queue is this stream.
    ///
    /// # Safety
    /// They must be a context and a stream or null, which outlive all that is made of the result.
    pub unsafe fn wrap(context: *mut c_void, stream: *mut c_void) -> Result<Cuda, Refusal> {
        Refusal::unless(!context.is_null(), "the context is null")?;
        let problem = "the per-thread stream is another on each thread, and a device has one queue";
        Refusal::unless(stream.addr() != PER_THREAD, problem)?;
        let (driver, raw, stream) = (Driver::get()?, context.cast(), stream.cast());
        let mut context = Context { driver, stream, device: 0, raw, owned: false };
        let (mut home, _entered) = (null_mut(), context.enter()?);
        // SAFETY: the pointers are valid for the calls, and the caller vouches for the stream.
        unsafe {
            call!(driver, cuCtxGetDevice(&mut context.device))?;
            call!(driver, cuStreamGetCtx(stream, &mut home))?;
        }
        Refusal::unless(home == raw, "the stream belongs to another context")?;
        let found = survey()?.into_iter().find(|found| found.device == context.device);
        let too_old = || Refusal::Unfit("its GPU is older than compute capability 5.0".into());
        Ok(Cuda::new(found.ok_or_else(too_old)?, context))
    }

    /// Its context and its stream.
    pub fn handles(&self) -> [*mut c_void; 2] {
        [self.context.raw.cast(), self.context.stream.cast()]
    }

    /// Runs `work` with the context current on this thread.
    pub fn entered<T>(&self, work: impl FnOnce() -> T) -> Result<T, DriverError> {
        let _entered = self.context.enter()?;
        Ok(work())
    }

    /// The first byte of a span.
    pub fn address(span: Span<'_, Memory>) -> u64 {
        address(span)
    }

    /// Memory that is not freed when it is dropped.
    ///
    /// # Safety
    /// So many bytes must be the result's alone, for as long as any work uses it.
    pub unsafe fn wrap_memory(&self, start: CUdeviceptr, size: u64) -> Result<Memory, Refusal> {
        extern "system" fn keep(_: CUdeviceptr) -> Status {
            SUCCESS
        }

        if size != 0 {
            let (driver, _entered) = (self.context.driver, self.context.enter()?);
            let (mut kind, mut home): (u32, CUcontext) = (0, null_mut());
            let asked = [
                CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                CUpointer_attribute::CU_POINTER_ATTRIBUTE_CONTEXT,
            ];
            let answers = [&raw mut kind, (&raw mut home).cast()];
            // SAFETY: each attribute has room for its type.
            unsafe {
                call!(driver, cuPointerGetAttributes(2, asked.as_ptr(), answers.as_ptr(), start))
            }?;
            Refusal::unless(kind != 0, format_args!("{start:#x} is not an address of CUDA's"))?;
            // Memory from a stream-ordered pool belongs to no context.
            let reachable = home.is_null() || home == self.context.raw;
            Refusal::unless(reachable, "the memory belongs to another context")?;
            let problem = format_args!("the address {start:#x} is not a multiple of 16");
            Refusal::unless(start.is_multiple_of(16), problem)?;
        }
        // SAFETY: nothing is released.
        Ok(Memory(unsafe { Handle::new(&self.context, start, keep, Release::AtOnce) }))
    }
}
