//! What the entries of all plans share: parameters, positions, and the call of the thread function.

use super::partials::addresses;
use super::{ExtraBinding, Mapped, Plan, Profile, Source};
use crate::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Convert, Exit, FunctionId, Inst, MemoryId,
    Module, Op, Space, Type, Value,
};
use crate::kernel::{Input, Signature};
use crate::passes;
use rustc_hash::FxHashMap;

/// Targets allow as little as 1 KiB of parameters, and arrays need their share of that.
const MAX_CELLS_IN_PARAMS: usize = 32;

/// An entry function that is being written.
pub(super) struct Entry<'a> {
    pub(super) b: Builder,
    pub(super) module: Module,
    pub(super) signature: &'a Signature,
    pub(super) plan: Plan,
    profile: &'a Profile,
    records_faults: bool,
    params: Vec<Source>,
    scalars: Vec<usize>,
    known: FxHashMap<Source, Value>,
    output: Option<MemoryId>,
    /// The functions that run several kernel threads.
    jammed: Vec<FunctionId>,
}

/// Where a kernel thread is in the grid.
pub(super) struct Place {
    pub(super) index: Value,
    /// Empty unless the kernel needs them.
    pub(super) coordinates: Vec<Value>,
    /// The inputs that only some plans give: the place in a group, or running totals.
    pub(super) others: Vec<(Input, Value)>,
}

impl Place {
    pub(super) fn new(index: Value, coordinates: Vec<Value>) -> Place {
        Place { index, coordinates, others: Vec::new() }
    }
}

impl<'a> Entry<'a> {
    pub(super) fn new(
        module: Module,
        signature: &'a Signature,
        profile: &'a Profile,
        records_faults: bool,
        plan: Plan,
    ) -> Self {
        let mut entry = Entry {
            b: Builder::new(module.name.clone()),
            module,
            signature,
            plan,
            profile,
            records_faults,
            params: Vec::new(),
            scalars: Vec::new(),
            known: FxHashMap::default(),
            output: None,
            jammed: Vec::new(),
        };
        entry.load_excess_cells();
        entry
    }

    fn load_excess_cells(&mut self) {
        let types = self.thread_param_types();
        let inputs = self.signature.inputs.iter().zip(types).zip(&self.profile.reads_input);
        let excess: Vec<(usize, Type)> = (inputs.enumerate())
            .filter(|&(_, ((input, _), &read))| read && matches!(input, Input::Cell { .. }))
            .map(|(position, ((_, ty), _))| (position, ty))
            .skip(MAX_CELLS_IN_PARAMS)
            .collect();
        if excess.is_empty() {
            return;
        }
        let memory = self.bind("scalars", ExtraBinding::Scalars, Access::Read);
        for (input, ty) in excess {
            let index = self.b.constant(Type::I32, self.scalars.len() as u64);
            let value =
                self.b.load(Address { memory, cell: Cell::of(ty), index, stride: 8, offset: 0 });
            self.known.insert(Source::Input(input), value);
            self.scalars.push(input);
        }
    }

    pub(super) fn finish(mut self) -> Mapped {
        let thread = self.module.entry;
        self.module.entry = self.module.add_function(self.b.finish(Exit::Return(Vec::new())));
        for &function in self.jammed.iter().chain([&thread]) {
            passes::inline_calls_of(&mut self.module, function);
        }
        self.module.group = self.plan.group();
        Mapped { module: self.module, params: self.params, scalars: self.scalars }
    }

    fn bind(&mut self, name: &str, binding: ExtraBinding, access: Access) -> MemoryId {
        let binding = binding.number(self.signature);
        self.module.add_memory(name, Space::Global { binding, access })
    }

    /// The memory of [`ExtraBinding::Output`].
    pub(super) fn output(&mut self) -> MemoryId {
        let output = self.output;
        let output =
            output.unwrap_or_else(|| self.bind("output", ExtraBinding::Output, Access::Own));
        *self.output.insert(output)
    }

    fn thread_param_types(&self) -> Vec<Type> {
        let thread = self.module.function(self.module.entry);
        thread.params.iter().map(|&param| thread.ty(param)).collect()
    }

    /// The parameter with this source, which is added if it is new.
    pub(super) fn param(&mut self, source: Source, ty: Type) -> Value {
        if let Some(&value) = self.known.get(&source) {
            return value;
        }
        let value = self.b.param(ty);
        self.b.function.names.insert(value, self.name(source));
        self.params.push(source);
        self.known.insert(source, value);
        value
    }

