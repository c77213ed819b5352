//! One kernel bound to its spans and inputs, and its dispatches.

use super::Argument;
use super::call::Call;
use super::staging::{Staged, Staging};
use crate::array::Place;
use crate::device::{Record, Span, Spans};
use crate::kernel::{Form, Pace, Prepared, Variant};
use crate::{Device, Error, Result, lock};
use anykern_core::kernel::{Input, Passing};
use anykern_core::legalise;
use anykern_core::mapping::{self, ExtraBinding, GroupShape, Job, Piece, Plan, Source};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;
use std::time::Instant;

/// The least and the greatest bits of each of a signature's inputs.
type Intervals = SmallVec<[(u64, u64); 32]>;

pub(super) struct Pass<'a> {
    device: &'a Device,
    kernel: &'static Prepared,
    form: &'static Form,
    grid: &'a [usize],
    inputs: Intervals,
    /// One for each argument, and one for each [`ExtraBinding`].
    spans: Spans<'a>,
    aligned: bool,
}

impl<'a> Pass<'a> {
    /// For a user's kernel, on a grid that is not empty. Host arrays go into `staging`.
    pub(super) fn new(
        call: &'a Call,
        arguments: &'a [Argument<'_>],
        staging: &'a mut Staging,
    ) -> Result<Self> {
        let Call { kernel, device, grid, group, .. } = call;
        let group = group.unwrap_or_else(|| GroupShape::new(&[1]));
        let (size, extent) = (u64::from(group.size()), |axis| u64::from(group.extent(axis)));
        let mut values = Values::default();
        let mut pass = Pass::bound_by(device, kernel, grid, |input| match input {
            Input::Cell { argument, cell } => {
                exactly(values.cell(kernel, arguments, argument, cell))
            }
            Input::Len(argument) => exactly(arguments[argument].place.len() as u64),
            Input::Extent { argument, axis } => {
                exactly(arguments[argument].place.shape()[axis] as u64)
            }
            Input::LocalIndex => (0, size - 1),
            Input::LocalCoordinate(axis) => (0, extent(axis) - 1),
            Input::GroupIndex => (0, call.threads as u64 / size - 1),
            Input::GroupCoordinate(axis) => (0, grid[axis] as u64 / extent(axis) - 1),
            Input::GroupSize => exactly(size),
            Input::GroupExtent(axis) => exactly(extent(axis)),
            _ => unreachable!("`bound_by` gives the other inputs"),
        })?;

        if let Some(log) = &call.log {
            pass.spans.push(log.span());
        }
        let limit = device.capabilities(true).max_binding_bytes;
        for (position, argument) in arguments.iter().enumerate() {
            match &argument.place {
                Place::Device(region) => pass.bind(position, region.span(), true),
                Place::Host(_)
                    if kernel.signature().arguments[position].passing == Passing::Value => {}
                Place::Host(slice) => {
                    Error::check_limit(ARRAY_BYTES, slice.device_size(), limit)?;
                    let staged = match pass.form.profile.overwrites[position] {
                        true => Staged::room_for(device, slice)?,
                        false => Staged::with_contents(device, slice)?,
                    };
                    staging.0.push((position, staged));
                }
            }
        }
        let staging: &'a Staging = staging;
        for (position, staged) in &staging.0 {
            pass.bind(*position, staged.span(), staged.is_aligned());
        }
        Ok(pass)
    }

    /// For a kernel of the runtime's own, with empty spans. `len` is the length of its argument.
    pub(super) fn unbound(
        device: &'a Device,
        kernel: &'static Prepared,
        grid: &'a [usize],
        len: u64,
    ) -> Result<Self> {
        Pass::bound_by(device, kernel, grid, |_| exactly(len))
    }

    /// `given` bounds the inputs that come from the arguments and the group.
    fn bound_by(
        device: &'a Device,
        kernel: &'static Prepared,
        grid: &'a [usize],
        mut given: impl FnMut(Input) -> (u64, u64),
    ) -> Result<Self> {
        let inputs = kernel.signature().inputs.iter().enumerate();
        let inputs = inputs.map(|(position, &input)| match input {
            Input::Index => (0, grid.iter().product::<usize>() as u64 - 1),
            Input::Coordinate(axis) => (0, grid[axis] as u64 - 1),
            Input::GridExtent(axis) => exactly(grid[axis] as u64),
            Input::Total(_) => (0, kernel.input_type(position).mask()),
            _ => given(input),
        });
        let inputs: Intervals = inputs.collect();
        let form = kernel.form(device, &inputs)?;
        let bindings = ExtraBinding::Scalars.number(kernel.signature()) as usize + 1;
        let spans = smallvec![device.empty_span(); bindings];
        Ok(Pass { device, kernel, form, grid, inputs, spans, aligned: true })
    }

    /// A copy that can bind spans which live less long.
    pub(super) fn reborrow(&self) -> Pass<'_> {
        let Pass { device, kernel, form, grid, aligned, .. } = *self;
        let (inputs, spans) = (self.inputs.clone(), Spans::from_slice(&self.spans));
        Pass { device, kernel, form, grid, inputs, spans, aligned }
    }

    /// The same launch, of the same kernel or of one that also takes running totals.
    pub(super) fn with_kernel(self, kernel: &'static Prepared) -> Result<Self> {
        if std::ptr::eq(kernel, self.kernel) {
            return Ok(self);
        }
        let known = |input| self.kernel.signature().inputs.iter().position(|&own| own == input);
        let given = |input| self.inputs[known(input).expect("the kernels share their arguments")];
        let Pass { form, inputs, .. } = Pass::bound_by(self.device, kernel, self.grid, given)?;
        Ok(Pass { kernel, form, inputs, ..self })
    }

    /// `aligned` says whether the span's memory starts at a multiple of 16 bytes.
    pub(super) fn bind(&mut self, binding: usize, span: Span<'a>, aligned: bool) {
        self.aligned &= aligned && span.offset.is_multiple_of(16);
        self.spans[binding] = span;
    }

    pub(super) fn bind_output(&mut self, span: Span<'a>, aligned: bool) {
        self.bind(self.number(ExtraBinding::Output), span, aligned);
    }

    fn number(&self, binding: ExtraBinding) -> usize {
        binding.number(self.kernel.signature()) as usize
    }

    /// The kernel that explains its faults, if it can have any.
    pub(super) fn faults(&self) -> Option<&'static Prepared> {
        self.form.profile.can_fault.then_some(self.kernel)
    }

    pub(super) fn job(&self) -> Job<'a> {
        let capabilities = self.device.capabilities(self.aligned);
        Job { profile: &self.form.profile, capabilities, grid: self.grid }
    }

    /// The plan for a launch that keeps no results, or collects those of this size.
    pub(super) fn plan(&self, group: Option<GroupShape>, result_size: Option<usize>) -> Plan {
        let bytes = |binding: u32| self.spans[binding as usize].size;
        let is_free = group.is_none() && result_size.is_none();
        let tallied = is_free.then(|| Plan::for_tallies(self.job(), bytes)).flatten();
        tallied.unwrap_or_else(|| Plan::for_run(self.job(), group, result_size))
    }

    /// Spans that are bound after this must be aligned.
    pub(super) fn compile(&self, plan: Plan) -> Result<&'static Variant> {
        let largest = self.spans.iter().map(|span| span.size).max().unwrap_or(0);
        Error::check_limit(ARRAY_BYTES, largest, self.job().capabilities.max_binding_bytes)?;
        self.form.variant(self.kernel, self.device, plan, self.aligned)
    }

    /// Queues a range of the grid's threads. A kernel that can fault needs a record.
    pub(super) fn queue(
        &self,
        variant: &Variant,
        range: Range<u64>,
        record: Option<Record<'_>>,
    ) -> Result<()> {
        let scalars = (!variant.scalars.is_empty()).then(|| {
            let bits = variant.scalars.iter().map(|&position| self.inputs[position].0);
            let bytes: Vec<u8> = bits.flat_map(u64::to_le_bytes).collect();
            let lease = self.device.lease(bytes.len() as u64)?;
            self.device.write_bytes(lease.span(), 0, &bytes).map(|()| lease)
        });
        let scalars = scalars.transpose()?;
        let mut spans = Spans::from_slice(&self.spans);
        if let Some(scalars) = &scalars {
            spans[self.number(ExtraBinding::Scalars)] = scalars.span();
        }
        if let Some(record) = record {
            spans[self.number(ExtraBinding::Faults)] = record.array;
        }

        let capabilities = self.job().capabilities;
        let slot = record.map_or(0, |record| record.slot as u64);
        let dispatch = |piece: Piece| {
            let params: SmallVec<[u64; 32]> =
                variant.params.iter().map(|&source| self.param(source, &piece, slot)).collect();
            let params = legalise::parameters(capabilities, &params);
            self.device.note_queued(0)?;
            // SAFETY: `KernelSource` promises that the kernel stays inside arguments that fit its
            // signature, which `Call` has checked, and the form's condition holds for these inputs.
            // The piece lies in the grid. Rust's borrows keep written spans apart from all others.
            unsafe { self.device.driver().launch(&variant.program, &spans, &params, piece.groups) }
        };
        let mut pieces = variant.plan.pieces(self.grid, range, capabilities.max_groups);
        match self.device.driver().has_watchdog() {
            true => pieces.try_for_each(|piece| self.paced(variant, piece, &dispatch)),
            false => pieces.try_for_each(dispatch),
        }
    }

    /// Dispatches a piece in parts that are too short for a watchdog to mind.
    fn paced(
        &self,
        variant: &Variant,
        piece: Piece,
        dispatch: &dyn Fn(Piece) -> Result<()>,
    ) -> Result<()> {
        let (plan, profile, driver) = (variant.plan, &self.form.profile, self.device.driver());
        let size = |group: [u32; 3]| group.iter().map(|&n| u64::from(n)).product();
        let inputs = self.kernel.signature().inputs.iter().zip(&self.inputs).enumerate();
        let integers = inputs
            .filter(|&(position, (input, _))| {
                let is_float = self.kernel.input_type(position).is_float();
                profile.reads_input[position] && !is_float && !matches!(input, Input::Total(_))
            })
            .map(|(_, (_, &(_, greatest)))| greatest);
        let mut pace = match profile.loops {
            true => lock(&variant.pace)
                .for_inputs(integers.clone())
                .unwrap_or_else(|| Pace::unknown(self.device.kind(), size(plan.group()))),
            false => Pace::estimated(profile.size, size(plan.threads_per_group())),
        };
        if piece.group_count() <= pace.groups {
            return dispatch(piece);
        }

        if !pace.settled {
            driver.finish()?;
        }
        let mut waiting = vec![piece];
        while let Some(piece) = waiting.pop() {
            if piece.group_count() > pace.groups {
                waiting.extend(plan.cut(piece, pace.groups).into_iter().rev());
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
                *lock(&variant.pace).for_inputs(integers.clone()) = Some(pace);
            }
        }
        Ok(())
    }

    fn param(&self, source: Source, piece: &Piece, slot: u64) -> u64 {
        match source {
            Source::Input(position) => self.inputs[position].0,
            Source::Extent(axis) => self.grid[axis] as u64,
            Source::Start(axis) => piece.start[usize::from(axis)],
            Source::Threads(axis) => piece.threads[usize::from(axis)].into(),
            Source::Position => piece.position,
            Source::Multiplier(axis) => mapping::reciprocal(self.grid[axis] as u64).0,
            Source::Shift(axis) => mapping::reciprocal(self.grid[axis] as u64).1,
            Source::Record => slot,
        }
    }
}

fn exactly(bits: u64) -> (u64, u64) {
    (bits, bits)
}

const ARRAY_BYTES: &str = "bytes in one array";

/// The bytes of the argument by value that was last asked for. Its cells are asked for together.
#[derive(Default)]
pub(super) struct Values {
    position: Option<usize>,
    bytes: SmallVec<[u8; 256]>,
}

impl Values {
    /// The bits of one cell of an argument.
    pub(super) fn cell(
        &mut self,
        kernel: &Prepared,
        arguments: &[Argument<'_>],
        argument: usize,
        cell: usize,
    ) -> u64 {
        let at = kernel.cells[argument][cell];
        at.primitive.cell().read(&self.encoded(arguments, argument)[at.offset..])
    }

    fn encoded(&mut self, arguments: &[Argument<'_>], position: usize) -> &[u8] {
        if self.position.replace(position) != Some(position)
            && let Place::Host(value) = &arguments[position].place
        {
            self.bytes.clear();
            self.bytes.resize(value.device_size() as usize, 0);
            value.encode(0..1, &mut self.bytes);
        }
        &self.bytes
    }
}
