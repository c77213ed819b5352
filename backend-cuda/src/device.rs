//! Lists and opens devices, and implements [`Backend`] on one.

use crate::context::{Context, Handle, Release};
use crate::driver::{Driver, NOT_READY, SUCCESS, call, text_in, version_text};
use crate::graph::Graph;
use crate::managed;
use crate::program::Program;
use crate::ptx::{self, Target};
use crate::staging::Staging;
use crate::sys::{CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUpointer_attribute};
use crate::timer::Events;
use anykern_core::backend::{
    Backend, Capabilities, Code, Command, DeviceInfo, DeviceKind, DriverError, Sequence, Span,
    Timer,
};
use anykern_core::ir::Module;
use anykern_core::target::Offer;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError};

/// The driver puts copies of pageable memory up to this size into the queue itself.
const INLINE_COPY_BYTES: usize = 64 * 1024;

/// Lists the devices, or says why there are none.
pub fn probe() -> Result<Vec<DeviceInfo>, DriverError> {
    Ok(survey()?.into_iter().map(|found| found.info).collect())
}

/// Opens the device at this position in the list that [`probe`] gives.
pub fn open(ordinal: usize) -> Result<Cuda, DriverError> {
    let mut all = survey()?;
    if ordinal >= all.len() {
        let last = all.len() - 1;
        let why = format!("there is no CUDA device {ordinal}: the last is {last}");
        return Err(DriverError::Unavailable(why));
    }
    let found = all.swap_remove(ordinal);
    let context = Context::new(Driver::get()?, found.device)?;
    Ok(Cuda::new(found, context))
}

pub(crate) struct Found {
    pub(crate) device: CUdevice,
    info: DeviceInfo,
    target: Target,
    /// The major and the minor compute capability.
    capability: [u32; 2],
    has_watchdog: bool,
}

/// The usable devices, of which there is at least one. The others are passed over.
pub(crate) fn survey() -> Result<Vec<Found>, DriverError> {
    let driver = Driver::get()?;
    let mut count = 0;
    // SAFETY: the pointer is valid for the call.
    unsafe { call!(driver, cuDeviceGetCount(&mut count)) }?;
    let mut why_not = DriverError::Unavailable("NVIDIA's driver found no GPU".into());
    let usable: Vec<_> = (0..count)
        .filter_map(|ordinal| describe(driver, ordinal).map_err(|error| why_not = error).ok())
        .collect();
    if usable.is_empty() { Err(why_not) } else { Ok(usable) }
}

fn describe(driver: &Driver, ordinal: i32) -> Result<Found, DriverError> {
    use CUdevice_attribute::{
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR,
        CU_DEVICE_ATTRIBUTE_INTEGRATED as INTEGRATED,
        CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT as TIMEOUT,
    };
    let (mut device, mut name, mut memory) = (0, [0; 256], 0);
    let (mut major, mut minor, mut integrated, mut timeout) = (0, 0, 0, 0);
    // SAFETY: the pointers are valid for the calls, and the name's length is its buffer's.
    unsafe {
        call!(driver, cuDeviceGet(&mut device, ordinal))?;
        call!(driver, cuDeviceGetName(name.as_mut_ptr(), name.len() as i32, device))?;
        call!(driver, cuDeviceTotalMem_v2(&mut memory, device))?;
        call!(driver, cuDeviceGetAttribute(&mut major, MAJOR, device))?;
        call!(driver, cuDeviceGetAttribute(&mut minor, MINOR, device))?;
        call!(driver, cuDeviceGetAttribute(&mut integrated, INTEGRATED, device))?;
        call!(driver, cuDeviceGetAttribute(&mut timeout, TIMEOUT, device))?;
    }
    let name = text_in(&name);
    let target = match major {
        7.. => Target::Volta,
        5.. => Target::Maxwell,
        _ => {
            let why = format!("{name} is too old: compute capability 5.0 is needed");
            return Err(DriverError::Unavailable(why));
        }
    };
    let info = DeviceInfo {
        name,
        driver: version_text(driver.version()?),
        kind: if integrated == 0 { DeviceKind::DiscreteGpu } else { DeviceKind::IntegratedGpu },
        memory: Some(memory as u64),
    };
    let capability = [major, minor].map(i32::unsigned_abs);
    Ok(Found { device, info, target, capability, has_watchdog: timeout != 0 })
}

/// An open CUDA device.
pub struct Cuda {
    pub(crate) context: Arc<Context>,
    info: DeviceInfo,
    target: Target,
    /// The major and the minor compute capability.
    capability: [u32; 2],
    has_watchdog: bool,
    idle_staging: Mutex<Vec<Staging>>,
}

