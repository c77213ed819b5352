//! The life of MPI, and of a rank's place among the others.
//!
//! Every call begins with a vote of all ranks. A rank that leaves casts one last ballot, which meets
//! whatever call the others make next, so they never wait for it in vain.

use crate::Result;
use anykern_runtime::support::argument_error;
use mpi::Threading;
use mpi::collective::{CommunicatorCollectives, SystemOperation};
use mpi::environment::{Universe, threading_support};
use mpi::request::{Request, Scope, StaticScope};
use mpi::topology::{Communicator, SimpleCommunicator};
use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, take};
use std::rc::{Rc, Weak};

/// What a rank says in a vote. The outcome has the greatest of each word.
pub(super) type Ballot = [i64; 4];

/// What the clusters of one thread share.
pub(super) struct Session {
    /// They are awaited only at the end, since the others may be in a call of another cluster.
    farewells: RefCell<Vec<Farewell>>,
    /// None if the application has started MPI, and so ends it.
    _universe: Option<Universe>,
}

impl Session {
    pub(super) fn current() -> Result<Rc<Session>> {
        thread_local!(static CURRENT: RefCell<Weak<Session>> = const { RefCell::new(Weak::new()) });
        refuse_if_ended()?;
        if let Some(session) = CURRENT.with_borrow(Weak::upgrade) {
            return Ok(session);
        }
        let started = mpi::initialize_with_threading(Threading::Funneled);
        let mut is_main = 0;
        // SAFETY: MPI has started, and any thread may ask this.
        unsafe { mpi::ffi::MPI_Is_thread_main(&mut is_main) };
        if is_main == 0 && threading_support() != Threading::Multiple {
            let problem = "MPI was started on another thread, without `Threading::Multiple`";
            return Err(argument_error("Cluster", problem));
        }
        let _universe = started.map(|(universe, _)| universe);
        let session = Rc::new(Session { farewells: RefCell::default(), _universe });
        CURRENT.set(Rc::downgrade(&session));
        Ok(session)
    }
}

pub(super) fn refuse_if_ended() -> Result<()> {
    let problem = "MPI has ended, and cannot start again. Keep a cluster, or the `Universe`, alive";
    if mpi::is_finalized() { Err(argument_error("Cluster", problem)) } else { Ok(()) }
}

/// One rank of a communicator that only its cluster uses.
pub(super) struct Membership {
    pub(super) rank: usize,
    pub(super) ranks: usize,
    /// A rank that is known to have left. There are no more votes then.
    pub(super) gone: Cell<Option<usize>>,
    peers: ManuallyDrop<SimpleCommunicator>,
    session: Rc<Session>,
}

impl Membership {
    pub(super) fn new(session: Rc<Session>, peers: SimpleCommunicator) -> Membership {
        let (rank, ranks) = (peers.rank() as usize, peers.size() as usize);
        Membership { rank, ranks, gone: Cell::new(None), peers: ManuallyDrop::new(peers), session }
    }

    pub(super) fn peers(&self) -> &SimpleCommunicator {
        &self.peers
    }

    pub(super) fn vote(&self, ballot: Ballot) -> Ballot {
        let mut outcome = Ballot::default();
        mpi::request::scope(|scope| cast(&self.peers, scope, &ballot, &mut outcome).wait());
        outcome
    }
}

/// No vote blocks, since a farewell must not, and MPI matches only like with like.
fn cast<'a, S: Scope<'a>>(
    peers: &SimpleCommunicator,
    scope: S,
    ballot: &'a Ballot,
    outcome: &'a mut Ballot,
) -> Request<'a, Ballot, S> {
    peers.immediate_all_reduce_into(scope, ballot, outcome, SystemOperation::max())
}

impl Drop for Membership {
    fn drop(&mut self) {
        if mpi::is_finalized() {
            return;
        }
        // SAFETY: the field is not used again.
        let peers = unsafe { ManuallyDrop::take(&mut self.peers) };
        if self.gone.get().is_none() {
            let mut farewells = self.session.farewells.borrow_mut();
            farewells.retain_mut(Farewell::is_pending);
            farewells.push(Farewell::new(peers, self.last_ballot()));
        }
    }
}

/// A rank's last vote. Its drop waits for the end of that.
struct Farewell {
    request: Option<Request<'static, Ballot>>,
    /// The ballot and the outcome, from a `Box`.
    words: *mut [Ballot; 2],
    peers: Option<SimpleCommunicator>,
}

impl Farewell {
    fn new(peers: SimpleCommunicator, ballot: Ballot) -> Farewell {
        let words = Box::into_raw(Box::new([ballot; 2]));
        // SAFETY: only the request uses the words, and `drop` ends it before it frees them.
        let [ballot, outcome] = unsafe { &mut *words };
        let request = Some(cast(&peers, StaticScope, ballot, outcome));
        Farewell { request, words, peers: Some(peers) }
    }

    fn is_pending(&mut self) -> bool {
        self.request = self.request.take().and_then(|request| request.test().err());
        self.request.is_some()
    }
}

impl Drop for Farewell {
    fn drop(&mut self) {
        let (request, peers) = (take(&mut self.request), take(&mut self.peers));
        if mpi::is_finalized() {
            return std::mem::forget((request, peers));
        }
        if let Some(request) = request {
            request.wait();
        }
        // SAFETY: they came from a `Box`, and MPI has finished with them.
        drop(unsafe { Box::from_raw(self.words) });
    }
}
