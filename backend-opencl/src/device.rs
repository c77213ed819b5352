//! Opens a device, and implements [`Backend`] on it.

use crate::discovery::{Found, survey};
use crate::handle::{Handle, failed, queued};
use crate::kernel::{Program, foreign_code};
use crate::source::{self, Dialect};
use crate::staging::Staging;
use crate::timer::Events;
use crate::unified::{self, Svm};
use crate::{arithmetic_test, process, turns};
use anykern_core::backend::{
    Backend, Build, Capabilities, Code, DeviceInfo, DeviceKind, DriverError, Span, Timer,
};
use anykern_core::ir::{Module, Type};
use anykern_core::target::Offer;
use opencl3::context::context::{CL_CONTEXT_PLATFORM, create_context, release_context};
use opencl3::device::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
use opencl3::error_codes::{CL_INVALID_BUFFER_SIZE, CL_OUT_OF_RESOURCES};
use opencl3::types::{CL_BLOCKING, cl_context_properties, cl_event, cl_program};
use opencl3::{command_queue as queue, event, memory, program};
use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

/// Opens the device at this position in the list that [`probe`](crate::probe) gives.
pub fn open(ordinal: usize) -> Result<OpenCl, DriverError> {
    open_with(ordinal, OpenCl::build)
}

/// As [`open`], with a way to build the kernel that tests the device's arithmetic.
pub fn open_with(ordinal: usize, build: Build<OpenCl>) -> Result<OpenCl, DriverError> {
    let all = survey()?;
    let found = all.get(ordinal).ok_or_else(|| {
        let last = all.len() - 1;
        DriverError::Unavailable(format!("there is no OpenCL device {ordinal}: the last is {last}"))
    })?;
    process::undisturbed(|| {
        let mut device = OpenCl::new(found.clone())?;
        device.test_arithmetic(build)?;
        Ok(device)
    })
}

/// An open OpenCL device.
pub struct OpenCl {
    pub(crate) found: Found,
    /// Whether builds ask for correctly rounded division, which is an error where it is missing.
    asks_exact_division: bool,
    idle_staging: Mutex<Vec<Staging>>,
    pub(crate) queue: Handle,
    pub(crate) context: Handle,
}

/// An allocation on an OpenCL device.
pub struct Memory {
    pub(crate) buffer: Handle,
    /// It comes after the buffer object, to be dropped after it.
    _svm: Option<Svm>,
    /// Unlike the handle, it is never used again.
    pub(crate) number: u64,
}

impl Memory {
    pub(crate) fn new(buffer: Handle) -> Memory {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Memory { buffer, _svm: None, number: COUNT.fetch_add(1, Ordering::Relaxed) }
    }
}

