//! The system's OpenCL library, but for a few functions that fail as they are told.

#![allow(non_snake_case)]

mod orders;

use std::ffi::{c_char, c_void};

// What this library lacks is found in the one that it links to.
#[link(name = "libOpenCL.so.1", modifiers = "+verbatim")]
unsafe extern "C" {
    fn clUnloadCompiler() -> i32;
}

#[used]
static KEEP_THE_LINK: unsafe extern "C" fn() -> i32 = clUnloadCompiler;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

macro_rules! failing {
    ($($name:ident($($argument:ident)*) $order:literal => $status:literal;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: usize),*) -> i32 {
            if orders::told($order) {
                return $status;
            }
            unsafe {
                let name = concat!(stringify!($name), "\0");
                let real = dlsym(dlopen(c"libOpenCL.so.1".as_ptr(), 1), name.as_ptr().cast());
                std::mem::transmute::<_, extern "C" fn($($argument: usize),*) -> i32>(real)($($argument),*)
            }
        }
    )*};
}

failing! {
    clBuildProgram(a b c d e f) "failed build" => -11;
    clEnqueueNDRangeKernel(a b c d e f g h i) "lost" => -9999;
    clEnqueueReadBuffer(a b c d e f g h i) "lost" => -9999;
    clEnqueueWriteBuffer(a b c d e f g h i) "lost" => -9999;
    clWaitForEvents(a b) "lost" => -14;
}
