//! Lets the errors of queued launches travel with their data.
//!
//! Each queued launch that can fault gets a slot in an array of records on the device. The host
//! keeps, for each allocation, the set of slots that its contents depend on, so passing an error on
//! costs the device nothing, and a kernel that cannot fault needs no record at all. The host reads
//! the records only when it has to wait anyway: for a result, or because it is a whole array of
//! launches ahead. That ends a *round*, and frees all slots.

use super::{Device, Memory, Span};
use crate::kernel::Prepared;
use crate::{Error, Result, lock};
use anykern_core::mapping::FaultRecord;
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::{self, ThreadId};

pub(crate) const SLOTS: usize = 512;
const ARRAY_BYTES: u64 = (SLOTS * FaultRecord::SIZE) as u64;
/// The most host threads for which an error is kept that no buffer carries any more.
const MAX_ORPHANS: usize = 256;

/// What may be wrong with some data.
#[derive(Clone, Default)]
pub(crate) enum Taint {
    #[default]
    Clean,
    /// It depends on these launches of a round, which had not ended when last looked at.
    Pending {
        slots: Slots,
        round: u64,
        era: Arc<Era>,
    },
    Failed(Arc<Failure>),
}

impl Taint {
    /// For data that was being written when a call returned this error.
    pub(crate) fn interrupted(error: &Error) -> Taint {
        let (error, launcher) = (error.clone(), thread::current().id());
        Taint::Failed(Arc::new(Failure { error, launcher, seen: AtomicBool::new(true) }))
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Slots([u64; SLOTS / 64]);

impl Slots {
    fn contains(&self, slot: usize) -> bool {
        self.0[slot / 64] >> (slot % 64) & 1 == 1
    }

    fn insert(&mut self, slot: usize) {
        self.0[slot / 64] |= 1 << (slot % 64);
    }

    fn extend(&mut self, other: &Slots) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }
}

/// The rounds up to and including one with failures, so that rounds without any allocate nothing.
#[derive(Default)]
pub(crate) struct Era(OnceLock<FailedRound>);

struct FailedRound {
    round: u64,
    by_slot: Vec<(usize, Arc<Failure>)>,
}

pub(crate) struct Failure {
    error: Error,
    launcher: ThreadId,
    seen: AtomicBool,
}

/// Where a launch leaves its fault.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub(crate) array: Span<'a>,
    pub(crate) slot: usize,
}

/// Queues a launch, with its record if it can fault.
pub(crate) type Queue<'a> = &'a dyn Fn(Option<Record<'_>>) -> Result<()>;

#[derive(Default)]
pub(super) struct Ledger {
    /// Zeros, but for the faults of this round.
    records: Option<Memory>,
    /// The launches of this round, by slot.
    launches: Vec<Launched>,
    /// Room to read the records into.
    bytes: Vec<u8>,
    round: u64,
    era: Arc<Era>,
    /// Failures that `sync` may have to report, the oldest first.
    unread: Vec<Arc<Failure>>,
    /// The length of `unread` when it was last pruned.
    pruned_len: usize,
}

struct Launched {
    kernel: &'static Prepared,
    launcher: ThreadId,
    inherited: Slots,
}

impl Ledger {
    /// Resolves a taint whose round has ended.
    fn refresh(&self, taint: &mut Taint) {
        if let Taint::Pending { slots, round, era } = taint
            && *round != self.round
        {
            let failures = era.0.get().filter(|failed| failed.round == *round);
            let mut failures = failures.into_iter().flat_map(|failed| &failed.by_slot);
            let first = failures.find(|(slot, _)| slots.contains(*slot));
            *taint = first.map_or(Taint::Clean, |(_, failure)| Taint::Failed(failure.clone()));
        }
    }

    fn pending(&self, slots: Slots) -> Taint {
        Taint::Pending { slots, round: self.round, era: self.era.clone() }
    }

    /// The taint of what is computed from all of these.
    fn merge<'a>(&self, taints: impl Iterator<Item = &'a Mutex<Taint>>) -> Taint {
        let mut merged: Option<Slots> = None;
        for taint in taints {
            let mut taint = lock(taint);
            self.refresh(&mut taint);
            match &*taint {
                Taint::Clean => {}
                Taint::Pending { slots, .. } => merged.get_or_insert_default().extend(slots),
                Taint::Failed(_) => return taint.clone(),
            }
        }
        merged.map_or(Taint::Clean, |slots| self.pending(slots))
    }

    /// Waits for the launches of this round, and reads their records.
    fn end_round(&mut self, device: &Device) -> Result<()> {
        let Some(memory) = self.records.as_ref().filter(|_| !self.launches.is_empty()) else {
            return Ok(());
        };
        self.bytes.resize(self.launches.len() * FaultRecord::SIZE, 0);
        device.driver().read(memory, 0, &mut self.bytes)?;
        let mut causes: Vec<(usize, Error, ThreadId)> = Vec::new();
        for (slot, (bytes, launch)) in
            self.bytes.as_chunks().0.iter().zip(&self.launches).enumerate()
        {
            // A fault that follows from spoilt inputs would only hide its cause.
            if let Some(record) = FaultRecord::decode(bytes)
                && !causes.iter().any(|(cause, ..)| launch.inherited.contains(*cause))
            {
                causes.push((slot, launch.kernel.explain(&record), launch.launcher));
            }
        }
        if !causes.is_empty() {
            device.driver().zero(Span { memory, offset: 0, size: self.bytes.len() as u64 })?;
            let by_slot = causes.into_iter().map(|(slot, error, by)| (slot, self.fail(error, by)));
            let by_slot = by_slot.collect();
            std::mem::take(&mut self.era)
                .0
                .get_or_init(|| FailedRound { round: self.round, by_slot });
        }
        self.launches.clear();
        self.round += 1;
        Ok(())
    }

    fn fail(&mut self, error: Error, launcher: ThreadId) -> Arc<Failure> {
        if self.unread.len() >= 2 * self.pruned_len + 16 {
            self.prune();
        }
        let failure = Arc::new(Failure { error, launcher, seen: AtomicBool::new(false) });
        self.unread.push(failure.clone());
        failure
    }

    /// Forgets what `sync` will never report. Only `sync` can find a failure that no buffer
    /// carries, so such a one hides all later failures of its thread.
    fn prune(&mut self) {
        let mut orphans = FxHashSet::default();
        self.unread.retain(|failure| {
            let carried = Arc::strong_count(failure) > 1;
            !failure.seen.load(Ordering::Relaxed)
                && !orphans.contains(&failure.launcher)
                && (carried || orphans.insert(failure.launcher))
        });
        // Threads that have ended will never ask, and they are likely to be the oldest.
        let mut excess = orphans.len().saturating_sub(MAX_ORPHANS);
        self.unread.retain(|failure| {
            let forget = excess > 0 && Arc::strong_count(failure) == 1;
            excess -= usize::from(forget);
            !forget
        });
        self.pruned_len = self.unread.len();
    }
}

