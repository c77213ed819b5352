//! Which rank has which part of an array.

use super::Cluster;
use crate::Result;
use anykern_runtime::support::shape_error;
use mpi::collective::CommunicatorCollectives;
use std::ops::Range;

/// Where the part of each rank starts, and then where the last one ends.
pub(super) struct Split(Vec<usize>);

impl Cluster {
    /// Tells every rank the length of every part.
    pub(super) fn split(&self, own: usize) -> Result<Split> {
        let mut ends = vec![0; 1 + self.ranks()];
        self.membership.peers().all_gather_into(&own, &mut ends[1..]);
        for rank in 0..self.ranks() {
            let overflow = || shape_error("Cluster", "the length of the whole array overflows");
            ends[rank + 1] = usize::checked_add(ends[rank], ends[rank + 1]).ok_or_else(overflow)?;
        }
        Ok(Split(ends))
    }
}

impl Split {
    pub(super) fn ranks(&self) -> usize {
        self.0.len() - 1
    }

    pub(super) fn total(&self) -> usize {
        self.0[self.ranks()]
    }

    pub(super) fn part(&self, rank: usize) -> Range<usize> {
        self.0[rank]..self.0[rank + 1]
    }

    /// The rank that has an element.
    pub(super) fn owner(&self, index: usize) -> usize {
        self.0.partition_point(|&start| start <= index) - 1
    }
}
