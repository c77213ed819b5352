//! Pages that are mapped with `MAP_JIT`, the only kind that the hardened runtime lets a program fill.

use libc::{MAP_ANON, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE, c_void};
use std::ops::Deref;
use std::{io, ptr, slice};

pub(super) const REMEDY: &str =
    ". With the hardened runtime, it needs the entitlement com.apple.security.cs.allow-jit";

#[derive(Debug)]
pub(super) struct Pages {
    start: *mut c_void,
    size: usize,
}

// SAFETY: it owns its mapping, which is only read once it has been filled.
unsafe impl Send for Pages {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pages {}

pub(super) fn with_code(bytes: &[u8]) -> io::Result<Pages> {
    let (rights, kind) = (PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT);
    // SAFETY: a new mapping replaces nothing.
    let start = unsafe { libc::mmap(ptr::null_mut(), bytes.len(), rights, kind, -1, 0) };
    if start == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    let pages = Pages { start, size: bytes.len() };
    // SAFETY: the mapping is as long as the bytes, and nothing else knows of it.
    unsafe { fill(start, bytes) }.map(|()| pages)
}

/// The rights of such pages are fixed. Each thread may either write them all or run them all.
#[cfg(target_arch = "aarch64")]
unsafe fn fill(start: *mut c_void, bytes: &[u8]) -> io::Result<()> {
    unsafe extern "C" {
        fn sys_icache_invalidate(start: *mut c_void, size: usize);
    }
    // SAFETY: the caller's promise. This thread runs no such page while it may write them.
    unsafe {
        libc::pthread_jit_write_protect_np(0);
        start.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        libc::pthread_jit_write_protect_np(1);
        sys_icache_invalidate(start, bytes.len());
    }
    Ok(())
}

#[cfg(not(target_arch = "aarch64"))]
unsafe fn fill(start: *mut c_void, bytes: &[u8]) -> io::Result<()> {
    // SAFETY: the caller's promise.
    let status = unsafe {
        start.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        libc::mprotect(start, bytes.len(), PROT_READ | PROT_EXEC)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the mapping is readable, and lives as long as this.
        unsafe { slice::from_raw_parts(self.start.cast(), self.size) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the mapping any more.
        unsafe { libc::munmap(self.start, self.size) };
    }
}
