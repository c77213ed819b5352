//! The exchange of halos.
//!
//! In hop 1 a rank meets its two neighbours, in hop 2 theirs, and so on until its halos are full.
//! All ranks go through the hops and their pieces in one order, so none waits for a later step.

use super::split::Split;
use super::{Cluster, PIECE, Trouble, bytes_of, verify};
use crate::{ArrayMut, BufferSliceMut, DeviceType, Result};
use anykern_runtime::support::{Output, shape_error, shape_of};
use mpi::point_to_point::{Destination, Source};
use mpi::request::WaitGuard;
use std::any::type_name;
use std::ops::Range;

/// The rows at both ends of a slab that are copies of other ranks' rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halo {
    width: usize,
    periodic: bool,
}

impl Halo {
    /// So many rows at each end. Those that lie outside the whole array are left as they are, for
    /// a boundary condition.
    pub const fn new(width: usize) -> Halo {
        Halo { width, periodic: false }
    }

    /// So many rows at each end, of an array whose first row follows its last.
    pub const fn periodic(width: usize) -> Halo {
        Halo { width, periodic: true }
    }

    /// The rows of a slab that are its own.
    fn own_rows(self, shape: &[usize]) -> Result<usize> {
        let own = shape.first().and_then(|rows| rows.checked_sub(self.width.checked_mul(2)?));
        own.ok_or_else(|| {
            let width = self.width;
            let problem =
                format!("a slab of shape {shape:?} is less than two halos of {width} rows");
            shape_error("Cluster::exchange", problem)
        })
    }

    /// Whom a rank meets on one side, hop by hop, for rows of so many bytes.
    fn meetings(
        self,
        split: &Split,
        rank: usize,
        side: usize,
        row: usize,
    ) -> impl Iterator<Item = Meeting> {
        let (width, own, last) = (self.width, split.part(rank).len(), split.ranks() - 1);
        // The peer of the last hop, and the rows of all those met so far.
        let (mut peer, mut passed) = (rank, 0);
        std::iter::from_fn(move || {
            let (edge, beyond) = if side == BEFORE { (0, last) } else { (last, 0) };
            peer = match peer == edge {
                _ if passed == width => return None,
                true if self.periodic => beyond,
                true => return None,
                false if side == BEFORE => peer - 1,
                false => peer + 1,
            };
            let [given, taken] = [own, split.part(peer).len()].map(|rows| rows.min(width - passed));
            let (give, take) = match side {
                BEFORE => (width, width - passed - taken),
                _ => (width + own - given, width + own + passed),
            };
            passed += taken;
            let bytes = |first: usize, rows: usize| first * row..(first + rows) * row;
            Some(Meeting { peer, give: bytes(give, given), take: bytes(take, taken) })
        })
    }
}

/// The sides of a slab. A message's tag is the side that it leaves by.
const BEFORE: usize = 0;
const AFTER: usize = 1;

/// The bytes of a slab that go to a peer, and those that come from it.
#[derive(Default)]
struct Meeting {
    peer: usize,
    give: Range<usize>,
    take: Range<usize>,
}

impl Meeting {
    /// Takes the first piece off both ranges.
    fn next_piece(&mut self) -> Meeting {
        let [give, take] = [&mut self.give, &mut self.take].map(|rest| {
            let start = rest.start;
            rest.start += rest.len().min(PIECE);
            start..rest.start
        });
        Meeting { peer: self.peer, give, take }
    }

    fn is_over(&self) -> bool {
        self.give.is_empty() && self.take.is_empty()
    }
}

