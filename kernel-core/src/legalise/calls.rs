//! Removes calls where a driver that inlines them all would never finish.
//!
//! The functions are cut into *segments* at their calls, and one loop runs whichever segment is
//! next. Calls form no cycle, so a private cell is enough for each value that outlives its
//! segment, and for each function's way back. What holds no call keeps its structure.
//!
//! A GPU's driver would take minutes to fit all those cells into registers. There, they are indexed
//! by a zero that it cannot know, which keeps them in memory.

use super::rewrite;
use crate::analysis::shape::size;
use crate::backend::Capabilities;
use crate::ir::{
    Address, Binary, Block, Builder, Cell, Compare, Exit, Function, FunctionId, Inst, Label,
    MemoryId, Module, Op, Space, Statement, Type, Value,
};
use crate::passes;
use rustc_hash::FxHashMap;

/// The number of the segment after the last.
const END: u64 = u32::MAX as u64;

/// Acts only if inlining would give more statements than the target takes, and far more than there are now.
pub(super) fn remove_beyond(module: &mut Module, target: &Capabilities) {
    let written: usize =
        module.callees_first().into_iter().map(|id| size(&module.function(id).body)).sum();
    if module.inlined_size() > target.max_inlined_size.max(4 * written as u64) {
        remove(module, target.cheap_private_arrays);
    }
}

pub(super) fn remove(module: &mut Module, in_memory: bool) {
    // Threads must reach a barrier together, so an entry that has one stays as it is.
    let (mut roots, mut waits) = (Vec::new(), false);
    module.function(module.entry).body.walk(&mut |statement| match statement.inst {
        Inst::Call { function, .. } if !roots.contains(&function) => roots.push(function),
        Inst::Barrier => waits = true,
        _ => {}
    });
    if !waits {
        roots = vec![module.entry];
    }

    // The first cut finds out which values need a cell, so that the second stores those.
    let functions = module.functions.clone();
    let mut cells = Cells {
        module,
        arrays: FxHashMap::default(),
        positions: FxHashMap::default(),
        in_memory,
        zero: None,
    };
    Cutter::run(&functions, &roots, &mut cells);
    let (segments, starts) = Cutter::run(&functions, &roots, &mut cells);
    let segments = cells.module.add_function(segments);
    for root in roots {
        let (mut b, _) = rewrite::reopen(&mut cells.module.functions[root.index()]);
        for param in b.function.params.clone() {
            cells.store(&mut b, root, Slot::Value(param), param);
        }
        let [start, end] = [starts[&root], END].map(|segment| b.constant(Type::I32, segment));
        cells.store(&mut b, root, Slot::WayBack, end);
        b.call(segments, vec![start], &[]);
        let types = b.function.results.clone().into_iter().enumerate();
        let results = types.map(|(n, ty)| cells.load(&mut b, root, Slot::Result(n), ty)).collect();
        cells.module.functions[root.index()] = b.finish(Exit::Return(results));
    }
    if !waits {
        // Only the entry may ask where its thread is.
        passes::inline_calls_of(module, segments);
        module.functions.pop();
    }
}

/// What a cell holds for a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Value(Value),
    Result(usize),
    /// The segment that follows the call.
    WayBack,
}

struct Cells<'a> {
    module: &'a mut Module,
    arrays: FxHashMap<Type, MemoryId>,
    positions: FxHashMap<(FunctionId, Slot), u32>,
    in_memory: bool,
    /// The unknown zero, inside the loop.
    zero: Option<Value>,
}

impl Cells<'_> {
    fn address(&mut self, b: &mut Builder, owner: FunctionId, slot: Slot, ty: Type) -> Address {
        let cell = Cell::of(ty);
        let new = || self.module.add_memory("kept", Space::Private { cell, len: 0 });
        let memory = *self.arrays.entry(ty).or_insert_with(new);
        let position = *self.positions.entry((owner, slot)).or_insert_with(|| {
            let Space::Private { len, .. } = &mut self.module.memories[memory.index()].space else {
                unreachable!("it was made private")
            };
            std::mem::replace(len, *len + 1)
        });
        let index =
            self.zero.filter(|_| self.in_memory).unwrap_or_else(|| b.constant(Type::I32, 0));
        Address { offset: position * cell.size(), ..Address::element(memory, cell, index) }
    }

    fn load(&mut self, b: &mut Builder, owner: FunctionId, slot: Slot, ty: Type) -> Value {
        let address = self.address(b, owner, slot, ty);
        b.load(address)
    }

    fn store(&mut self, b: &mut Builder, owner: FunctionId, slot: Slot, value: Value) {
        let address = self.address(b, owner, slot, b.ty(value));
        b.store(address, value);
    }
}

/// Where a jump leads: a segment, and the values that it sets on the way.
type Target<'a> = (u64, &'a [Value]);

/// The rest of an old block, up to its next call.
#[derive(Clone, Copy)]
struct Segment<'a> {
    function: FunctionId,
    /// The call that it follows, and that call's results.
    after: Option<(FunctionId, &'a [Value])>,
    statements: &'a [Statement],
    exit: &'a Exit,
    yields: Option<Target<'a>>,
}

