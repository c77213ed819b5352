//! Steps that the driver may queue as one command.
//!
//! Such a sequence is fixed, and so are the places where its launches leave their faults. After
//! each replay those are copied to fresh slots of the ledger, as if the launches had just got them.

use super::step::{self, Step};
use crate::buffer::Allocation;
use crate::device::{Command, Lease, Record, SLOTS, Taint};
use crate::{Device, Error, Result, profile};
use anykern_core::backend::Sequence;
use anykern_core::mapping::FaultRecord;
use std::sync::Arc;

/// A driver takes long to prepare a longer sequence, and queues it no faster.
const MAX_STEPS: usize = 1024;

pub(super) struct Stretch {
    sequence: Option<Box<dyn Sequence>>,
    /// The number of steps that can fault, and a record for each, if there is a sequence.
    records: Option<(usize, Lease)>,
    pub(super) steps: Vec<Step>,
}

impl Stretch {
    pub(super) fn split(
        device: &Device,
        steps: Vec<Step>,
        allocations: &[Arc<Allocation>],
    ) -> Result<Vec<Stretch>> {
        let (mut stretches, mut steps) = (Vec::new(), steps.into_iter().peekable());
        while steps.peek().is_some() {
            let (mut own, mut faulting) = (Vec::new(), 0);
            while let Some(step) = steps.next_if(|_| own.len() < MAX_STEPS && faulting < SLOTS) {
                faulting += usize::from(step.action.faults().is_some());
                own.push(step);
            }
            stretches.push(Stretch::new(device, own, faulting, allocations)?);
        }
        Ok(stretches)
    }

    fn new(
        device: &Device,
        steps: Vec<Step>,
        faulting: usize,
        allocations: &[Arc<Allocation>],
    ) -> Result<Stretch> {
        let records = (faulting > 0).then(|| device.lease((faulting * FaultRecord::SIZE) as u64));
        let records = records.transpose()?;
        let array = records.as_ref().map(Lease::span);
        let mut slots = 0..;
        let of_steps = steps.iter().map(|step| {
            let slot = step.action.faults().and_then(|_| slots.next());
            let record = array.zip(slot).map(|(array, slot)| Record { array, slot });
            step.action.commands(&step.uses(allocations), record)
        });
        let commands = of_steps.collect::<Option<Vec<_>>>().map(|of_steps| {
            array.map(Command::Zero).into_iter().chain(of_steps.into_iter().flatten()).collect()
        });
        let sequence = match commands.filter(|commands: &Vec<_>| commands.len() > 1) {
            Some(commands) => device.driver().sequence(commands)?,
            None => None,
        };
        let records = records.filter(|_| sequence.is_some()).map(|lease| (faulting, lease));
        Ok(Stretch { sequence, records, steps })
    }

    pub(super) fn replay(&self, device: &Device, allocations: &[Arc<Allocation>]) -> Result<()> {
        let steps = || self.steps.iter().map(|step| (&step.action, step.uses(allocations)));
        let one_by_one =
            || steps().try_for_each(|(action, uses)| action.replay(device, &uses).map(drop));
        // The profiler times each launch.
        let sequence = self.sequence.as_ref().filter(|_| !profile::is_on());
        let Some(sequence) = sequence else { return one_by_one() };
        let interrupted = |error: &Error| {
            steps().for_each(|(_, uses)| step::mark(&uses, &Taint::interrupted(error)));
        };

        device.note_commands(self.steps.len())?;
        let mut booking = device.book(self.records.as_ref().map_or(0, |records| records.0))?;
        let inherited = booking.inherit(allocations.iter().map(|allocation| &allocation.taint));
        if let Taint::Failed(_) = inherited {
            // Launches on data that is known to be spoilt are left out.
            drop(booking);
            return one_by_one();
        }
        // SAFETY: the recording keeps the memories, programs are never dropped, and the commands are
        // those of launches that were checked.
        unsafe { sequence.queue() }.map_err(Error::from_driver).inspect_err(interrupted)?;
        if let Some((count, records)) = &self.records {
            let slots = booking.next_records(*count);
            device.driver().copy(records.span(), slots).inspect_err(interrupted)?;
        } else if let Taint::Clean = inherited {
            return Ok(());
        }
        for (action, uses) in steps() {
            let inherited = booking.inherit(step::inputs(&uses));
            let taint = match action.faults() {
                Some(kernel) => booking.enter(kernel, inherited),
                None => inherited,
            };
            step::mark(&uses, &taint);
        }
        Ok(())
    }
}
