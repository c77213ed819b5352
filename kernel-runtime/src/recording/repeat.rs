//! A recording that repeats until a flag on the device says stop.
//!
//! The meaning is that of the plain loop here, which looks at the flag before each step. A
//! [`DeviceLoop`] takes many steps of it at once, where one can be made.

use super::Recording;
use super::device_loop::DeviceLoop;
use crate::buffer::Word;
use crate::device::Taint;
use crate::recording::tape;
use crate::{Array, DeviceKind, Result, lock, profile};

/// How [`Recording::repeat_while`] or [`Recording::repeat_until`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "the loop may have reached its bound before its flag said stop"]
pub struct Repeats {
    /// How many times the recording ran.
    pub steps: usize,
    /// Whether the flag says stop. If not, the loop ended at its bound.
    pub stopped: bool,
}

/// The flag that a recording last repeated by, and its loop if it can have one.
pub(super) type LastLoop = Option<(Word, Option<DeviceLoop>)>;

const FLAG: &str = "the flag of a loop";

impl Recording {
    /// Replays for as long as the one element of `flag` is not zero, but at most `most_steps` times,
    /// and waits. The flag is looked at before each step, and the device does that by itself where
    /// it can.
    ///
    /// # Errors
    /// A fault ends the loop after its step, and is returned. It also travels with the data. This
    /// cannot be called inside [`Device::record`](crate::Device::record).
    pub fn repeat_while(
        &self,
        flag: &(impl Array<u32> + ?Sized),
        most_steps: usize,
    ) -> Result<Repeats> {
        self.repeat(&Word::of(flag, FLAG)?, true, most_steps)
    }

    /// As [`repeat_while`](Recording::repeat_while), for as long as the flag is zero.
    pub fn repeat_until(
        &self,
        flag: &(impl Array<u32> + ?Sized),
        most_steps: usize,
    ) -> Result<Repeats> {
        self.repeat(&Word::of(flag, FLAG)?, false, most_steps)
    }

    fn repeat(&self, flag: &Word, stops_at_zero: bool, most_steps: usize) -> Result<Repeats> {
        tape::refuse(format_args!("a loop that waits for its flag"))?;
        flag.expect_on(&self.device)?;
        let (_claims, mut steps) = (self.claim()?, 0);
        loop {
            let stopped = (flag.read()? == 0) == stops_at_zero;
            if stopped || steps == most_steps {
                return Ok(Repeats { steps, stopped });
            }
            let left = u32::try_from(most_steps - steps).unwrap_or(u32::MAX);
            match self.run_on_device(flag, stops_at_zero, left)? {
                Some(more) if more.stopped => {
                    return Ok(Repeats { steps: steps + more.steps, ..more });
                }
                Some(more) => steps += more.steps,
                None => {
                    self.run_one_step()?;
                    steps += 1;
                }
            }
        }
    }

    /// Runs at least one step, or else gives nothing.
    fn run_on_device(
        &self,
        flag: &Word,
        stops_at_zero: bool,
        most: u32,
    ) -> Result<Option<Repeats>> {
        let device = &self.device;
        // A look costs these two nothing. The profiler times each launch.
        if device.kind() == DeviceKind::Cpu || device.is_checker() || profile::is_on() {
            return Ok(None);
        }
        // Only the host knows of the errors that buffers carry.
        if device.is_spoilt(device.inherit(self.allocations.iter().map(|it| &it.taint)))? {
            return Ok(None);
        }
        let mut last = lock(&self.last_loop);
        if last.as_ref().is_none_or(|(known, _)| known != flag) {
            *last = Some((flag.clone(), DeviceLoop::new(self, flag)?));
        }
        let on_device = last.as_ref().and_then(|(_, on_device)| on_device.as_ref());
        on_device.map(|it| it.run(self, stops_at_zero, most)).transpose()
    }

    /// Gives its first fault, even if no buffer carries that at its end.
    fn run_one_step(&self) -> Result<()> {
        let mut taints = Vec::new();
        for step in self.steps() {
            let taint = step.action.replay(&self.device, &step.uses(&self.allocations))?;
            taints.extend(Some(taint).filter(|taint| !matches!(taint, Taint::Clean)));
        }
        taints.into_iter().try_for_each(|taint| self.device.verify(taint))
    }
}
