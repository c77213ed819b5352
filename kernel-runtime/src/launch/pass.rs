//! One kernel bound to its spans and inputs.

use super::Argument;
use super::call::Call;
use super::staging::Staging;
use crate::array::Place;
use crate::device::{Span, Spans};
use crate::kernel::{Form, Prepared, Request, Variant};
use crate::{Device, Error, Result};
use anykern_core::kernel::Input;
use anykern_core::mapping::{self, ExtraBinding, GroupShape, Job, Plan};
use smallvec::SmallVec;

/// The least and the greatest bits of each of a signature's inputs.
pub(super) type Intervals = SmallVec<[(u64, u64); 32]>;

/// It is large, so a plain launch makes it [blank](Pass::blank), and fills it in where it stays.
pub(super) struct Pass<'a> {
    pub(super) device: &'a Device,
    pub(super) kernel: &'static Prepared,
    pub(super) form: &'static Form,
    pub(super) grid: &'a [usize],
    pub(super) inputs: Intervals,
    /// One for each argument, and one for each [`ExtraBinding`].
    pub(super) spans: Spans<'a>,
    pub(super) aligned: bool,
}

impl<'a> Pass<'a> {
    /// It has no inputs and no spans yet.
    #[inline(always)]
    pub(super) fn blank(device: &'a Device, kernel: &'static Prepared, grid: &'a [usize]) -> Self {
        let form = kernel.checked_form(device);
        Pass {
            device,
            kernel,
            form,
            grid,
            inputs: Intervals::new(),
            spans: Spans::new(),
            aligned: true,
        }
    }

    /// For a user's kernel, on a grid that is not empty. Host arrays are in `staging`.
    pub(super) fn new(
        call: &'a Call,
        arguments: &[Argument<'a>],
        staging: &'a Staging,
    ) -> Result<Self> {
        let mut pass = Pass::blank(&call.device, call.kernel, &call.grid);
        pass.fill_in(call, arguments, staging).map(|()| pass)
    }

    /// Makes of a blank pass what [`new`](Pass::new) gives.
    pub(super) fn fill_in(
        &mut self,
        call: &'a Call,
        arguments: &[Argument<'a>],
        staging: &'a Staging,
    ) -> Result<()> {
        let (kernel, grid, group) =
            (self.kernel, self.grid, call.group.unwrap_or_else(lone_thread));
        let mut values = Values::default();
        self.bound_by(|input| match input {
            Input::Cell { argument, cell } => {
                exactly(values.cell(kernel, arguments, argument, cell))
            }
            Input::Len(argument) => exactly(arguments[argument].place.len() as u64),
            Input::Extent { argument, axis } => {
                exactly(arguments[argument].place.shape()[axis] as u64)
            }
            _ => mapping::bounds_in_grid(input, grid, group).expect("`bound_by` gives the totals"),
        })?;

        self.add_empty_spans();
        if let Some(log) = &call.log {
            self.spans.push(log.span());
        }
        for (position, argument) in arguments.iter().enumerate() {
            if let Place::Device(region) = argument.place {
                self.bind(position, region.span(), true);
            }
        }
        for (position, staged) in &staging.0 {
            self.bind(*position, staged.span(), staged.is_aligned());
        }
        Ok(())
    }

    /// For a kernel of the runtime's own, with empty spans. `len` is the length of its argument.
    pub(super) fn unbound(
        device: &'a Device,
        kernel: &'static Prepared,
        grid: &'a [usize],
        len: u64,
    ) -> Result<Self> {
        let mut pass = Pass::blank(device, kernel, grid);
        let given = |input| mapping::bounds_in_grid(input, grid, lone_thread());
        pass.add_empty_spans();
        pass.bound_by(|input| given(input).unwrap_or(exactly(len))).map(|()| pass)
    }

    /// Sets the inputs, and so the form. `given` bounds all but the running totals.
    fn bound_by(&mut self, mut given: impl FnMut(Input) -> (u64, u64)) -> Result<()> {
        for (position, &input) in self.kernel.signature().inputs.iter().enumerate() {
            self.inputs.push(match input {
                Input::Total(_) => (0, self.kernel.input_type(position).mask()),
                _ => given(input),
            });
        }
        self.kernel.form(self.device, &self.inputs).map(|form| self.form = form)
    }

    fn add_empty_spans(&mut self) {
        for _ in 0..=self.number(ExtraBinding::Scalars) {
            self.spans.push(self.device.empty_span());
        }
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
        let mut other = Pass::blank(self.device, kernel, self.grid);
        other.bound_by(given)?;
        Ok(Pass { spans: self.spans, aligned: self.aligned, ..other })
    }

    /// `aligned` says whether the span's memory starts at a multiple of 16 bytes.
    pub(super) fn bind(&mut self, binding: usize, span: Span<'a>, aligned: bool) {
        self.aligned &= aligned && span.offset.is_multiple_of(16);
        self.spans[binding] = span;
    }

    pub(super) fn bind_output(&mut self, span: Span<'a>, aligned: bool) {
        self.bind(self.number(ExtraBinding::Output), span, aligned);
    }

    pub(super) fn number(&self, binding: ExtraBinding) -> usize {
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
    pub(super) fn compile(&mut self, plan: Plan) -> Result<&'static Variant> {
        let largest = self.spans.iter().map(|span| span.size).max().unwrap_or(0);
        Error::check_limit(ARRAY_BYTES, largest, self.job().capabilities.max_binding_bytes)?;
        let Pass { kernel, device, grid, aligned, .. } = *self;
        let Some(stored) = &kernel.stored else {
            return self.form.variant(kernel, device, plan, aligned);
        };
        let bytes = &|binding: u32| self.spans[binding as usize].size;
        let request = Request { plan, inputs: &self.inputs, aligned, bytes };
        let (form, variant) = stored.variant(kernel, device, grid, request)?;
        self.form = form;
        Ok(variant)
    }
}

fn lone_thread() -> GroupShape {
    GroupShape::new(&[1])
}

fn exactly(bits: u64) -> (u64, u64) {
    (bits, bits)
}

pub(super) const ARRAY_BYTES: &str = "bytes in one array";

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
        let read = |bytes: &[u8]| at.primitive.cell().read(&bytes[at.offset..]);
        match &arguments[argument].place {
            Place::Host(value) if value.is_plain() => read(value.bytes(0..1, &mut Vec::new())),
            _ => read(self.encoded(arguments, argument)),
        }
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
