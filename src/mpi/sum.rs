//! Sums and extremes over all ranks.
//!
//! `algo::sum` adds blocks of elements in a tree of adjacent pairs, so its sum of a subtree's
//! elements is that subtree's total. Each rank sums the largest subtrees that lie within its part.
//! A block that is cut between ranks goes to the first of them. Then all add the top of the tree.

use super::split::Split;
use super::{Cluster, Trouble, bytes_of};
use crate::{Array, BufferSlice, Number, Result, Summable, algo};
use anykern_core::types::{CellAt, DataType, Primitive};
use anykern_runtime::support::{check_limit, decode_one, empty_error};
use mpi::collective::{CommunicatorCollectives, SystemOperation};
use mpi::point_to_point::{Destination, Source};
use mpi::request::WaitGuard;
use std::ops::Range;

const BLOCK: usize = anykern_core::mapping::BLOCK as usize;

impl Cluster {
    /// The sum of all ranks' parts, on every rank.
    ///
    /// It has the bits of [`algo::sum`] of the parts joined in the order of the ranks, however many
    /// there are and wherever they are cut. A part may be empty. The devices do the work, and each
    /// rank sends less than 4,096 of its elements to another.
    pub fn sum<T: Summable>(&self, part: &(impl Array<T> + ?Sized)) -> Result<T> {
        let part = self.open("sum", part)?;
        let (part, size) = (part.flat(), T::LAYOUT.size);
        let split = self.split(part.len())?;
        if split.total() == 0 || size == 0 {
            return decode_one(&vec![0; size], 0);
        }
        let mut subtrees = Vec::new();
        climb(&split, 0..split.total(), &mut |subtree| subtrees.push(subtree), &|(), ()| ());
        let longest = (subtrees.len().max(BLOCK) as u64).saturating_mul(size as u64);
        check_limit("bytes in one message", longest, mpi::Count::MAX as u64)?;

        let (own, mut trouble) = (split.part(self.rank()), Trouble::default());
        let cut_block = self.mend(bytes_of(part), size, &split, &mut trouble);
        let mut found = vec![0; subtrees.len() * size];
        for (subtree, found) in subtrees.iter().zip(found.chunks_mut(size)) {
            let sum = || -> Result<T> {
                if subtree.end <= own.end {
                    return algo::sum(
                        &part.slice(subtree.start - own.start..subtree.end - own.start)?,
                    );
                }
                let block = part.device().upload(&cut_block)?;
                algo::sum(&block.slice(..)?.__regrouped::<T>().expect("it has whole elements"))
            };
            if own.contains(&subtree.start) {
                trouble.attempt(|| sum().map(|sum| sum.__encode(found)));
            }
        }
        trouble.settle(self)?;

        let mut totals = vec![0u8; found.len()];
        self.membership.peers().all_reduce_into(&found, &mut totals, SystemOperation::bitwise_or());
        let (mut totals, cells) = (totals.chunks(size), DataType::of::<T>().cells());
        let mut next = |_| totals.next().expect("each subtree has a total").to_vec();
        decode_one(&climb(&split, 0..split.total(), &mut next, &|a, b| add(&cells, a, &b)), 0)
    }

    /// The least number in all ranks' parts, on every rank, by the rules of [`algo::min`].
    ///
    /// # Errors
    /// At least one part must have elements.
    pub fn min<T: Number>(&self, part: &(impl Array<T> + ?Sized)) -> Result<T> {
        self.extreme("min", self.open("min", part)?.flat(), |x| algo::min(&x))
    }

    /// The greatest number in all ranks' parts, as for [`min`](Cluster::min).
    ///
    /// # Errors
    /// At least one part must have elements.
    pub fn max<T: Number>(&self, part: &(impl Array<T> + ?Sized)) -> Result<T> {
        self.extreme("max", self.open("max", part)?.flat(), |x| algo::max(&x))
    }