/// A point in an OpenCL device's queue.
pub struct Fence(Handle);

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
        Ok(OpenCl::with_queue(found, queue, context))
    }

    pub(crate) fn with_queue(found: Found, queue: Handle, context: Handle) -> Self {
        let asks_exact_division = found.capabilities.exact_division32;
        OpenCl { found, asks_exact_division, idle_staging: Mutex::default(), queue, context }
    }

    /// Withdraws the capabilities that the device claims but lacks. Passes then supply them.
    pub(crate) fn test_arithmetic(&mut self, build: Build<Self>) -> Result<(), DriverError> {
        let types = &[Type::F32, Type::F64][..1 + usize::from(self.found.capabilities.float64)];
        let mut verdicts = arithmetic_test::run(self, build, types)?;
        if verdicts.iter().any(|verdict| !verdict.unfused) {
            self.found.dialect.fuses_regardless = true;
            verdicts = arithmetic_test::run(self, build, types)?;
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

    /// Builds a program that was just made, from source or from a binary.
    ///
    /// # Safety
    /// `made` must be a new program.
    unsafe fn finish(
        &self,
        (call, made): (&'static str, Result<cl_program, i32>),
        code: &Code,
    ) -> Result<Program, DriverError> {
        // SAFETY: the caller's promise.
        let made = unsafe { Handle::new(call, made, program::release_program) }?;
        // Some drivers print their warnings, hence `-w`.
        let options = match self.asks_exact_division {
            true => c"-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt",
            false => c"-cl-std=CL1.2 -w",
        };
        self.build_program(&made, options)?;
        Program::new(made, code)
    }

    /// A failure has the compiler's log.
    pub(crate) fn build_program(&self, made: &Handle, options: &CStr) -> Result<(), DriverError> {
        let id = self.found.device.id();
        let built = program::build_program(made.raw(), &[id], options, None, null_mut());
        match built.map_err(failed("clBuildProgram")) {
            Err(DriverError::Call { call, code, .. }) => {
                let log =
                    program::get_program_build_info(made.raw(), id, program::CL_PROGRAM_BUILD_LOG);
                let log = log.map(String::from).unwrap_or_default().trim().to_owned();
                Err(DriverError::Call { call, code, log })
            }
            other => other,
        }
    }

    /// Lends a staging area, unless the system will pin no more memory.
    fn with_staging(
        &self,
        copy: impl FnOnce(&mut Staging) -> Result<(), DriverError>,
    ) -> Result<Option<()>, DriverError> {
        let _turn = turns::take();
        let idle = || self.idle_staging.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut staging = match reused.map_or_else(|| Staging::new(&self.context, &self.queue), Ok)
        {
            Err(DriverError::OutOfMemory) => return Ok(None),
            made => made?,
        };
        copy(&mut staging)?;
        idle().push(staging);
        Ok(Some(()))
    }

    /// A new buffer object with these flags, which is made of `svm` if there is some.
    fn buffer(&self, size: u64, flags: u64, svm: Option<Svm>) -> Result<Memory, DriverError> {
        let _turn = turns::take();
        let bytes = usize::try_from(size).map_err(|_| DriverError::OutOfMemory)?;
        if Some(size) > self.found.info.memory {
            return Err(DriverError::OutOfMemory);
        }
        // SAFETY: any memory that is passed has this size and outlives the buffer, which is new.
        let buffer = unsafe {
            match memory::create_buffer(
                self.context.raw(),
                memory::CL_MEM_READ_WRITE | flags,
                bytes,
                svm.as_ref().map_or(null_mut(), |svm| svm.start),
            ) {
                Err(CL_OUT_OF_RESOURCES) => Err(DriverError::OutOfMemory),
                Err(CL_INVALID_BUFFER_SIZE) => Err(DriverError::Limit {
                    what: "bytes in one array",
                    needed: size,
                    limit: self.found.capabilities.max_binding_bytes,
                }),
                made => Handle::new("clCreateBuffer", made, memory::release_mem_object),
            }?
        };
        let memory = Memory { _svm: svm, ..Memory::new(buffer) };
        // Drivers allocate on first use, so only that shows whether there is room.
        match self.fill(&memory, 0, 16) {
            Err(CL_OUT_OF_RESOURCES) => Err(DriverError::OutOfMemory),
            event => queued("clEnqueueFillBuffer", event).map(|_| memory),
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
                memory.buffer.raw(),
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

    fn offer(&self) -> Offer {
        crate::ahead::offer(&self.found.dialect)
    }

    fn emit(&self, module: &Module) -> Result<Code, DriverError> {
        source::emit(module, &self.found.dialect)
    }

    fn build(&self, code: &Code) -> Result<Program, DriverError> {
        let _turn = turns::take();
        let text = str::from_utf8(&code.bytes).map_err(|_| foreign_code())?;
        let made = program::create_program_with_source(self.context.raw(), &[text]);
        // SAFETY: the program is new.
        unsafe { self.finish(("clCreateProgramWithSource", made), code) }
    }

    fn binary(&self, program: &Program) -> Option<Vec<u8>> {
        let _turn = turns::take();
        let found = program::get_program_info(program.built.raw(), program::CL_PROGRAM_BINARIES);
        Vec::<Vec<u8>>::from(found.ok()?).pop().filter(|binary| !binary.is_empty())
    }

    unsafe fn load(&self, code: &Code, binary: &[u8]) -> Result<Program, DriverError> {
        let _turn = turns::take();
        let (context, id) = (self.context.raw(), self.found.device.id());
        // SAFETY: the device belongs to the context, and the program is new.
        unsafe {
            let made = program::create_program_with_binary(context, &[id], &[binary]);
            self.finish(("clCreateProgramWithBinary", made), code)
        }
    }

    fn spilled_bytes(&self, program: &Program) -> u64 {
        // To a driver for CPUs, private memory is the stack, where it costs little.
        let is_gpu = self.found.info.kind < DeviceKind::Cpu;
        if is_gpu { program.private_bytes(self.found.device.id()) } else { 0 }
    }

    fn timer(&self) -> Result<Option<Box<dyn Timer<Self>>>, DriverError> {
        Ok(Some(Box::new(Events::new(&self.context, self.found.device.id())?)))
    }

    fn allocate(&self, size: u64) -> Result<Memory, DriverError> {
        self.buffer(size, 0, None)
    }

    fn allocate_unified(&self, size: u64) -> Result<Option<Memory>, DriverError> {
        let _turn = turns::take();
        DriverError::within("bytes in one array", size, self.capabilities().max_binding_bytes)?;
        if self.found.device.svm_mem_capability() & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER == 0 {
            return self.buffer(size, memory::CL_MEM_ALLOC_HOST_PTR, None).map(Some);
        }
        let bytes = usize::try_from(size).map_err(|_| DriverError::OutOfMemory)?;
        let svm = Svm::new(&self.context, &self.queue, bytes)?;
        self.buffer(size, memory::CL_MEM_USE_HOST_PTR, Some(svm)).map(Some)
    }

    fn map(&self, span: Span<'_, Memory>, written: bool) -> Result<*mut u8, DriverError> {
        unified::map(&self.queue, span, written)
    }

    unsafe fn unmap(
        &self,
        span: Span<'_, Memory>,
        start: *mut u8,
        _soon: bool,
    ) -> Result<(), DriverError> {
        // SAFETY: the caller keeps the same contract.
        unsafe { unified::unmap(&self.queue, span.memory, start) }
    }

    fn write(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        let _turn = turns::take();
        if bytes.is_empty() {
            return Ok(());
        }
        let (queue, to, offset, size) =
            (self.queue.raw(), to.buffer.raw(), offset as usize, bytes.len());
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
            (self.queue.raw(), from.buffer.raw(), offset as usize, bytes.len());
        let to = bytes.as_mut_ptr().cast();
        // SAFETY: the call blocks until it has filled `bytes`, and the driver checks the range.
        let event = unsafe {
            queue::enqueue_read_buffer(queue, from, CL_BLOCKING, offset, size, to, 0, null())
        };
        queued("clEnqueueReadBuffer", event).map(drop)
    }

    fn write_aside(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        let staged = self.with_staging(|it| it.write(&self.queue, to, offset as usize, bytes))?;
        staged.map_or_else(|| self.write(to, offset, bytes), Ok)
    }

    fn read_aside(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        let staged = self.with_staging(|it| it.read(&self.queue, from, offset as usize, bytes))?;
        staged.map_or_else(|| self.read(from, offset, bytes), Ok)
    }

    fn copy(&self, from: Span<'_, Memory>, to: Span<'_, Memory>) -> Result<(), DriverError> {
        let _turn = turns::take();
        if from.size == 0 {
            return Ok(());
        }
        let (queue, source, target) =
            (self.queue.raw(), from.memory.buffer.raw(), to.memory.buffer.raw());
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
        let offsets = self.found.dialect.offset_type();
        // SAFETY: the caller vouches for the accesses.
        unsafe { program.launch(&self.queue, offsets, bindings, params, groups) }.map(drop)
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
        let staging = self.idle_staging.get_mut().unwrap_or_else(PoisonError::into_inner);
        staging.drain(..).for_each(|staging| staging.unmap(&self.queue));
        // A CPU driver's threads must not still be compiling or running when the process exits.
        _ = queue::finish(self.queue.raw());
    }
}
