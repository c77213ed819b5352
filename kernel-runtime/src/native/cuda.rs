//! The raw handles of CUDA's driver API, for any library and any binding.

use super::{Kernel, backend_of, loan, refused, wrapped};
use crate::device::Span;
use crate::{Arguments, Buffer, Device, Error, Result};
use anykern_core::types::DeviceType;
use anykern_cuda::Cuda;
use std::any::Any;
use std::ffi::c_void;

impl Kernel {
    /// Compiles one `.entry` of PTX, such as `nvcc --ptx` writes, for a device of `cuda`.
    ///
    /// An array is passed as the address of its first element.
    ///
    /// # Errors
    /// [`Error::Driver`] has the compiler's log.
    pub fn ptx(device: &Device, source: &str, entry: &str) -> Result<Kernel> {
        Kernel::compile::<Cuda>("cuda", device, [source, entry, ""])
    }
}

/// A device as CUDA knows it. The handles stay valid until the process ends.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Handles {
    /// A `CUcontext`. Unless the device is wrapped, it is the primary one, as CUDA's runtime uses.
    pub context: *mut c_void,
    /// The device's queue: a `CUstream`, which is also a `cudaStream_t`.
    pub stream: *mut c_void,
}

/// Calls `work` with the device's handles and the address of each array, and with its context
/// current. The arrays are a tuple of `&array` and `&mut array`, or `()`.
///
/// What `work` queues on [`Handles::stream`] runs in order with all other work on the device, and
/// need not have finished when it returns. Work on any other stream must wait for that one, and be
/// waited for by it. An address may serve another buffer afterwards, so do not keep it. Write only
/// the arrays that are lent as `&mut`.
///
/// # Errors
/// The error that an array carries, for which this waits if it must. `work` is then not called,
/// and the arrays to write carry the error too.
pub fn lend<Kinds, R, const N: usize>(
    device: &Device,
    mut arrays: impl Arguments<Kinds>,
    work: impl FnOnce(Handles, [u64; N]) -> R,
) -> Result<R> {
    let call = "cuda::lend";
    let cuda = backend_of::<Cuda>(call, "cuda", device)?;
    let [context, stream] = cuda.handles();
    loan::lend_arrays(call, device, &mut arrays.__lend_all(), |spans| {
        let addresses = spans.map(|Span { memory, offset, size }| {
            Cuda::address(anykern_core::backend::Span { memory: memory.get(), offset, size })
        });
        cuda.entered(|| work(Handles { context, stream }, addresses)).map_err(Error::from_driver)
    })
}

/// A device that works in a program's own `CUcontext`, with its `CUstream` for a queue. A null
/// stream is the context's default one. The same handles give the same device again.
///
/// # Errors
/// The stream must be the context's, and not the per-thread one.
///
/// # Safety
/// Both handles must stay valid until the process ends, since a device stays open that long.
pub unsafe fn device(context: *mut c_void, stream: *mut c_void) -> Result<Device> {
    // SAFETY: the caller keeps the same contract.
    let wrap = || unsafe { Cuda::wrap(context, stream) };
    wrapped("cuda::device", "cuda", |cuda: &Cuda| cuda.handles() == [context, stream], wrap)
}

/// A buffer of the `len` elements at a device address, with no copy.
///
/// anykern never frees or reuses this memory. It keeps `owner`, which may be `()`, until the last
/// work on the buffer has finished, or until [`Buffer::into_owner`].
///
/// # Errors
/// The address must be a multiple of 16, in memory of the device's context.
///
/// # Safety
/// The memory must stay valid until `owner` is dropped or given back. Other work that uses it
/// meanwhile must be on the device's stream, or in order with it, and no other buffer may wrap it.
/// It may hold any bits.
pub unsafe fn buffer<T: DeviceType>(
    device: &Device,
    address: u64,
    len: usize,
    owner: impl Any + Send,
) -> Result<Buffer<T>> {
    let call = "cuda::buffer";
    let cuda = backend_of::<Cuda>(call, "cuda", device)?;
    Buffer::wrapping(device, len, Box::new(owner), |size| {
        // SAFETY: the caller's promise.
        unsafe { cuda.wrap_memory(address, size) }.map_err(|why| refused(call, why))
    })
}
