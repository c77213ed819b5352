//! A Vulkan driver that is lavapipe, but for calls that a test wants to fail.
//!
//! While the folder `STAND_IN_FAULTS` holds a file with a function's name, that function returns
//! the code in the file. The tests compile this with `rustc`, as a shared library.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

type Pointer = *mut c_void;
type Lookup = unsafe extern "C" fn(Pointer, *const c_char) -> Pointer;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> Pointer;
    fn dlsym(library: Pointer, name: *const c_char) -> Pointer;
}

static DEVICE_LOOKUP: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

fn lavapipe(symbol: &CStr) -> Pointer {
    const RTLD_NOW: c_int = 2;
    // SAFETY: both names end in a zero.
    let library = unsafe { dlopen(c"libvulkan_lvp.so".as_ptr(), RTLD_NOW) };
    assert!(!library.is_null(), "lavapipe is not installed");
    // SAFETY: as above.
    unsafe { dlsym(library, symbol.as_ptr()) }
}

fn fault(function: &str) -> Option<i32> {
    let folder = std::path::PathBuf::from(std::env::var_os("STAND_IN_FAULTS")?);
    std::fs::read_to_string(folder.join(function)).ok()?.parse().ok()
}

/// Puts a function of our own in front of one of lavapipe's, if it is among those that can fail.
fn wrapped(name: &CStr, real: Pointer) -> Pointer {
    macro_rules! can_fail {
        ($($function:ident($($arg:ident: $ty:ty),*);)*) => {$(
            if name.to_bytes() == stringify!($function).as_bytes() {
                static REAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
                unsafe extern "C" fn wrapper($($arg: $ty),*) -> i32 {
                    // SAFETY: this is the function's signature, and the arguments are the caller's.
                    fault(stringify!($function)).unwrap_or_else(|| unsafe {
                        transmute::<_, unsafe extern "C" fn($($ty),*) -> i32>(REAL.load(Relaxed))($($arg),*)
                    })
                }
                REAL.store(real, Relaxed);
                return wrapper as Pointer;
            }
        )*};
    }
    if real.is_null() {
        return real;
    }
    can_fail! {
        vkCreateInstance(info: Pointer, allocator: Pointer, out: Pointer);
        vkEnumeratePhysicalDevices(instance: Pointer, count: Pointer, out: Pointer);
        vkCreateDevice(adapter: Pointer, info: Pointer, allocator: Pointer, out: Pointer);
        vkAllocateMemory(device: Pointer, info: Pointer, allocator: Pointer, out: Pointer);
        vkCreateComputePipelines(device: Pointer, cache: u64, count: u32, infos: Pointer, allocator: Pointer, out: Pointer);
        vkQueueSubmit(queue: Pointer, count: u32, batches: Pointer, fence: u64);
        vkWaitSemaphores(device: Pointer, info: Pointer, timeout: u64);
        vkGetSemaphoreCounterValue(device: Pointer, semaphore: u64, out: Pointer);
    }
    if name == c"vkGetDeviceProcAddr" {
        DEVICE_LOOKUP.store(real, Relaxed);
        return device_lookup as Pointer;
    }
    real
}

unsafe fn look_up(real: Pointer, handle: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: `real` is one of Vulkan's two lookups, and the arguments are the loader's.
    unsafe { wrapped(CStr::from_ptr(name), transmute::<Pointer, Lookup>(real)(handle, name)) }
}

unsafe extern "C" fn device_lookup(device: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: `wrapped` stored the lookup before it handed this function out.
    unsafe { look_up(DEVICE_LOOKUP.load(Relaxed), device, name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdGetInstanceProcAddr(instance: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: every driver exports this lookup.
    unsafe { look_up(lavapipe(c"vk_icdGetInstanceProcAddr"), instance, name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> i32 {
    let real = lavapipe(c"vk_icdNegotiateLoaderICDInterfaceVersion");
    // SAFETY: this is its signature.
    unsafe { transmute::<Pointer, unsafe extern "C" fn(*mut u32) -> i32>(real)(version) }
}
