//! A loop over a recording that the device runs with little or no help from the host.
//!
//! A kernel of our own ends each step, and decides whether there is another. A driver that can loop
//! goes by that word. For any other, each launch gets the word as its *gate*, and the host queues
//! steps in batches: those that come after the last find the gate shut, and do nothing.

use super::kernels::{CopyOf, Decide, State, Zero};
use super::step::{self, Action, Use, Used};
use super::{Recording, Repeats};
use crate::buffer::{Allocation, Word};
use crate::device::{Command, Record, Taint, repeated, whole_words};
use crate::kernel::Prepared;
use crate::launch::RecordedLaunch;
use crate::{Device, Error, Result};
use anykern_core::backend::Sequence;
use anykern_core::mapping::FaultRecord;
use smallvec::SmallVec;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The steps in a batch: a quarter of those so far, so that few are wasted, within these bounds.
const BATCH: RangeInclusive<u32> = 8..=64;

pub(super) struct DeviceLoop {
    course: Course,
    launches: Vec<Bound>,
    /// The words of [`State`].
    state: Arc<Allocation>,
    /// One for each launch that can fault, in their order.
    records: Arc<Allocation>,
}

enum Course {
    /// The driver loops.
    Whole(Box<dyn Sequence>),
    /// In batches, with a step as one command if the driver has such.
    Gated(Option<Box<dyn Sequence>>),
}

/// A launch with what it uses.
struct Bound {
    launch: Arc<RecordedLaunch>,
    uses: Vec<Use<Arc<Allocation>>>,
    /// Whether it is the recording's own, which has no gate.
    is_ungated: bool,
}

