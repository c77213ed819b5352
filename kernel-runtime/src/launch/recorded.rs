//! A launch that is kept to be queued again, with its checks and choices made.

use super::Argument;
use super::argument::Role;
use super::call::Call;
use super::pass::{ARRAY_BYTES, Intervals, Pass};
use super::staging::Staging;
use crate::array::Place;
use crate::buffer::{Allocation, Region, Word};
use crate::device::{Command, Lease, Record, Spans};
use crate::host::ElementType;
use crate::kernel::{Form, Prepared, Variant};
use crate::recording::{Action, Use, Used, tape};
use crate::shape::Extents;
use crate::{Device, DeviceKind, Error, Result};
use anykern_core::kernel::{Input, Passing};
use anykern_core::mapping::{Counted, ExtraBinding, FaultRecord, Plan, Steering};
use std::iter;
use std::panic::Location;
use std::sync::Arc;

/// Its step uses its arrays, then its count if it has one, and then its gate if it has one.
pub(crate) struct RecordedLaunch {
    call: Call,
    form: &'static Form,
    variant: &'static Variant,
    inputs: Intervals,
    aligned: bool,
    /// The binding of each use.
    bindings: Vec<usize>,
    /// The shape and the type of each array.
    arrays: Vec<(Extents, &'static ElementType)>,
    scalars: Option<Lease>,
    is_counted: bool,
}

impl Call {
    /// Queues a launch on buffers, and puts it on this thread's tape if there is one.
    pub(super) fn record(&self, arguments: &[Argument<'_>], count: Option<&Word>) -> Result<()> {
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
        let (mut bindings, mut arrays, mut uses) = (Vec::new(), Vec::new(), Vec::new());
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
            bindings.push(position);
            arrays.push((Extents::from_slice(place.shape()), place.element()));
        }
        if self.threads == 0 && count.is_none() {
            return tape::run_and_push(&self.device, Action::Nothing, &uses, &|_| Ok(()));
        }

        // An empty grid never runs, but its count must still be checked in its turn.
        let least = self.group.map_or(1, |group| group.size() as usize);
        let whole = self.over(self.grid.iter().map(|&n| if n == 0 { least } else { n }).collect());
        let staging = Staging::default();
        let mut pass = Pass::new(&whole, arguments, &staging)?;
        bindings.iter().zip(&uses).for_each(|(&to, used)| pass.bind(to, used.span(), true));
        let variant = match count {
            Some(count) => {
                bindings.push(pass.number(ExtraBinding::Count));
                uses.push(count.used());
                pass.compile_counted(self)?
            }
            None => pass.compile(pass.plan(self.group, None))?,
        };
        let launch = RecordedLaunch::new(self, &pass, variant, bindings)?;
        let launch = Arc::new(RecordedLaunch { arrays, is_counted: count.is_some(), ..launch });
        if count.is_some() {
            launch.inspect(&uses)?;
        }
        let queue = |record: Option<Record<'_>>| launch.queue(&uses, record);
        tape::run_and_push(&self.device, Action::Launch(launch.clone()), &uses, &queue)
    }
}

impl Pass<'_> {
    /// For any count that fits the call's grid. The device reads it, if it gains by that and can.
    fn compile_counted(&mut self, call: &Call) -> Result<&'static Variant> {
        let inputs = &self.kernel.signature().inputs;
        if let Some(extent) = inputs.iter().position(|&input| input == Input::GridExtent(0)) {
            self.inputs[extent].0 = 1;
            self.form = self.kernel.form(self.device, &self.inputs)?;
        }
        let plan = self.plan(call.group, None);
        let hardware_threads = match self.device.kind() {
            DeviceKind::DiscreteGpu => 1 << 18,
            DeviceKind::IntegratedGpu => 1 << 16,
            DeviceKind::Software if self.device.is_checker() => 1 << 9,
            DeviceKind::Software => 1 << 13,
            _ => return self.compile(plan),
        };
        let counted = Counted::new(plan, self.grid, call.count_multiple(), hardware_threads);
        let steering = Steering { counted: Some(counted), gated: false };
        let steered = (call.threads != 0).then(|| self.steered(plan, steering)).transpose()?;
        steered.flatten().map_or_else(|| self.compile(plan), Ok)
    }

    /// There is none of a bundle's programs, nor if the device can bind no more.
    fn steered(&self, plan: Plan, steering: Steering) -> Result<Option<&'static Variant>> {
        let largest = self.spans.iter().map(|span| span.size).max().unwrap_or(0);
        if self.kernel.stored.is_some() {
            return Ok(None);
        }
        let limit = self.job().capabilities.max_binding_bytes;
        let compile =
            |()| self.form.steered(self.kernel, self.device, plan, self.aligned, steering);
        match Error::check_limit(ARRAY_BYTES, largest, limit).and_then(compile) {
            Err(Error::Limit { .. }) => Ok(None),
            other => other.map(Some),
        }
    }
}

impl RecordedLaunch {
    fn new(
        call: &Call,
        pass: &Pass<'_>,
        variant: &'static Variant,
        bindings: Vec<usize>,
    ) -> Result<Self> {
        Ok(RecordedLaunch {
            call: call.over(call.grid.clone()),
            form: pass.form,
            variant,
            inputs: pass.inputs.clone(),
            aligned: pass.aligned,
            bindings,
            arrays: Vec::new(),
            scalars: pass.scalars(variant)?,
            is_counted: false,
        })
    }

