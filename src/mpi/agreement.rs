//! Gives a call the same outcome on all ranks. While all is well, that takes one vote.
//!
//! A ballot has a flag for a rank that leaves, a flag for one that has failed, and a hash of the
//! call with its complement. The greatest of those two are complements only if all calls are alike.

use super::session::{Ballot, Membership, refuse_if_ended};
use crate::Result;
use anykern_runtime::support::{rank_error, shape_error};
use mpi::collective::Root;
use mpi::topology::Communicator;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

impl Membership {
    /// Returns `outcome` if it is `Ok` on all ranks, and they all describe their `call` alike.
    pub(super) fn agree<T>(&self, call: &str, outcome: Result<T>) -> Result<T> {
        refuse_if_ended()?;
        let text = outcome.as_ref().err().map(ToString::to_string);
        let others = self.compare(call, text.as_deref());
        outcome.and_then(|value| others.map(|()| value))
    }

    pub(super) fn last_ballot(&self) -> Ballot {
        [self.flag(true), 0, 0, 0]
    }

    fn compare(&self, call: &str, failure: Option<&str>) -> Result<()> {
        self.refuse_if_gone()?;
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(call) as i64;
        let [gone, failed, most, least] = self.vote([0, self.flag(failure.is_some()), hash, !hash]);
        self.gone.set(self.lowest(gone));
        self.refuse_if_gone()?;
        if let Some(rank) = self.lowest(failed) {
            return Err(rank_error(rank, self.text_of(rank, failure.unwrap_or_default())));
        } else if most == !least {
            return Ok(());
        }
        // Programs from different compilers may hash one text differently.
        let first = self.text_of(0, call);
        let [_, differing, ..] = self.vote([0, self.flag(first != call), 0, 0]);
        self.lowest(differing).map_or(Ok(()), |rank| {
            let other = self.text_of(rank, call);
            Err(shape_error(
                "Cluster",
                format!("rank 0 calls {first}, but rank {rank} calls {other}"),
            ))
        })
    }

    fn refuse_if_gone(&self) -> Result<()> {
        let message = "it has dropped its `Cluster`, perhaps after an error of its own";
        self.gone.get().map_or(Ok(()), |rank| Err(rank_error(rank, message.into())))
    }

    /// The greatest flag is that of the [`lowest`](Self::lowest) rank that raises one.
    fn flag(&self, raised: bool) -> i64 {
        if raised { (self.ranks - self.rank) as i64 } else { 0 }
    }

    fn lowest(&self, flag: i64) -> Option<usize> {
        (flag != 0).then(|| self.ranks - flag as usize)
    }

    /// What one rank passes as `own`, on all of them.
    fn text_of(&self, rank: usize, own: &str) -> String {
        let (root, mut len) = (self.peers().process_at_rank(rank as mpi::Rank), own.len() as u64);
        root.broadcast_into(&mut len);
        let mut bytes = own.as_bytes().to_vec();
        bytes.resize(len as usize, 0);
        bytes.chunks_mut(super::PIECE).for_each(|piece| root.broadcast_into(piece));
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
