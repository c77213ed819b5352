//! The profiler. Launches, copies and compilations tell it of themselves through `hooks`.
//!
//! The figures go into one `Ledger`, whose size is bounded however long the program runs. A
//! launch waits in its device's `lane` until the driver's timer is read.

mod exit;
mod hooks;
mod lane;
mod ledger;
mod report;
mod setting;
mod summary;
mod trace;

pub use anykern_core::advice::Topic;
pub(crate) use hooks::{compiled, copying, copying_part, host_array, waiting};
pub(crate) use lane::{Dispatch, launch};
pub(crate) use ledger::Identity;
pub use report::{Advice, CompileTime, CopyTime, Direction, KernelTime, Report};

use crate::{Result, lock};
use ledger::Ledger;
use std::io;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{LazyLock, Mutex, Once};

const OFF: u8 = 0;
const ON: u8 = 1;
const UNDECIDED: u8 = 2;

static STATE: AtomicU8 = AtomicU8::new(UNDECIDED);
static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(Mutex::default);

#[inline]
pub(crate) fn is_on() -> bool {
    match STATE.load(Ordering::Relaxed) {
        OFF => false,
        ON => true,
        _ => decide(),
    }
}

#[cold]
fn decide() -> bool {
    static READ: Once = Once::new();
    READ.call_once(|| {
        let outputs = setting::read();
        lock(&LEDGER).trace.is_kept = outputs.trace.is_some();
        STATE.store(if outputs.is_empty() { OFF } else { ON }, Ordering::Relaxed);
        exit::write_at_exit(outputs);
    });
    STATE.load(Ordering::Relaxed) == ON
}

/// Turns the profiler on, for all threads and devices. It adds to the figures that it has.
pub fn start() {
    decide();
    lock(&LEDGER).trace.is_kept = true;
    STATE.store(ON, Ordering::Relaxed);
}

/// Turns the profiler off. Its figures stay.
pub fn stop() {
    decide();
    STATE.store(OFF, Ordering::Relaxed);
}

/// Forgets all figures and the trace so far, such as those of a warm-up.
pub fn reset() {
    // What a lost device had queued is forgotten too.
    _ = lane::settle_all();
    lock(&LEDGER).clear();
}

/// Waits for the launches that are queued, and gives the figures so far.
///
/// # Errors
/// If a driver fails.
pub fn report() -> Result<Report> {
    lane::settle_all().map(|()| lock(&LEDGER).report())
}

/// Waits for the launches that are queued, and writes the trace so far, in Chrome's JSON format.
///
/// # Errors
/// If writing fails, or a driver.
pub fn write_trace(to: impl io::Write) -> io::Result<()> {
    let settled = lane::settle_all();
    // The writer is the user's, and may be slow.
    let trace = lock(&LEDGER).trace.clone();
    trace.write(&mut io::BufWriter::new(to))?;
    settled.map_err(io::Error::other)
}
