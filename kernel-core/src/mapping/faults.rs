//! Makes ordinary code of checks.
//!
//! A failed check leaves for a handler in the thread function, with its site and values. A helper
//! passes those up as extra results. The handler claims the launch's record and fills it in. So a
//! check costs one branch, and little code. [`votes`] places the handlers, and says what follows them.

use super::{ExtraBinding, votes};
use crate::ir::{
    Access, Address, AtomicOp, Block, Builder, Cell, Compare, Convert, Exit, Function, Inst, Label,
    MemoryId, Module, SiteId, Space, Type, Value,
};
use crate::kernel::{FaultSite, Input, Signature};
use rustc_hash::FxHashSet;
use std::mem;

/// What the first thread to fault in a launch leaves behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FaultRecord {
    /// The check that failed.
    pub site: SiteId,
    /// The thread's index.
    pub thread: u64,
    /// The bits of the check's values.
    pub values: [u64; FaultSite::MAX_VALUES],
}

const THREAD_OFFSET: u32 = 8;
const VALUES_OFFSET: u32 = 16;

impl FaultRecord {
    /// The size in bytes. A record starts as zeros, and its first word becomes the site plus one.
    pub const SIZE: usize = VALUES_OFFSET as usize + 8 * FaultSite::MAX_VALUES;

    /// The site of a [count](super::Counted) that does not fit its launch, which no kernel has. Its
    /// values are the count, the most that it may be, and what it must be a multiple of.
    pub const BAD_COUNT: SiteId = SiteId(u32::MAX - 1);

    /// The record as a device would leave it.
    pub fn encode(&self) -> Vec<u8> {
        let head = [u64::from(self.site.0) + 1, self.thread];
        head.iter().chain(&self.values).flat_map(|word| word.to_le_bytes()).collect()
    }

    /// The fault in a record, if there is one.
    pub fn decode(bytes: &[u8; FaultRecord::SIZE]) -> Option<FaultRecord> {
        let word = |offset: u32| u64::from_le_bytes(bytes.as_chunks().0[offset as usize / 8]);
        Some(FaultRecord {
            site: SiteId((word(0) as u32).checked_sub(1)?),
            thread: word(THREAD_OFFSET),
            values: std::array::from_fn(|i| word(VALUES_OFFSET + 8 * i as u32)),
        })
    }
}

/// Removes every `Check` and `Unreachable`. If there was a check, it returns true, and the entry has
/// a new last parameter: the `I32` position of its record.
pub(super) fn lower(module: &mut Module, signature: &Signature) -> bool {
    // For each function that can fault, the most values that one of its faults shows.
    let mut raises: Vec<Option<usize>> = vec![None; module.functions.len()];
    for id in module.callees_first() {
        let mut most = None;
        module.function(id).body.walk(&mut |statement| match &statement.inst {
            Inst::Check { values, .. } => most = most.max(Some(values.len())),
            Inst::Call { function, .. } => most = most.max(raises[function.index()]),
            _ => {}
        });
        raises[id.index()] = most;
        let handled = (id == module.entry && most.is_some()).then(|| {
            let binding = ExtraBinding::Faults.number(signature);
            module.fault_binding = Some(binding);
            let space = Space::Global { binding, access: Access::Racy };
            (votes::enclose_checks(module, signature, &raises), module.add_memory("faults", space))
        });

        let mut function = mem::replace(&mut module.functions[id.index()], Function::new(""));
        let body = mem::replace(&mut function.body, Block::new(Exit::Unreachable));
        let fault_types = most.map_or_else(Vec::new, fault_types);
        let results = function.results.clone();
        let mut b = Builder::rewriting(function);
        let handlers = handled.map(|(scopes, memory)| {
            let index = signature.inputs.iter().position(|&input| input == Input::Index);
            let thread = index.map(|position| b.function.params[position]);
            Handlers { scopes, memory, record: b.param(Type::I32), thread }
        });
        if handlers.is_none() {
            b.function.results.extend(&fault_types);
        }
        let mut lowering =
            Lowering { b, raises: &raises, results, fault_types, handlers, handler: None };
        let exit = lowering.statements(body);
        module.functions[id.index()] = lowering.b.finish(exit);
    }
    raises[module.entry.index()].is_some()
}

/// A fault on its way: the site plus one, or zero for none, and the bits of the values.
fn fault_types(values: usize) -> Vec<Type> {
    [Type::I32].into_iter().chain(vec![Type::I64; values]).collect()
}

struct Lowering<'a> {
    b: Builder,
    raises: &'a [Option<usize>],
    /// What the function returned before.
    results: Vec<Type>,
    /// Empty if the function cannot fault.
    fault_types: Vec<Type>,
    /// Only the entry has them.
    handlers: Option<Handlers>,
    /// In the entry, the scope that a fault leaves from here.
    handler: Option<Label>,
}