struct Cutter<'a, 'm> {
    functions: &'a [Function],
    cells: &'a mut Cells<'m>,
    b: Builder,
    /// The scope that a segment leaves with the number of the next.
    turn: Label,
    segments: Vec<Segment<'a>>,
    starts: FxHashMap<FunctionId, u64>,
    /// For each construct that was cut, where `Break` and `Continue` lead.
    targets: FxHashMap<(FunctionId, Label), [Target<'a>; 2]>,
    /// The function of the segment at hand, and the copies of its values and labels there.
    owner: FunctionId,
    values: FxHashMap<Value, Value>,
    labels: FxHashMap<Label, Label>,
}

impl<'a, 'm> Cutter<'a, 'm> {
    /// The function that runs segments from a given one on, and the first segment of each function.
    fn run(
        functions: &'a [Function],
        roots: &[FunctionId],
        cells: &'a mut Cells<'m>,
    ) -> (Function, FxHashMap<FunctionId, u64>) {
        let mut b = Builder::new("segments");
        let (first, turn) = (b.param(Type::I32), b.function.new_label());
        let zero = *cells.zero.insert(b.function.new_value(Type::I32));
        let (segments, starts, targets, values, labels) = Default::default();
        let owner = FunctionId(0);
        let mut cutter =
            Cutter { functions, cells, b, turn, segments, starts, targets, owner, values, labels };
        roots.iter().for_each(|&root| _ = cutter.start(root));
        let mut blocks = Vec::new();
        while let Some(&segment) = cutter.segments.get(blocks.len()) {
            cutter.b.open();
            let exit = cutter.segment(segment);
            blocks.push(cutter.b.close(exit));
        }

        let Cutter { mut b, starts, cells, .. } = cutter;
        cells.zero = None;
        b.repeat(vec![first], &[], |b, label, params| {
            let ended = b.compare_with(Compare::Eq, params[0], END);
            b.if_then(ended, |_| Exit::Break(label, Vec::new()));
            let top_bit = b.constant(Type::I32, 31);
            b.push(Inst::Let(zero, Op::Binary(Binary::ShrU, params[0], top_bit)));
            let (body, next) = (choose(b, params[0], 0, blocks), b.new_values(&[Type::I32]));
            b.push(Inst::Scope { label: turn, body, results: next.clone() });
            Exit::Continue(label, next)
        });
        (b.finish(Exit::Return(Vec::new())), starts)
    }

    fn add(&mut self, segment: Segment<'a>) -> u64 {
        self.segments.push(segment);
        self.segments.len() as u64 - 1
    }

    fn add_block(
        &mut self,
        function: FunctionId,
        block: &'a Block,
        yields: Option<Target<'a>>,
    ) -> u64 {
        self.add(Segment {
            function,
            after: None,
            statements: &block.statements,
            exit: &block.exit,
            yields,
        })
    }

    fn start(&mut self, function: FunctionId) -> u64 {
        if !self.starts.contains_key(&function) {
            let start = self.add_block(function, &self.functions[function.index()].body, None);
            self.starts.insert(function, start);
        }
        self.starts[&function]
    }

    fn segment(&mut self, segment: Segment<'a>) -> Exit {
        self.owner = segment.function;
        self.values.clear();
        self.labels.clear();
        if let Some((callee, results)) = segment.after {
            for (n, &result) in results.iter().enumerate() {
                let ty = self.old().ty(result);
                let value = self.cells.load(&mut self.b, callee, Slot::Result(n), ty);
                self.values.insert(result, value);
            }
            self.keep(results);
        }
        for (n, statement) in segment.statements.iter().enumerate() {
            self.b.at = statement.at;
            if has_call(&statement.inst) {
                let statements = &segment.statements[n + 1..];
                return self.cut(&statement.inst, Segment { after: None, statements, ..segment });
            }
            self.copy(&statement.inst);
            self.keep(statement.inst.results());
        }
        match (segment.exit, segment.yields) {
            (Exit::Yield(values), Some(target)) => self.jump(self.owner, target, values),
            (exit, _) => self.exit(exit),
        }
    }

    /// Ends a segment at a call, or at a construct that holds one.
    fn cut(&mut self, inst: &'a Inst, rest: Segment<'a>) -> Exit {
        let (owner, results) = (self.owner, inst.results());
        if let &Inst::Call { function, ref args, .. } = inst {
            let back = self.add(Segment { after: Some((function, results)), ..rest });
            let back = self.b.constant(Type::I32, back);
            self.cells.store(&mut self.b, function, Slot::WayBack, back);
            let target = (self.start(function), &self.functions[function.index()].params[..]);
            return self.jump(function, target, args);
        }
        let end = (self.add(rest), results);
        let (label, body, params, initial): (_, _, &[Value], &[Value]) = match inst {
            Inst::Loop { label, body, params, initial, .. } => (label, body, params, initial),
            Inst::Scope { label, body, .. } => (label, body, &[], &[]),
            Inst::If { condition, then, otherwise, .. } => {
                let arms = [then, otherwise].map(|arm| self.add_block(owner, arm, Some(end)));
                let [then, otherwise] = arms.map(|arm| self.b.constant(Type::I32, arm));
                let condition = self.read(*condition);
                return Exit::Break(self.turn, vec![self.b.select(condition, then, otherwise)]);
            }
            _ => unreachable!("nothing else holds a call"),
        };
        let start = (self.add_block(owner, body, None), params);
        self.targets.insert((owner, *label), [end, start]);
        self.jump(owner, start, initial)
    }

