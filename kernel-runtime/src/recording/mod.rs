//! Sequences of launches that are recorded once and replayed.
//!
//! While a thread records, each command that it queues is also put on its [`tape`] as a [`step`].
//! A replay queues the steps again, with no checks or choices left to make. Where the driver can
//! queue many commands as one, a whole [`stretch`] of steps goes at once. A recording may also
//! [`repeat`] until a flag on the device says stop.

mod device_loop;
mod kernels;
mod repeat;
mod step;
mod stretch;
pub(crate) mod tape;

pub use repeat::Repeats;
pub(crate) use step::{Action, Use, Used};

use crate::buffer::{Allocation, Claim};
use crate::{Device, Result};
use std::fmt;
use std::sync::{Arc, Mutex};
use step::Step;
use stretch::Stretch;

/// Launches and copies on one device, which [`Device::record`] has kept to be queued again.
///
/// It shares the buffers that they use. Those can be read, written and even dropped between
/// replays, and their memory is freed when the recording has gone too.
#[must_use = "a recording is only of use if it is replayed"]
pub struct Recording {
    device: Device,
    stretches: Vec<Stretch>,
    last_loop: Mutex<repeat::LastLoop>,
    /// Steps name these by their positions.
    allocations: Vec<Arc<Allocation>>,
    /// The positions of those that are unified, and whether a step writes each.
    unified: Vec<(usize, bool)>,
}

impl Device {
    /// Runs `work` once, as usual, and keeps the launches, copies and calls of the library that it
    /// makes on this thread, for [`Recording::replay`].
    ///
    /// A replay uses the same buffers, with their contents at that time, and the same values.
    /// Nothing that `work` does on the host is repeated.
    ///
    /// # Errors
    /// That of `work`. Inside it, a call gives [`Error::Unrecordable`](crate::Error::Unrecordable)
    /// if it uses another device, launches on a host array, or brings anything back to the host.
    pub fn record(&self, work: impl FnOnce() -> Result<()>) -> Result<Recording> {
        let session = tape::start(self)?;
        work()?;
        Recording::new(session.finish())
    }
}

impl Recording {
    fn new(tape: tape::Tape) -> Result<Recording> {
        let tape::Tape { device, steps, allocations, .. } = tape;
        let mut written = vec![false; allocations.len()];
        steps
            .iter()
            .flat_map(|step| &step.uses)
            .for_each(|it| written[it.allocation] |= it.written);
        let is_unified = |&(at, _): &(usize, bool)| allocations[at].sharing.get().is_some();
        let unified = written.into_iter().enumerate().filter(is_unified).collect();
        let stretches = Stretch::split(&device, steps, &allocations)?;
        Ok(Recording { device, stretches, last_loop: Mutex::default(), allocations, unified })
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stretches.iter().flat_map(|stretch| &stretch.steps)
    }

    /// Takes its unified buffers from the host, for as long as it is being queued.
    fn claim(&self) -> Result<Vec<Option<Claim<'_>>>> {
        self.unified.iter().map(|&(at, written)| self.allocations[at].claim(written)).collect()
    }

    /// Queues all that was recorded once more, and returns without waiting.
    ///
    /// # Errors
    /// As with any queued launch, a fault is not returned here, but travels with the data. Nothing
    /// runs if the host has a slice of a [`UnifiedBuffer`](crate::UnifiedBuffer) that is in the way.
    pub fn replay(&self) -> Result<()> {
        tape::admit(&self.device)?;
        let _claims = self.claim()?;
        self.stretches.iter().try_for_each(|stretch| {
            stretch.replay(&self.device, &self.allocations)?;
            tape::append(&stretch.steps, &self.allocations);
            Ok(())
        })
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self.steps().count();
        f.debug_struct("Recording").field("device", &self.device).field("steps", &steps).finish()
    }
}
