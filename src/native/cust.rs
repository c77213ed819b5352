//! The contexts, streams and buffers of cust 0.3.
//!
//! cust needs CUDA's toolkit to build, and a program that uses it needs NVIDIA's driver to start.

use super::{assert_plain, cuda};
use crate::{Buffer, Device, DeviceType, Result};
use anykern_runtime::support::{driver_error, unrecorded};
use cust::context::{Context, CurrentContext};
use cust::memory::{DeviceBuffer, DeviceCopy};
use cust::stream::Stream;
use std::sync::Arc;

/// A device that works in a context, with a stream for a queue, so that its work is in order with
/// the program's own there. It keeps both until the process ends.
///
/// # Errors
/// The stream must be the context's.
pub fn device(context: &Context, stream: &Arc<Stream>) -> Result<Device> {
    // SAFETY: neither is ever dropped.
    let device = unsafe { cuda::device(context.as_raw().cast(), stream.as_inner().cast()) };
    device.inspect(|_| std::mem::forget((context.clone(), stream.clone())))
}

/// Makes a buffer of cust's, with no copy. [`Buffer::into_owner`] gives that back.
///
/// The device may be any in its context, such as `Device::open("cuda")`. cust does not know which
/// streams use a buffer, so this waits for all. `T` must have no `bool` or enum in it.
///
/// # Errors
/// The buffer must be in the device's context.
pub fn buffer<T: DeviceType + DeviceCopy>(
    device: &Device,
    buffer: DeviceBuffer<T>,
) -> Result<Buffer<T>> {
    const { assert_plain::<T>() };
    let waited = unrecorded(|| cuda::lend(device, (), |_, []| CurrentContext::synchronize()))?;
    waited.map_err(|error| driver_error("cuCtxSynchronize", error))?;
    // SAFETY: the buffer owns the memory, and no work on it is left.
    unsafe { cuda::buffer(device, buffer.as_device_ptr().as_raw(), buffer.len(), buffer) }
}
