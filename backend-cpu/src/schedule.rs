//! Shares out the groups of a launch between the caller's thread and rayon's pool.
//!
//! The caller works too, and waits only for groups that others have begun. So a launch ends even if
//! the pool is busy, and the caller runs none of the application's jobs while it has its turn.

use crate::program::{Dispatch, Scratch};
use anykern_core::backend::DriverError;
use std::cell::Cell;
use std::iter;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// The least work, in nanoseconds, for which it pays to wake a thread.
const WORTH_A_THREAD: u64 = 10_000;
/// The least work, in nanoseconds, for which it pays to claim a share.
const WORTH_A_CLAIM: u64 = 2_000;
/// How long the caller polls for the last groups before it sleeps.
const PATIENCE: Duration = Duration::from_micros(200);

thread_local! {
    static SCRATCH: Cell<Scratch> = Cell::default();
}

/// Lends this thread's scratch memory, or a fresh one if the thread is ending.
fn with_scratch<T>(work: impl FnOnce(&mut Scratch) -> T) -> T {
    let mut scratch = SCRATCH.try_with(Cell::take).unwrap_or_default();
    let result = work(&mut scratch);
    scratch.trim();
    let _ = SCRATCH.try_with(|kept| kept.set(scratch));
    result
}

/// Runs all groups of a dispatch.
///
/// # Safety
/// The dispatch must keep to the contract of a launch until this returns.
pub(crate) unsafe fn run(dispatch: Dispatch) -> Result<(), DriverError> {
    let total = dispatch.groups.iter().try_fold(1u64, |product, &n| product.checked_mul(n));
    let total = total.ok_or_else(|| DriverError::Bug("a launch has over 2⁶⁴ groups".into()))?;
    with_scratch(|scratch| {
        scratch.prepare(&dispatch)?;
        // The last launch is only a guide, so a small one runs in doubling steps, and watches the time.
        let (pace, mut done) = (&dispatch.program.0.nanoseconds_per_group, 0);
        let mut clock = Instant::now();
        while done < total {
            let (left, per_group) = (total - done, pace.load(Relaxed).max(1));
            let threads = left.min(left.saturating_mul(per_group) / WORTH_A_THREAD);
            if threads > 1 && rayon::current_num_threads() > 1 {
                let threads = threads.min(rayon::current_num_threads() as u64);
                // SAFETY: the caller's promise.
                unsafe { share(dispatch, done..total, threads, per_group, scratch) };
                break;
            }
            let step = left.min((WORTH_A_CLAIM / per_group).max(done + 1));
            // SAFETY: the caller's promise.
            unsafe { scratch.run(&dispatch, done..done + step) };
            let before = std::mem::replace(&mut clock, Instant::now());
            pace.store((clock - before).as_nanos() as u64 / step, Relaxed);
            done += step;
        }
        Ok(())
    })
}

struct Job {
    dispatch: Dispatch,
    /// The groups of each thread. It starts on its own, which its cache may still hold from the last
    /// launch, and goes on to help with the others.
    shares: Vec<Share>,
    /// The fewest groups that a claim takes, if there are so many.
    least: u64,
    unfinished: AtomicU64,
    caller: Thread,
}

#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

impl Share {
    /// Takes a part of what is left, so that claims are few at first, and small at the end.
    fn claim(&self, least: u64) -> Option<Range<u64>> {
        let after = |next: u64| next + ((self.end - next) / 8).max(least).min(self.end - next);
        let first =
            self.next.try_update(Relaxed, Relaxed, |next| (next < self.end).then(|| after(next)));
        first.ok().map(|first| first..after(first))
    }
}

impl Job {
    /// Runs groups until none is left to claim, and counts them.
    ///
    /// # Safety
    /// `scratch` must be prepared, and the launch's contract must hold while groups are unfinished.
    unsafe fn work(&self, own: usize, scratch: &mut Scratch) -> u64 {
        let shares = self.shares[own..].iter().chain(&self.shares[..own]);
        let mut claims =
            shares.flat_map(|share| iter::from_fn(|| share.claim(self.least))).peekable();
        if claims.peek().is_none() {
            return 0;
        }
        let dispatch = &self.dispatch;
        let threads = self.shares[0].end.saturating_mul(dispatch.program.0.threads_per_group);
        scratch.expect_company(dispatch);
        let mut copies = Vec::new();
        for sum in &dispatch.sums {
            if let Some(subtotals) = sum.subtotals(threads) {
                scratch.redirect(dispatch, sum.binding, copies.push_mut(subtotals).start());
            }
        }
        let mut count = 0;
        for groups in claims {
            count += groups.end - groups.start;
            // SAFETY: these groups are unfinished.
            unsafe { scratch.run(dispatch, groups) };
        }
        // SAFETY: the groups count as unfinished until this returns.
        copies.into_iter().for_each(|subtotals| unsafe { subtotals.hand_in() });
        count
    }
}

/// # Safety
/// As for [`run`], and `scratch` must be prepared.
unsafe fn share(
    dispatch: Dispatch,
    groups: Range<u64>,
    threads: u64,
    per_group: u64,
    scratch: &mut Scratch,
) {
    let count = groups.end - groups.start;
    let boundary = |n: u64| groups.start + count / threads * n + n.min(count % threads);
    let job = Arc::new(Job {
        dispatch,
        shares: (0..threads)
            .map(|n| Share { next: boundary(n).into(), end: boundary(n + 1) })
            .collect(),
        least: (WORTH_A_CLAIM / per_group).min(count / threads / 16).max(1),
        unfinished: count.into(),
        caller: thread::current(),
    });
    for own in 1..job.shares.len() {
        let job = Arc::clone(&job);
        rayon::spawn(move || {
            with_scratch(|scratch| {
                // A helper that lacks the memory leaves its share to the others.
                if scratch.prepare(&job.dispatch).is_ok() {
                    // SAFETY: the caller waits below until no group is unfinished.
                    let count = unsafe { job.work(own, scratch) };
                    if count > 0 && job.unfinished.fetch_sub(count, AcqRel) == count {
                        job.caller.unpark();
                    }
                }
            });
        });
    }

    let started = Instant::now();
    // SAFETY: the caller's promise.
    let own = unsafe { job.work(0, scratch) };
    let worked = started.elapsed();
    if let Some(pace) = (worked.as_nanos() as u64).checked_div(own) {
        job.dispatch.program.0.nanoseconds_per_group.store(pace, Relaxed);
    }
    job.unfinished.fetch_sub(own, AcqRel);
    while job.unfinished.load(Acquire) > 0 {
        if started.elapsed() < worked + PATIENCE { thread::yield_now() } else { thread::park() }
    }
}
