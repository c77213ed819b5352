//! The devices and buffers of wgpu 31.

use super::{Kernel, Part, backend_of, loan, refused, wrapped};
use crate::device::Span;
use crate::support::argument_error;
use crate::{Arguments, Buffer, Device, Error, Result, cache, lock};
use anykern_core::types::DeviceType;
use anykern_wgpu::{Wgpu, wgpu};
use rustc_hash::FxHashSet;
use std::sync::{LazyLock, Mutex};

impl Kernel {
    /// Compiles one `@compute` function of WGSL for a device of `wgpu`.
    ///
    /// Its parameters are the bindings that it uses, in the order of `@group` and `@binding`. A
    /// `var<storage>` takes an array, and a `var<uniform>` a value.
    ///
    /// # Errors
    /// [`Error::Driver`] has the compiler's log.
    pub fn wgsl(device: &Device, source: &str, entry: &str) -> Result<Kernel> {
        Kernel::compile::<Wgpu>("wgpu", device, [source, entry, ""])
    }
}

/// A device as wgpu knows it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Handles<'a> {
    /// The device.
    pub device: &'a wgpu::Device,
    /// Its queue.
    pub queue: &'a wgpu::Queue,
}

/// Calls `work` with the device's handles, and the buffer and offset of each array. The arrays are
/// a tuple of `&array` and `&mut array`, or `()`.
///
/// What `work` submits runs in order with all other work on the device, and need not have finished
/// when it returns.
///
/// # Errors
/// The error that an array carries, for which this waits if it must. `work` is then not called,
/// and the arrays to write carry the error too.
///
/// # Safety
/// A buffer may serve another array afterwards, so only what `work` submits may use it, and may
/// write only the parts that are lent as `&mut`. A device that anykern has opened does not check
/// the accesses of shaders, so all that run on it must stay inside their bindings.
pub unsafe fn lend<Kinds, R, const N: usize>(
    device: &Device,
    mut arrays: impl Arguments<Kinds>,
    work: impl FnOnce(Handles<'_>, [Part<&wgpu::Buffer>; N]) -> R,
) -> Result<R> {
    let call = "wgpu_31::lend";
    let backend = backend_of::<Wgpu>(call, "wgpu", device)?;
    loan::lend_arrays(call, device, &mut arrays.__lend_all(), |spans| {
        let parts = spans.map(|Span { memory, offset, size }| Part {
            buffer: memory.get::<anykern_wgpu::Memory>().raw(),
            offset,
            size,
        });
        let (device, queue) = backend.handles();
        backend.in_order(|| work(Handles { device, queue }, parts)).map_err(Error::from_driver)
    })
}

/// Submits the work that anykern has gathered, without waiting for it. Call this before submitting
/// work of your own on a [wrapped buffer](buffer).
///
/// It does not look for the errors that buffers carry, as [`Device::sync`] does.
pub fn submit(device: &Device) -> Result<()> {
    backend_of::<Wgpu>("wgpu_31::submit", "wgpu", device)?;
    device.driver().flush()
}

/// A device that works on a program's own, within the features and limits that it was opened with.
/// It keeps both handles until the process ends, and leaves their callbacks alone. The same handles
/// give the same device again.
///
/// # Errors
/// The queue must be the device's.
pub fn device(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Device> {
    let wrap = || Wgpu::wrap(device, queue, cache::build);
    wrapped("wgpu_31::device", "wgpu", |it: &Wgpu| it.handles() == (device, queue), wrap)
}

/// A buffer of the first `len` elements of a program's own, which it shares, with no copy.
///
/// The program may go on using its handle, after [`submit`]. If it destroys the buffer while
/// anykern uses it, the device is lost. Kernels reach memory 16 bytes at a time, so unless there is
/// room for a multiple of that, each launch works on a copy within the device.
///
/// # Errors
/// The buffer must be the device's, large enough, not mapped and not wrapped already. Its usage must
/// include `STORAGE`, `COPY_SRC` and `COPY_DST`.
pub fn buffer<T: DeviceType>(
    device: &Device,
    buffer: &wgpu::Buffer,
    len: usize,
) -> Result<Buffer<T>> {
    let call = "wgpu_31::buffer";
    let backend = backend_of::<Wgpu>(call, "wgpu", device)?;
    if !lock(&CLAIMED).insert(buffer.clone()) {
        return Err(argument_error(call, "the buffer is wrapped already"));
    }
    Buffer::wrapping(device, len, Box::new(Claim(buffer.clone())), |size| {
        backend.wrap_memory(buffer, size).map_err(|why| refused(call, why))
    })
}

/// Kernels rely on Rust's borrows to keep their arrays apart, so each buffer has one wrapper.
static CLAIMED: LazyLock<Mutex<FxHashSet<wgpu::Buffer>>> = LazyLock::new(Mutex::default);

struct Claim(wgpu::Buffer);

impl Drop for Claim {
    fn drop(&mut self) {
        lock(&CLAIMED).remove(&self.0);
    }
}
