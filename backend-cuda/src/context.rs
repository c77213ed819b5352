//! A device's context with its one stream, and the handles that live in it.

use crate::driver::{Driver, Status, call};
use crate::sys::{CUcontext, CUdevice, CUevent, CUevent_flags, CUstream, CUstream_flags};
use anykern_core::backend::DriverError;
use std::ptr::null_mut;
use std::sync::Arc;

/// The primary context, which other CUDA libraries in the process share, so that their device
/// addresses mean the same as ours.
pub(crate) struct Context {
    pub(crate) driver: &'static Driver,
    pub(crate) stream: CUstream,
    pub(crate) device: CUdevice,
    pub(crate) raw: CUcontext,
    /// False if the program has brought a context and a stream of its own.
    pub(crate) owned: bool,
}

// SAFETY: the driver API may be called from any thread, and `enter` binds the context to it.
unsafe impl Send for Context {}
// SAFETY: as above. The driver does its own locking.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn new(driver: &'static Driver, device: CUdevice) -> Result<Self, DriverError> {
        let mut raw = null_mut();
        // SAFETY: the pointer is valid for the call.
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&mut raw, device)) }?;
        let mut context = Context { driver, stream: null_mut(), device, raw, owned: true };
        let _entered = context.enter()?;
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the pointer is valid for the call, and the context is current.
        unsafe { call!(driver, cuStreamCreate(&mut context.stream, flags)) }?;
        Ok(context)
    }

    /// Makes the context current on this thread. If another was current, it comes back when the
    /// guard goes. Otherwise ours stays, so that the next call has nothing to do.
    #[inline]
    pub(crate) fn enter(&self) -> Result<Entered, DriverError> {
        let mut previous = null_mut();
        // SAFETY: the pointer is valid for the call, and we hold a reference to the context.
        unsafe {
            call!(self.driver, cuCtxGetCurrent(&mut previous))?;
            if previous == self.raw {
                previous = null_mut();
            } else {
                call!(self.driver, cuCtxSetCurrent(self.raw))?;
            }
        }
        Ok(Entered { driver: self.driver, previous })
    }

    /// A new event. The context must be current.
    pub(crate) fn event(self: &Arc<Self>) -> Result<Handle<CUevent>, DriverError> {
        let (mut event, flags) = (null_mut(), CUevent_flags::CU_EVENT_DISABLE_TIMING as u32);
        // SAFETY: the pointer is valid for the call, and the event is new.
        unsafe {
            call!(self.driver, cuEventCreate(&mut event, flags))?;
            Ok(Handle::new(self, event, self.driver.cuEventDestroy_v2, Release::AtOnce))
        }
    }

    /// Waits for all queued work. The context must be current.
    pub(crate) fn finish(&self) -> Result<(), DriverError> {
        // SAFETY: the stream lives as long as `self`.
        unsafe { call!(self.driver, cuStreamSynchronize(self.stream)) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.owned {
            return;
        }
        // Failures are ignored: at exit the driver may have shut down first, and freed everything.
        if let (Ok(_entered), false) = (self.enter(), self.stream.is_null()) {
            // SAFETY: the stream is ours, and no handle is left that could use it.
            unsafe { (self.driver.cuStreamDestroy_v2)(self.stream) };
        }
        // SAFETY: this gives up the reference that `new` took.
        unsafe { (self.driver.cuDevicePrimaryCtxRelease_v2)(self.device) };
    }
}

/// Puts back the context that [`Context::enter`] displaced.
pub(crate) struct Entered {
    driver: &'static Driver,
    previous: CUcontext,
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if !self.previous.is_null() {
            // SAFETY: the driver gave this handle on this thread.
            unsafe { (self.driver.cuCtxSetCurrent)(self.previous) };
        }
    }
}

/// When a handle may be released.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Release {
    AtOnce,
    AfterQueuedWork,
}

/// Owns one of the driver's objects, and keeps its context alive.
pub(crate) struct Handle<T: Copy> {
    pub(crate) raw: T,
    context: Arc<Context>,
    release: unsafe extern "system" fn(T) -> Status,
    when: Release,
}

// SAFETY: the driver's objects belong to a context, not to a thread.
unsafe impl<T: Copy> Send for Handle<T> {}
// SAFETY: as above. The driver does its own locking.
unsafe impl<T: Copy> Sync for Handle<T> {}

impl<T: Copy> Handle<T> {
    /// # Safety
    /// `raw` must be an object of this context that nothing else owns, and `release` must free it.
    pub(crate) unsafe fn new(
        context: &Arc<Context>,
        raw: T,
        release: unsafe extern "system" fn(T) -> Status,
        when: Release,
    ) -> Self {
        Handle { raw, context: context.clone(), release, when }
    }
}

impl<T: Copy> Drop for Handle<T> {
    fn drop(&mut self) {
        // Failures are ignored, as they are for the context.
        if let Ok(_entered) = self.context.enter() {
            if self.when == Release::AfterQueuedWork {
                _ = self.context.finish();
            }
            // SAFETY: see `new`.
            unsafe { (self.release)(self.raw) };
        }
    }
}
