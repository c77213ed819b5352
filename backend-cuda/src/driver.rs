//! Loads the driver's library, and turns its status codes into errors.
//!
//! A status stays a number, since newer drivers have codes that no list here would know.

use crate::sys::{
    CUDA_KERNEL_NODE_PARAMS_st, CUDA_MEMCPY3D_st, CUDA_MEMSET_NODE_PARAMS_st, CUcontext, CUdevice,
    CUdevice_attribute, CUdeviceptr, CUevent, CUfunction, CUfunction_attribute, CUgraph,
    CUgraphExec, CUgraphNode, CUgraphNodeParams, CUjit_option, CUmodule, CUpointer_attribute,
    CUstream,
};
use anykern_core::backend::DriverError;
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

/// A `CUresult`.
pub(crate) type Status = c_uint;

pub(crate) const SUCCESS: Status = 0;
pub(crate) const NOT_READY: Status = 600;
const OUT_OF_MEMORY: Status = 2;
const NO_DEVICE: Status = 100;
pub(crate) const NOT_SUPPORTED: Status = 801;

const LIBRARIES: &[&str] =
    if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so", "libcuda.so.1"] };

/// CUDA 11.0, in the form that `cuDriverGetVersion` gives.
const OLDEST_VERSION: c_int = 11_000;

/// Calls a function of a [`Driver`], and makes an error of a failure. The call is unsafe.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $driver.check(stringify!($name), ($driver.$name)($($argument),*))
    };
}
pub(crate) use call;

macro_rules! driver_functions {
    ($($name:ident($($argument:ty),*);)* [optional] $($rare:ident($($input:ty),*);)*) => {
        /// The driver's functions. The library is never unloaded.
        #[allow(non_snake_case)]
        pub(crate) struct Driver {
            $(pub(crate) $name: unsafe extern "system" fn($($argument),*) -> Status,)*
            $(pub(crate) $rare: Option<unsafe extern "system" fn($($input),*) -> Status>,)*
        }

        impl Driver {
            /// Gives the name of the first function that is missing.
            ///
            /// # Safety
            /// The library must be NVIDIA's.
            unsafe fn look_up(library: &'static Library) -> Result<Driver, &'static str> {
                // SAFETY: the signatures are those of `cuda.h`.
                unsafe {
                    Ok(Driver {
                        $($name: *library.get(stringify!($name)).map_err(|_| stringify!($name))?,)*
                        $($rare: library.get(stringify!($rare)).ok().map(|found| *found),)*
                    })
                }
            }
        }
    };
}

driver_functions! {
    cuGetErrorName(Status, *mut *const c_char);
    cuDriverGetVersion(*mut c_int);
    cuInit(c_uint);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetName(*mut u8, c_int, CUdevice);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxSetCurrent(CUcontext);
    cuCtxGetDevice(*mut CUdevice);
    cuStreamGetCtx(CUstream, *mut CUcontext);
    cuStreamCreate(*mut CUstream, c_uint);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, c_uint);
    cuStreamDestroy_v2(CUstream);
    cuModuleLoadDataEx(*mut CUmodule, *const c_char, c_uint, *mut CUjit_option, *mut *mut c_void);
    cuModuleLoadData(*mut CUmodule, *const u8);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    cuFuncSetAttribute(CUfunction, CUfunction_attribute, c_int);
    cuModuleUnload(CUmodule);
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemAllocManaged(*mut CUdeviceptr, usize, c_uint);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemFree_v2(CUdeviceptr);
    cuMemHostAlloc(*mut *mut u8, usize, c_uint);
    cuMemFreeHost(*mut u8);
    cuPointerGetAttributes(c_uint, *const CUpointer_attribute, *const *mut c_uint, CUdeviceptr);
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const u8, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut u8, CUdeviceptr, usize, CUstream);
    cuMemcpyDtoDAsync_v2(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemsetD32Async(CUdeviceptr, c_uint, usize, CUstream);
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream,
        *mut *const c_void, *mut *mut c_void
    );
    cuGraphCreate(*mut CUgraph, c_uint);
    cuGraphAddKernelNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_KERNEL_NODE_PARAMS_st
    );
    cuGraphAddMemcpyNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMCPY3D_st, CUcontext
    );
    cuGraphAddMemsetNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMSET_NODE_PARAMS_st,
        CUcontext
    );
    cuGraphInstantiate_v2(*mut CUgraphExec, CUgraph, *mut CUgraphNode, *mut c_char, usize);
    cuGraphLaunch(CUgraphExec, CUstream);
    cuGraphExecDestroy(CUgraphExec);
    cuGraphDestroy(CUgraph);
    cuEventCreate(*mut CUevent, c_uint);
    cuEventRecord(CUevent, CUstream);
    cuEventQuery(CUevent);
    cuEventSynchronize(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
    cuEventDestroy_v2(CUevent);
    [optional]
    cuMemPrefetchAsync(CUdeviceptr, usize, CUdevice, CUstream);
    cuGraphConditionalHandleCreate(*mut u64, CUgraph, CUcontext, c_uint, c_uint);
    cuGraphAddNode(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *mut CUgraphNodeParams);
}

