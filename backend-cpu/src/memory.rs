//! Allocations, and host memory that is used where it is.

use anykern_core::backend::{DriverError, Span};
use memmap2::MmapMut;
use smallvec::SmallVec;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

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
    users: RwLock<()>,
    /// At most one of these owns the bytes. Neither is touched again until it is dropped.
    _lines: Vec<CacheLine>,
    _pages: Option<MmapMut>,
}

// SAFETY: the bytes are reached only through `start`, by operations that have a [`Turn`].
unsafe impl Send for Memory {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory {}

impl Memory {
    pub(crate) fn allocate(size: u64) -> Result<Memory, DriverError> {
        let size = usize::try_from(size).map_err(|_| DriverError::OutOfMemory)?;
        if size < MAPPED_BYTES {
            let mut lines = CacheLine::allocate(size)?;
            let unowned = Memory::at(lines.as_mut_ptr().cast(), size);
            return Ok(Memory { _lines: lines, ..unowned });
        }
        let mut pages = MmapMut::map_anon(size).map_err(|_| DriverError::OutOfMemory)?;
        // Only advice: the memory works without it.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        let unowned = Memory::at(pages.as_mut_ptr(), size);
        Ok(Memory { _pages: Some(pages), ..unowned })
    }

    /// # Safety
    /// As for [`Backend::borrow_host`](anykern_core::backend::Backend::borrow_host).
    pub(crate) unsafe fn borrowed(start: *mut u8, size: usize) -> Memory {
        Memory::at(start, size)
    }

    fn at(start: *mut u8, size: usize) -> Memory {
        Memory { start, size, users: RwLock::new(()), _lines: Vec::new(), _pages: None }
    }
}

/// One operation's right to use its memories. Operations that share none, or only read what they
/// share, run side by side.
#[derive(Default)]
pub(crate) struct Turn<'a> {
    reading: SmallVec<[RwLockReadGuard<'a, ()>; 8]>,
    writing: SmallVec<[RwLockWriteGuard<'a, ()>; 8]>,
}

impl<'a> Turn<'a> {
    /// Takes each memory with whether it is written.
    pub(crate) fn take(uses: impl IntoIterator<Item = (&'a Memory, bool)>) -> Turn<'a> {
        let mut uses: SmallVec<[_; 8]> = uses.into_iter().collect();
        // All threads lock in one order, so none waits for one that waits for it.
        uses.sort_unstable_by_key(|&(memory, written)| (std::ptr::from_ref(memory), !written));
        uses.dedup_by_key(|(memory, _)| std::ptr::from_ref(*memory));
        let mut turn = Turn::default();
        for (Memory { users, .. }, written) in uses {
            match written {
                true => turn.writing.push(users.write().unwrap_or_else(PoisonError::into_inner)),
                false => turn.reading.push(users.read().unwrap_or_else(PoisonError::into_inner)),
            }
        }
        turn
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