impl Cluster {
    /// Fills the halos of every rank's slab.
    ///
    /// Along its first axis, a slab is a halo, the rank's own rows, and another halo. The own rows
    /// of all ranks, in their order, make up the whole array. A rank may have any number of them,
    /// even none, and a halo may reach past a neighbour. It waits for the work on the slab, whose
    /// rows go through at most 64 MiB of the host's memory.
    ///
    /// # Errors
    /// A slab must have room for both halos, and all ranks must have the same `halo`, element type
    /// and shape of a row. If not, or if a slab carries an error, nothing is written.
    pub fn exchange<T: DeviceType>(
        &self,
        slab: &mut (impl ArrayMut<T> + ?Sized),
        halo: Halo,
    ) -> Result<()> {
        let shape = shape_of(slab);
        let (name, row) = (type_name::<T>(), shape.get(1..).unwrap_or_default());
        let call = format!("`exchange` of `{name}` in rows of shape {row:?} with {halo:?}");
        let opened = halo.own_rows(&shape).and_then(|own| {
            let slab = Output::update(&self.device, slab)?;
            verify(bytes_of(slab.flat())).map(|()| (slab, own))
        });
        let (mut slab, own) = self.membership.agree(&call, opened)?;
        let (split, mut trouble) = (self.split(own)?, Trouble::default());

        let mut elements = slab.flat_mut();
        let mut bytes = elements.__regrouped().expect("any array is a whole number of bytes");
        let row = bytes.len().checked_div(shape[0]).unwrap_or(0);
        if row != 0 && split.total() != 0 {
            let sides = [BEFORE, AFTER].map(|side| halo.meetings(&split, self.rank(), side, row));
            self.hop(&mut bytes, sides, &mut trouble);
        }
        trouble.attempt(|| slab.finish());
        trouble.settle(self)
    }

    fn hop(
        &self,
        slab: &mut BufferSliceMut<'_, u8>,
        mut sides: [impl Iterator<Item = Meeting>; 2],
        trouble: &mut Trouble,
    ) {
        while let hop @ ([Some(_), _] | [_, Some(_)]) = sides.each_mut().map(Iterator::next) {
            let mut hop = hop.map(Option::unwrap_or_default);
            while !hop.iter().all(Meeting::is_over) {
                let pieces = hop.each_mut().map(Meeting::next_piece);
                if pieces.iter().all(|piece| piece.peer == self.rank()) {
                    trouble.attempt(|| wrap_around(slab, &pieces));
                } else {
                    self.trade(slab, &pieces, trouble);
                }
            }
        }
    }

    fn trade(
        &self,
        slab: &mut BufferSliceMut<'_, u8>,
        pieces: &[Meeting; 2],
        trouble: &mut Trouble,
    ) {
        let [outgoing, incoming] = &mut *self.rooms.borrow_mut();
        mpi::request::scope(|scope| {
            let (mut receiving, mut sending) = (Vec::new(), Vec::new());
            for (side, (piece, room)) in pieces.iter().zip(&mut *incoming).enumerate() {
                if let Some(room) = room_for(room, &piece.take) {
                    let (peer, tag) = (self.peer(piece.peer), (AFTER - side) as mpi::Tag);
                    let request = peer.immediate_receive_into_with_tag(scope, room, tag);
                    receiving.push(WaitGuard::from(request));
                }
            }
            for (side, (piece, room)) in pieces.iter().zip(outgoing).enumerate() {
                if let Some(room) = room_for(room, &piece.give) {
                    trouble.attempt(|| slab.slice(piece.give.clone())?.copy_to(room));
                    let (peer, tag) = (self.peer(piece.peer), side as mpi::Tag);
                    sending.push(WaitGuard::from(peer.immediate_send_with_tag(scope, &*room, tag)));
                }
            }
        });
        for (piece, room) in pieces.iter().zip(incoming) {
            if let Some(room) = room_for(room, &piece.take) {
                trouble.attempt(|| slab.slice_mut(piece.take.clone())?.copy_from(room));
            }
        }
    }
}

/// None for no bytes, which make no message.
fn room_for<'a>(room: &'a mut Vec<u8>, bytes: &Range<usize>) -> Option<&'a mut [u8]> {
    room.resize(room.len().max(bytes.len()), 0);
    (!bytes.is_empty()).then(|| &mut room[..bytes.len()])
}

/// Where a rank meets itself, the rows stay on its device.
fn wrap_around(slab: &mut BufferSliceMut<'_, u8>, [before, after]: &[Meeting; 2]) -> Result<()> {
    [(before, after), (after, before)].into_iter().try_for_each(|(from, to)| {
        let rows = slab.device().upload(&slab.slice(from.give.clone())?)?;
        slab.slice_mut(to.take.clone())?.copy_from(&rows)
    })
}
