//! The streams and slices of cudarc 0.19.

use super::{assert_plain, cuda};
use crate::{Buffer, Device, DeviceType, Result};
use anykern_runtime::support::{argument_error, driver_error, unrecorded};
use cudarc::driver::{CudaSlice, CudaStream, DevicePtrMut};
use std::sync::Arc;

/// A device that works in a stream's context, with the stream for a queue, so that its work is in
/// order with the program's own there. It keeps both until the process ends.
///
/// # Errors
/// The stream must not be the per-thread one.
pub fn device(stream: &Arc<CudaStream>) -> Result<Device> {
    // SAFETY: the stream holds its context, and is never dropped.
    let device =
        unsafe { cuda::device(stream.context().cu_ctx().cast(), stream.cu_stream().cast()) };
    device.inspect(|_| std::mem::forget(stream.clone()))
}

/// Makes a buffer of a slice, with no copy. [`Buffer::into_owner`] gives the slice back.
///
/// The device may be any in the slice's context, such as `Device::open("cuda")`. If its queue is
/// not the slice's stream, this waits for that stream. `T` must have no `bool` or enum in it.
///
/// # Errors
/// The slice must be in the device's context.
pub fn buffer<T: DeviceType>(device: &Device, mut slice: CudaSlice<T>) -> Result<Buffer<T>> {
    const { assert_plain::<T>() };
    let ours = unrecorded(|| cuda::lend(device, (), |handles, []| handles))?;
    let stream = slice.stream().clone();
    if ours.context != stream.context().cu_ctx().cast() {
        let problem = format_args!("the slice is not in the context of {device}");
        return Err(argument_error("cudarc::buffer", problem));
    }
    // This also makes the stream wait for all others that use the slice.
    let (address, _) = slice.device_ptr_mut(&stream);
    if ours.stream != stream.cu_stream().cast() {
        stream.synchronize().map_err(|error| driver_error("cuStreamSynchronize", error))?;
    }
    // SAFETY: the slice owns the memory, and all its work so far comes before the device's next.
    unsafe { cuda::buffer(device, address, slice.len(), slice) }
}
