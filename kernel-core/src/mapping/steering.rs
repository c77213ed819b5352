//! Entries that let a word in the device's memory decide how much of a launch runs.
//!
//! They wrap the entry of any plan, so the kernel is compiled as it is for any launch. The host
//! prepares a launch over the whole grid, and the wrapper runs a part of it, or none. All that was
//! proved of the whole grid therefore holds, whatever the word is.

use super::{ExtraBinding, FaultRecord, Mapped, Piece, Plan, Source, faults};
use crate::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Convert, Exit, Inst, MemoryId, Op, Space,
    Type, Value,
};
use crate::kernel::Signature;
use crate::passes;

/// What the device decides about a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steering {
    /// The grid's extent along its first axis, from [`ExtraBinding::Count`].
    pub counted: Option<Counted>,
    /// Whether anything runs: not if [`ExtraBinding::Gate`] holds zero.
    pub gated: bool,
}

/// A launch whose first axis is cut short by a count. One that does not fit the whole grid is a fault
/// at [`FaultRecord::BAD_COUNT`], and nothing runs.
///
/// Groups with nothing to do still take time. So a dispatch has few groups along that axis, and
/// they take the groups of its piece in turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counted {
    rank: usize,
    /// What the count must be a multiple of.
    multiple: u32,
    /// The device's axis that has the grid's first.
    axis: u8,
    /// The most groups along it.
    groups: u32,
}

impl Counted {
    /// For a whole grid that is not empty, on a device that so many hardware threads keep busy.
    pub fn new(plan: Plan, grid: &[usize], multiple: u32, hardware_threads: u64) -> Counted {
        let axis = match plan {
            Plan::Tiled { .. } => (grid.len() - 1).min(2),
            Plan::Grouped { shape, .. } => (shape.rank() - 1).min(2),
            _ => 0,
        };
        let faster = grid.iter().rev().zip(plan.threads_per_group()).take(axis);
        let layer: u64 = faster.map(|(&all, own)| (all as u64).div_ceil(own.into())).product();
        let group: u32 = plan.group().iter().product();
        // Each number is compiled on its own.
        let groups = (hardware_threads / u64::from(group) / layer).next_power_of_two() as u32;
        Counted { rank: grid.len(), multiple, axis: axis as u8, groups }
    }

    /// The groups to dispatch for a piece. The parameters stay those of the whole piece.
    pub fn groups(self, piece: &Piece) -> [u32; 3] {
        let (mut groups, axis) = (piece.groups, usize::from(self.axis));
        groups[axis] = groups[axis].min(self.groups);
        groups
    }
}

impl Steering {
    /// Wraps what was mapped with this plan, which keeps no results.
    pub fn wrap(self, mapped: &mut Mapped, signature: &Signature, plan: Plan) {
        if let Some(counted) = self.counted {
            Wrapper::around(mapped, signature, |wrapper| wrapper.count(counted, plan));
        }
        if self.gated {
            Wrapper::around(mapped, signature, Wrapper::gate);
        }
    }
}

/// A new entry, which has the parameters of the old one and perhaps more.
struct Wrapper<'a> {
    b: Builder,
    mapped: &'a mut Mapped,
    signature: &'a Signature,
}

impl<'a> Wrapper<'a> {
    fn around(mapped: &'a mut Mapped, signature: &'a Signature, body: impl FnOnce(&mut Self)) {
        let inner = mapped.module.entry;
        let function = mapped.module.function(inner);
        let mut b = Builder::new(function.name.clone());
        for param in &function.params {
            let own = b.param(function.ty(*param));
            b.function.names.extend(function.names.get(param).map(|name| (own, name.clone())));
        }
        let mut wrapper = Wrapper { b, mapped, signature };
        body(&mut wrapper);
        let (module, entry) = (&mut wrapper.mapped.module, wrapper.b.finish_returning(Vec::new()));
        module.entry = module.add_function(entry);
        passes::inline_calls_of(module, inner);
    }

    fn param(&mut self, source: Source, ty: Type) -> Value {
        match self.mapped.params.iter().position(|&known| known == source) {
            Some(position) => self.b.function.params[position],
            None => {
                self.mapped.params.push(source);
                self.b.param(ty)
            }
        }
    }

    fn memory(&mut self, name: &str, binding: ExtraBinding, access: Access) -> MemoryId {
        let space = Space::Global { binding: binding.number(self.signature), access };
        let module = &mut self.mapped.module;
        match module.memories.iter().position(|memory| memory.space == space) {
            Some(position) => MemoryId(position as u32),
            None => module.add_memory(name, space),
        }
    }