/// An allocation on a CUDA device.
pub struct Memory(pub(crate) Handle<CUdeviceptr>);

/// A point in a CUDA device's queue.
pub struct Fence(Handle<CUevent>);

pub(crate) fn address(span: Span<'_, Memory>) -> CUdeviceptr {
    span.memory.0.raw + span.offset
}

impl Cuda {
    pub(crate) fn new(found: Found, context: Context) -> Cuda {
        let Found { info, target, capability, has_watchdog, .. } = found;
        let context = Arc::new(context);
        Cuda { context, info, target, capability, has_watchdog, idle_staging: Mutex::default() }
    }

    /// Lends a staging area, unless the system will pin no more memory.
    fn with_staging(
        &self,
        copy: impl FnOnce(&mut Staging) -> Result<(), DriverError>,
    ) -> Result<Option<()>, DriverError> {
        let idle = || self.idle_staging.lock().unwrap_or_else(PoisonError::into_inner);
        let (_entered, reused) = (self.context.enter()?, idle().pop());
        let mut staging = match reused.map_or_else(|| Staging::new(&self.context), Ok) {
            Err(DriverError::OutOfMemory) => return Ok(None),
            made => made?,
        };
        copy(&mut staging)?;
        idle().push(staging);
        Ok(Some(()))
    }

    /// Whether a queued copy would still read these bytes after the call that queues it.
    fn is_read_later(&self, bytes: &[u8]) -> bool {
        let attribute = CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
        let (mut kind, start) = (0, bytes.as_ptr() as CUdeviceptr);
        // The kind stays zero unless some CUDA library in the process has pinned the memory. The
        // call for a single attribute would fail instead, and compute-sanitizer reports failures.
        let query = self.context.driver.cuPointerGetAttributes;
        bytes.len() > INLINE_COPY_BYTES
            // SAFETY: this attribute is one `unsigned`.
            || unsafe { query(1, &attribute, &&raw mut kind, start) } != SUCCESS
            || kind != 0
    }
}

impl Backend for Cuda {
    type Memory = Memory;
    type Program = Program;
    type Fence = Fence;

    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn capabilities(&self) -> &Capabilities {
        match self.target {
            Target::Maxwell => &Capabilities { float_atomics: false, ..ptx::CAPABILITIES },
            Target::Volta => &ptx::CAPABILITIES,
        }
    }

    fn has_watchdog(&self) -> bool {
        self.has_watchdog
    }

    fn offer(&self) -> Offer {
        crate::ahead::offer(self.capability)
    }

    fn emit(&self, module: &Module) -> Result<Code, DriverError> {
        ptx::emit(module, self.target)
    }

    fn build(&self, code: &Code) -> Result<Program, DriverError> {
        // SAFETY: there is no cubin.
        unsafe { Program::load(&self.context, code, None) }
    }

    unsafe fn load(&self, code: &Code, binary: &[u8]) -> Result<Program, DriverError> {
        // SAFETY: the caller's promise.
        unsafe { Program::load(&self.context, code, Some(binary)) }
    }

    fn spilled_bytes(&self, program: &Program) -> u64 {
        program.local_bytes(&self.context).unwrap_or(0)
    }

    fn timer(&self) -> Result<Option<Box<dyn Timer<Self>>>, DriverError> {
        Ok(Some(Box::new(Events::new(self, &self.context)?)))
    }

    fn allocate(&self, size: u64) -> Result<Memory, DriverError> {
        let (driver, _entered) = (self.context.driver, self.context.enter()?);
        let size = (Some(size).filter(|&size| Some(size) <= self.info.memory))
            .and_then(|size| usize::try_from(size).ok())
            .ok_or(DriverError::OutOfMemory)?;
        let mut raw = 0;
        // SAFETY: the pointer is valid for the call, and the allocation is new.
        unsafe {
            call!(driver, cuMemAlloc_v2(&mut raw, size))?;
            Ok(Memory(Handle::new(
                &self.context,
                raw,
                driver.cuMemFree_v2,
                Release::AfterQueuedWork,
            )))
        }
    }

    fn allocate_unified(&self, size: u64) -> Result<Option<Memory>, DriverError> {
        Ok(managed::allocate(&self.context, size)?.map(Memory))
    }

    fn allocate_inbox(&self, size: u64) -> Result<Option<Memory>, DriverError> {
        Ok(managed::allocate_pinned(&self.context, size)?.map(Memory))
    }