/// Holds the ledger until launches are queued, so that their round does not end without them.
pub(crate) struct Booking(MutexGuard<'static, Ledger>);

impl Booking {
    fn array(&self) -> Span<'_> {
        let memory = self.0.records.as_ref().expect("`book` allocates the records");
        Span { memory, offset: 0, size: ARRAY_BYTES }
    }

    /// The records of the next launches to be entered.
    pub(crate) fn next_records(&self, launches: usize) -> Span<'_> {
        let [offset, size] =
            [self.0.launches.len(), launches].map(|count| (count * FaultRecord::SIZE) as u64);
        Span { offset, size, ..self.array() }
    }

    /// The taint of what is computed from all of these.
    pub(crate) fn inherit<'a>(&self, taints: impl Iterator<Item = &'a Mutex<Taint>>) -> Taint {
        self.0.merge(taints)
    }

    /// Gives the next slot to a launch, and gives the taint of its outputs.
    pub(crate) fn enter(&mut self, kernel: &'static Prepared, inherited: Taint) -> Taint {
        let mut slots = match inherited {
            Taint::Pending { slots, .. } => slots,
            _ => Slots::default(),
        };
        let (slot, launcher) = (self.0.launches.len(), thread::current().id());
        self.0.launches.push(Launched { kernel, launcher, inherited: slots });
        slots.insert(slot);
        if let Taint::Failed(_) = inherited { inherited } else { self.0.pending(slots) }
    }
}

