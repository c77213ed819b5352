//! Pinned memory and a stream, through which one host thread copies beside the queue.
//!
//! The device reads and writes only pinned memory. The driver stages pageable memory itself, but on
//! one thread, at a fraction of the bus's speed.

use crate::context::{Context, Handle, Release};
use crate::driver::{Driver, call};
use crate::sys::{CUdeviceptr, CUevent, CUstream, CUstream_flags};
use anykern_core::backend::DriverError;
use std::ptr::null_mut;
use std::sync::Arc;

/// There is room for two pieces, so that the host works on one while the other is on the bus.
const PIECE: usize = 2 << 20;

/// The context must be current during each call.
pub(crate) struct Staging {
    driver: &'static Driver,
    stream: Handle<CUstream>,
    pinned: Handle<*mut u8>,
    /// For each half, the end of the last copy that used it.
    copied: [Handle<CUevent>; 2],
    /// The half that was written last.
    last: usize,
}

impl Staging {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Staging, DriverError> {
        let (driver, mut stream, mut pinned) = (context.driver, null_mut(), null_mut());
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the pointers are valid for the calls, and both objects are new.
        unsafe {
            call!(driver, cuStreamCreate(&mut stream, flags))?;
            let stream = Handle::new(context, stream, driver.cuStreamDestroy_v2, Release::AtOnce);
            call!(driver, cuMemHostAlloc(&mut pinned, 2 * PIECE, 0))?;
            let pinned =
                Handle::new(context, pinned, driver.cuMemFreeHost, Release::AfterQueuedWork);
            let copied = [context.event()?, context.event()?];
            Ok(Staging { driver, stream, pinned, copied, last: 0 })
        }
    }

    /// The memory and the event of the `n`th piece of a copy.
    fn half(&self, n: usize) -> (*mut u8, CUevent) {
        (self.pinned.raw.wrapping_add(n % 2 * PIECE), self.copied[n % 2].raw)
    }

    /// The last pieces may still be on their way, and the `queue` waits for them.
    pub(crate) fn write(
        &mut self,
        queue: CUstream,
        to: CUdeviceptr,
        bytes: &[u8],
    ) -> Result<(), DriverError> {
        let (driver, stream) = (self.driver, self.stream.raw);
        for (to, piece) in (to..).step_by(PIECE).zip(bytes.chunks(PIECE)) {
            self.last ^= 1;
            let (half, copied) = self.half(self.last);
            // SAFETY: the piece fits the half, which the device has finished with after the wait.
            unsafe {
                call!(driver, cuEventSynchronize(copied))?;
                half.copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                call!(driver, cuMemcpyHtoDAsync_v2(to, half, piece.len(), stream))?;
                call!(driver, cuEventRecord(copied, stream))?;
            }
        }
        // SAFETY: the stream and the event are alive.
        unsafe { call!(driver, cuStreamWaitEvent(queue, self.half(self.last).1, 0)) }
    }

    pub(crate) fn read(&mut self, from: CUdeviceptr, bytes: &mut [u8]) -> Result<(), DriverError> {
        let (driver, stream, len) = (self.driver, self.stream.raw, bytes.len());
        let fetch = |n: usize| {
            let ((half, copied), start) = (self.half(n), n * PIECE);
            if start >= len {
                return Ok(());
            }
            let (from, size) = (from + start as u64, PIECE.min(len - start));
            // SAFETY: the piece fits the half, which the host has finished reading.
            unsafe {
                call!(driver, cuMemcpyDtoHAsync_v2(half, from, size, stream))?;
                call!(driver, cuEventRecord(copied, stream))
            }
        };
        fetch(0)?;
        for (n, piece) in bytes.chunks_mut(PIECE).enumerate() {
            fetch(n + 1)?;
            let (half, copied) = self.half(n);
            // SAFETY: after the wait, the half holds the piece.
            unsafe {
                call!(driver, cuEventSynchronize(copied))?;
                half.copy_to_nonoverlapping(piece.as_mut_ptr(), piece.len());
            }
        }
        Ok(())
    }
}
