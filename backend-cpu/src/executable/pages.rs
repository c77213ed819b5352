//! Pages that are first writable, and then executable instead.

use memmap2::{Mmap, MmapMut};
use std::io;

pub(super) type Pages = Mmap;

pub(super) const REMEDY: &str = "";

pub(super) fn with_code(bytes: &[u8]) -> io::Result<Pages> {
    let mut pages = MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(bytes);
    let pages = pages.make_exec()?;
    flush_instruction_caches(&pages)?;
    Ok(pages)
}

/// Windows asks for this on every processor.
#[cfg(windows)]
fn flush_instruction_caches(code: &[u8]) -> io::Result<()> {
    use std::os::windows::raw::HANDLE;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetCurrentProcess() -> HANDLE;
        fn FlushInstructionCache(process: HANDLE, start: *const u8, size: usize) -> i32;
    }
    // SAFETY: the bytes are this process's own.
    match unsafe { FlushInstructionCache(GetCurrentProcess(), code.as_ptr(), code.len()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Arm's instruction caches do not see stores. The code must start a line.
#[cfg(all(target_arch = "aarch64", not(windows)))]
fn flush_instruction_caches(code: &[u8]) -> io::Result<()> {
    use std::arch::asm;
    // SAFETY: the system lets programs use these instructions on their own memory, and they change
    // no value in it.
    unsafe {
        let caches: usize;
        asm!("mrs {}, ctr_el0", out(reg) caches, options(nomem, nostack));
        for line in code.chunks(4 << (caches >> 16 & 15)) {
            asm!("dc cvau, {}", in(reg) line.as_ptr(), options(nostack));
        }
        asm!("dsb ish", options(nostack));
        for line in code.chunks(4 << (caches & 15)) {
            asm!("ic ivau, {}", in(reg) line.as_ptr(), options(nostack));
        }
        asm!("dsb ish", options(nostack));
    }
    Ok(())
}

#[cfg(not(any(target_arch = "aarch64", windows)))]
fn flush_instruction_caches(_: &[u8]) -> io::Result<()> {
    Ok(())
}
