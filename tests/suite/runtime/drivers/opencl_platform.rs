//! An OpenCL driver whose platform exists, and whose GPU cannot be listed or described.

#![allow(non_snake_case)]

mod orders;

use std::ffi::{CStr, c_char};

const OUT_OF_RESOURCES: i32 = -5;

/// The loader finds an object's functions through its first word.
#[repr(C)]
struct Object(&'static Table);

#[repr(C)]
struct Table {
    platform_ids: usize,
    platform_info: unsafe extern "C" fn(usize, u32, usize, *mut u8, *mut usize) -> i32,
    device_ids: unsafe extern "C" fn(usize, u64, u32, *mut &Object, *mut u32) -> i32,
    others: [extern "C" fn() -> i32; 200],
}

static OBJECT: Object =
    Object(&Table { platform_ids: 0, platform_info, device_ids, others: [fail; 200] });

extern "C" fn fail() -> i32 {
    OUT_OF_RESOURCES
}

unsafe extern "C" fn list_one(room: u32, list: *mut &Object, count: *mut u32) -> i32 {
    unsafe {
        list.as_mut().filter(|_| room > 0).map(|first| *first = &OBJECT);
        count.as_mut().map(|count| *count = 1);
    }
    0
}

unsafe extern "C" fn device_ids(
    _: usize,
    _: u64,
    room: u32,
    list: *mut &Object,
    count: *mut u32,
) -> i32 {
    if orders::told("no list") { OUT_OF_RESOURCES } else { unsafe { list_one(room, list, count) } }
}

unsafe extern "C" fn platform_info(
    _: usize,
    what: u32,
    room: usize,
    to: *mut u8,
    size: *mut usize,
) -> i32 {
    let text = match what {
        0x901 => c"OpenCL 1.2 Stand-in",
        0x904 => c"cl_khr_icd",
        _ => c"Stand-in",
    };
    let text = text.to_bytes_with_nul();
    unsafe {
        if !to.is_null() {
            to.copy_from(text.as_ptr(), text.len().min(room));
        }
        size.as_mut().map(|size| *size = text.len());
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const () {
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"clIcdGetPlatformIDsKHR" => list_one as _,
        b"clGetPlatformInfo" => platform_info as _,
        _ => std::ptr::null(),
    }
}
