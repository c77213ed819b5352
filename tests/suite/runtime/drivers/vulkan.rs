//! A Vulkan driver that is lavapipe, but for a few functions that fail as they are told.

#![allow(non_snake_case)]

mod orders;

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::sync::OnceLock;

type LookUp = unsafe extern "C" fn(usize, *const c_char) -> usize;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

unsafe fn lavapipe(name: &CStr) -> *mut c_void {
    unsafe { dlsym(dlopen(c"libvulkan_lvp.so".as_ptr(), 1), name.as_ptr()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> i32 {
    let real = c"vk_icdNegotiateLoaderICDInterfaceVersion";
    unsafe { transmute::<_, extern "C" fn(*mut u32) -> i32>(lavapipe(real))(version) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdGetInstanceProcAddr(instance: usize, name: *const c_char) -> usize {
    unsafe {
        wrapped(
            name,
            transmute::<_, LookUp>(lavapipe(c"vk_icdGetInstanceProcAddr"))(instance, name),
        )
    }
}

static DEVICE_LOOK_UP: OnceLock<usize> = OnceLock::new();

unsafe extern "C" fn device_look_up(device: usize, name: *const c_char) -> usize {
    unsafe { wrapped(name, transmute::<_, LookUp>(*DEVICE_LOOK_UP.wait())(device, name)) }
}

macro_rules! failing {
    ($($name:ident($($argument:ident)*) $order:literal => $status:literal;)*) => {
        /// What to give the loader in place of lavapipe's function.
        unsafe fn wrapped(name: *const c_char, real: usize) -> usize {
            match unsafe { CStr::from_ptr(name) }.to_str().unwrap() {
                _ if real == 0 => 0,
                "vkGetDeviceProcAddr" => (DEVICE_LOOK_UP.set(real), device_look_up as *const () as usize).1,
                $(stringify!($name) => {
                    static REAL: OnceLock<usize> = OnceLock::new();
                    unsafe extern "C" fn wrapper($($argument: usize),*) -> i32 {
                        let real = unsafe { transmute::<_, extern "C" fn($($argument: usize),*) -> i32>(*REAL.wait()) };
                        if orders::told($order) { $status } else { real($($argument),*) }
                    }
                    (REAL.set(real), wrapper as *const () as usize).1
                })*
                _ => real,
            }
        }
    };
}

failing! {
    vkEnumeratePhysicalDevices(a b c) "no list" => -3;
    vkCreateDevice(a b c d) "busy" => -3;
    vkCreateComputePipelines(a b c d e f) "failed build" => -13;
    vkQueueSubmit(a b c d) "lost" => -4;
    vkWaitSemaphores(a b c) "lost" => -4;
    vkGetSemaphoreCounterValue(a b c) "lost" => -4;
}