    fn name(&self, source: Source) -> String {
        let argument = |position: usize| &self.signature.arguments[position].name;
        match source {
            Source::Input(position) => match self.signature.inputs[position] {
                Input::Cell { argument: position, .. } => argument(position).clone(),
                Input::Len(position) => format!("{}_len", argument(position)),
                Input::Extent { argument: position, axis } => {
                    format!("{}_extent{axis}", argument(position))
                }
                _ => "input".into(),
            },
            Source::Extent(_) => "extent".into(),
            Source::Start(_) => "first_group".into(),
            Source::Threads(_) => "threads".into(),
            Source::Position => "position".into(),
            Source::Multiplier(_) => "multiplier".into(),
            Source::Shift(_) => "shift".into(),
            Source::Record => "record".into(),
        }
    }

    pub(super) fn extent(&mut self, axis: usize) -> Value {
        self.param(Source::Extent(axis), Type::I64)
    }

    /// The thread's position in its group. It is a constant where it can be, and so is uniform.
    pub(super) fn local_id(&mut self, axis: u8) -> Value {
        match self.plan.group()[usize::from(axis)] {
            1 => self.b.constant(Type::I32, 0),
            _ => self.b.op(Type::I32, Op::LocalId(axis)),
        }
    }

    /// `(first + group id) × scale`, where `first` counts groups, as `I64`.
    pub(super) fn group_origin(&mut self, first: Source, axis: u8, scale: u32) -> Value {
        let first = self.param(first, Type::I64);
        let id = self.b.op(Type::I32, Op::GroupId(axis));
        let group = self.offset(first, id);
        self.b.binary_with(Binary::Mul, group, scale.into())
    }

    /// The sum of an `I64` and an `I32`.
    pub(super) fn offset(&mut self, base: Value, offset: Value) -> Value {
        let offset = self.b.convert(Convert::ZeroExtend, offset, Type::I64);
        self.b.binary(Binary::Add, base, offset)
    }

    /// The kernel threads of the piece from this group's first on, along an axis, as `I32`.
    pub(super) fn remaining(&mut self, axis: u8) -> Value {
        let threads = self.param(Source::Threads(axis), Type::I32);
        let id = self.b.op(Type::I32, Op::GroupId(axis));
        let per_group = self.plan.threads_per_group()[usize::from(axis)];
        let before = self.b.binary_with(Binary::Mul, id, per_group.into());
        self.b.binary(Binary::Sub, threads, before)
    }

    /// The place of the thread with this index. Its coordinates come by division.
    pub(super) fn place(&mut self, index: Value) -> Place {
        let rank = self.signature.grid_rank.filter(|_| self.profile.coordinates).unwrap_or(0);
        Place::new(index, self.unflatten(index, rank))
    }

    /// The coordinates of a row-major position in the grid's first `rank` axes.
    pub(super) fn unflatten(&mut self, position: Value, rank: usize) -> Vec<Value> {
        let fits_31_bits = matches!(
            self.plan,
            Plan::Flat { huge: false, .. }
                | Plan::Grouped { huge: false, .. }
                | Plan::Tallied { huge: false, .. }
                | Plan::Reduce { huge: false, .. }
        );
        let mut coordinates = Vec::new();
        let mut rest = position;
        for axis in (1..rank).rev() {
            let extent = self.extent(axis);
            let (quotient, remainder) = match fits_31_bits {
                true => self.divide_31_bits(rest, extent, axis),
                false => {
                    let quotient = self.b.binary(Binary::DivU, rest, extent);
                    (quotient, self.remainder(rest, extent, quotient))
                }
            };
            coordinates.push(remainder);
            rest = quotient;
        }
        coordinates.extend((rank > 0).then_some(rest));
        coordinates.reverse();
        coordinates
    }

    /// Divides by an axis's extent with its [`reciprocal`](super::reciprocal).
    fn divide_31_bits(&mut self, dividend: Value, extent: Value, axis: usize) -> (Value, Value) {
        let multiplier = self.param(Source::Multiplier(axis), Type::I32);
        let shift = self.param(Source::Shift(axis), Type::I32);
        let [dividend, extent] =
            [dividend, extent].map(|value| self.b.convert(Convert::Truncate, value, Type::I32));
        let doubled = self.b.binary_with(Binary::Shl, dividend, 1);
        let high = self.b.binary(Binary::MulHighU, doubled, multiplier);
        let quotient = self.b.binary(Binary::ShrU, high, shift);
        let remainder = self.remainder(dividend, extent, quotient);
        [quotient, remainder].map(|v| self.b.convert(Convert::ZeroExtend, v, Type::I64)).into()
    }

    fn remainder(&mut self, dividend: Value, divisor: Value, quotient: Value) -> Value {
        let whole = self.b.binary(Binary::Mul, quotient, divisor);
        self.b.binary(Binary::Sub, dividend, whole)
    }

    /// Runs one kernel thread, and gives the cells of its result.
    pub(super) fn call(&mut self, place: &Place) -> Vec<Value> {
        let (thread, args) = (self.module.entry, self.arguments(place));
        self.b.call(thread, args, &self.module.function(thread).results)
    }