    fn map(&self, span: Span<'_, Memory>, _written: bool) -> Result<*mut u8, DriverError> {
        let _entered = self.context.enter()?;
        self.context.finish()?;
        Ok(std::ptr::with_exposed_provenance_mut(address(span) as usize))
    }

    unsafe fn unmap(
        &self,
        span: Span<'_, Memory>,
        _start: *mut u8,
        soon: bool,
    ) -> Result<(), DriverError> {
        if soon { managed::prefetch(&self.context, address(span), span.size) } else { Ok(()) }
    }

    fn write(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        let to = to.0.raw + offset;
        // SAFETY: the driver has read `bytes` by the time that this function returns.
        unsafe { call!(driver, cuMemcpyHtoDAsync_v2(to, bytes.as_ptr(), bytes.len(), *stream)) }?;
        if self.is_read_later(bytes) { self.context.finish() } else { Ok(()) }
    }

    fn read(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        if !bytes.is_empty() {
            let (to, from) = (bytes.as_mut_ptr(), from.0.raw + offset);
            // SAFETY: the wait below ends the copy while `bytes` is still borrowed.
            unsafe { call!(driver, cuMemcpyDtoHAsync_v2(to, from, bytes.len(), *stream)) }?;
        }
        self.context.finish()
    }

    fn write_aside(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        let (queue, address) = (self.context.stream, to.0.raw + offset);
        let staged = self.with_staging(|staging| staging.write(queue, address, bytes))?;
        staged.map_or_else(|| self.write(to, offset, bytes), Ok)
    }

    fn read_aside(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        let staged = self.with_staging(|staging| staging.read(from.0.raw + offset, bytes))?;
        staged.map_or_else(|| self.read(from, offset, bytes), Ok)
    }

    fn copy(&self, from: Span<'_, Memory>, to: Span<'_, Memory>) -> Result<(), DriverError> {
        if from.size == 0 {
            return Ok(());
        }
        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        let size = from.size as usize;
        // SAFETY: only device memory is touched, and it is not freed before queued work is done.
        unsafe { call!(driver, cuMemcpyDtoDAsync_v2(address(to), address(from), size, *stream)) }
    }

    fn zero(&self, span: Span<'_, Memory>) -> Result<(), DriverError> {
        if span.size == 0 {
            return Ok(());
        }
        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        // SAFETY: as in `copy`.
        unsafe {
            call!(driver, cuMemsetD32Async(address(span), 0, span.size as usize / 4, *stream))
        }
    }

    unsafe fn launch(
        &self,
        program: &Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        let (kernel, [x, y, z], [width, height, depth]) = (program.function, groups, program.block);
        // SAFETY: each of the kernel's parameters has its pointer. The caller vouches for the
        // accesses.
        let status = program.with_arguments(bindings, params, |arguments| unsafe {
            let launch = driver.cuLaunchKernel;
            launch(kernel, x, y, z, width, height, depth, 0, *stream, arguments, null_mut())
        });
        driver.check("cuLaunchKernel", status)
    }

    fn sequence(
        &self,
        commands: &[Command<'_, Memory, Program>],
    ) -> Result<Option<Box<dyn Sequence>>, DriverError> {
        Ok(Some(Box::new(Graph::new(&self.context, commands)?)))
    }

    fn repetition(
        &self,
        launches: &[Command<'_, Memory, Program>],
        again: Span<'_, Memory>,
    ) -> Result<Option<Box<dyn Sequence>>, DriverError> {
        // A watchdog may take the whole loop for one long kernel.
        if self.has_watchdog {
            return Ok(None);
        }
        Ok(Graph::repeating(&self.context, launches, again)?.map(|graph| Box::new(graph) as _))
    }

    fn fence(&self) -> Result<Fence, DriverError> {
        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        let fence = Fence(self.context.event()?);
        // SAFETY: the event and the stream are alive.
        unsafe { call!(driver, cuEventRecord(fence.0.raw, *stream)) }?;
        // Windows holds launches back in batches, and a query sends them.
        self.reached(&fence)?;
        Ok(fence)
    }

    fn reached(&self, fence: &Fence) -> Result<bool, DriverError> {
        let (driver, _entered) = (self.context.driver, self.context.enter()?);
        // SAFETY: the event is alive.
        match unsafe { (driver.cuEventQuery)(fence.0.raw) } {
            NOT_READY => Ok(false),
            status => driver.check("cuEventQuery", status).map(|()| true),
        }
    }

    fn wait(&self, fence: &Fence) -> Result<(), DriverError> {
        let (driver, _entered) = (self.context.driver, self.context.enter()?);
        // SAFETY: the event is alive.
        unsafe { call!(driver, cuEventSynchronize(fence.0.raw)) }
    }
}
