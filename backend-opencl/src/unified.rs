//! Memory that the host can map: shared virtual memory, or else a buffer in the host's memory.
//!
//! Either is held by an ordinary buffer object, so launches and copies need not tell them apart.

use crate::device::Memory;
use crate::handle::{Handle, failed, queued};
use crate::turns;
use anykern_core::backend::{DriverError, Span};
use opencl3::command_queue as queue;
use opencl3::context::context;
use opencl3::memory::{self, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

/// An allocation of shared virtual memory. It must outlive the buffer object that is made of it.
pub(crate) struct Svm {
    pub(crate) start: *mut c_void,
    queue: Handle,
    context: Handle,
}

// SAFETY: the memory belongs to the context, and the pointer is only handed to the driver.
unsafe impl Send for Svm {}
// SAFETY: as above.
unsafe impl Sync for Svm {}

impl Svm {
    /// The device must offer it.
    pub(crate) fn new(context: &Handle, queue: &Handle, size: usize) -> Result<Svm, DriverError> {
        // SAFETY: each handle gets a reference of its own. An alignment of zero is the largest type's.
        unsafe {
            let kept = context::retain_context(context.raw()).map(|()| context.raw());
            let context = Handle::new("clRetainContext", kept, context::release_context)?;
            let kept = queue::retain_command_queue(queue.raw()).map(|()| queue.raw());
            let queue = Handle::new("clRetainCommandQueue", kept, queue::release_command_queue)?;
            let start = memory::svm_alloc(context.raw(), CL_MEM_READ_WRITE, size, 0);
            Ok(Svm { start: start.map_err(|_| DriverError::OutOfMemory)?, queue, context })
        }
    }
}

impl Drop for Svm {
    fn drop(&mut self) {
        let _turn = turns::take();
        // Unlike a buffer object, it is not kept for queued work.
        if queue::finish(self.queue.raw()).is_ok() {
            // SAFETY: it is ours, and nothing uses it any more.
            _ = unsafe { memory::svm_free(self.context.raw(), self.start) };
        }
    }
}

pub(crate) fn map(
    queue: &Handle,
    span: Span<'_, Memory>,
    written: bool,
) -> Result<*mut u8, DriverError> {
    let _turn = turns::take();
    let flags = if written { CL_MAP_READ | CL_MAP_WRITE } else { CL_MAP_READ };
    let (queue, buffer, mut start) = (queue.raw(), span.memory.buffer.raw(), null_mut());
    let (map, offset, size) = (queue::enqueue_map_buffer, span.offset as usize, span.size as usize);
    // SAFETY: the buffer is alive, and the driver checks the range.
    let event =
        unsafe { map(queue, buffer, CL_BLOCKING, flags, offset, size, &mut start, 0, null()) };
    queued("clEnqueueMapBuffer", event).map(|_| start.cast())
}

/// # Safety
/// `start` must be a mapping of this memory, which is not used again.
pub(crate) unsafe fn unmap(
    queue: &Handle,
    memory: &Memory,
    start: *mut u8,
) -> Result<(), DriverError> {
    let _turn = turns::take();
    let (queue, buffer) = (queue.raw(), memory.buffer.raw());
    // SAFETY: the caller's promise.
    let event = unsafe { queue::enqueue_unmap_mem_object(queue, buffer, start.cast(), 0, null()) };
    queued("clEnqueueUnmapMemObject", event)?;
    queue::flush(queue).map_err(failed("clFlush"))
}