    fn word(&mut self, name: &str, binding: ExtraBinding) -> Value {
        let (memory, first) =
            (self.memory(name, binding, Access::Read), self.b.constant(Type::I32, 0));
        self.b.load(Address::element(memory, Cell::I32, first))
    }

    /// Runs the old entry, with other values for some of its parameters.
    fn call(&mut self, changed: &[(Source, Value)]) {
        let inner = self.mapped.module.entry;
        let params = self.mapped.params.iter().zip(&self.b.function.params);
        let args = params.map(|(source, &same)| {
            changed.iter().find(|(which, _)| which == source).map_or(same, |&(_, value)| value)
        });
        let args = args.take(self.mapped.module.function(inner).params.len()).collect();
        self.b.call(inner, args, &[]);
    }

    fn gate(&mut self) {
        let gate = self.word("gate", ExtraBinding::Gate);
        let is_shut = self.b.compare_with(Compare::Eq, gate, 0);
        self.b.if_then(is_shut, |_| Exit::Return(Vec::new()));
        self.call(&[]);
    }

    fn count(&mut self, Counted { rank, multiple, axis, groups }: Counted, plan: Plan) {
        let count = self.checked_count(multiple);
        let mut threads = count;
        for folded in 1..rank - usize::from(axis) {
            let extent = self.param(Source::Extent(folded), Type::I64);
            threads = self.b.binary(Binary::Mul, threads, extent);
        }
        let per_group = u64::from(plan.threads_per_group()[usize::from(axis)]);
        let start = self.param(Source::Start(axis), Type::I64);
        let of_piece = self.param(Source::Threads(axis), Type::I32);
        let b = &mut self.b;
        let before = b.binary_with(Binary::Mul, start, per_group);
        let threads = saturating_sub(b, threads, before);
        let of_piece = b.convert(Convert::ZeroExtend, of_piece, Type::I64);
        let threads = b.binary(Binary::MinU, threads, of_piece);
        let threads = b.convert(Convert::Truncate, threads, Type::I32);
        let id = b.op(Type::I32, Op::GroupId(axis));
        let first = b.binary_with(Binary::Mul, id, per_group);

        // Each turn is what is left of the piece.
        let (label, turn) = (b.function.new_label(), b.new_values(&[Type::I64, Type::I32]));
        b.open();
        let is_done = b.compare(Compare::LeU, turn[1], first);
        b.if_then(is_done, |_| Exit::Break(label, Vec::new()));
        let (own_start, own_threads) = (Source::Start(axis), Source::Threads(axis));
        self.call(&[(Source::Extent(0), count), (own_start, turn[0]), (own_threads, turn[1])]);
        if self.shares_memory() {
            self.b.push(Inst::Barrier);
        }
        let b = &mut self.b;
        let step = b.constant(Type::I32, u64::from(groups) * per_group);
        let next = vec![
            b.binary_with(Binary::Add, turn[0], groups.into()),
            saturating_sub(b, turn[1], step),
        ];
        let (body, initial) = (b.close(Exit::Continue(label, next)), vec![start, threads]);
        b.push(Inst::Loop { label, params: turn, initial, body, results: Vec::new() });
    }

    /// The count as `I64`. With one that does not fit, threads leave a fault and return.
    fn checked_count(&mut self, multiple: u32) -> Value {
        let word = self.word("count", ExtraBinding::Count);
        let most = self.param(Source::Extent(0), Type::I64);
        let record = self.param(Source::Record, Type::I32);
        let memory = self.memory("faults", ExtraBinding::Faults, Access::Racy);
        self.mapped.module.fault_binding = Some(ExtraBinding::Faults.number(self.signature));

        let b = &mut self.b;
        let count = b.convert(Convert::ZeroExtend, word, Type::I64);
        let is_large = b.compare(Compare::LtU, most, count);
        let spare = b.binary_with(Binary::RemU, word, multiple.into());
        let is_ragged = b.compare_with(Compare::Ne, spare, 0);
        let is_bad = b.binary(Binary::Or, is_large, is_ragged);
        b.if_then(is_bad, |b| {
            let site = b.constant(Type::I32, u64::from(FaultRecord::BAD_COUNT.0) + 1);
            let multiple = b.constant(Type::I64, multiple.into());
            faults::record(b, memory, record, &[site, count, most, multiple]);
            Exit::Return(Vec::new())
        });
        count
    }

    fn shares_memory(&self) -> bool {
        let module = &self.mapped.module;
        let used = module.memories_used().swap_remove(module.entry.index());
        used.iter().any(|&id| matches!(module.memory(id).space, Space::Shared { .. }))
    }
}

fn saturating_sub(b: &mut Builder, from: Value, amount: Value) -> Value {
    let amount = b.binary(Binary::MinU, amount, from);
    b.binary(Binary::Sub, from, amount)
}
