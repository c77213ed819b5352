//! The bodies of collectives. Each has two barriers, or a scan three, whatever the size of the group.
//!
//! Every thread writes its value to its own slot of a scratch memory. Then a few *leaders* combine a
//! run of slots each, and write their totals after the slots. Then every thread combines those,
//! or in a scan each leader does, for its whole run. After the last barrier a thread reads no slot but
//! its own, so the next collective can use the same memory at once.

use super::operator::{Operator, Reduction, extend};
use crate::ir::{
    Address, Binary, Builder, Cell, Compare, Convert, Exit, FunctionId, Inst, MemoryId, Module,
    Space, Type, Value,
};
use crate::kernel::Collective;
use crate::types::Primitive;
use rustc_hash::FxHashMap;

/// The name of the scratch memories, which no variable can have. They are free of races, so all
/// threads that load one place get one value.
pub(super) const SCRATCH: &str = "group scratch";

pub(super) fn define(module: &mut Module, all: &[(FunctionId, Collective, Primitive)], size: u32) {
    // A power of two, so that the two stages make one tree of adjacent pairs.
    let run = 1 << size.next_power_of_two().ilog2().div_ceil(2);
    let leaders = size.div_ceil(run);
    let mut memories: FxHashMap<Type, MemoryId> = FxHashMap::default();
    for &(id, collective, primitive) in all {
        let reduction = match collective {
            Collective::Min => Reduction::Min,
            Collective::Max => Reduction::Max,
            _ => Reduction::Sum,
        };
        let operator = Operator::new(reduction, primitive);
        let space = Space::Shared { cell: Cell::of(operator.ty), len: size + 2 * leaders };
        let memory =
            *memories.entry(operator.ty).or_insert_with(|| module.add_memory(SCRATCH, space));

        let mut b = Builder::new(module.function(id).name.clone());
        let (local, mut value) = (b.param(Type::I64), b.param(primitive.ty()));
        let local = b.convert(Convert::Truncate, local, Type::I32);
        if primitive == Primitive::Bool {
            value = b.convert(Convert::ZeroExtend, value, Type::I32);
        }
        let group = Group { size, run, leaders, memory, operator, local };
        let result = group.combine(&mut b, collective, value);
        let result = match primitive {
            Primitive::Bool => b.compare_with(Compare::Ne, result, 0),
            _ => extend(&mut b, result, primitive),
        };
        module.functions[id.index()] = b.finish_returning(vec![result]);
    }
}

struct Group {
    size: u32,
    /// The slots of one leader.
    run: u32,
    leaders: u32,
    memory: MemoryId,
    operator: Operator,
    local: Value,
}

impl Group {
    fn combine(&self, b: &mut Builder, collective: Collective, value: Value) -> Value {
        b.store(self.slot(self.local), value);
        b.push(Inst::Barrier);
        if collective == Collective::Broadcast {
            let first = b.constant(Type::I32, 0);
            let value = b.load(self.slot(first));
            b.push(Inst::Barrier);
            return value;
        }

        let scans = matches!(collective, Collective::InclusiveScan | Collective::ExclusiveScan);
        let leads = b.compare_with(Compare::LtU, self.local, self.leaders.into());
        b.if_then(leads, |b| {
            let total = match scans {
                true => self.scan_run(b, collective == Collective::InclusiveScan),
                false => self.reduce_run(b),
            };
            let index = b.binary_with(Binary::Add, self.local, self.size.into());
            b.store(self.slot(index), total);
            Exit::Yield(Vec::new())
        });
        b.push(Inst::Barrier);

        if !scans {
            let totals = self.totals(b, self.leaders);
            return self.operator.tree(b, totals);
        }

        let offset_of = |b: &mut Builder, leader| {
            self.slot(b.binary_with(Binary::Add, leader, (self.size + self.leaders).into()))
        };
        b.if_then(leads, |b| {
            let (before, offset) = (self.before_run(b), offset_of(b, self.local));
            b.store(offset, before);
            Exit::Yield(Vec::new())
        });
        b.push(Inst::Barrier);
        let leader = b.binary_with(Binary::ShrU, self.local, self.run.ilog2().into());
        let [before, within_run] =
            [offset_of(b, leader), self.slot(self.local)].map(|at| b.load(at));
        self.operator.apply(b, before, within_run)
    }

    /// Those of the first leaders.
    fn totals(&self, b: &mut Builder, leaders: u32) -> Vec<Value> {
        let totals = (0..leaders).map(|leader| {
            let index = b.constant(Type::I32, (self.size + leader).into());
            b.load(self.slot(index))
        });
        totals.collect()
    }

    /// The sum of the runs before a leader's.
    fn before_run(&self, b: &mut Builder) -> Value {
        let mut sum = self.operator.identity(b);
        let mut before = sum;
        for (runs, total) in (1..).zip(self.totals(b, self.leaders - 1)) {
            sum = self.operator.apply(b, sum, total);
            let earlier = b.compare_with(Compare::LtU, self.local, runs);
            before = b.select(earlier, before, sum);
        }
        before
    }

    /// What a leader's slots hold. They are loaded together, so that no load waits for another.
    fn load_run(&self, b: &mut Builder) -> Vec<Value> {
        let identity = self.operator.identity(b);
        (0..self.run).map(|nth| self.visit(b, nth, identity, |b, slot| b.load(slot))).collect()
    }

    fn reduce_run(&self, b: &mut Builder) -> Value {
        let values = self.load_run(b);
        self.operator.tree(b, values)
    }

    /// Scans a leader's slots in place, and gives their sum.
    fn scan_run(&self, b: &mut Builder, inclusive: bool) -> Value {
        let zero = b.constant(self.operator.ty, 0);
        let start = if inclusive { self.operator.identity(b) } else { zero };
        (0..).zip(self.load_run(b)).fold(start, |before, (nth, value)| {
            self.visit(b, nth, before, |b, slot| {
                let sum = self.operator.apply(b, before, value);
                b.store(slot, if inclusive { sum } else { before });
                sum
            })
        })
    }

    /// What `body` makes of a leader's `nth` slot, or `absent` if the group ends before that.
    fn visit(
        &self,
        b: &mut Builder,
        nth: u32,
        absent: Value,
        body: impl FnOnce(&mut Builder, Address) -> Value,
    ) -> Value {
        let size = Cell::of(self.operator.ty).size();
        let slot = Address { stride: self.run * size, offset: nth * size, ..self.slot(self.local) };
        if (self.leaders - 1) * self.run + nth < self.size {
            return body(b, slot);
        }
        let exists = b.compare_with(Compare::LtU, self.local, (self.leaders - 1).into());
        let present = |b: &mut Builder| Exit::Yield(vec![body(b, slot)]);
        b.if_else(exists, &[self.operator.ty], present, |_| Exit::Yield(vec![absent]))[0]
    }

    fn slot(&self, index: Value) -> Address {
        Address::element(self.memory, Cell::of(self.operator.ty), index)
    }
}