struct Handlers {
    /// The scopes that only a fault leaves by their label. A handler follows each.
    scopes: FxHashSet<Label>,
    memory: MemoryId,
    record: Value,
    thread: Option<Value>,
}

impl Lowering<'_> {
    fn block(&mut self, block: Block) -> Block {
        self.b.open();
        let exit = self.statements(block);
        self.b.close(exit)
    }

    fn statements(&mut self, block: Block) -> Exit {
        for statement in block.statements {
            let mut inst = statement.inst;
            if let Inst::Scope { label, .. } = inst
                && self.handlers.as_ref().is_some_and(|handlers| handlers.scopes.contains(&label))
            {
                self.handler = Some(label);
            }
            inst.blocks_mut(|inner| {
                *inner = self.block(mem::replace(inner, Block::new(Exit::Unreachable)));
            });
            self.b.at = statement.at;
            self.inst(inst);
        }
        match block.exit {
            Exit::Return(values) => self.returning(values),
            Exit::Unreachable => self.returning(Vec::new()),
            exit => exit,
        }
    }

    fn inst(&mut self, inst: Inst) {
        match inst {
            Inst::Check { condition, site, values } => self.raise_unless(condition, |b| {
                let site = b.constant(Type::I32, u64::from(site.0) + 1);
                [site].into_iter().chain(values.iter().map(|&value| bits(b, value))).collect()
            }),
            Inst::Call { function, args, mut results } => {
                let types = self.raises[function.index()].map_or_else(Vec::new, fault_types);
                let fault = self.b.new_values(&types);
                results.extend(&fault);
                self.b.push(Inst::Call { function, args, results });
                if let Some(&site) = fault.first() {
                    let passed = self.b.compare_with(Compare::Eq, site, 0);
                    self.raise_unless(passed, |_| fault);
                }
            }
            Inst::Scope { label, body, .. } if self.handler == Some(label) => {
                let fault = self.b.new_values(&self.fault_types);
                self.b.push(Inst::Scope { label, body, results: fault.clone() });
                self.handlers.iter().for_each(|handlers| handlers.record(&mut self.b, &fault));
            }
            inst => self.b.push(inst),
        }
    }

    fn raise_unless(&mut self, condition: Value, fault: impl FnOnce(&mut Builder) -> Vec<Value>) {
        self.b.open();
        let fault = fault(&mut self.b);
        let exit = match self.handler {
            Some(label) => Exit::Break(label, pad(&mut self.b, fault, &self.fault_types)),
            None => {
                let zeros = pad(&mut self.b, Vec::new(), &self.results);
                self.returning([zeros, fault].concat())
            }
        };
        let (then, otherwise) = (Block::new(Exit::Yield(Vec::new())), self.b.close(exit));
        self.b.push(Inst::If { condition, then, otherwise, results: Vec::new() });
    }

    /// Returns these values, and zeros for the results after them.
    fn returning(&mut self, values: Vec<Value>) -> Exit {
        let types = self.b.function.results.clone();
        Exit::Return(pad(&mut self.b, values, &types))
    }
}

impl Handlers {
    fn record(&self, b: &mut Builder, fault: &[Value]) {
        let Handlers { memory, record: index, .. } = *self;
        let stride = FaultRecord::SIZE as u32;
        let field = |cell, offset| Address { memory, cell, index, stride, offset };
        let free = b.constant(Type::I32, 0);
        let before = b.atomic(AtomicOp::CompareExchange(free), field(Cell::I32, 0), fault[0]);
        let claimed = b.compare(Compare::Eq, before, free);
        b.if_then(claimed, |b| {
            if let Some(thread) = self.thread {
                b.store(field(Cell::I64, THREAD_OFFSET), thread);
            }
            for (offset, &value) in (VALUES_OFFSET..stride).step_by(8).zip(&fault[1..]) {
                b.store(field(Cell::I64, offset), value);
            }
            Exit::Yield(Vec::new())
        });
    }
}

/// Leaves a fault that is no thread's in the record at this position of `memory`.
pub(super) fn record(b: &mut Builder, memory: MemoryId, record: Value, fault: &[Value]) {
    Handlers { scopes: FxHashSet::default(), memory, record, thread: None }.record(b, fault);
}

/// Adds zeros until there is a value for each type.
fn pad(b: &mut Builder, mut values: Vec<Value>, types: &[Type]) -> Vec<Value> {
    let given = values.len();
    values.extend(types[given..].iter().map(|&ty| b.constant(ty, 0)));
    values
}

/// The bits of any value, as `I64`.
fn bits(b: &mut Builder, value: Value) -> Value {
    match b.ty(value) {
        Type::I64 => value,
        Type::F64 => b.convert(Convert::Bitcast, value, Type::I64),
        Type::Bool | Type::I32 => b.convert(Convert::ZeroExtend, value, Type::I64),
        Type::F32 => {
            let word = b.convert(Convert::Bitcast, value, Type::I32);
            b.convert(Convert::ZeroExtend, word, Type::I64)
        }
    }
}
