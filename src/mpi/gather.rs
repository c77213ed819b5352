//! Brings a whole array to one rank.

use super::{Cluster, PIECE, Trouble, bytes_of};
use crate::{Array, DeviceType, Result};
use anykern_runtime::support::{decode_one, memory_error};
use mpi::point_to_point::{Destination, Source};

impl Cluster {
    /// All ranks' parts, joined in the order of the ranks, on rank 0. The others get `None`.
    pub fn gather<T: DeviceType>(&self, part: &(impl Array<T> + ?Sized)) -> Result<Option<Vec<T>>> {
        let part = self.open("gather", part)?;
        let (split, size) = (self.split(part.flat().len())?, T::LAYOUT.size);
        let (own, is_root, mut whole) = (bytes_of(part.flat()), self.rank() == 0, Vec::new());
        let reserved = whole.try_reserve_exact(if is_root { split.total() } else { 0 });
        let bytes = (split.total() as u64).saturating_mul(size_of::<T>() as u64);
        self.agree(reserved.map_err(|_| memory_error(bytes)))?;

        let (step, mut room, mut trouble) =
            (PIECE.div_ceil(size.max(1)), Vec::new(), Trouble::default());
        for rank in (0..self.ranks()).filter(|&rank| is_root || rank == self.rank()) {
            let len = split.part(rank).len();
            for first in (0..len).step_by(step) {
                let count = step.min(len - first);
                room.resize(count * size, 0u8);
                if rank == self.rank() {
                    trouble.attempt(|| {
                        own.slice(first * size..(first + count) * size)?.copy_to(&mut room)
                    });
                } else {
                    self.peer(rank).receive_into(&mut room);
                }
                if !is_root {
                    self.peer(0).send(&room);
                    continue;
                }
                trouble.attempt(|| {
                    (0..count).try_for_each(|nth| {
                        decode_one(&room[nth * size..], whole.len()).map(|value| whole.push(value))
                    })
                });
            }
        }
        trouble.settle(self).map(|()| is_root.then_some(whole))
    }
}
