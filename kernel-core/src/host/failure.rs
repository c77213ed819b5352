//! Why a call of the host failed. A fault's record has room only for numbers, so the text stays here.

use std::any::Any;
use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A launch leaves about one text for each core, and reads its own before it returns.
const KEPT: usize = 4096;

/// The number of a text that goes after the function's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure(NonZeroU32);

/// The latest is last.
fn texts() -> MutexGuard<'static, VecDeque<(Failure, String)>> {
    static TEXTS: Mutex<VecDeque<(Failure, String)>> = Mutex::new(VecDeque::new());
    TEXTS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Failure {
    fn new(text: String) -> Failure {
        let mut texts = texts();
        let next = texts.back().and_then(|(latest, _)| latest.0.checked_add(1));
        let failure = Failure(next.unwrap_or(NonZeroU32::MIN));
        if texts.len() == KEPT {
            texts.pop_front();
        }
        texts.push_back((failure, text));
        failure
    }

    pub(super) fn of_panic(payload: Box<dyn Any + Send>) -> Failure {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or(payload.downcast_ref::<&str>().copied());
        let text = message.map_or("panicked".into(), |message| format!("panicked: {message}"));
        // Its destructor is the user's code too.
        if let Err(another) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            std::mem::forget(another);
        }
        Failure::new(text)
    }

    pub(super) fn of_invalid_argument() -> Failure {
        let text = "was not called, since an argument holds an invalid enum; threads that write \
                    one element at once can cause this";
        Failure::new(text.into())
    }

    pub(super) fn number(self) -> u32 {
        self.0.get()
    }

    /// The text of the failure with this number.
    pub(crate) fn text(number: u64) -> String {
        let texts = texts();
        let found = texts.iter().rfind(|(failure, _)| u64::from(failure.number()) == number);
        found.map_or("failed".into(), |(_, text)| text.clone())
    }
}
