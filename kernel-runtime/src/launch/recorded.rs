//! A launch that is kept to be queued again, with its checks and choices made.

use super::Argument;
use super::argument::Role;
use super::call::Call;
use super::pass::{Intervals, Pass};
use super::staging::Staging;
use crate::Result;
use crate::array::Place;
use crate::buffer::{Allocation, Region};
use crate::device::{Command, Lease, Record, Spans};
use crate::host::ElementType;
use crate::kernel::{Form, Prepared, Variant};
use crate::recording::{Action, Use, Used, tape};
use crate::shape::Extents;
use anykern_core::kernel::Passing;
use std::sync::Arc;

pub(crate) struct RecordedLaunch {
    call: Call,
    form: &'static Form,
    variant: &'static Variant,
    inputs: Intervals,
    aligned: bool,
    bindings: usize,
    /// The position, the shape and the type of each array that its step uses.
    arrays: Vec<(usize, Extents, &'static ElementType)>,
    scalars: Option<Lease>,
}

impl Call {
    /// Queues a launch on buffers, and puts it on this thread's tape.
    pub(super) fn record(&self, arguments: &[Argument<'_>]) -> Result<()> {
        tape::admit(&self.device)?;
        // A large value is in memory, and so is any value for a dry run.
        let parameters = arguments.iter().zip(&self.kernel.signature().arguments);
        let snapshots = parameters.map(|(argument, parameter)| match &argument.place {
            Place::Host(value)
                if parameter.passing != Passing::Value || self.inspected.is_some() =>
            {
                Allocation::snapshot(&self.device, value).map(Some)
            }
            _ => Ok(None),
        });
        let snapshots: Vec<_> = snapshots.collect::<Result<_>>()?;
        let (mut arrays, mut uses) = (Vec::new(), Vec::new());
        for (position, (Argument { place, role }, snapshot)) in
            arguments.iter().zip(&snapshots).enumerate()
        {
            uses.push(match (place, snapshot) {
                (Place::Device(region), _) => {
                    Use { written: *role == Role::Write, ..region.as_source() }
                }
                (_, Some(snapshot)) => Use::whole(snapshot),
                _ => continue,
            });
            arrays.push((position, Extents::from_slice(place.shape()), place.element()));
        }
        if self.threads == 0 {
            return tape::run_and_push(&self.device, Action::Nothing, &uses, |_| Ok(()));
        }

        let staging = Staging::default();
        let mut pass = Pass::new(self, arguments, &staging)?;
        arrays.iter().zip(&uses).for_each(|(array, used)| pass.bind(array.0, used.span(), true));
        let variant = pass.compile(pass.plan(self.group, None))?;
        let launch = Arc::new(RecordedLaunch {
            call: Call { device: self.device.clone(), grid: self.grid.clone(), log: None, ..*self },
            form: pass.form,
            variant,
            inputs: pass.inputs.clone(),
            aligned: pass.aligned,
            bindings: pass.spans.len(),
            arrays,
            scalars: pass.scalars(variant)?,
        });
        let queue =
            |record: Option<Record<'_>>| pass.queue(variant, 0..self.threads as u64, record);
        tape::run_and_push(&self.device, Action::Launch(launch), &uses, queue)
    }
}

impl RecordedLaunch {
    /// The kernel that explains its faults, if it can have any.
    pub(crate) fn faults(&self) -> Option<&'static Prepared> {
        self.form.profile.can_fault.then_some(self.call.kernel)
    }

    fn pass<'a>(&'a self, uses: &[Used<'a>]) -> Pass<'a> {
        let Call { kernel, device, grid, .. } = &self.call;
        let mut spans = Spans::from_elem(device.empty_span(), self.bindings);
        self.arrays.iter().zip(uses).for_each(|(array, used)| spans[array.0] = used.span());
        let (form, inputs, aligned) = (self.form, self.inputs.clone(), self.aligned);
        Pass { device, kernel, form, grid, inputs, spans, aligned }
    }

    /// The dry run, on the device `check`.
    pub(crate) fn inspect(&self, uses: &[Used<'_>]) -> Result<()> {
        if self.call.inspected.is_none() {
            return Ok(());
        }
        let places = self.arrays.iter().zip(uses).map(|((_, shape, element), used)| {
            Place::Device(Region {
                allocation: used.allocation,
                offset: used.offset,
                shape,
                element,
            })
        });
        self.call.inspect(places.collect::<Vec<_>>().iter())
    }

    /// The uses must be those that it was recorded with, here and below.
    pub(crate) fn queue(&self, uses: &[Used<'_>], record: Option<Record<'_>>) -> Result<()> {
        self.pass(uses).queue(self.variant, 0..self.call.threads as u64, record)
    }

    /// As [`Pass::commands`].
    pub(crate) fn commands<'a>(
        &'a self,
        uses: &[Used<'a>],
        record: Option<Record<'a>>,
    ) -> Option<Vec<Command<'a>>> {
        let threads = 0..self.call.threads as u64;
        self.pass(uses).commands(self.variant, threads, self.scalars.as_ref(), record)
    }
}
