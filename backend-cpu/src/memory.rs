//! Allocations, and host memory that is used where it is.

use anykern_core::backend::{DriverError, Span};
use memmap2::MmapMut;

/// From this size on, pages come straight from the system, which clears each on its first use.
const MAPPED_BYTES: usize = 1 << 18;

/// The unit of alignment, so that no vector of a gang straddles two lines.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct CacheLine([u64; 8]);

impl CacheLine {
    /// Enough lines of zeros for this many bytes.
    pub(crate) fn allocate(bytes: usize) -> Result<Vec<CacheLine>, DriverError> {
        let (mut lines, count) = (Vec::new(), bytes.div_ceil(size_of::<CacheLine>()));
        lines.try_reserve_exact(count).map_err(|_| DriverError::OutOfMemory)?;
        lines.resize(count, CacheLine([0; 8]));
        Ok(lines)
    }
}

/// Memory of the CPU device.
#[derive(Debug)]
pub struct Memory {
    start: *mut u8,
    size: usize,
    /// At most one of these owns the bytes. Neither is touched again until it is dropped.
    _lines: Vec<CacheLine>,
    _pages: Option<MmapMut>,
}

// SAFETY: the bytes are reached only through `start`, by the one operation that holds the queue.
unsafe impl Send for Memory {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory {}

impl Memory {
    pub(crate) fn allocate(size: u64) -> Result<Memory, DriverError> {
        let size = usize::try_from(size).map_err(|_| DriverError::OutOfMemory)?;
        if size < MAPPED_BYTES {
            let mut lines = CacheLine::allocate(size)?;
            return Ok(Memory {
                start: lines.as_mut_ptr().cast(),
                size,
                _lines: lines,
                _pages: None,
            });
        }
        let mut pages = MmapMut::map_anon(size).map_err(|_| DriverError::OutOfMemory)?;
        // Only advice: the memory works without it.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Ok(Memory { start: pages.as_mut_ptr(), size, _lines: Vec::new(), _pages: Some(pages) })
    }

    /// # Safety
    /// As for [`Backend::borrow_host`](anykern_core::backend::Backend::borrow_host).
    pub(crate) unsafe fn borrowed(start: *mut u8, size: usize) -> Memory {
        Memory { start, size, _lines: Vec::new(), _pages: None }
    }
}

/// The first byte of a span, all of which is then known to be inside its allocation.
pub(crate) fn start_of(
    Span { memory, offset, size }: Span<'_, Memory>,
) -> Result<*mut u8, DriverError> {
    match offset.checked_add(size) {
        Some(end) if end <= memory.size as u64 => Ok(memory.start.wrapping_add(offset as usize)),
        _ => Err(DriverError::Bug(format!(
            "{size} bytes at {offset} are outside an allocation of {}",
            memory.size
        ))),
    }
}
