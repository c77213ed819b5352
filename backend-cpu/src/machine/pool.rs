//! The constants that stand in front of a kernel's code.

use super::{Src, Width};
use rustc_hash::FxHashMap;

/// Whole vectors and tables, each stored once and aligned to a vector.
pub(crate) struct Pool {
    bytes: Vec<u8>,
    offsets: FxHashMap<Vec<u8>, u32>,
    vector_bytes: usize,
}

impl Pool {
    pub(crate) fn new(vector_bytes: usize) -> Self {
        Pool { bytes: Vec::new(), offsets: FxHashMap::default(), vector_bytes }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Adds bytes, padded to whole vectors.
    pub(crate) fn table(&mut self, bytes: Vec<u8>) -> Src {
        Src::Pool(*self.offsets.entry(bytes).or_insert_with_key(|bytes| {
            let start = self.bytes.len();
            self.bytes.extend(bytes);
            self.bytes.resize(self.bytes.len().next_multiple_of(self.vector_bytes), 0);
            start as u32
        }))
    }

    /// The vector whose lanes are the low bits of what `lane` gives for each position.
    pub(crate) fn vector(&mut self, width: Width, lane: impl Fn(usize) -> u64) -> Src {
        let mut bytes = Vec::with_capacity(self.vector_bytes);
        for position in 0..self.vector_bytes / width.bytes() {
            bytes.extend_from_slice(&lane(position).to_le_bytes()[..width.bytes()]);
        }
        self.table(bytes)
    }

    /// What every lane of a constant vector holds, if they are all equal.
    pub(crate) fn splatted(&self, width: Width, src: Src) -> Option<u64> {
        let Src::Pool(offset) = src else { return None };
        let vector = &self.bytes[offset as usize..][..self.vector_bytes];
        let first = &vector[..width.bytes()];
        let mut bits = [0; 8];
        bits[..first.len()].copy_from_slice(first);
        vector.chunks(first.len()).all(|lane| lane == first).then(|| u64::from_le_bytes(bits))
    }
}