    fn jump(&mut self, to: FunctionId, (segment, variables): Target<'_>, values: &[Value]) -> Exit {
        for (&variable, value) in variables.iter().zip(self.read_all(values)) {
            self.cells.store(&mut self.b, to, Slot::Value(variable), value);
        }
        Exit::Break(self.turn, vec![self.b.constant(Type::I32, segment)])
    }

    fn exit(&mut self, exit: &Exit) -> Exit {
        match exit {
            Exit::Break(label, values) | Exit::Continue(label, values) => {
                let continues = matches!(exit, Exit::Continue(..));
                match self.labels.get(label) {
                    Some(&copy) if continues => Exit::Continue(copy, self.read_all(values)),
                    Some(&copy) => Exit::Break(copy, self.read_all(values)),
                    None => {
                        let target = self.targets[&(self.owner, *label)][usize::from(continues)];
                        self.jump(self.owner, target, values)
                    }
                }
            }
            Exit::Return(values) => {
                for (n, value) in self.read_all(values).into_iter().enumerate() {
                    self.cells.store(&mut self.b, self.owner, Slot::Result(n), value);
                }
                let back = self.cells.load(&mut self.b, self.owner, Slot::WayBack, Type::I32);
                Exit::Break(self.turn, vec![back])
            }
            Exit::Yield(values) => Exit::Yield(self.read_all(values)),
            Exit::Unreachable => Exit::Unreachable,
        }
    }

    /// Appends an instruction that holds no call.
    fn copy(&mut self, inst: &Inst) {
        let mut inst = inst.clone();
        inst.operands_mut(|value| *value = self.read(*value));
        if let Inst::Loop { label, .. } | Inst::Scope { label, .. } = &mut inst {
            *label = *self.labels.entry(*label).or_insert_with(|| self.b.function.new_label());
        }
        if let Inst::Loop { params, .. } = &mut inst {
            params.iter_mut().for_each(|param| self.define(param));
        }
        inst.blocks_mut(|block| {
            self.b.open();
            block.statements.iter().for_each(|statement| self.copy(&statement.inst));
            let exit = self.exit(&block.exit);
            *block = self.b.close(exit);
        });
        match &mut inst {
            Inst::Let(result, _) | Inst::Atomic { result, .. } => self.define(result),
            Inst::Load { results, .. }
            | Inst::If { results, .. }
            | Inst::Loop { results, .. }
            | Inst::Scope { results, .. } => {
                results.iter_mut().for_each(|result| self.define(result))
            }
            _ => {}
        }
        self.b.push(inst);
    }

    fn old(&self) -> &'a Function {
        &self.functions[self.owner.index()]
    }

    fn define(&mut self, value: &mut Value) {
        let copy = self.b.function.new_value(self.old().ty(*value));
        self.values.insert(std::mem::replace(value, copy), copy);
    }

    /// Stores those of these new values that other segments read.
    fn keep(&mut self, values: &[Value]) {
        for &value in values {
            if self.cells.positions.contains_key(&(self.owner, Slot::Value(value))) {
                self.cells.store(&mut self.b, self.owner, Slot::Value(value), self.values[&value]);
            }
        }
    }

    fn read(&mut self, value: Value) -> Value {
        let ty = self.old().ty(value);
        match (self.old().as_constant(value), self.values.get(&value)) {
            (Some(bits), _) => self.b.constant(ty, bits),
            (_, Some(&copy)) => copy,
            _ => self.cells.load(&mut self.b, self.owner, Slot::Value(value), ty),
        }
    }

    fn read_all(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.read(value)).collect()
    }
}

fn has_call(inst: &Inst) -> bool {
    let mut found = matches!(inst, Inst::Call { .. });
    inst.blocks(|block| {
        found = found || block.statements.iter().any(|statement| has_call(&statement.inst));
    });
    found
}

/// Finds by bisection the block with a number, among those from `first` on.
fn choose(b: &mut Builder, number: Value, first: u64, mut blocks: Vec<Block>) -> Block {
    if blocks.len() <= 1 {
        return blocks.pop().unwrap_or(Block::new(Exit::Return(Vec::new())));
    }
    let upper = blocks.split_off(blocks.len() / 2);
    let middle = first + blocks.len() as u64;
    let (then, rest) = (choose(b, number, first, blocks), choose(b, number, middle, upper));
    let mut block = b.block(|b| {
        let (condition, otherwise) =
            (b.compare_with(Compare::LtU, number, middle), Block::new(Exit::Yield(Vec::new())));
        b.push(Inst::If { condition, then, otherwise, results: Vec::new() });
        rest.exit
    });
    block.statements.extend(rest.statements);
    block
}