impl Driver {
    /// The driver, which is started on the first call.
    pub(crate) fn get() -> Result<&'static Driver, DriverError> {
        static DRIVER: OnceLock<Result<Driver, String>> = OnceLock::new();
        DRIVER
            .get_or_init(Driver::start)
            .as_ref()
            .map_err(|why| DriverError::Unavailable(why.clone()))
    }

    fn start() -> Result<Driver, String> {
        static LIBRARY: OnceLock<Library> = OnceLock::new();
        // SAFETY: this loads NVIDIA's library, whose initialisers we have to trust.
        let library = LIBRARIES.iter().find_map(|name| unsafe { Library::new(*name) }.ok());
        let library =
            library.ok_or("NVIDIA's driver is not installed: its CUDA library was not found")?;
        // SAFETY: it has the name of NVIDIA's library.
        let driver =
            unsafe { Driver::look_up(LIBRARY.get_or_init(|| library)) }.map_err(|name| {
                format!("NVIDIA's driver is too old, since it lacks `{name}`: update it")
            })?;
        let version = driver.version().map_err(|error| error.to_string())?;
        if version < OLDEST_VERSION {
            let (found, needed) = (version_text(version), version_text(OLDEST_VERSION));
            return Err(format!(
                "NVIDIA's driver is too old: it has {found}, and {needed} is needed"
            ));
        }
        // SAFETY: the flags must be zero.
        match unsafe { (driver.cuInit)(0) } {
            SUCCESS => Ok(driver),
            NO_DEVICE => Err("NVIDIA's driver found no GPU".into()),
            status => Err(format!("NVIDIA's driver did not start: {}", driver.name_of(status))),
        }
    }

    pub(crate) fn version(&self) -> Result<c_int, DriverError> {
        let mut version = 0;
        // SAFETY: the pointer is valid for the call.
        unsafe { call!(self, cuDriverGetVersion(&mut version)) }?;
        Ok(version)
    }

    #[inline]
    pub(crate) fn check(&self, call: &'static str, status: Status) -> Result<(), DriverError> {
        match status {
            SUCCESS => Ok(()),
            OUT_OF_MEMORY => Err(DriverError::OutOfMemory),
            _ => Err(DriverError::Call { call, code: self.name_of(status), log: String::new() }),
        }
    }

    #[cold]
    fn name_of(&self, status: Status) -> String {
        let mut name = std::ptr::null();
        // SAFETY: on success the driver gives a static string that ends in a zero.
        unsafe {
            if (self.cuGetErrorName)(status, &mut name) == SUCCESS && !name.is_null() {
                return CStr::from_ptr(name).to_string_lossy().into_owned();
            }
        }
        format!("error {status}")
    }
}

pub(crate) fn version_text(version: c_int) -> String {
    format!("CUDA {}.{}", version / 1000, version % 1000 / 10)
}

/// The text that the driver left in a buffer of zeros.
pub(crate) fn text_in(buffer: &[u8]) -> String {
    let end = buffer.iter().position(|&byte| byte == 0).unwrap_or(buffer.len());
    String::from_utf8_lossy(&buffer[..end]).trim().to_owned()
}
