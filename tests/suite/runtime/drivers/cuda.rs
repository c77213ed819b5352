//! A stand-in for NVIDIA's library. It has memory, runs no kernel, and fails as it is told.

#![allow(non_snake_case)]

mod orders;

use orders::told;
use std::ffi::{c_char, c_int};

unsafe extern "C" {
    fn malloc(size: usize) -> *mut u8;
    fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn free(start: *mut u8);
}

macro_rules! functions {
    ($($(#[$attribute:meta])* $name:ident($($argument:ident: $ty:ty),*) $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($argument: $ty),*) -> u32 {
            if told("lost") && stringify!($name) != "cuGetErrorName" {
                // A code that no header has yet.
                return 12_345;
            }
            #[allow(unused_unsafe)]
            unsafe { $body };
            0
        }
    )*};
}

functions! {
    cuGetErrorName(status: u32, name: *mut *const c_char) {
        *name = match status {
            46 => c"CUDA_ERROR_DEVICE_UNAVAILABLE".as_ptr(),
            218 => c"CUDA_ERROR_INVALID_PTX".as_ptr(),
            803 => c"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH".as_ptr(),
            _ => return 1,
        }
    }
    cuDriverGetVersion(version: *mut c_int) { *version = if told("old driver") { 9020 } else { 12_040 } }
    cuInit() { if told("mismatch") { return 803 } else if told("no gpu") { return 100 } }
    cuDeviceGetCount(count: *mut c_int) { *count = 1 }
    cuDeviceGet(device: *mut c_int) { *device = 0 }
    cuDeviceGetName(name: *mut u8) { name.copy_from(b"Stand-in\0".as_ptr(), 9) }
    cuDeviceGetAttribute(value: *mut c_int, attribute: c_int) {
        const MAJOR_VERSION: c_int = 75;
        const CONCURRENT_MANAGED_ACCESS: c_int = 89;
        *value = match attribute {
            MAJOR_VERSION => if told("old gpu") { 3 } else { 8 },
            CONCURRENT_MANAGED_ACCESS => c_int::from(!told("no concurrent access")),
            _ => 0,
        }
    }
    cuDeviceTotalMem_v2(bytes: *mut usize) { *bytes = 1 << 30 }
    cuDevicePrimaryCtxRetain(context: *mut usize) { if told("busy") { return 46 } *context = 1 }
    cuDevicePrimaryCtxRelease_v2() {}
    cuCtxGetCurrent(context: *mut usize) { *context = 0 }
    cuCtxSetCurrent() {}
    cuCtxGetDevice(device: *mut c_int) { *device = 0 }
    cuCtxSynchronize() {}
    cuStreamGetCtx(_stream: usize, context: *mut usize) { *context = 1 }
    cuStreamCreate(stream: *mut usize) { *stream = 1 }
    cuStreamSynchronize() {}
    cuStreamWaitEvent() {}
    cuStreamDestroy_v2() {}
    cuModuleLoadDataEx(module: *mut usize, _ptx: usize, count: u32, options: *const u32, values: *const *mut u8) {
        const ERROR_LOG_BUFFER: u32 = 5;
        if told("failed build") {
            let log = (0..count as usize).find(|&n| *options.add(n) == ERROR_LOG_BUFFER).unwrap();
            values.add(log).read().copy_from(b"the stand-in's log\0".as_ptr(), 19);
            return 218;
        }
        *module = 1
    }
    cuModuleLoadData(module: *mut usize) { *module = 1 }
    cuModuleGetFunction(function: *mut usize) { *function = 1 }
    cuFuncGetAttribute() {}
    cuFuncSetAttribute() {}
    cuModuleUnload() {}
    cuMemAlloc_v2(start: *mut *mut u8, size: usize) { if told("full") { return 2 } *start = malloc(size) }
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize) { (*free, *total) = (1 << 20, 1 << 30) }
    cuMemAllocManaged(start: *mut *mut u8, size: usize) {
        println!("managed: {size}");
        *start = aligned_alloc(256, size)
    }
    cuMemFree_v2(start: *mut u8) { free(start) }
    cuMemHostAlloc(start: *mut *mut u8, size: usize) { if told("no pinning") { return 2 } *start = malloc(size) }
    cuMemFreeHost(start: *mut u8) { free(start) }
    cuPointerGetAttributes(count: u32, _asked: usize, answers: *const *mut u32, start: usize) {
        // Two are asked of memory that is to be wrapped, and the first is its kind.
        if count == 2 && start >= 4096 { **answers = 2 }
    }
    cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, size: usize) { to.copy_from(from, size) }
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, size: usize) { to.copy_from(from, size) }
    cuMemcpyDtoDAsync_v2(to: *mut u8, from: *const u8, size: usize) { to.copy_from(from, size) }
    cuMemsetD32Async(to: *mut u32, word: u32, count: usize) { to.write_bytes(word as u8, count) }
    #[cfg(not(incomplete))]
    cuLaunchKernel() { if told("graphs only") { return 1 } }
    cuGraphCreate() {}
    cuGraphAddKernelNode() {}
    cuGraphAddMemcpyNode() {}
    cuGraphAddMemsetNode() {}
    cuGraphInstantiate_v2() {}
    cuGraphLaunch() {}
    cuGraphExecDestroy() {}
    cuGraphDestroy() {}
    cuEventCreate(event: *mut usize) { *event = 1 }
    cuEventRecord() {}
    cuEventQuery() {}
    cuEventSynchronize() {}
    cuEventElapsedTime() {}
    cuEventDestroy_v2() {}
}