    fn extreme<T: Number>(
        &self,
        method: &str,
        part: BufferSlice<'_, T>,
        pick: fn(BufferSlice<'_, T>) -> Result<T>,
    ) -> Result<T> {
        let own = self.agree((!part.is_empty()).then(|| pick(part)).transpose())?;
        let size = <Option<T> as crate::DeviceType>::LAYOUT.size;
        let (mut bytes, mut all) = (vec![0u8; size], vec![0u8; size * self.ranks()]);
        crate::DeviceType::__encode(&own, &mut bytes);
        self.membership.peers().all_gather_into(&bytes, &mut all);

        let found = all.chunks(size).filter_map(|bytes| decode_one(bytes, 0).transpose());
        self.agree(found.collect::<Result<Vec<T>>>().and_then(|found| match found[..] {
            [] => Err(empty_error(&format!("Cluster::{method}"))),
            _ => pick(part.device().upload(&found)?.slice(..)?),
        }))
    }

    /// Brings each block that is cut to its first rank, and gives the bytes of this rank's, if any.
    fn mend(
        &self,
        part: BufferSlice<'_, u8>,
        size: usize,
        split: &Split,
        trouble: &mut Trouble,
    ) -> Vec<u8> {
        let own = split.part(self.rank());
        let mut fetch = |elements: Range<usize>| {
            let [start, end] = [elements.start, elements.end].map(|at| (at - own.start) * size);
            let mut bytes = vec![0u8; end - start];
            trouble.attempt(|| part.slice(start..end)?.copy_to(&mut bytes));
            bytes
        };
        let head = head_of(own.clone());
        // The last block that begins in this part is cut if a later rank has some of it.
        let last = (own.end / BLOCK * BLOCK).max(head.end)..own.end;
        let is_cut = !last.is_empty() && own.end < split.total();
        let (head, mut block) =
            (fetch(head), if is_cut { fetch(last.clone()) } else { Vec::new() });

        mpi::request::scope(|scope| {
            let _sending = (!head.is_empty()).then(|| {
                let first = self.peer(split.owner(own.start / BLOCK * BLOCK));
                WaitGuard::from(first.immediate_send(scope, &head))
            });
            let later = (self.rank() + 1..self.ranks()).map(|rank| (rank, split.part(rank)));
            let sharing = later.take_while(|(_, part)| is_cut && part.start - last.start < BLOCK);
            for (rank, part) in sharing.filter(|(_, part)| !part.is_empty()) {
                let start = block.len();
                block.resize(start + head_of(part).len() * size, 0);
                self.peer(rank).receive_into(&mut block[start..]);
            }
        });
        block
    }
}

/// The elements of a part that are in a block which begins before it.
fn head_of(part: Range<usize>) -> Range<usize> {
    part.start..part.end.min(part.start.next_multiple_of(BLOCK))
}

/// Goes up the tree over some elements, from its blocks and the subtrees that one rank has whole.
fn climb<R>(
    split: &Split,
    elements: Range<usize>,
    subtree: &mut impl FnMut(Range<usize>) -> R,
    join: &impl Fn(R, R) -> R,
) -> R {
    if elements.len() <= BLOCK || split.owner(elements.start) == split.owner(elements.end - 1) {
        return subtree(elements);
    }
    let middle = elements.start + (1 << (elements.len() - 1).ilog2());
    let left = climb(split, elements.start..middle, subtree, join);
    join(left, climb(split, middle..elements.end, subtree, join))
}

/// Adds two values as a device stores them.
fn add(cells: &[CellAt], mut a: Vec<u8>, b: &[u8]) -> Vec<u8> {
    for &CellAt { offset, primitive } in cells {
        let place = offset..offset + primitive.bits() as usize / 8;
        let [x, y] = [&a[..], b].map(|value| primitive.cell().read(&value[offset..]));
        let sum = match primitive {
            Primitive::F32 => {
                (f32::from_bits(x as u32) + f32::from_bits(y as u32)).to_bits().into()
            }
            Primitive::F64 => (f64::from_bits(x) + f64::from_bits(y)).to_bits(),
            _ => x.wrapping_add(y),
        };
        a[place.clone()].copy_from_slice(&sum.to_le_bytes()[..place.len()]);
    }
    a
}
