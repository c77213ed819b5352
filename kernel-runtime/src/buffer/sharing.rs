//! Which side has the elements of a unified buffer, and how they pass to the other.
//!
//! Rust's borrows keep the host's slices apart from launches. They do not reach a recording, which
//! shares the allocation. So slices are also counted here, and a replay *claims* what it uses.
//!
//! The end of a slice only lowers a count. The elements go back when the device next needs them, so
//! nothing depends on a guard being dropped.

use super::{Allocation, Region};
use crate::device::Taint;
use crate::host::HostSlice;
use crate::recording::tape;
use crate::{Error, Result, lock};
use anykern_core::types::DeviceType;
use std::sync::{Condvar, Mutex, PoisonError};

pub(crate) struct Sharing {
    state: Mutex<State>,
    unclaimed: Condvar,
}

struct State {
    view: View,
    storage: Storage,
    /// The host's slices that are alive, or were leaked.
    readers: usize,
    writer: bool,
    claims: usize,
}

/// What the host has. While there are readers, it is `Current`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Stale,
    /// The same as the device, which may read meanwhile.
    Current,
    /// What the device has yet to see.
    Changed,
}

enum Storage {
    /// The device's own memory, which is mapped here unless the view is stale.
    InPlace(*mut u8),
    Mirror(Box<dyn Mirror>),
}

// SAFETY: a mapping belongs to the process, and is used only as the state allows.
unsafe impl Send for Storage {}

/// A copy of the elements in the host's memory.
trait Mirror: Send {
    /// Leaves the slices that are alive valid.
    fn start(&mut self) -> *mut u8;
    fn elements(&mut self) -> HostSlice<'_>;
}

impl<T: DeviceType> Mirror for Vec<T> {
    fn start(&mut self) -> *mut u8 {
        self.as_mut_ptr().cast()
    }

    fn elements(&mut self) -> HostSlice<'_> {
        HostSlice::new_mut(self)
    }
}

impl Sharing {
    /// For memory that the host can map.
    pub(super) fn in_place() -> Sharing {
        Sharing::new(View::Stale, Storage::InPlace(std::ptr::null_mut()))
    }

    /// For other memory, which now holds these elements.
    pub(super) fn mirrored<T: DeviceType>(elements: Vec<T>) -> Sharing {
        Sharing::new(View::Current, Storage::Mirror(Box::new(elements)))
    }

    fn new(view: View, storage: Storage) -> Sharing {
        let state = State { view, storage, readers: 0, writer: false, claims: 0 };
        Sharing { state: Mutex::new(state), unclaimed: Condvar::new() }
    }

    pub(super) fn is_in_place(&self) -> bool {
        matches!(lock(&self.state).storage, Storage::InPlace(_))
    }

    /// Waits for the elements of a whole buffer, and counts a slice of them. The buffer must be
    /// borrowed, and mutably if they are `written`.
    pub(super) fn lend(&self, region: Region<'_>, written: bool) -> Result<*mut u8> {
        tape::refuse(format_args!("a look at a unified buffer"))?;
        let claimed = |state: &mut State| state.claims > 0;
        let unclaimed = self.unclaimed.wait_while(lock(&self.state), claimed);
        let state = &mut *unclaimed.unwrap_or_else(PoisonError::into_inner);
        state.forget_leaks(written);
        region.verify()?;

        let (device, span) = (region.device(), region.span());
        let wanted = if written { View::Changed } else { View::Current };
        // A mapping serves for one view. Kernels may read beside readers, so they need the changes.
        if state.view != wanted {
            let keeps_view = matches!(state.storage, Storage::Mirror(_));
            state.hand_over(region.allocation, !keeps_view, false)?;
        }
        let start = match (&mut state.storage, state.view) {
            (Storage::InPlace(start), View::Stale) => {
                *start = device.driver().map(span, written)?;
                *start
            }
            (Storage::InPlace(start), _) => *start,
            (Storage::Mirror(mirror), View::Stale) => {
                device.read(span, &mut mirror.elements())?;
                mirror.start()
            }
            (Storage::Mirror(mirror), _) => mirror.start(),
        };
        (state.view, state.writer) = (wanted, written);
        state.readers += usize::from(!written);
        Ok(start)
    }

    /// The end of a slice.
    pub(super) fn take_back(&self, written: bool) {
        let mut state = lock(&self.state);
        if written { state.writer = false } else { state.readers -= 1 }
    }

    /// Lets the device have the elements of a buffer that is borrowed, mutably if they are `written`.
    pub(super) fn reclaim(&self, allocation: &Allocation, written: bool) {
        let mut state = lock(&self.state);
        state.forget_leaks(written);
        // The elements carry any error from here on.
        _ = state.hand_over(allocation, written, true);
    }

    /// For a buffer that is being dropped. Recordings may go on using it.
    pub(super) fn abandon(&self) {
        lock(&self.state).forget_leaks(true);
    }
}

impl State {
    /// A borrow of the buffer shows that no slice which it excludes is alive.
    fn forget_leaks(&mut self, mutable: bool) {
        self.writer = false;
        if mutable {
            self.readers = 0;
        }
    }

    /// Makes it right for the device to read the elements, or to write them. No slice that this
    /// excludes may be alive. `soon` says whether the device is about to.
    fn hand_over(&mut self, allocation: &Allocation, written: bool, soon: bool) -> Result<()> {
        if self.view == View::Stale || (self.view == View::Current && !written) {
            return Ok(());
        }
        let (device, span) = (allocation.lease.device(), allocation.lease.span());
        let view = std::mem::replace(&mut self.view, View::Stale);
        let handed = match &mut self.storage {
            // SAFETY: the view was not stale, so this is the mapping, and no slice of it is alive.
            Storage::InPlace(start) => unsafe { device.driver().unmap(span, *start, soon) },
            Storage::Mirror(mirror) if view == View::Changed => {
                device.write(&mirror.elements(), span)
            }
            Storage::Mirror(_) => Ok(()),
        };
        handed.inspect_err(|error| *lock(&allocation.taint) = Taint::interrupted(error))?;
        if let (Storage::Mirror(_), false) = (&self.storage, written) {
            self.view = View::Current;
        }
        Ok(())
    }
}

/// Keeps the host from starting a slice while work is being queued.
pub(crate) struct Claim<'a>(&'a Sharing);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).claims -= 1;
        self.0.unclaimed.notify_all();
    }
}

impl Allocation {
    /// Comes before any use that holds no borrow of the buffer. Only a unified one needs a claim.
    pub(crate) fn claim(&self, written: bool) -> Result<Option<Claim<'_>>> {
        let Some(sharing) = self.sharing.get() else { return Ok(None) };
        let mut state = lock(&sharing.state);
        if state.writer || (written && state.readers > 0) {
            let (verb, call) = (if written { "writes" } else { "reads" }, state.writer);
            let call = if call { "write" } else { "read" };
            let message = format!(
                "this {verb} a unified buffer while the host has its elements; first drop the slice \
                 that `{call}` gave"
            );
            return Err(Error::Argument { message });
        }
        state.hand_over(self, written, true)?;
        state.claims += 1;
        Ok(Some(Claim(sharing)))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(sharing) = self.sharing.get().filter(|sharing| sharing.is_in_place()) {
            _ = lock(&sharing.state).hand_over(self, true, false);
        }
    }
}