    /// For a kernel of the runtime's own, which uses each of its arguments, and perhaps a gate. `len`
    /// is any length that it asks for. There is none if that is too much for the device.
    pub(crate) fn internal(
        kernel: &'static Prepared,
        [threads, len]: [u64; 2],
        uses: &[Used<'_>],
    ) -> Result<Option<Self>> {
        let device: &Device = uses[0].allocation.lease.device();
        let call = Call {
            kernel,
            inspected: None,
            caller: Location::caller(),
            device: device.clone(),
            grid: Extents::from_slice(&[threads as usize]),
            threads: threads as usize,
            group: None,
            log: None,
            partial: false,
        };
        let mut pass = Pass::unbound(device, kernel, &call.grid, len)?;
        let mut bindings = Vec::from_iter(0..kernel.signature().arguments.len());
        bindings.iter().zip(uses).for_each(|(&to, used)| pass.bind(to, used.span(), true));
        let gated = uses.len() > bindings.len();
        bindings.extend(gated.then(|| pass.number(ExtraBinding::Gate)));
        let variant = pass.steered(pass.plan(None, None), Steering { counted: None, gated })?;
        variant.map(|variant| RecordedLaunch::new(&call, &pass, variant, bindings)).transpose()
    }

    /// The same launch with a gate, if it can have one.
    pub(crate) fn gated(&self, uses: &[Used<'_>]) -> Result<Option<Self>> {
        let pass = self.pass(uses);
        let steering = Steering { gated: true, ..self.variant.steering };
        let Some(variant) = pass.steered(self.variant.plan, steering)? else { return Ok(None) };
        let bindings = [&self.bindings[..], &[pass.number(ExtraBinding::Gate)]].concat();
        let launch = RecordedLaunch::new(&self.call, &pass, variant, bindings)?;
        Ok(Some(RecordedLaunch {
            arrays: self.arrays.clone(),
            is_counted: self.is_counted,
            ..launch
        }))
    }

    /// Whether the host reads its count, each time that it is queued.
    pub(crate) fn needs_host(&self) -> bool {
        self.is_counted && self.variant.steering.counted.is_none()
    }

    /// The kernel that explains its faults, if it can have any.
    pub(crate) fn faults(&self) -> Option<&'static Prepared> {
        (self.form.profile.can_fault || self.is_counted).then_some(self.call.kernel)
    }

    fn pass<'a>(&'a self, uses: &[Used<'a>]) -> Pass<'a> {
        let Call { kernel, device, grid, .. } = &self.call;
        let usual = ExtraBinding::Scalars.number(kernel.signature()) as usize;
        let last = self.bindings.last().map_or(usual, |&last| last.max(usual));
        let mut spans = Spans::from_elem(device.empty_span(), last + 1);
        self.bindings.iter().zip(uses).for_each(|(&to, used)| spans[to] = used.span());
        let (form, inputs, aligned) = (self.form, self.inputs.clone(), self.aligned);
        Pass { device, kernel, form, grid, inputs, spans, aligned }
    }

    /// The dry run, on the device `check`.
    pub(crate) fn inspect(&self, uses: &[Used<'_>]) -> Result<()> {
        if self.call.inspected.is_none() {
            return Ok(());
        }
        let places = self.arrays.iter().zip(uses).map(|((shape, element), used)| {
            Place::Device(Region {
                allocation: used.allocation,
                offset: used.offset,
                shape,
                element,
            })
        });
        let places: Vec<_> = places.collect();
        if !self.is_counted {
            return self.call.inspect(places.iter());
        }
        let (device, count) = (&self.call.device, uses[self.arrays.len()]);
        let is_spoilt = device.is_spoilt(device.inherit(iter::once(&count.allocation.taint)))?;
        match self.call.cut(Word::peek(count)?) {
            Ok(call) if !is_spoilt => call.inspect(places.iter()),
            _ => Ok(()),
        }
    }

    /// The uses must be those that it was recorded with, here and below.
    pub(crate) fn queue(&self, uses: &[Used<'_>], record: Option<Record<'_>>) -> Result<()> {
        if !self.needs_host() {
            return self.pass(uses).queue(self.variant, 0..self.call.threads as u64, record);
        }
        match self.call.cut(Word::peek(uses[self.arrays.len()])?) {
            Ok(Call { ref grid, threads, .. }) => {
                Pass { grid, ..self.pass(uses) }.queue(self.variant, 0..threads as u64, record)
            }
            Err(fault) => {
                let Record { array, slot } = record.expect("a launch with a count can fault");
                self.call.device.write_bytes(array, slot * FaultRecord::SIZE, &fault.encode())
            }
        }
    }

    /// As [`Pass::commands`].
    pub(crate) fn commands<'a>(
        &'a self,
        uses: &[Used<'a>],
        record: Option<Record<'a>>,
    ) -> Option<Vec<Command<'a>>> {
        if self.needs_host() {
            return None;
        }
        let threads = 0..self.call.threads as u64;
        self.pass(uses).commands(self.variant, threads, self.scalars.as_ref(), record)
    }
}