impl Bound {
    fn new(launch: Arc<RecordedLaunch>, uses: &[Used<'_>], is_ungated: bool) -> Bound {
        Bound { launch, uses: uses.iter().map(|used| used.map(Arc::clone)).collect(), is_ungated }
    }

    /// As [`RecordedLaunch::internal`].
    fn internal(
        kernel: &'static Prepared,
        sizes: [u64; 2],
        uses: &[Used],
    ) -> Result<Option<Bound>> {
        let launch = RecordedLaunch::internal(kernel, sizes, uses)?;
        Ok(launch.map(|launch| Bound::new(Arc::new(launch), uses, false)))
    }

    /// The launches that do what a step does.
    fn of_step(action: &Action, uses: &[Used<'_>], gate: Used<'_>) -> Result<Option<Vec<Bound>>> {
        let launches = match action {
            Action::Launch(launch) if launch.needs_host() => return Ok(None),
            Action::Launch(launch) => vec![Some(Bound::new(launch.clone(), uses, true))],
            Action::Nothing => Vec::new(),
            Action::Zero => {
                let size = whole_words(uses[0].span()).size;
                let uses = [Use { size, ..uses[0] }, gate];
                vec![Bound::internal(Prepared::of::<Zero>()?, [size / 4, 0], &uses)?]
            }
            Action::Copy => {
                let copies = repeated(uses[0].span(), uses[1].span()).map(|[from, to]| {
                    let (kernel, threads) = match (from.offset | to.offset | to.size) % 4 {
                        0 => (Prepared::of::<CopyOf<u32>>()?, to.size / 4),
                        _ => (Prepared::of::<CopyOf<u8>>()?, to.size),
                    };
                    let [from, to] = [(uses[0], from), (uses[1], to)].map(|(used, span)| Use {
                        offset: span.offset,
                        size: span.size,
                        ..used
                    });
                    Bound::internal(kernel, [threads, 0], &[from, to, gate])
                });
                copies.collect::<Result<_>>()?
            }
        };
        Ok(launches.into_iter().collect())
    }

    fn uses(&self) -> SmallVec<[Used<'_>; 8]> {
        self.uses.iter().map(Use::as_ref).collect()
    }
}

impl DeviceLoop {
    /// There is none if a step needs the host, or cannot have a gate that it needs.
    pub(super) fn new(recording: &Recording, flag: &Word) -> Result<Option<DeviceLoop>> {
        let device = &recording.device;
        let faulting = recording.steps().filter(|step| step.action.faults().is_some()).count();
        let state = Allocation::of(device.lease(4 * State::WORDS as u64)?);
        let records = Allocation::of(device.lease((faulting * FaultRecord::SIZE) as u64)?);
        let gate = Use { size: 4, ..Use::whole(&state) };

        let mut launches = Vec::new();
        for step in recording.steps() {
            match Bound::of_step(&step.action, &step.uses(&recording.allocations), gate)? {
                Some(own) => launches.extend(own),
                None => return Ok(None),
            }
        }
        let uses = [flag.used(), Use::whole(&records), Use::whole(&state)];
        let decide = Bound::internal(Prepared::of::<Decide>()?, [1, faulting as u64], &uses)?;
        let Some(decide) = decide else { return Ok(None) };
        launches.push(decide);

        let whole =
            commands(&launches, &records).map(|it| device.driver().repetition(it, gate.span()));
        if let Some(whole) = whole.transpose()?.flatten() {
            return Ok(Some(DeviceLoop { course: Course::Whole(whole), launches, state, records }));
        }
        for bound in launches.iter_mut().filter(|bound| bound.is_ungated) {
            let Some(gated) = bound.launch.gated(&bound.uses())? else { return Ok(None) };
            bound.launch = Arc::new(gated);
            bound.uses.push(gate.map(Arc::clone));
        }
        let step = commands(&launches, &records).map(|it| device.driver().sequence(it));
        let course = Course::Gated(step.transpose()?.flatten());
        Ok(Some(DeviceLoop { course, launches, state, records }))
    }

    /// Runs one step, and then more until the flag, a fault or `most` ends that. No buffer of the
    /// recording may carry an error.
    pub(super) fn run(
        &self,
        recording: &Recording,
        stops_at_zero: bool,
        most: u32,
    ) -> Result<Repeats> {
        let steps = || recording.steps().map(|it| (&it.action, it.uses(&recording.allocations)));
        let device = &recording.device;
        let (state, records) =
            self.run_to_end(device, stops_at_zero, most).inspect_err(|error| {
                steps().for_each(|(_, uses)| step::mark(&uses, &Taint::interrupted(error)));
            })?;

        // Any faults are those of the last step.
        let (mut records, mut first) = (records.as_chunks().0.iter(), None);
        for (action, uses) in steps() {
            let fault = action
                .faults()
                .and_then(|it| Some(it.explain(&FaultRecord::decode(records.next()?)?)));
            let taint = match (device.inherit(step::inputs(&uses)), fault) {
                (inherited @ Taint::Failed(_), _) | (inherited, None) => inherited,
                (_, Some(error)) => {
                    first.get_or_insert_with(|| error.clone());
                    Taint::interrupted(&error)
                }
            };
            step::mark(&uses, &taint);
        }
        let steps = state[State::Steps as usize] as usize;
        first.map_or(Ok(Repeats { steps, stopped: state[State::Stopped as usize] != 0 }), Err)
    }

    /// Gives the last state, and the records if there is a fault among them.
    fn run_to_end(
        &self,
        device: &Device,
        stops_at_zero: bool,
        most: u32,
    ) -> Result<([u32; State::WORDS], Vec<u8>)> {
        let (words, records) = (self.state.lease.span(), self.records.lease.span());
        let mut state = [0; State::WORDS];
        state[State::Again as usize] = 1;
        state[State::MostSteps as usize] = most;
        state[State::StopsAtZero as usize] = stops_at_zero.into();
        let mut bytes = state.map(u32::to_le_bytes);
        device.write_bytes(words, 0, bytes.as_flattened())?;
        device.fill(records, &[0])?;

        while state[State::Again as usize] != 0 {
            let steps = state[State::Steps as usize];
            let batch = (steps / 4).clamp(*BATCH.start(), *BATCH.end()).min(most - steps);
            match &self.course {
                Course::Whole(whole) => queue(&**whole)?,
                Course::Gated(Some(step)) => (0..batch).try_for_each(|_| queue(&**step))?,
                Course::Gated(None) => (0..batch).try_for_each(|_| self.queue_step())?,
            }
            device.driver().read(words.memory, 0, bytes.as_flattened_mut())?;
            state = bytes.map(u32::from_le_bytes);
        }
        let mut faults = Vec::new();
        if state[State::Faulted as usize] != 0 {
            faults.resize(records.size as usize, 0);
            device.driver().read(records.memory, 0, &mut faults)?;
        }
        Ok((state, faults))
    }

    fn queue_step(&self) -> Result<()> {
        with_records(&self.launches, &self.records)
            .try_for_each(|(bound, record)| bound.launch.queue(&bound.uses(), record))
    }
}

fn queue(sequence: &dyn Sequence) -> Result<()> {
    // SAFETY: its loop keeps the memories, programs are never dropped, and the commands are those of
    // launches that were checked.
    unsafe { sequence.queue() }.map_err(Error::from_driver)
}

fn with_records<'a>(
    launches: &'a [Bound],
    records: &'a Allocation,
) -> impl Iterator<Item = (&'a Bound, Option<Record<'a>>)> {
    let (array, mut slots) = (records.lease.span(), 0..);
    launches.iter().map(move |bound| {
        let slot = bound.launch.faults().and_then(|_| slots.next());
        (bound, slot.map(|slot| Record { array, slot }))
    })
}

/// What a step gives the driver, if that is always the same.
fn commands<'a>(launches: &'a [Bound], records: &'a Allocation) -> Option<Vec<Command<'a>>> {
    let each = with_records(launches, records)
        .map(|(bound, record)| bound.launch.commands(&bound.uses(), record));
    Some(each.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}
