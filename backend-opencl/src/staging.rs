//! Pinned memory, through which one host thread copies.
//!
//! A driver stages pageable memory itself, but on one thread, at a fraction of the bus's speed.
//! The copies go through the device's one queue, since OpenCL lets no two queues change a buffer
//! at once.

use crate::device::Memory;
use crate::handle::{Handle, failed, queued};
use anykern_core::backend::DriverError;
use opencl3::memory::{self, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use opencl3::{command_queue as queue, event};
use std::ffi::c_void;
use std::ptr::{null, null_mut};

const PIECE: usize = 2 << 20;

/// It is idle between calls, unless one has failed.
pub(crate) struct Staging {
    /// No command uses it. Mapping it is OpenCL's way to pin memory.
    buffer: Handle,
    mapped: *mut c_void,
}

// SAFETY: the mapping belongs to the process, and has one owner.
unsafe impl Send for Staging {}

impl Staging {
    pub(crate) fn new(context: &Handle, queue: &Handle) -> Result<Staging, DriverError> {
        let (queue, both, mut mapped) = (queue.raw(), CL_MAP_READ | CL_MAP_WRITE, null_mut());
        // SAFETY: no host pointer is passed, the buffer is new, and the range is all of it.
        unsafe {
            let made =
                memory::create_buffer(context.raw(), CL_MEM_ALLOC_HOST_PTR, PIECE, null_mut());
            let buffer = Handle::new("clCreateBuffer", made, memory::release_mem_object)?;
            let (map, raw) = (queue::enqueue_map_buffer, buffer.raw());
            let event = map(queue, raw, CL_BLOCKING, both, 0, PIECE, &mut mapped, 0, null());
            queued("clEnqueueMapBuffer", event).map(|_| Staging { buffer, mapped })
        }
    }

    pub(crate) fn write(
        &mut self,
        queue: &Handle,
        to: &Memory,
        offset: usize,
        bytes: &[u8],
    ) -> Result<(), DriverError> {
        let (write, queue, to) = (queue::enqueue_write_buffer, queue.raw(), to.buffer.raw());
        for (at, piece) in (offset..).step_by(PIECE).zip(bytes.chunks(PIECE)) {
            // SAFETY: the piece fits the mapping, and the driver checks the range.
            let event = unsafe {
                self.mapped.copy_from_nonoverlapping(piece.as_ptr().cast(), piece.len());
                write(queue, to, CL_NON_BLOCKING, at, piece.len(), self.mapped, 0, null())
            };
            wait(queued("clEnqueueWriteBuffer", event)?)?;
        }
        Ok(())
    }

    pub(crate) fn read(
        &mut self,
        queue: &Handle,
        from: &Memory,
        offset: usize,
        bytes: &mut [u8],
    ) -> Result<(), DriverError> {
        let (read, queue, from) = (queue::enqueue_read_buffer, queue.raw(), from.buffer.raw());
        for (at, piece) in (offset..).step_by(PIECE).zip(bytes.chunks_mut(PIECE)) {
            let size = piece.len();
            // SAFETY: the piece fits the mapping, which holds it after the wait. The driver checks
            // the range.
            unsafe {
                let event = read(queue, from, CL_NON_BLOCKING, at, size, self.mapped, 0, null());
                wait(queued("clEnqueueReadBuffer", event)?)?;
                self.mapped.copy_to_nonoverlapping(piece.as_mut_ptr().cast(), size);
            }
        }
        Ok(())
    }

    pub(crate) fn unmap(self, queue: &Handle) {
        // SAFETY: this is the buffer's mapping, which is not used again.
        let event = unsafe {
            queue::enqueue_unmap_mem_object(queue.raw(), self.buffer.raw(), self.mapped, 0, null())
        };
        _ = queued("clEnqueueUnmapMemObject", event);
    }
}

fn wait(event: Handle) -> Result<(), DriverError> {
    event::wait_for_events(&[event.raw()]).map_err(failed("clWaitForEvents"))
}