    fn arguments(&mut self, place: &Place) -> Vec<Value> {
        let mut args = Vec::new();
        let inputs = self.signature.inputs.iter().zip(&self.profile.reads_input);
        for (position, ((&input, &read), ty)) in inputs.zip(self.thread_param_types()).enumerate() {
            args.push(match input {
                Input::Index => place.index,
                Input::Coordinate(axis) => *place.coordinates.get(axis).unwrap_or(&place.index),
                _ if let Some(other) = place.others.iter().find(|other| other.0 == input) => {
                    other.1
                }
                _ if !read => self.b.constant(ty, 0),
                Input::GridExtent(axis) => self.extent(axis),
                _ => self.param(Source::Input(position), ty),
            });
        }
        if self.records_faults {
            args.push(self.param(Source::Record, Type::I32));
        }
        args
    }

    /// Runs kernel threads side by side where they can be, and else in turn. They come in rows of
    /// `width`, each with its slot as [`run`](Entry::run) takes it.
    pub(super) fn run_together(&mut self, threads: &[(Place, Option<Value>)], width: usize) {
        let args: Vec<_> = threads.iter().flat_map(|(place, _)| self.arguments(place)).collect();
        let (mut function, mut served) = (self.module.entry, 1);
        for calls in [width, threads.len() / width].into_iter().filter(|&calls| calls > 1) {
            let callee = self.module.function(function);
            let arity = callee.params.len();
            let differs = |param: usize| {
                let varies =
                    |run: &[Value]| run[param..].iter().step_by(arity).any(|&it| it != run[param]);
                args.chunks(arity * calls).any(varies)
            };
            let varying: Vec<_> = (0..arity).map(differs).collect();
            let jammed = passes::may_overlap(&self.module)
                .then(|| passes::jam(&self.module, callee, &varying, calls));
            let Some(jammed) = jammed.flatten() else { break };
            (function, served) = (self.module.add_function(jammed), served * calls);
            self.jammed.push(function);
        }

        let (arity, types) = (args.len() / threads.len(), &self.module.function(function).results);
        let calls =
            args.chunks(arity * served).map(|args| self.b.call(function, args.to_vec(), types));
        let results: Vec<_> = calls.flatten().collect();
        let cells = results.len() / threads.len();
        for (nth, &(_, slot)) in threads.iter().enumerate() {
            if let Some(slot) = slot {
                self.store_result(slot, results[nth * cells..][..cells].to_vec());
            }
        }
    }

    /// Runs one kernel thread. If the plan collects, its result goes to element `slot` of the output.
    pub(super) fn run(&mut self, place: &Place, slot: Option<Value>) {
        let results = self.call(place);
        if let Some(slot) = slot {
            self.store_result(slot, results);
        }
    }

    /// Writes the cells of a result to element `index` of the output.
    pub(super) fn store_result(&mut self, index: Value, results: Vec<Value>) {
        let addresses = addresses(&self.signature.result, self.output(), index);
        addresses.zip(results).for_each(|(address, value)| self.b.store(address, value));
    }

    /// Appends an `If` whose arms yield values of the same types.
    pub(super) fn choose(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Vec<Value>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        self.b.open();
        let values = then(self);
        let results = self.values_like(&values);
        let then = self.b.close(Exit::Yield(values));
        self.b.open();
        let values = otherwise(self);
        let otherwise = self.b.close(Exit::Yield(values));
        self.b.push(Inst::If { condition, then, otherwise, results: results.clone() });
        results
    }

    /// Appends an `If` with no results.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        self.choose(condition, |e| (then(e), Vec::new()).1, |e| (otherwise(e), Vec::new()).1);
    }

    /// Appends a loop over the `I32`s from `start` to below `end`, which carries some values.
    pub(super) fn count(
        &mut self,
        [start, end]: [Value; 2],
        step: u32,
        carried: Vec<Value>,
        body: impl FnOnce(&mut Self, Value, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let label = self.b.function.new_label();
        let results = self.values_like(&carried);
        let initial = [&[start], &carried[..]].concat();
        let params = self.values_like(&initial);
        let (counter, carried) = (params[0], params[1..].to_vec());
        self.b.open();
        let done = self.b.compare(Compare::LeU, end, counter);
        self.b.if_then(done, |_| Exit::Break(label, carried.clone()));
        let mut next = body(self, counter, carried);
        next.insert(0, self.b.binary_with(Binary::Add, counter, step.into()));
        let body = self.b.close(Exit::Continue(label, next));
        self.b.push(Inst::Loop { label, params, initial, body, results: results.clone() });
        results
    }

    fn values_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.b.function.new_value(self.b.ty(value))).collect()
    }
}
