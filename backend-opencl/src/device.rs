//! Opens a device, and implements [`Backend`] on it.

use crate::discovery::{Found, survey};
use crate::handle::{Handle, failed};
use crate::source::{self, Dialect};
use crate::{arithmetic_test, process, turns};
use anykern_core::backend::{Backend, Capabilities, Code, DeviceInfo, DriverError, Span};
use anykern_core::ir::{Module, Type};
use opencl3::context::context::{CL_CONTEXT_PLATFORM, create_context, release_context};
use opencl3::error_codes::{CL_INVALID_BUFFER_SIZE, CL_OUT_OF_RESOURCES};
use opencl3::types::{CL_BLOCKING, cl_context_properties, cl_event};
use opencl3::{command_queue as queue, event, kernel, memory, program};
use std::ffi::CString;
use std::ptr::{from_ref, null, null_mut};
use std::sync::{Mutex, PoisonError};

/// Opens the device at this position in the list that [`probe`](crate::probe) gives.
pub fn open(ordinal: usize) -> Result<OpenCl, DriverError> {
    let all = survey()?;
    let found = all.get(ordinal).ok_or_else(|| {
        let last = all.len() - 1;
        DriverError::Unavailable(format!("there is no OpenCL device {ordinal}: the last is {last}"))
    })?;
    process::undisturbed(|| {
        let mut device = OpenCl::new(found.clone())?;
        device.test_arithmetic()?;
        Ok(device)
    })
}

/// An open OpenCL device.
pub struct OpenCl {
    found: Found,
    /// Whether builds ask for correctly rounded division, which is an error where it is missing.
    asks_exact_division: bool,
    queue: Handle,
    context: Handle,
}

/// An allocation on an OpenCL device.
pub struct Memory(Handle);

/// A kernel that the driver has built.
pub struct Program {
    /// Arguments are part of a kernel's state, so one launch at a time may set them.
    kernel: Mutex<Handle>,
    group: [u32; 3],
    bindings: Box<[u32]>,
    params: Box<[Type]>,
}

/// A point in an OpenCL device's queue.
pub struct Fence(Handle);

/// Takes over the event of a command that was just queued.
fn queued(call: &'static str, event: Result<cl_event, i32>) -> Result<Handle, DriverError> {
    // SAFETY: every command gives a new event.
    unsafe { Handle::new(call, event, event::release_event) }
}

impl OpenCl {
    fn new(found: Found) -> Result<Self, DriverError> {
        let _turn = turns::take();
        let id = found.device.id();
        let properties = [CL_CONTEXT_PLATFORM, found.platform.id() as cl_context_properties, 0];
        let context = create_context(&[id], properties.as_ptr(), None, null_mut());
        // SAFETY: both objects are new, and the device belongs to the context.
        let (queue, context) = unsafe {
            let context = Handle::new("clCreateContext", context, release_context)?;
            #[allow(deprecated, reason = "its successor needs OpenCL 2.0")]
            let queue = queue::create_command_queue(context.raw(), id, 0);
            (Handle::new("clCreateCommandQueue", queue, queue::release_command_queue)?, context)
        };
        let asks_exact_division = found.capabilities.exact_division32;
        Ok(OpenCl { found, asks_exact_division, queue, context })
    }

    /// Withdraws the capabilities that the device claims but lacks. Passes then supply them.
    fn test_arithmetic(&mut self) -> Result<(), DriverError> {
        let types = &[Type::F32, Type::F64][..1 + usize::from(self.found.capabilities.float64)];
        let mut verdicts = arithmetic_test::run(self, types)?;
        if verdicts.iter().any(|verdict| !verdict.unfused) {
            self.found.dialect.fuses_regardless = true;
            verdicts = arithmetic_test::run(self, types)?;
        }
        let (single, double) = (verdicts[0], verdicts.get(1));
        if !single.unfused {
            let name = &self.found.info.name;
            return Err(DriverError::Unavailable(format!(
                "{name} multiplies or adds floats wrongly"
            )));
        }
        let capabilities = &mut self.found.capabilities;
        capabilities.fma32 = single.fma;
        capabilities.exact_division32 &= single.division_and_root;
        capabilities.float64 = double.is_some_and(|it| it.unfused && it.division_and_root);
        capabilities.fma64 = capabilities.float64 && double.is_some_and(|it| it.fma);
        Ok(())
    }

    /// How modules are spelt for this device. Tests change it, to reach what other devices need.
    pub fn dialect_mut(&mut self) -> &mut Dialect {
        &mut self.found.dialect
    }

