//! Lists and opens devices, and implements [`Backend`] on one.

use crate::context::{Context, Handle, Release};
use crate::driver::{Driver, NOT_READY, SUCCESS, call, text_in, version_text};
use crate::ptx::{self, Target};
use anykern_core::backend::{
    Backend, Capabilities, Code, DeviceInfo, DeviceKind, DriverError, Span,
};
use anykern_core::ir::Module;
use cudarc::driver::sys::{
    CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUevent_flags, CUfunction, CUjit_option,
    CUmodule, CUpointer_attribute,
};
use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::Arc;

const MAX_BINDINGS: usize = ptx::MAX_PARAM_BYTES / 8;
const MAX_PARAMS: usize = ptx::MAX_PARAM_BYTES / 4;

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
    let Found { device, info, target, has_watchdog } = all.swap_remove(ordinal);
    Ok(Cuda {
        context: Arc::new(Context::new(Driver::get()?, device)?),
        info,
        target,
        has_watchdog,
    })
}

struct Found {
    device: CUdevice,
    info: DeviceInfo,
    target: Target,
    has_watchdog: bool,
}

/// The usable devices, of which there is at least one. The others are passed over.
fn survey() -> Result<Vec<Found>, DriverError> {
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
        CU_DEVICE_ATTRIBUTE_INTEGRATED as INTEGRATED,
        CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT as TIMEOUT,
    };
    let (mut device, mut name, mut memory) = (0, [0; 256], 0);
    let (mut major, mut integrated, mut timeout) = (0, 0, 0);
    // SAFETY: the pointers are valid for the calls, and the name's length is its buffer's.
    unsafe {
        call!(driver, cuDeviceGet(&mut device, ordinal))?;
        call!(driver, cuDeviceGetName(name.as_mut_ptr(), name.len() as i32, device))?;
        call!(driver, cuDeviceTotalMem_v2(&mut memory, device))?;
        call!(driver, cuDeviceGetAttribute(&mut major, MAJOR, device))?;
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
    Ok(Found { device, info, target, has_watchdog: timeout != 0 })
}

/// An open CUDA device.
pub struct Cuda {
    context: Arc<Context>,
    info: DeviceInfo,
    target: Target,
    has_watchdog: bool,
}

/// An allocation on a CUDA device.
pub struct Memory(Handle<CUdeviceptr>);

/// A kernel that the driver has compiled.
pub struct Program {
    _module: Handle<CUmodule>,
    function: CUfunction,
    block: [u32; 3],
    /// The launch's binding for each of the kernel's leading parameters.
    bindings: Box<[u32]>,
    params: usize,
}

// SAFETY: the function is a part of the module, which may be used from any thread.
unsafe impl Send for Program {}
// SAFETY: as above. A launch does not change it.
unsafe impl Sync for Program {}

/// A point in a CUDA device's queue.
pub struct Fence(Handle<CUevent>);

fn address(span: Span<'_, Memory>) -> CUdeviceptr {
    span.memory.0.raw + span.offset
}

impl Cuda {
    fn load(&self, ptx: &CString) -> Result<Handle<CUmodule>, DriverError> {
        let driver = self.context.driver;
        let mut log = vec![0u8; 16 * 1024];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            CUjit_option::CU_JIT_GENERATE_LINE_INFO,
        ];
        let mut values: [*mut c_void; 3] =
            [log.as_mut_ptr().cast(), without_provenance_mut(log.len()), without_provenance_mut(1)];
        let (mut module, options, values) = (null_mut(), options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: there are three options, each with a value of the kind that it takes.
        match unsafe {
            call!(driver, cuModuleLoadDataEx(&mut module, ptx.as_ptr(), 3, options, values))
        } {
            // SAFETY: the module is new.
            Ok(()) => Ok(unsafe {
                Handle::new(&self.context, module, driver.cuModuleUnload, Release::AfterQueuedWork)
            }),
            Err(DriverError::Call { call, code, .. }) => {
                Err(DriverError::Call { call, code, log: text_in(&log) })
            }
            Err(other) => Err(other),
        }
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

    fn emit(&self, module: &Module) -> Result<Code, DriverError> {
        ptx::emit(module, self.target)
    }

    fn build(&self, code: &Code) -> Result<Program, DriverError> {
        let (driver, _entered) = (self.context.driver, self.context.enter()?);
        let fits = code.bindings.len() <= MAX_BINDINGS
            && code.bindings.len() + code.params.len() <= MAX_PARAMS;
        let (Ok(ptx), Ok(entry), true) =
            (CString::new(code.bytes.as_slice()), CString::new(code.entry.as_str()), fits)
        else {
            return Err(DriverError::Bug("this code did not come from the PTX emitter".into()));
        };
        let module = self.load(&ptx)?;
        let mut function = null_mut();
        // SAFETY: the module is alive, and the pointers are valid for the call.
        unsafe { call!(driver, cuModuleGetFunction(&mut function, module.raw, entry.as_ptr())) }?;
        Ok(Program {
            _module: module,
            function,
            block: code.group,
            bindings: code.bindings.iter().map(|used| used.binding).collect(),
            params: code.params.len(),
        })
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
        // The driver takes a pointer to each argument. One to a `u64` serves for a 32-bit argument
        // too, since every host of CUDA is little-endian.
        let mut addresses = [MaybeUninit::<u64>::uninit(); MAX_BINDINGS];
        let mut arguments = [MaybeUninit::<*const c_void>::uninit(); MAX_PARAMS];
        let addresses = (addresses.iter_mut().zip(&program.bindings))
            .map(|(slot, &binding)| &*slot.write(address(bindings[binding as usize])));
        for (slot, value) in arguments.iter_mut().zip(addresses.chain(&params[..program.params])) {
            slot.write(std::ptr::from_ref(value).cast());
        }

        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        let ([x, y, z], [width, height, depth]) = (groups, program.block);
        let (kernel, arguments) = (program.function, arguments.as_mut_ptr().cast());
        // SAFETY: each of the kernel's parameters has its pointer, since `build` saw that they fit.
        // The caller vouches for the accesses.
        unsafe {
            call!(
                driver,
                cuLaunchKernel(
                    kernel,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    0,
                    *stream,
                    arguments,
                    null_mut()
                )
            )
        }
    }

    fn fence(&self) -> Result<Fence, DriverError> {
        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        let mut event = null_mut();
        // SAFETY: the pointer is valid for the call, and the event is new.
        let fence = unsafe {
            call!(
                driver,
                cuEventCreate(&mut event, CUevent_flags::CU_EVENT_DISABLE_TIMING as u32)
            )?;
            let event =
                Handle::new(&self.context, event, driver.cuEventDestroy_v2, Release::AtOnce);
            call!(driver, cuEventRecord(event.raw, *stream))?;
            Fence(event)
        };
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
