//! The queues and buffers of opencl3 0.12.

use super::{assert_plain, opencl};
use crate::{Buffer, Device, DeviceType, Result};
use anykern_runtime::support::driver_error;
use opencl3::command_queue::CommandQueue;
use opencl3::memory::{self, ClMem};

/// A device that works in a queue and its context, so that its work is in order with the program's
/// own there. It retains both until the process ends.
///
/// # Errors
/// The queue must be in order.
pub fn device(queue: &CommandQueue) -> Result<Device> {
    // SAFETY: the queue is alive.
    unsafe { opencl::device(queue.get()) }
}

/// Makes a buffer of opencl3's, with no copy. [`Buffer::into_owner`] gives that back.
///
/// Its work in other queues than the device's must have finished. `T` must have no `bool` or enum
/// in it.
///
/// # Errors
/// The buffer must be in the device's context, with no flag that restricts access.
pub fn buffer<T: DeviceType>(device: &Device, buffer: memory::Buffer<T>) -> Result<Buffer<T>> {
    const { assert_plain::<T>() };
    let size = buffer.size().map_err(|error| driver_error("clGetMemObjectInfo", error))?;
    let len = size.checked_div(size_of::<T>()).unwrap_or(0);
    // SAFETY: the buffer owns the memory. Whatever shares that, or queues work on it, is unsafe.
    unsafe { opencl::buffer(device, buffer.get(), len, buffer) }
}
