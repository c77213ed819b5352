//! One job on many machines, through MPI. It needs the feature `mpi`.
//!
//! Each process, or *rank*, has a GPU and one slab of an array that is cut along its first axis.
//!
//! ```no_run
//! use anykern::mpi::{Cluster, Halo};
//!
//! let cluster = Cluster::world()?;
//! let rows = cluster.share(1000).len();
//! let mut slab = cluster.device().full([1 + rows + 1, 500], 0.1)?;
//! cluster.exchange(&mut slab, Halo::periodic(1))?;
//! let total: f64 = cluster.sum(&slab.slice(1..=rows)?)?; // The same on any number of ranks.
//! # Ok::<(), anykern::Error>(())
//! ```

mod agreement;
mod gather;
mod halo;
mod session;
mod split;
mod sum;

pub use halo::Halo;

use crate::{Array, BufferSlice, Device, DeviceType, Result};
use anykern_runtime::support::{Input, argument_error, claim_device};
use mpi::topology::{Communicator, Process, SimpleCommunicator};
use session::{Membership, Session};
use std::cell::RefCell;
use std::fmt;
use std::ops::Range;

/// The most bytes in a message. It bounds the host's memory, and MPI counts in 32 bits.
const PIECE: usize = 16 << 20;

/// This process as one of the ranks that share a job.
///
/// All ranks must call the methods that return a `Result`, in the same order. Such a call succeeds
/// on all of them or on none, and the cluster stays usable after an error.
///
/// - A rank that fails gets its own error, and the others an [`Error::Rank`](crate::Error::Rank).
///   The error that an array carries from a failed launch counts too.
/// - Calls that differ in their method, element type, shape of a row or halo give an
///   [`Error::Shape`](crate::Error::Shape).
/// - Once a rank has dropped its cluster, as it does after `?` or a panic, the others' calls give
///   an [`Error::Rank`](crate::Error::Rank).
///
/// It stays on the thread that made it. Dropping that thread's last cluster waits until the other
/// ranks have dropped theirs, or have been told.
pub struct Cluster {
    membership: Membership,
    device: Device,
    /// For the pieces of an exchange: two on their way out, and two on their way in.
    rooms: RefCell<[[Vec<u8>; 2]; 2]>,
}

impl Cluster {
    /// Joins all the processes that `mpirun` has started. Without `mpirun`, there is one.
    ///
    /// It starts MPI, unless the application has done so. What it starts ends for good when the
    /// last cluster is dropped.
    ///
    /// # Errors
    /// MPI must not have ended, and must allow calls from this thread. Every rank must find its
    /// [device](Cluster::device).
    pub fn world() -> Result<Cluster> {
        Cluster::new(&SimpleCommunicator::world())
    }

    /// Joins the ranks of a communicator of the crate `mpi`. It works on a duplicate, so that its
    /// messages never meet the application's.
    ///
    /// # Errors
    /// As for [`world`](Cluster::world). An inter-communicator is refused.
    pub fn new(communicator: &impl Communicator) -> Result<Cluster> {
        let session = Session::current()?;
        if communicator.test_inter() {
            return Err(argument_error("Cluster::new", "an inter-communicator has two groups"));
        }
        let membership = Membership::new(session, communicator.duplicate());
        let seat = membership.peers().split_shared(0).rank();
        let device = membership.agree("`Cluster::new`", claim_device(seat as usize))?;
        Ok(Cluster { membership, device, rooms: RefCell::default() })
    }

    /// The number of this process, from 0.
    pub fn rank(&self) -> usize {
        self.membership.rank
    }

    /// The number of processes.
    pub fn ranks(&self) -> usize {
        self.membership.ranks
    }

    /// This rank's device, which is also what [`Device::best`] now gives.
    ///
    /// The ranks on a machine go round the GPUs of its best backend, or of the one that
    /// `ANYKERN_DEVICE` names. A name with a number is taken as it is. A process keeps the device
    /// that its first cluster gave it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// This rank's part of `0..len`, when that is cut into parts that differ by one at the most.
    pub fn share(&self, len: usize) -> Range<usize> {
        let (each, spare) = (len / self.ranks(), len % self.ranks());
        let start = |rank: usize| rank * each + rank.min(spare);
        start(self.rank())..start(self.rank() + 1)
    }

    /// Waits for all ranks, and returns `outcome` if it is `Ok` on all of them.
    ///
    /// This lets all ranks handle an error that only some have met, and go on together.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        self.membership.agree("`agree`", outcome)
    }

    fn peer(&self, rank: usize) -> Process<'_> {
        self.membership.peers().process_at_rank(rank as mpi::Rank)
    }

    /// Begins a call that reads a part from each rank.
    fn open<'a, T: DeviceType>(
        &self,
        method: &str,
        part: &'a (impl Array<T> + ?Sized),
    ) -> Result<Input<'a, T>> {
        let part = Input::read(&self.device, part);
        let sound = part.and_then(|part| verify(bytes_of(part.flat())).map(|()| part));
        self.membership.agree(&format!("`{method}` of `{}`", std::any::type_name::<T>()), sound)
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster")
            .field("rank", &self.rank())
            .field("ranks", &self.ranks())
            .field("device", &self.device)
            .finish()
    }
}

/// Elements as every device stores them, which is also how they travel.
fn bytes_of<T: DeviceType>(elements: BufferSlice<'_, T>) -> BufferSlice<'_, u8> {
    elements.__regrouped().expect("any array is a whole number of bytes")
}

/// The error that an array carries.
fn verify(array: BufferSlice<'_, u8>) -> Result<()> {
    array.slice(..0)?.copy_to(&mut [0u8; 0])
}

/// The first error of a call that must go on to its end, since other ranks wait for its messages.
#[derive(Default)]
struct Trouble(Option<crate::Error>);

impl Trouble {
    /// Does some work on the device, unless earlier work has failed.
    fn attempt(&mut self, work: impl FnOnce() -> Result<()>) {
        if self.0.is_none() {
            self.0 = work().err();
        }
    }

    /// Ends the call, with one outcome on all ranks.
    fn settle(self, cluster: &Cluster) -> Result<()> {
        cluster.agree(self.0.map_or(Ok(()), Err))
    }
}
