//! The types of `cuda.h` that this crate uses, as CUDA 11 has them. Later drivers keep them.
//!
//! They are not taken from cudarc, which builds for exactly one version of CUDA and one way of
//! linking. A choice made here would clash with that of any program which uses cudarc itself.

#![allow(non_camel_case_types, non_snake_case, reason = "the names are the header's")]

use std::ffi::{c_int, c_uint, c_void};

pub(crate) type CUdevice = c_int;
pub(crate) type CUdeviceptr = u64;

macro_rules! handles {
    ($($name:ident: $object:ident),*) => {$(
        #[repr(C)]
        pub(crate) struct $object([u8; 0]);
        pub(crate) type $name = *mut $object;
    )*};
}

handles! {
    CUcontext: CUctx_st, CUstream: CUstream_st, CUevent: CUevent_st,
    CUmodule: CUmod_st, CUfunction: CUfunc_st,
    CUgraph: CUgraph_st, CUgraphNode: CUgraphNode_st, CUgraphExec: CUgraphExec_st
}

/// The driver only ever reads these, so each lists just the values that are passed.
macro_rules! enums {
    ($($name:ident { $($variant:ident = $value:literal),* $(,)? })*) => {$(
        #[repr(u32)]
        #[derive(Clone, Copy)]
        #[allow(clippy::enum_variant_names)]
        pub(crate) enum $name { $($variant = $value),* }
    )*};
}

enums! {
    CUdevice_attribute {
        CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT = 17,
        CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
        CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING = 41,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
        CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89,
    }
    CUevent_flags { CU_EVENT_DEFAULT = 0, CU_EVENT_DISABLE_TIMING = 2 }
    CUfunction_attribute {
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    }
    CUgraphConditionalNodeType { CU_GRAPH_COND_TYPE_WHILE = 1 }
    CUgraphNodeType { CU_GRAPH_NODE_TYPE_CONDITIONAL = 13 }
    CUjit_option {
        CU_JIT_ERROR_LOG_BUFFER = 5,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
        CU_JIT_GENERATE_LINE_INFO = 13,
    }
    CUmemorytype { CU_MEMORYTYPE_DEVICE = 2 }
    CUpointer_attribute { CU_POINTER_ATTRIBUTE_CONTEXT = 1, CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2 }
    CUstream_flags { CU_STREAM_NON_BLOCKING = 1 }
}

#[repr(C)]
pub(crate) struct CUDA_KERNEL_NODE_PARAMS_st {
    pub func: CUfunction,
    pub gridDimX: c_uint,
    pub gridDimY: c_uint,
    pub gridDimZ: c_uint,
    pub blockDimX: c_uint,
    pub blockDimY: c_uint,
    pub blockDimZ: c_uint,
    pub sharedMemBytes: c_uint,
    pub kernelParams: *mut *mut c_void,
    pub extra: *mut *mut c_void,
}

#[repr(C)]
pub(crate) struct CUDA_MEMCPY3D_st {
    pub srcXInBytes: usize,
    pub srcY: usize,
    pub srcZ: usize,
    pub srcLOD: usize,
    pub srcMemoryType: CUmemorytype,
    pub srcHost: *const c_void,
    pub srcDevice: CUdeviceptr,
    pub srcArray: *mut c_void,
    pub reserved0: *mut c_void,
    pub srcPitch: usize,
    pub srcHeight: usize,
    pub dstXInBytes: usize,
    pub dstY: usize,
    pub dstZ: usize,
    pub dstLOD: usize,
    pub dstMemoryType: CUmemorytype,
    pub dstHost: *mut c_void,
    pub dstDevice: CUdeviceptr,
    pub dstArray: *mut c_void,
    pub reserved1: *mut c_void,
    pub dstPitch: usize,
    pub dstHeight: usize,
    pub WidthInBytes: usize,
    pub Height: usize,
    pub Depth: usize,
}

#[repr(C)]
pub(crate) struct CUDA_MEMSET_NODE_PARAMS_st {
    pub dst: CUdeviceptr,
    pub pitch: usize,
    pub value: c_uint,
    pub elementSize: c_uint,
    pub width: usize,
    pub height: usize,
}

/// Of CUDA 12.3, with the member `conditional` of its union. What is reserved must be zeros.
#[repr(C)]
pub(crate) struct CUgraphNodeParams {
    pub r#type: CUgraphNodeType,
    pub reserved0: [c_int; 3],
    pub handle: u64,
    pub conditionalType: CUgraphConditionalNodeType,
    pub size: c_uint,
    pub phGraph_out: *mut CUgraph,
    pub ctx: CUcontext,
    pub reserved: [u64; 26],
}
