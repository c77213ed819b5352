//! Reuse of device memory.
//!
//! A device has one ordered queue, so memory can go to its next user while work on it is queued.

use super::{Device, Memory, Span};
use crate::{DeviceKind, Error, Result, headroom, lock};
use std::collections::VecDeque;

/// Searching more than this many blocks would take longer than the driver does.
const MAX_IDLE_BLOCKS: usize = 256;

/// Memory that has been freed, the oldest first.
#[derive(Default)]
pub(super) struct Pool {
    idle: VecDeque<Block>,
    idle_bytes: u64,
    used_bytes: u64,
    most_used_bytes: u64,
}

struct Block {
    memory: Memory,
    size: u64,
}

/// Device memory, with unspecified contents, that goes back to the pool when it is dropped.
pub(crate) struct Lease {
    device: Device,
    block: Option<Block>,
    size: u64,
    /// Whether the memory is the program's own or is unified, and so not the pool's.
    borrowed: bool,
}

impl Lease {
    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    /// The bytes that were asked for.
    pub(crate) fn span(&self) -> Span<'_> {
        let memory = &self.block.as_ref().expect("only `drop` takes the block").memory;
        Span { memory, offset: 0, size: self.size }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(block) = self.block.take().filter(|_| !self.borrowed) else { return };
        let capacity = self.device.0.info.memory;
        let mut pool = lock(&self.device.0.pool);
        pool.used_bytes -= block.size;
        pool.idle_bytes += block.size;
        pool.idle.push_back(block);
        let excess = pool.remove_excess(capacity);
        // A driver may wait for its queue before it frees memory, so not under the lock.
        drop(pool);
        drop(excess);
    }
}

impl Pool {
    /// The smallest block that holds `size` bytes with little to spare.
    fn take(&mut self, size: u64) -> Option<Block> {
        let fits = |block: &Block| block.size >= size && block.size - size <= size / 8;
        let newest_first = self.idle.iter().enumerate().rev().filter(|(_, block)| fits(block));
        let (position, _) = newest_first.min_by_key(|(_, block)| block.size)?;
        let block = self.idle.remove(position)?;
        self.idle_bytes -= block.size;
        Some(block)
    }

    /// Keeps no more idle than the program has ever used at once, and leaves most of the device to
    /// other libraries and processes.
    fn remove_excess(&mut self, capacity: Option<u64>) -> Vec<Block> {
        // A device that does not tell its size has at least what was used. A sort's spare array is half.
        let guess = (self.most_used_bytes / 2).clamp(1 << 30, 4 << 30);
        let limit = self.most_used_bytes.max(64 << 20).min(capacity.map_or(guess, |all| all / 4));
        let mut excess = Vec::new();
        while (self.idle_bytes > limit || self.idle.len() > MAX_IDLE_BLOCKS)
            && let Some(oldest) = self.idle.pop_front()
        {
            self.idle_bytes -= oldest.size;
            excess.push(oldest);
        }
        excess
    }
}

/// Rounds small sizes to few classes, so that they match more often, and wastes little on large ones.
fn block_size(size: u64) -> Option<u64> {
    const STEP: u64 = 64 << 10;
    if size <= STEP {
        Some(size.max(256).next_power_of_two())
    } else {
        size.checked_next_multiple_of(STEP)
    }
}

impl Device {
    /// Takes `size` bytes, which may be none, from the pool or else from the driver.
    pub(crate) fn lease(&self, size: u64) -> Result<Lease> {
        let out_of_memory = Error::OutOfMemory { bytes: Some(size) };
        let capacity = self.0.info.memory.unwrap_or(isize::MAX as u64);
        let Some(rounded) = block_size(size).filter(|_| size <= capacity) else {
            return Err(out_of_memory);
        };
        let reused = lock(&self.0.pool).take(rounded);
        let block = match reused.map_or_else(|| self.allocate(rounded), Ok) {
            Err(Error::OutOfMemory { .. }) => return Err(out_of_memory),
            other => other?,
        };
        let mut pool = lock(&self.0.pool);
        pool.used_bytes += block.size;
        pool.most_used_bytes = pool.most_used_bytes.max(pool.used_bytes);
        Ok(Lease { device: self.clone(), block: Some(block), size, borrowed: false })
    }

    /// The host's memory, if kernels can use it where it is.
    ///
    /// # Safety
    /// As for `Backend::borrow_host`. For a buffer, the start must be a multiple of 16.
    pub(crate) unsafe fn borrow_host(&self, start: *mut u8, size: usize) -> Option<Lease> {
        // SAFETY: the caller keeps the same contract.
        let (memory, size) = (unsafe { self.driver().borrow_host(start, size) }?, size as u64);
        Some(self.lease_of(memory, size))
    }

    /// Memory that is not the pool's, and never goes there.
    pub(crate) fn lease_of(&self, memory: Memory, size: u64) -> Lease {
        Lease { device: self.clone(), block: Some(Block { memory, size }), size, borrowed: true }
    }

    /// Memory that the host can map, if the device has such.
    pub(crate) fn lease_unified(&self, size: u64) -> Result<Option<Lease>> {
        let out_of_memory = Error::OutOfMemory { bytes: Some(size) };
        let capacity = self.0.info.memory.unwrap_or(isize::MAX as u64);
        let Some(rounded) = size.checked_next_multiple_of(256).filter(|_| size <= capacity) else {
            return Err(out_of_memory);
        };
        let memory = match self.ask_driver(rounded, || self.driver().allocate_unified(rounded)) {
            Err(Error::OutOfMemory { .. }) => return Err(out_of_memory),
            other => other?,
        };
        Ok(memory.map(|memory| self.lease_of(memory, size)))
    }

    fn allocate(&self, size: u64) -> Result<Block> {
        Ok(Block { memory: self.ask_driver(size, || self.driver().allocate(size))?, size })
    }

    fn ask_driver<T>(&self, size: u64, allocate: impl Fn() -> Result<T>) -> Result<T> {
        // Queued work keeps freed memory alive, so a host that runs ahead would use it all.
        self.note_queued(size)?;
        let on_host = matches!(self.kind(), DeviceKind::Cpu | DeviceKind::Software);
        let ask_host = on_host && headroom::is_due(size);
        if ask_host {
            self.driver().finish()?;
        }
        let attempt = || match ask_host && !headroom::fits(size) {
            true => Err(Error::OutOfMemory { bytes: None }),
            false => allocate(),
        };
        self.making_room(attempt)
    }

    /// Tries an allocation, and if memory is short, tries again without the idle blocks.
    pub(crate) fn making_room<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        let first = attempt();
        let Err(Error::OutOfMemory { .. }) = first else { return first };
        let mut pool = lock(&self.0.pool);
        pool.idle_bytes = 0;
        let idle = std::mem::take(&mut pool.idle);
        drop(pool);
        drop(idle);
        self.driver().finish()?;
        attempt()
    }
}
