//! Runs the compiler on a thread of its own.
//!
//! Our passes and the drivers' compilers recurse, and the thread that launches may have little stack.

use crate::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

/// Only the pages that are touched take memory.
const STACK_BYTES: usize = 64 << 20;

/// What `job` gives. If it panics, that is an [`Error::Bug`].
pub(crate) fn run<T: Send>(job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let (mut job, mut outcome) = (Some(job), None);
    on_large_stack(&mut || outcome = job.take().map(|job| job()))?;
    outcome.expect("it runs on one thread or the other")
}

fn on_large_stack(job: &mut (dyn FnMut() + Send)) -> Result<()> {
    let joined = thread::scope(|scope| {
        let builder = thread::Builder::new().name("anykern compiler".into());
        builder.stack_size(STACK_BYTES).spawn_scoped(scope, &mut *job).map(|worker| worker.join())
    });
    // A process that is short of threads or addresses can most often compile all the same.
    joined.unwrap_or_else(|_| catch_unwind(AssertUnwindSafe(job))).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Error::bug(format_args!("the compiler panicked: {text}"))
    })
}

#[test]
fn a_panic_is_an_error() {
    let error = run::<()>(|| panic!("at step {}", 7)).unwrap_err();
    assert_eq!(error, Error::Bug { message: "the compiler panicked: at step 7".into() });
}