impl Device {
    /// The taint of what is computed from all of these.
    pub(crate) fn inherit<'a>(
        &self,
        taints: impl Iterator<Item = &'a Mutex<Taint>> + Clone,
    ) -> Taint {
        if taints.clone().all(|taint| matches!(*lock(taint), Taint::Clean)) {
            return Taint::Clean;
        }
        lock(&self.0.ledger).merge(taints)
    }

    /// Queues a launch, unless its inputs are known to be spoilt, and gives the taint of its outputs.
    /// `queue` gets a record if there is a kernel that `faults`.
    pub(crate) fn track<'a>(
        &self,
        faults: Option<&'static Prepared>,
        inputs: impl Iterator<Item = &'a Mutex<Taint>> + Clone,
        queue: Queue<'_>,
    ) -> Result<Taint> {
        #[repr(align(16))]
        struct Aligned([u8; FaultRecord::SIZE]);

        let mut bytes = Aligned([0; _]);
        let mut in_place = None;
        if let Some(kernel) = faults {
            let start = bytes.0.as_mut_ptr();
            // SAFETY: `bytes` outlives the memory, and is not used until the launch has finished.
            in_place = unsafe { self.driver().borrow_host(start, size_of::<Aligned>()) };
            if in_place.is_none() && !kernel.calls_host() {
                return self.track_in_ledger(kernel, inputs, queue);
            }
        }
        let inherited = self.inherit(inputs);
        if let Taint::Failed(_) = inherited {
            return Ok(inherited);
        }
        let size = FaultRecord::SIZE as u64;
        match &in_place {
            Some(memory) => {
                queue(Some(Record { array: Span { memory, offset: 0, size }, slot: 0 }))
            }
            None if faults.is_some() => self.queue_with_own_record(&mut bytes.0, queue),
            None => queue(None),
        }?;
        drop(in_place);
        let error = faults.zip(FaultRecord::decode(&bytes.0)).map(|(kernel, r)| kernel.explain(&r));
        Ok(error.map_or(inherited, |error| {
            Taint::Failed(lock(&self.0.ledger).fail(error, thread::current().id()))
        }))
    }

    /// Waits for a launch with the ledger free, since the host's functions may launch kernels too.
    fn queue_with_own_record(&self, zeros: &mut [u8], queue: Queue<'_>) -> Result<()> {
        let lease = self.lease(zeros.len() as u64)?;
        self.write_bytes(lease.span(), 0, zeros)?;
        queue(Some(Record { array: lease.span(), slot: 0 }))?;
        self.driver().read(lease.span().memory, 0, zeros)
    }

    fn track_in_ledger<'a>(
        &self,
        kernel: &'static Prepared,
        inputs: impl Iterator<Item = &'a Mutex<Taint>>,
        queue: Queue<'_>,
    ) -> Result<Taint> {
        let mut booking = self.book(1)?;
        let inherited = booking.inherit(inputs);
        if let Taint::Failed(_) = inherited {
            return Ok(inherited);
        }
        let slot = booking.0.launches.len();
        let taint = booking.enter(kernel, inherited);
        queue(Some(Record { array: booking.array(), slot })).map(|()| taint)
    }

    /// Makes room in this round for so many launches that can fault, [`SLOTS`] at the most.
    pub(crate) fn book(&self, launches: usize) -> Result<Booking> {
        let mut ledger = lock(&self.0.ledger);
        if ledger.launches.len() + launches > SLOTS {
            ledger.end_round(self)?;
        }
        if ledger.records.is_none() && launches > 0 {
            let memory = self.driver().allocate(ARRAY_BYTES)?;
            self.driver().zero(Span { memory: &memory, offset: 0, size: ARRAY_BYTES })?;
            ledger.launches.reserve(SLOTS);
            ledger.bytes.reserve(ARRAY_BYTES as usize);
            ledger.records = Some(memory);
        }
        Ok(Booking(ledger))
    }

    /// The error that data with this taint carries.
    pub(crate) fn verify(&self, taint: Taint) -> Result<()> {
        let Taint::Failed(failure) = self.settle(taint)? else { return Ok(()) };
        failure.seen.store(true, Ordering::Relaxed);
        Err(failure.error.clone())
    }

    /// Whether it carries one. That does not count as reading the error.
    pub(crate) fn is_spoilt(&self, taint: Taint) -> Result<bool> {
        Ok(matches!(self.settle(taint)?, Taint::Failed(_)))
    }

    /// Waits, if the outcome is not yet known.
    fn settle(&self, mut taint: Taint) -> Result<Taint> {
        if let Taint::Pending { .. } = taint {
            lock(&self.0.ledger).refresh(&mut taint);
        }
        if let Taint::Pending { round, .. } = taint {
            // The long wait comes before the lock, so that other threads can go on launching.
            crate::profile::waiting(self)?;
            let mut ledger = lock(&self.0.ledger);
            if ledger.round == round {
                ledger.end_round(self)?;
            }
            ledger.refresh(&mut taint);
        }
        Ok(taint)
    }

    /// Gives the first error of this thread's launches that nobody has read, and forgets them all.
    pub(super) fn report_unread(&self) -> Result<()> {
        let mut ledger = lock(&self.0.ledger);
        let this_thread = thread::current().id();
        if ledger.launches.iter().any(|launch| launch.launcher == this_thread) {
            ledger.end_round(self)?;
        }
        let own = ledger.unread.extract_if(.., |failure| failure.launcher == this_thread);
        let unseen: Vec<_> = own.filter(|failure| !failure.seen.load(Ordering::Relaxed)).collect();
        unseen.first().map_or(Ok(()), |failure| Err(failure.error.clone()))
    }
}
