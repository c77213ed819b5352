//! A built kernel, and its launches.

use crate::device::Memory;
use crate::handle::{Handle, failed, queued};
use anykern_core::backend::{Code, DriverError, Span};
use anykern_core::ir::Type;
use opencl3::types::cl_device_id;
use opencl3::{command_queue as queue, kernel};
use std::ffi::CString;
use std::ptr::{from_ref, null};
use std::sync::{Mutex, PoisonError};

/// A kernel that the driver has built.
pub struct Program {
    /// Arguments are part of a kernel's state, so one launch at a time may set them.
    kernel: Mutex<Kernel>,
    pub(crate) built: Handle,
    group: [u32; 3],
    bindings: Box<[u32]>,
    params: Box<[Type]>,
}

struct Kernel {
    handle: Handle,
    /// What each argument was last set to: its bits, or the number of its memory.
    arguments: Box<[Option<u64>]>,
}

pub(crate) fn foreign_code() -> DriverError {
    DriverError::Bug("this code did not come from the OpenCL emitter".into())
}

impl Program {
    pub(crate) fn new(built: Handle, code: &Code) -> Result<Program, DriverError> {
        let entry = CString::new(code.entry.as_str()).map_err(|_| foreign_code())?;
        let made = kernel::create_kernel(built.raw(), &entry);
        // SAFETY: the kernel is new.
        let handle = unsafe { Handle::new("clCreateKernel", made, kernel::release_kernel) }?;
        let arguments = vec![None; 2 * code.bindings.len() + code.params.len()].into();
        Ok(Program {
            kernel: Mutex::new(Kernel { handle, arguments }),
            built,
            group: code.group,
            bindings: code.bindings.iter().map(|used| used.binding).collect(),
            params: code.params.as_slice().into(),
        })
    }

    /// The memory of each thread, for spilled registers and private arrays. Zero if that is not told.
    pub(crate) fn private_bytes(&self, device: cl_device_id) -> u64 {
        let _turn = crate::turns::take();
        let kernel = self.kernel.lock().unwrap_or_else(PoisonError::into_inner).handle.raw();
        kernel::get_kernel_work_group_info(kernel, device, kernel::CL_KERNEL_PRIVATE_MEM_SIZE)
            .map_or(0, u64::from)
    }

    /// Gives the launch's event. `offsets` is the type in which the kernel takes the start of each span.
    ///
    /// # Safety
    /// As for `Backend::launch`.
    pub(crate) unsafe fn launch(
        &self,
        queue: &Handle,
        offsets: Type,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<Handle, DriverError> {
        let mut kernel = self.kernel.lock().unwrap_or_else(PoisonError::into_inner);
        for (n, &binding) in self.bindings.iter().enumerate() {
            let Span { memory, offset, .. } = bindings[binding as usize];
            kernel.set(2 * n, memory.number, memory.buffer.raw())?;
            kernel.set_bits(2 * n + 1, offsets, offset)?;
        }
        for (n, (&ty, &bits)) in self.params.iter().zip(params).enumerate() {
            kernel.set_bits(2 * self.bindings.len() + n, ty, bits)?;
        }

        let local = self.group.map(|size| size as usize);
        let global = [0, 1, 2].map(|axis| local[axis] * groups[axis] as usize);
        let (queue, raw) = (queue.raw(), kernel.handle.raw());
        let (global, local) = (global.as_ptr(), local.as_ptr());
        // SAFETY: the sizes have three axes, and the caller vouches for the accesses.
        let event = unsafe {
            queue::enqueue_nd_range_kernel(queue, raw, 3, null(), global, local, 0, null())
        };
        queued("clEnqueueNDRangeKernel", event)
    }
}

impl Kernel {
    /// Most launches have most arguments of the one before, and each call of the driver costs.
    fn set<T>(&mut self, position: usize, identity: u64, value: T) -> Result<(), DriverError> {
        if self.arguments[position].take() != Some(identity) {
            let (kernel, value) = (self.handle.raw(), from_ref(&value).cast());
            // SAFETY: the size is the value's, and the driver copies it before it returns.
            unsafe { kernel::set_kernel_arg(kernel, position as u32, size_of::<T>(), value) }
                .map_err(failed("clSetKernelArg"))?;
        }
        self.arguments[position] = Some(identity);
        Ok(())
    }

    fn set_bits(&mut self, position: usize, ty: Type, bits: u64) -> Result<(), DriverError> {
        match ty.bits() {
            64 => self.set(position, bits, bits),
            _ => self.set(position, bits, bits as u32),
        }
    }
}
