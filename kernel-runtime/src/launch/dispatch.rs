//! The dispatches of a [`Pass`].

use super::pass::Pass;
use crate::device::{Command, Lease, Record, Spans};
use crate::kernel::{Pace, Variant};
use crate::profile::{self, Dispatch};
use crate::recording::tape;
use crate::{Result, lock};
use anykern_core::advice::Launched;
use anykern_core::kernel::Input;
use anykern_core::legalise;
use anykern_core::mapping::{self, ExtraBinding, Piece, Plan, Source};
use smallvec::SmallVec;
use std::ops::Range;
use std::time::Instant;

impl<'a> Pass<'a> {
    /// The dispatches that run a range of the grid's threads.
    pub(super) fn pieces(
        &self,
        variant: &Variant,
        range: Range<u64>,
    ) -> impl Iterator<Item = Piece> + use<'a> {
        variant.plan.pieces(self.grid, range, self.job().capabilities.max_groups)
    }

    /// Queues a range of the grid's threads. A kernel that can fault needs a record.
    pub(super) fn queue(
        &self,
        variant: &Variant,
        range: Range<u64>,
        record: Option<Record<'_>>,
    ) -> Result<()> {
        self.queue_pieces(variant, self.pieces(variant, range), record)
    }

    pub(super) fn queue_pieces(
        &self,
        variant: &Variant,
        mut pieces: impl Iterator<Item = Piece>,
        record: Option<Record<'_>>,
    ) -> Result<()> {
        let (driver, scalars) = (self.device.driver(), self.scalars(variant)?);
        let completed;
        let spans = match (&scalars, record) {
            (None, None) => &self.spans[..],
            _ => {
                completed = self.all_spans(scalars.as_ref(), record);
                &completed[..]
            }
        };
        let dispatch = |piece: Piece| {
            let mut params = SmallVec::<[u64; 32]>::new();
            self.params(variant, &piece, record).for_each(|bits| params.push(bits));
            let params = legalise::parameters(variant.target, &params);
            self.device.note_queued(0)?;
            let (program, groups) = (&variant.program, variant.groups(&piece));
            // SAFETY: `KernelSource` promises that the kernel stays inside arguments that fit its
            // signature, which `Call` has checked, and the form's condition holds for these inputs.
            // The piece lies in the grid. Rust's borrows keep written spans apart from all others.
            unsafe {
                if !profile::is_on() {
                    return driver.launch(program, spans, &params, groups);
                }
                let is_first = piece.start == [0; 3];
                let dispatch =
                    Dispatch { program, bindings: spans, params: &params, groups, is_first };
                profile::launch(self.device, self.launched(variant), dispatch)
            }
        };
        match driver.has_watchdog() {
            true => pieces.try_for_each(|piece| self.paced(variant, piece, &dispatch)),
            // A replay calls the function again, and so repeats what that launches.
            false if self.kernel.calls_host() => tape::unrecorded(|| pieces.try_for_each(dispatch)),
            false => pieces.try_for_each(dispatch),
        }
    }

    /// What the profiler studies.
    fn launched(&self, variant: &Variant) -> Launched<'_> {
        Launched {
            module: self.form.module(self.kernel),
            signature: self.kernel.signature(),
            sites: self.kernel.sites(),
            capabilities: self.job().capabilities,
            grid: self.grid,
            group: if let Plan::Grouped { shape, .. } = variant.plan { Some(shape) } else { None },
            inputs: &self.inputs,
            spilled_bytes: 0,
        }
    }

    /// The commands that [`queue`](Pass::queue) would give the driver, unless it would pace them.
    /// They keep to the contract of a launch, as its do.
    pub(super) fn commands(
        &self,
        variant: &'a Variant,
        range: Range<u64>,
        scalars: Option<&'a Lease>,
        record: Option<Record<'a>>,
    ) -> Option<Vec<Command<'a>>> {
        let most = self.device.driver().has_watchdog().then(|| self.pace(variant).groups);
        let command = |piece: Piece| {
            let params: Vec<_> = self.params(variant, &piece, record).collect();
            most.is_none_or(|most| piece.group_count() <= most).then(|| Command::Launch {
                program: &variant.program,
                bindings: self.all_spans(scalars, record).to_vec(),
                params: legalise::parameters(variant.target, &params).into_owned(),
                groups: variant.groups(&piece),
            })
        };
        self.pieces(variant, range).map(command).collect()
    }

    /// Uploads the inputs that have no room among the parameters, if there are any.
    pub(super) fn scalars(&self, variant: &Variant) -> Result<Option<Lease>> {
        if variant.scalars.is_empty() {
            return Ok(None);
        }
        let bits = variant.scalars.iter().map(|&position| self.inputs[position].0);
        let bytes: Vec<u8> = bits.flat_map(u64::to_le_bytes).collect();
        let lease = self.device.lease(bytes.len() as u64)?;
        self.device.write_bytes(lease.span(), 0, &bytes).map(|()| Some(lease))
    }

    fn all_spans<'b>(&self, scalars: Option<&'b Lease>, record: Option<Record<'b>>) -> Spans<'b>
    where
        'a: 'b,
    {
        let mut spans = Spans::from_slice(&self.spans);
        if let Some(scalars) = scalars {
            spans[self.number(ExtraBinding::Scalars)] = scalars.span();
        }
        if let Some(record) = record {
            spans[self.number(ExtraBinding::Faults)] = record.array;
        }
        spans
    }

    fn params(
        &self,
        variant: &Variant,
        piece: &Piece,
        record: Option<Record<'_>>,
    ) -> impl Iterator<Item = u64> {
        let slot = record.map_or(0, |record| record.slot as u64);
        variant.params.iter().map(move |&source| match source {
            Source::Input(position) => self.inputs[position].0,
            Source::Extent(axis) => self.grid[axis] as u64,
            Source::Start(axis) => piece.start[usize::from(axis)],
            Source::Threads(axis) => piece.threads[usize::from(axis)].into(),
            Source::Position => piece.position,
            Source::Multiplier(axis) => mapping::reciprocal(self.grid[axis] as u64).0,
            Source::Shift(axis) => mapping::reciprocal(self.grid[axis] as u64).1,
            Source::Record => slot,
        })
    }

    /// The greatest value of each input that may count a loop.
    fn integers(&self) -> impl Iterator<Item = u64> + Clone {
        let inputs = self.kernel.signature().inputs.iter().zip(&self.inputs).enumerate();
        let counts = |position: usize, input: &Input| {
            self.form.profile.reads_input[position]
                && !self.kernel.input_type(position).is_float()
                && !matches!(input, Input::Total(_))
        };
        inputs
            .filter_map(move |(at, (input, &(_, greatest)))| counts(at, input).then_some(greatest))
    }

    fn pace(&self, variant: &Variant) -> Pace {
        let (plan, profile) = (variant.plan, &self.form.profile);
        let size = |group: [u32; 3]| group.iter().map(|&n| u64::from(n)).product();
        match profile.loops {
            true => lock(&variant.pace)
                .for_inputs(self.integers())
                .unwrap_or_else(|| Pace::unknown(self.device.kind(), size(plan.group()))),
            false => Pace::estimated(profile.size, size(plan.threads_per_group())),
        }
    }

    /// Dispatches a piece in parts that are too short for a watchdog to mind.
    fn paced(
        &self,
        variant: &Variant,
        piece: Piece,
        dispatch: &dyn Fn(Piece) -> Result<()>,
    ) -> Result<()> {
        let (driver, mut pace) = (self.device.driver(), self.pace(variant));
        if piece.group_count() <= pace.groups {
            return dispatch(piece);
        }

        if !pace.settled {
            driver.finish()?;
        }
        let mut waiting = vec![piece];
        while let Some(piece) = waiting.pop() {
            if piece.group_count() > pace.groups {
                waiting.extend(variant.plan.cut(piece, pace.groups).into_iter().rev());
                continue;
            }
            let start = Instant::now();
            dispatch(piece)?;
            // A remnant tells little about a whole piece.
            if pace.settled || piece.group_count() <= pace.groups / 2 {
                driver.flush()?;
            } else {
                driver.finish()?;
                pace = pace.after(piece.group_count(), start.elapsed());
                *lock(&variant.pace).for_inputs(self.integers()) = Some(pace);
            }
        }
        Ok(())
    }
}