    fn compile(&self, text: &str) -> Result<Handle, DriverError> {
        let made = program::create_program_with_source(self.context.raw(), &[text]);
        // SAFETY: the program is new.
        let made =
            unsafe { Handle::new("clCreateProgramWithSource", made, program::release_program) }?;
        // Some drivers print their warnings, hence `-w`.
        let options = match self.asks_exact_division {
            true => c"-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt",
            false => c"-cl-std=CL1.2 -w",
        };
        let id = self.found.device.id();
        let built = program::build_program(made.raw(), &[id], options, None, null_mut());
        match built.map_err(failed("clBuildProgram")) {
            Err(DriverError::Call { call, code, .. }) => {
                let log =
                    program::get_program_build_info(made.raw(), id, program::CL_PROGRAM_BUILD_LOG);
                let log = log.map(String::from).unwrap_or_default().trim().to_owned();
                Err(DriverError::Call { call, code, log })
            }
            other => other.map(|()| made),
        }
    }

    /// Queues a fill with zeros, and gives the driver's own status.
    fn fill(&self, memory: &Memory, offset: u64, size: u64) -> Result<cl_event, i32> {
        let (queue, zeros) = (self.queue.raw(), [0u8; 16]);
        // Wider patterns are faster.
        let unit = if (offset | size).is_multiple_of(16) { 16 } else { 4 };
        let (pattern, offset, size) = (zeros.as_ptr().cast(), offset as usize, size as usize);
        // SAFETY: the driver copies the pattern before it returns, and checks the range.
        unsafe {
            queue::enqueue_fill_buffer(
                queue,
                memory.0.raw(),
                pattern,
                unit,
                offset,
                size,
                0,
                null(),
            )
        }
    }
}

impl Backend for OpenCl {
    type Memory = Memory;
    type Program = Program;
    type Fence = Fence;

    fn info(&self) -> &DeviceInfo {
        &self.found.info
    }

    fn capabilities(&self) -> &Capabilities {
        &self.found.capabilities
    }

    fn has_watchdog(&self) -> bool {
        self.found.has_watchdog
    }

    fn emit(&self, module: &Module) -> Result<Code, DriverError> {
        source::emit(module, &self.found.dialect)
    }

    fn build(&self, code: &Code) -> Result<Program, DriverError> {
        let _turn = turns::take();
        let (Ok(text), Ok(entry)) =
            (str::from_utf8(&code.bytes), CString::new(code.entry.as_str()))
        else {
            return Err(DriverError::Bug("this code did not come from the OpenCL emitter".into()));
        };
        let program = self.compile(text)?;
        let made = kernel::create_kernel(program.raw(), &entry);
        // SAFETY: the kernel is new. It keeps its program alive.
        let kernel = unsafe { Handle::new("clCreateKernel", made, kernel::release_kernel) }?;
        Ok(Program {
            kernel: Mutex::new(kernel),
            group: code.group,
            bindings: code.bindings.iter().map(|used| used.binding).collect(),
            params: code.params.as_slice().into(),
        })
    }

    fn allocate(&self, size: u64) -> Result<Memory, DriverError> {
        let _turn = turns::take();
        let bytes = usize::try_from(size).map_err(|_| DriverError::OutOfMemory)?;
        if Some(size) > self.found.info.memory {
            return Err(DriverError::OutOfMemory);
        }
        // SAFETY: no host pointer is passed, and the buffer is new.
        let memory = Memory(unsafe {
            match memory::create_buffer(
                self.context.raw(),
                memory::CL_MEM_READ_WRITE,
                bytes,
                null_mut(),
            ) {
                Err(CL_OUT_OF_RESOURCES) => Err(DriverError::OutOfMemory),
                Err(CL_INVALID_BUFFER_SIZE) => Err(DriverError::Limit {
                    what: "bytes in one array",
                    needed: size,
                    limit: self.found.capabilities.max_binding_bytes,
                }),
                made => Handle::new("clCreateBuffer", made, memory::release_mem_object),
            }?
        });
        // Drivers allocate on first use, so only that shows whether there is room.
        match self.fill(&memory, 0, 16) {
            Err(CL_OUT_OF_RESOURCES) => Err(DriverError::OutOfMemory),
            event => queued("clEnqueueFillBuffer", event).map(|_| memory),
        }
    }

    fn write(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        let _turn = turns::take();
        if bytes.is_empty() {
            return Ok(());
        }
        let (queue, to, offset, size) =
            (self.queue.raw(), to.0.raw(), offset as usize, bytes.len());
        // SAFETY: the call blocks until it has read `bytes`, and the driver checks the range.
        let event = unsafe {
            queue::enqueue_write_buffer(
                queue,
                to,
                CL_BLOCKING,
                offset,
                size,
                bytes.as_ptr().cast(),
                0,
                null(),
            )
        };
        queued("clEnqueueWriteBuffer", event).map(drop)
    }

