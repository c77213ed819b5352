//! Lets one thread at a time into a driver that is not thread-safe, as Oclgrind is not.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

static NEEDED: AtomicBool = AtomicBool::new(false);
/// One for the process, since Oclgrind's contexts share their state.
static DRIVER: Mutex<()> = Mutex::new(());

thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// From now on, threads take turns.
pub(crate) fn require() {
    NEEDED.store(true, Ordering::Relaxed);
}

pub(crate) struct Turn {
    _lock: MutexGuard<'static, ()>,
}

/// Waits for this thread's turn, unless there are no turns or it has one already.
#[inline]
pub(crate) fn take() -> Option<Turn> {
    (NEEDED.load(Ordering::Relaxed) && !INSIDE.replace(true))
        .then(|| Turn { _lock: DRIVER.lock().unwrap_or_else(PoisonError::into_inner) })
}

impl Drop for Turn {
    fn drop(&mut self) {
        INSIDE.set(false);
    }
}
