//! Lets each core add up its own copy of an array that threads only add to, such as a histogram.

use anykern_core::ir::Cell;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// A binding that is [summed](crate::analysis::Role::Summed).
#[derive(Clone, Copy)]
pub(crate) struct Sum {
    /// Its position among those that the code uses.
    pub(crate) binding: usize,
    pub(crate) address: usize,
    pub(crate) cell: Cell,
    /// The number of its cells.
    pub(crate) len: usize,
}

/// What one core has added.
pub(crate) struct Subtotals {
    sum: Sum,
    words: Vec<u64>,
}

/// The most cells for which a copy is quicker than locks, since it stays in the cache.
const MAX_CELLS: usize = 1 << 20;

impl Sum {
    /// The bits that change no sum. For floats that is −0.
    fn nothing(self) -> u64 {
        if self.cell.ty().is_float() { 1 << (self.cell.ty().bits() - 1) } else { 0 }
    }

    /// A copy for a core that will run so many threads, if that pays and there is room.
    pub(crate) fn subtotals(self, threads: u64) -> Option<Subtotals> {
        if self.len > MAX_CELLS || self.len as u64 > threads {
            return None;
        }
        let (mut words, size) = (Vec::new(), self.cell.size() as usize);
        let count = (self.len * size).div_ceil(8);
        words.try_reserve_exact(count).ok()?;
        words.resize(count, self.nothing() | self.nothing().rotate_left(8 * size as u32));
        Some(Subtotals { sum: self, words })
    }
}

impl Subtotals {
    pub(crate) fn start(&mut self) -> *mut u8 {
        self.words.as_mut_ptr().cast()
    }

    /// Adds them to the binding.
    ///
    /// # Safety
    /// The launch must still be under way.
    pub(crate) unsafe fn hand_in(self) {
        let Sum { address, cell, len, .. } = self.sum;
        let per_word = 8 / cell.size() as usize;
        for n in 0..len {
            let bits = self.words[n / per_word] >> (32 * (n % per_word)) & cell.ty().mask();
            if bits == self.sum.nothing() {
                continue;
            }
            let total = ptr::with_exposed_provenance_mut::<u8>(address + n * cell.size() as usize);
            // SAFETY: the kernel meant to add to this cell, and others only do so atomically.
            unsafe { add(total, cell, bits) };
        }
    }
}

/// # Safety
/// `total` must be a cell that is aligned, and is only accessed atomically.
unsafe fn add(total: *mut u8, cell: Cell, bits: u64) {
    if cell.size() == 4 {
        // SAFETY: the caller's promise.
        let (total, bits) = (unsafe { AtomicU32::from_ptr(total.cast()) }, bits as u32);
        total.update(Relaxed, Relaxed, |old| match cell {
            Cell::F32 => (f32::from_bits(old) + f32::from_bits(bits)).to_bits(),
            _ => old.wrapping_add(bits),
        });
    } else {
        // SAFETY: the caller's promise.
        let total = unsafe { AtomicU64::from_ptr(total.cast()) };
        total.update(Relaxed, Relaxed, |old| match cell {
            Cell::F64 => (f64::from_bits(old) + f64::from_bits(bits)).to_bits(),
            _ => old.wrapping_add(bits),
        });
    }
}
