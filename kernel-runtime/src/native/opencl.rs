//! The raw handles of OpenCL, for any library and any binding.

use super::{Kernel, Part, backend_of, loan, refused, wrapped};
use crate::device::Span;
use crate::{Arguments, Buffer, Device, Result, cache};
use anykern_core::types::DeviceType;
use anykern_opencl::OpenCl;
use std::any::Any;
use std::ffi::c_void;

impl Kernel {
    /// Compiles one `__kernel` of OpenCL C for a device of `opencl`. The options are those of
    /// `clBuildProgram`, and may be empty.
    ///
    /// A `__global` or `__constant` pointer takes an array. A `__local` one takes no argument, but
    /// [`shared_bytes`](super::Launch::shared_bytes).
    ///
    /// # Errors
    /// [`Error::Driver`](crate::Error::Driver) has the compiler's log.
    pub fn opencl(device: &Device, source: &str, entry: &str, options: &str) -> Result<Kernel> {
        Kernel::compile::<OpenCl>("opencl", device, [source, entry, options])
    }
}

/// A device as OpenCL knows it. The handles stay valid until the process ends.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Handles {
    /// A `cl_context`.
    pub context: *mut c_void,
    /// A `cl_device_id`.
    pub device: *mut c_void,
    /// The device's queue: a `cl_command_queue`, which is in order.
    pub queue: *mut c_void,
}

/// Calls `work` with the device's handles, and the `cl_mem` and offset of each array. The arrays
/// are a tuple of `&array` and `&mut array`, or `()`.
///
/// What `work` puts in [`Handles::queue`] runs in order with all other work on the device, and need
/// not have finished when it returns. Work in any other queue must wait for that one, and be waited
/// for by it. A `cl_mem` may serve another buffer afterwards, so do not keep it. Write only the
/// arrays that are lent as `&mut`.
///
/// # Errors
/// The error that an array carries, for which this waits if it must. `work` is then not called,
/// and the arrays to write carry the error too.
pub fn lend<Kinds, R, const N: usize>(
    device: &Device,
    mut arrays: impl Arguments<Kinds>,
    work: impl FnOnce(Handles, [Part<*mut c_void>; N]) -> R,
) -> Result<R> {
    let call = "opencl::lend";
    let [context, id, queue] = backend_of::<OpenCl>(call, "opencl", device)?.handles();
    loan::lend_arrays(call, device, &mut arrays.__lend_all(), |spans| {
        let parts = spans.map(|Span { memory, offset, size }| Part {
            buffer: memory.get::<anykern_opencl::Memory>().raw(),
            offset,
            size,
        });
        Ok(work(Handles { context, device: id, queue }, parts))
    })
}

/// A device that works in a program's own `cl_command_queue`, and in its context. It retains both
/// until the process ends. The same queue gives the same device again.
///
/// # Errors
/// The queue must be in order.
///
/// # Safety
/// It must be a valid queue of the system's OpenCL library.
pub unsafe fn device(queue: *mut c_void) -> Result<Device> {
    // SAFETY: the caller keeps the same contract.
    let wrap = || unsafe { OpenCl::wrap(queue, cache::build) };
    wrapped("opencl::device", "opencl", |opencl: &OpenCl| opencl.handles()[2] == queue, wrap)
}

/// A buffer of the first `len` elements of a `cl_mem`, which it retains, with no copy.
///
/// anykern never reuses this memory. It keeps `owner`, which may be `()`, until the last work on
/// the buffer has finished, or until [`Buffer::into_owner`].
///
/// # Errors
/// It must be a buffer of the device's context, large enough, with no flag that restricts access.
///
/// # Safety
/// It must be a valid `cl_mem`. Until `owner` is dropped or given back, any host memory behind it
/// must stay valid, other work that uses it must be in the device's queue or in order with it, and
/// no other buffer may wrap its bytes. It may hold any bits.
pub unsafe fn buffer<T: DeviceType>(
    device: &Device,
    memory: *mut c_void,
    len: usize,
    owner: impl Any + Send,
) -> Result<Buffer<T>> {
    let call = "opencl::buffer";
    let opencl = backend_of::<OpenCl>(call, "opencl", device)?;
    Buffer::wrapping(device, len, Box::new(owner), |size| {
        // SAFETY: the caller's promise.
        unsafe { opencl.wrap_memory(memory, size) }.map_err(|why| refused(call, why))
    })
}
