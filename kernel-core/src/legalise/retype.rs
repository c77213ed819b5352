//! Replaces every value and cell of one type by one or two of another.

use super::rewrite;
use crate::ir::{
    Address, Block, Builder, Cell, Exit, Function, Inst, Module, Op, Space, Type, Value,
};

/// What stands for one value, the lowest bits first.
pub(super) type Parts = Vec<Value>;

/// Rewrites an operation that gives a value of this type, from the parts of its operands.
pub(super) type Operation = fn(&mut Builder, Op, Type, &[Parts]) -> Parts;

/// Leaves nothing of type `from`. `operation` gets each operation that takes or gives one.
pub(super) fn retype(module: &mut Module, from: Type, to: Type, operation: Operation) {
    let change = Change { from, to, count: from.bits() / to.bits() };
    for memory in &mut module.memories {
        match &mut memory.space {
            Space::Shared { cell, len } | Space::Private { cell, len } if cell.ty() == from => {
                (*cell, *len) = (Cell::of(to), len.saturating_mul(change.count));
            }
            Space::Constant { cell, values } if cell.ty() == from => {
                *cell = Cell::of(to);
                *values = values.iter().flat_map(|&bits| change.split(bits)).collect();
            }
            _ => {}
        }
    }
    let shared = |memory: &crate::ir::Memory| {
        matches!(memory.space, Space::Global { .. } | Space::Shared { .. })
    };
    let takes_runs: Vec<bool> = module.memories.iter().map(shared).collect();
    for function in &mut module.functions {
        let (b, body) = rewrite::reopen(function);
        let parts = vec![Vec::new(); b.function.value_count()];
        *function = Retyper { b, change, operation, parts, takes_runs: &takes_runs }.function(body);
    }
}

#[derive(Clone, Copy)]
struct Change {
    from: Type,
    to: Type,
    count: u32,
}

impl Change {
    fn split(self, bits: u64) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |n| (bits >> (n * self.to.bits())) & self.to.mask())
    }
}

struct Retyper<'a> {
    b: Builder,
    change: Change,
    operation: Operation,
    /// For each old value. Empty if the value stays as it is, or is a constant.
    parts: Vec<Parts>,
    takes_runs: &'a [bool],
}

impl Retyper<'_> {
    fn function(mut self, mut body: Block) -> Function {
        let params = std::mem::take(&mut self.b.function.params);
        self.b.function.params = self.define(&params);
        let Change { from, to, count } = self.change;
        let types = |&ty: &Type| if ty == from { vec![to; count as usize] } else { vec![ty] };
        self.b.function.results = self.b.function.results.iter().flat_map(types).collect();
        self.block(&mut body);
        self.b.function.body = body;
        self.b.function
    }

    fn block(&mut self, block: &mut Block) {
        self.b.open();
        for statement in std::mem::take(&mut block.statements) {
            let mut inst = statement.inst;
            if let Inst::Loop { params, .. } = &mut inst {
                *params = self.define(params);
            }
            inst.blocks_mut(|inner| self.block(inner));
            self.b.at = statement.at;
            self.inst(inst);
        }
        if let Exit::Yield(v) | Exit::Break(_, v) | Exit::Continue(_, v) | Exit::Return(v) =
            &mut block.exit
        {
            *v = self.read(v);
        }
        *block = self.b.close(block.exit.clone());
    }

    fn inst(&mut self, mut inst: Inst) {
        match &mut inst {
            Inst::Let(result, op) => return self.operation(*result, *op),
            Inst::Load { address, results } => {
                let results = self.define(results);
                return self.access(*address, &results, |address, results| Inst::Load {
                    address,
                    results,
                });
            }
            Inst::Store { address, values } => {
                let values = self.read(values);
                return self
                    .access(*address, &values, |address, values| Inst::Store { address, values });
            }
            Inst::Call { args: values, results, .. }
            | Inst::Loop { initial: values, results, .. } => {
                (*values, *results) = (self.read(values), self.define(results));
            }
            _ => {
                // Of an index, the low part is enough. No other operand here is of the old type.
                inst.operands_mut(|value| *value = self.read(&[*value])[0]);
                if let Inst::If { results, .. } | Inst::Scope { results, .. } = &mut inst {
                    *results = self.define(results);
                }
            }
        }
        self.b.push(inst);
    }

    fn operation(&mut self, result: Value, mut op: Op) {
        let mut involved = self.b.ty(result) == self.change.from;
        op.operands(|&value| involved |= self.b.ty(value) == self.change.from);
        if !involved {
            op.operands_mut(|value| *value = self.read(&[*value])[0]);
            return self.b.push(Inst::Let(result, op));
        }
        let mut operands = Vec::new();
        op.operands(|&value| operands.push(self.read(&[value])));
        let ty = self.b.ty(result);
        let parts = (self.operation)(&mut self.b, op, ty, &operands);
        self.replace(result, parts);
    }

    fn access(&mut self, old: Address, values: &[Value], inst: fn(Address, Vec<Value>) -> Inst) {
        let cell =
            if old.cell.ty() == self.change.from { Cell::of(self.change.to) } else { old.cell };
        let index = self.read(&[old.index])[0];
        let run = if self.takes_runs[old.memory.index()] { 4 } else { 1 };
        for (n, values) in values.chunks(run).enumerate() {
            let offset = old.offset + (n * run) as u32 * cell.size();
            self.b.push(inst(Address { cell, index, offset, ..old }, values.to_vec()));
        }
    }

    /// The values to define in place of these.
    fn define(&mut self, values: &[Value]) -> Vec<Value> {
        for &value in values {
            if self.b.ty(value) == self.change.from {
                let parts = self.b.new_values(&vec![self.change.to; self.change.count as usize]);
                self.replace(value, parts);
            }
        }
        self.read(values)
    }

    fn replace(&mut self, value: Value, parts: Parts) {
        if let Some(name) = self.b.function.names.remove(&value) {
            for (&part, suffix) in parts.iter().zip(["", "_high"]) {
                self.b.function.names.entry(part).or_insert_with(|| format!("{name}{suffix}"));
            }
        }
        self.parts[value.index()] = parts;
    }

    /// The values to read in place of these.
    fn read(&mut self, values: &[Value]) -> Vec<Value> {
        let Change { from, to, .. } = self.change;
        let mut found = Vec::new();
        for &value in values {
            match (&self.parts[value.index()][..], self.b.function.as_constant(value)) {
                ([], Some(bits)) if self.b.ty(value) == from => {
                    found.extend(self.change.split(bits).map(|bits| self.b.constant(to, bits)));
                }
                ([], _) => found.push(value),
                (parts, _) => found.extend(parts),
            }
        }
        found
    }
}