    fn read(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        let _turn = turns::take();
        if bytes.is_empty() {
            return self.wait(&self.fence()?);
        }
        let (queue, from, offset, size) =
            (self.queue.raw(), from.0.raw(), offset as usize, bytes.len());
        let to = bytes.as_mut_ptr().cast();
        // SAFETY: the call blocks until it has filled `bytes`, and the driver checks the range.
        let event = unsafe {
            queue::enqueue_read_buffer(queue, from, CL_BLOCKING, offset, size, to, 0, null())
        };
        queued("clEnqueueReadBuffer", event).map(drop)
    }

    fn copy(&self, from: Span<'_, Memory>, to: Span<'_, Memory>) -> Result<(), DriverError> {
        let _turn = turns::take();
        if from.size == 0 {
            return Ok(());
        }
        let (queue, source, target) = (self.queue.raw(), from.memory.0.raw(), to.memory.0.raw());
        let (start, end, size) = (from.offset as usize, to.offset as usize, from.size as usize);
        // SAFETY: the buffers are alive, and the driver checks the ranges.
        let event = unsafe {
            queue::enqueue_copy_buffer(queue, source, target, start, end, size, 0, null())
        };
        queued("clEnqueueCopyBuffer", event).map(drop)
    }

    fn zero(&self, span: Span<'_, Memory>) -> Result<(), DriverError> {
        let _turn = turns::take();
        if span.size == 0 {
            return Ok(());
        }
        queued("clEnqueueFillBuffer", self.fill(span.memory, span.offset, span.size)).map(drop)
    }

    unsafe fn launch(
        &self,
        program: &Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        let _turn = turns::take();
        let kernel = program.kernel.lock().unwrap_or_else(PoisonError::into_inner);
        let mut arguments = Arguments { kernel: &kernel, next: 0 };
        for &binding in &program.bindings {
            let span = bindings[binding as usize];
            arguments.push(span.memory.0.raw())?;
            arguments.push_bits(self.found.dialect.offset_type(), span.offset)?;
        }
        for (&ty, &bits) in program.params.iter().zip(params) {
            arguments.push_bits(ty, bits)?;
        }

        let local = program.group.map(|size| size as usize);
        let global = [0, 1, 2].map(|axis| local[axis] * groups[axis] as usize);
        let (queue, global, local) = (self.queue.raw(), global.as_ptr(), local.as_ptr());
        // SAFETY: the sizes have three axes, and the caller vouches for the accesses.
        let event = unsafe {
            queue::enqueue_nd_range_kernel(queue, kernel.raw(), 3, null(), global, local, 0, null())
        };
        queued("clEnqueueNDRangeKernel", event).map(drop)
    }

    fn fence(&self) -> Result<Fence, DriverError> {
        let _turn = turns::take();
        // SAFETY: the queue is alive, and the list of events is empty.
        let event = unsafe { queue::enqueue_marker_with_wait_list(self.queue.raw(), 0, null()) };
        let fence = Fence(queued("clEnqueueMarkerWithWaitList", event)?);
        queue::flush(self.queue.raw()).map_err(failed("clFlush"))?;
        Ok(fence)
    }

    fn reached(&self, fence: &Fence) -> Result<bool, DriverError> {
        let _turn = turns::take();
        let status = event::get_event_info(fence.0.raw(), event::CL_EVENT_COMMAND_EXECUTION_STATUS);
        // A negative status is the error that ended the work.
        match status.map(i32::from) {
            Ok(status @ 0..) => Ok(status == event::CL_COMPLETE),
            Ok(status) | Err(status) => Err(failed("clGetEventInfo")(status)),
        }
    }

    fn wait(&self, fence: &Fence) -> Result<(), DriverError> {
        let _turn = turns::take();
        event::wait_for_events(&[fence.0.raw()]).map_err(failed("clWaitForEvents"))
    }
}

impl Drop for OpenCl {
    fn drop(&mut self) {
        let _turn = turns::take();
        // A CPU driver's threads must not still be compiling or running when the process exits.
        _ = queue::finish(self.queue.raw());
    }
}

/// Sets a kernel's arguments in order.
struct Arguments<'a> {
    kernel: &'a Handle,
    next: u32,
}

impl Arguments<'_> {
    fn push<T>(&mut self, value: T) -> Result<(), DriverError> {
        let (kernel, position) = (self.kernel.raw(), self.next);
        self.next += 1;
        // SAFETY: the size is the value's, and the driver copies it before it returns.
        unsafe { kernel::set_kernel_arg(kernel, position, size_of::<T>(), from_ref(&value).cast()) }
            .map_err(failed("clSetKernelArg"))
    }

    fn push_bits(&mut self, ty: Type, bits: u64) -> Result<(), DriverError> {
        if ty.bits() == 64 { self.push(bits) } else { self.push(bits as u32) }
    }
}
