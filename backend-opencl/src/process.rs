//! Keeps drivers from changing the process that they are loaded into.
//!
//! Listing the platforms loads every installed driver. PoCL then installs a `SIGFPE` handler, which
//! hides the application's divisions by zero, and sets environment variables. LLVM, which most
//! drivers compile with, installs handlers for a dozen signals more.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

/// Runs calls that start drivers, then puts the signal handlers and the environment back.
pub(crate) fn undisturbed<T>(start: impl FnOnce() -> T) -> T {
    // A second thread would take the first one's disturbance for the state to go back to.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);

    let variables: HashMap<_, _> = std::env::vars_os().collect();
    #[cfg(unix)]
    let handlers = signals::Handlers::save();
    let result = start();
    #[cfg(unix)]
    handlers.restore();

    for (name, value) in std::env::vars_os() {
        match variables.get(&name) {
            // SAFETY: this races with C code that reads the environment only where the driver's
            // own change to it has just done so. It neither adds an entry nor frees one.
            None => unsafe { std::env::remove_var(name) },
            // SAFETY: as above.
            Some(old) if *old != value => unsafe { std::env::set_var(name, old) },
            Some(_) => {}
        }
    }
    result
}

/// The bytes of stack that a CPU driver's worker thread can spare for private arrays. Beyond them
/// it would overflow its stack, and kill the process.
pub(crate) fn spare_stack_bytes() -> u64 {
    const USUAL_LEAST: u64 = 1 << 20;
    #[cfg(target_os = "linux")]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is valid for the call.
        let known = unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) } == 0;
        if known && limit.rlim_cur != libc::RLIM_INFINITY {
            #[allow(clippy::unnecessary_cast, reason = "it has 32 bits on some targets")]
            return limit.rlim_cur as u64 / 2;
        } else if known && cfg!(target_env = "gnu") {
            // With no limit, glibc gives a thread 2 MiB.
            return 3 << 19;
        }
    }
    USUAL_LEAST / 2
}

#[cfg(unix)]
mod signals {
    use libc::{c_int, sigaction};
    use std::mem::MaybeUninit;
    use std::ptr::{null, null_mut};

    /// The standard signals. Drivers leave the real-time ones alone.
    const SIGNALS: std::ops::Range<c_int> = 1..32;

    pub(super) struct Handlers(Vec<(c_int, sigaction)>);

    impl Handlers {
        pub(super) fn save() -> Self {
            Handlers(SIGNALS.filter_map(|signal| Some((signal, action_of(signal)?))).collect())
        }

        pub(super) fn restore(self) {
            for (signal, old) in self.0 {
                if action_of(signal).is_some_and(|now| now.sa_sigaction != old.sa_sigaction) {
                    // SAFETY: this action was in force a moment ago.
                    unsafe { sigaction(signal, &old, null_mut()) };
                }
            }
        }
    }

    fn action_of(signal: c_int) -> Option<sigaction> {
        let mut action = MaybeUninit::zeroed();
        // SAFETY: with no new action the call only reads, and zeros are a valid `sigaction`.
        unsafe {
            (sigaction(signal, null(), action.as_mut_ptr()) == 0).then(|| action.assume_init())
        }
    }
}
