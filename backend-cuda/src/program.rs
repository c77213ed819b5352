//! From PTX or a cubin to a kernel.
//!
//! The driver keeps what it makes of PTX in a cache of its own. Its linker would hand that code out
//! to be stored, but compiles it as relocatable: with more registers, and atomics that wait.

use crate::context::{Context, Handle, Release};
use crate::device::{Memory, address};
use crate::driver::{call, text_in};
use crate::ptx::MAX_PARAM_BYTES;
use crate::sys::{CUfunction, CUfunction_attribute, CUjit_option, CUmodule};
use anykern_core::backend::{Code, DriverError, Span};
use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::Arc;

const MAX_BINDINGS: usize = MAX_PARAM_BYTES / 8;
const MAX_PARAMS: usize = MAX_PARAM_BYTES / 4;

/// A kernel that the driver has loaded.
pub struct Program {
    _module: Handle<CUmodule>,
    pub(crate) function: CUfunction,
    pub(crate) block: [u32; 3],
    /// The launch's binding for each of the kernel's leading parameters.
    bindings: Box<[u32]>,
    params: usize,
}

// SAFETY: the function is a part of the module, which may be used from any thread.
unsafe impl Send for Program {}
// SAFETY: as above. A launch does not change it.
unsafe impl Sync for Program {}

fn foreign_code() -> DriverError {
    DriverError::Bug("this code did not come from the PTX emitter".into())
}

/// The context must be entered.
pub(crate) fn compile(context: &Context, ptx: &[u8]) -> Result<CUmodule, DriverError> {
    let ptx = CString::new(ptx).map_err(|_| foreign_code())?;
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
        call!(context.driver, cuModuleLoadDataEx(&mut module, ptx.as_ptr(), 3, options, values))
    } {
        Err(DriverError::Call { call, code, .. }) => {
            Err(DriverError::Call { call, code, log: text_in(&log) })
        }
        loaded => loaded.map(|()| module),
    }
}

impl Program {
    /// Without a cubin, the driver compiles the code.
    ///
    /// # Safety
    /// A cubin must be whole, and made of this code.
    pub(crate) unsafe fn load(
        context: &Arc<Context>,
        code: &Code,
        cubin: Option<&[u8]>,
    ) -> Result<Program, DriverError> {
        let (driver, _entered) = (context.driver, context.enter()?);
        let fits = code.bindings.len() <= MAX_BINDINGS
            && code.bindings.len() + code.params.len() <= MAX_PARAMS;
        let entry = CString::new(code.entry.as_str()).ok().filter(|_| fits);
        let (entry, mut module, mut function) =
            (entry.ok_or_else(foreign_code)?, null_mut(), null_mut());
        // SAFETY: the pointers are valid for the calls, and the module is new.
        let module = unsafe {
            match &cubin.map(<[u8]>::to_vec) {
                // A copy is aligned, as bytes inside a file may not be.
                Some(cubin) => call!(driver, cuModuleLoadData(&mut module, cubin.as_ptr()))?,
                None => module = compile(context, &code.bytes)?,
            }
            let module =
                Handle::new(context, module, driver.cuModuleUnload, Release::AfterQueuedWork);
            call!(driver, cuModuleGetFunction(&mut function, module.raw, entry.as_ptr()))?;
            module
        };
        Ok(Program {
            _module: module,
            function,
            block: code.group,
            bindings: code.bindings.iter().map(|used| used.binding).collect(),
            params: code.params.len(),
        })
    }

    /// The local memory of each thread, for spilled registers and private arrays.
    pub(crate) fn local_bytes(&self, context: &Context) -> Result<u64, DriverError> {
        let (mut bytes, _entered) = (0, context.enter()?);
        let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
        // SAFETY: the pointer is valid for the call, and the function is alive.
        unsafe { call!(context.driver, cuFuncGetAttribute(&mut bytes, attribute, self.function)) }?;
        Ok(bytes as u64)
    }

    /// Lends a pointer to each of the kernel's parameters, as the driver takes them.
    #[inline]
    pub(crate) fn with_arguments<T>(
        &self,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        call: impl FnOnce(*mut *const c_void) -> T,
    ) -> T {
        // One to a `u64` serves for a 32-bit parameter too, since every host of CUDA is
        // little-endian. `load` saw that they all fit.
        let mut addresses = [MaybeUninit::<u64>::uninit(); MAX_BINDINGS];
        let mut arguments = [MaybeUninit::<*const c_void>::uninit(); MAX_PARAMS];
        let addresses = (addresses.iter_mut().zip(&self.bindings))
            .map(|(slot, &binding)| &*slot.write(address(bindings[binding as usize])));
        for (slot, value) in arguments.iter_mut().zip(addresses.chain(&params[..self.params])) {
            slot.write(std::ptr::from_ref(value).cast());
        }
        call(arguments.as_mut_ptr().cast())
    }
}
