//! What a program brings of its own: OpenCL C, a queue, and memory.

mod kernel;

use crate::device::{Memory, OpenCl};
use crate::discovery::describe;
use crate::handle::{Handle, failed};
use crate::{process, turns};
use anykern_core::backend::{Build, DriverError};
use anykern_core::native::Refusal;
use opencl3::command_queue as queue;
use opencl3::context::context::{release_context, retain_context};
use opencl3::device::Device;
use opencl3::memory;
use opencl3::platform::Platform;
use std::ffi::c_void;

impl OpenCl {
    /// A device with this queue, and with its context. It holds a reference to each.
    ///
    /// # Safety
    /// It must be a queue, or null.
    pub unsafe fn wrap(raw: *mut c_void, build: Build<OpenCl>) -> Result<OpenCl, Refusal> {
        Refusal::unless(!raw.is_null(), "the queue is null")?;
        process::undisturbed(|| {
            let _turn = turns::take();
            let ask = |what| {
                queue::get_command_queue_info(raw, what).map_err(failed("clGetCommandQueueInfo"))
            };
            let properties = u64::from(ask(queue::CL_QUEUE_PROPERTIES)?);
            let in_order = properties & queue::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
            Refusal::unless(in_order, "the queue is out of order, and a device's is in order")?;
            let device = Device::new(isize::from(ask(queue::CL_QUEUE_DEVICE)?) as *mut c_void);
            let context = isize::from(ask(queue::CL_QUEUE_CONTEXT)?) as *mut c_void;

            let described = device
                .platform()
                .map(Platform::new)
                .and_then(|platform| describe(platform, &platform.name()?, device));
            let found = described.map_err(failed("clGetDeviceInfo"))?;
            let found = found.map_err(|lack| Refusal::Unfit(format!("its device {lack}")))?;
            // SAFETY: both objects are alive, and each handle gets a new reference.
            let (queue, context) = unsafe {
                let queue = queue::retain_command_queue(raw).map(|()| raw);
                let queue =
                    Handle::new("clRetainCommandQueue", queue, queue::release_command_queue)?;
                let context = retain_context(context).map(|()| context);
                (queue, Handle::new("clRetainContext", context, release_context)?)
            };
            let mut device = OpenCl::with_queue(found, queue, context);
            device.test_arithmetic(build)?;
            Ok(device)
        })
    }

    /// Its context, its device and its queue.
    pub fn handles(&self) -> [*mut c_void; 3] {
        [self.context.raw(), self.found.device.id(), self.queue.raw()]
    }

    /// Holds a reference to a buffer that has at least so many bytes.
    ///
    /// # Safety
    /// It must be a memory object or null, and those bytes must be the result's alone.
    pub unsafe fn wrap_memory(&self, raw: *mut c_void, size: u64) -> Result<Memory, Refusal> {
        const RESTRICTIONS: u64 = memory::CL_MEM_READ_ONLY
            | memory::CL_MEM_WRITE_ONLY
            | memory::CL_MEM_HOST_READ_ONLY
            | memory::CL_MEM_HOST_WRITE_ONLY
            | memory::CL_MEM_HOST_NO_ACCESS;

        Refusal::unless(!raw.is_null(), "the buffer is null")?;
        let _turn = turns::take();
        let ask =
            |what| memory::get_mem_object_info(raw, what).map_err(failed("clGetMemObjectInfo"));
        let is_buffer = u32::from(ask(memory::CL_MEM_TYPE)?) == memory::CL_MEM_OBJECT_BUFFER;
        Refusal::unless(is_buffer, "the memory object is not a buffer")?;
        let is_here = isize::from(ask(memory::CL_MEM_CONTEXT)?) == self.context.raw() as isize;
        Refusal::unless(is_here, "the buffer belongs to another context")?;
        let is_free = u64::from(ask(memory::CL_MEM_FLAGS)?) & RESTRICTIONS == 0;
        Refusal::unless(
            is_free,
            "the buffer's flags must let kernels and the host read and write it",
        )?;
        let is_aligned = isize::from(ask(memory::CL_MEM_HOST_PTR)?) % 16 == 0;
        Refusal::unless(is_aligned, "the buffer's host pointer is not a multiple of 16")?;
        let room = usize::from(ask(memory::CL_MEM_SIZE)?) as u64;
        let problem = format_args!("the elements take {size} bytes, but the buffer has {room}");
        Refusal::unless(size <= room, problem)?;
        // SAFETY: the buffer is alive, and the handle gets a new reference.
        let buffer: Result<_, DriverError> = unsafe {
            let retained = memory::retain_mem_object(raw).map(|()| raw);
            Handle::new("clRetainMemObject", retained, memory::release_mem_object)
        };
        Ok(Memory::new(buffer?))
    }
}

impl Memory {
    /// Its `cl_mem`.
    pub fn raw(&self) -> *mut c_void {
        self.buffer.raw()
    }
}
