//! The way from generated code to a `#[host]` function.
//!
//! A gang leaves a [`Request`] in its frame, and calls [`serve`] once for all its active lanes.

use anykern_core::host;
use anykern_core::ir::HostId;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

/// After it comes a row of `lanes` words for each word of the function's width.
#[repr(C)]
pub(crate) struct Request {
    pub(crate) function: u64,
    pub(crate) lanes: u64,
    /// A bit for each lane.
    pub(crate) active: u64,
    /// The address of the dispatch's flag that a call has failed.
    pub(crate) failed: u64,
    /// It keeps the rows in whole cache lines.
    _padding: [u64; 4],
}

#[cfg(target_arch = "x86_64")]
unsafe extern "sysv64" fn entry(request: *mut Request) {
    // SAFETY: the vectoriser has written all of the request.
    unsafe { serve(request) }
}

#[cfg(not(target_arch = "x86_64"))]
unsafe extern "C" fn entry(request: *mut Request) {
    // SAFETY: the vectoriser has written all of the request.
    unsafe { serve(request) }
}

/// The words of a task from [`task::HOST`](crate::task::HOST) on.
pub(crate) fn task_words(failed: &AtomicBool) -> [u64; 2] {
    [entry as *const (), ptr::from_ref(failed).cast()].map(|it| it.expose_provenance() as u64)
}

/// It never unwinds, since the core catches the function's panics.
///
/// # Safety
/// The request and its rows must be in the scratch memory of this thread's running task.
unsafe fn serve(request: *mut Request) {
    // SAFETY: the caller's promise.
    let Request { function, lanes, active, failed, .. } = unsafe { request.read() };
    let function = host::function(HostId(function as u32)).expect("the module was valid");
    let (lanes, mut left) = (lanes as usize, active);
    // SAFETY: the frame has room for these rows, and only the gang that waits here uses it.
    let words =
        unsafe { std::slice::from_raw_parts_mut(request.add(1).cast(), function.width() * lanes) };
    let next_lane = || {
        let lane = (left != 0).then(|| left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(lane)
    };
    if function.call(words, lanes, std::iter::from_fn(next_lane)).is_err() {
        // SAFETY: a dispatch outlives its tasks.
        let failed = unsafe { &*ptr::with_exposed_provenance::<AtomicBool>(failed as usize) };
        failed.store(true, Ordering::Relaxed);
    }
}
