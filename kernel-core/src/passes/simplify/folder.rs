//! A builder that appends an operation only if no visible value has its result already.

use crate::analysis::shape::{Definitions, opposite};
use crate::interpret::evaluate;
use crate::ir::{Binary, Block, Builder, Exit, Function, Inst, Op, Type, Unary, Value};
use rustc_hash::FxHashMap;

/// How many rules may build on each other, and how far into a condition an assumption reaches.
const MAX_NESTING: u32 = 12;

pub(super) struct Folder {
    pub(super) b: Builder,
    pub(super) fast_math: bool,
    definitions: Definitions,
    /// For each value that is no constant or parameter, the depth of the block that defines it.
    depths: Vec<usize>,
    available: FxHashMap<(Op, Type), Value>,
    /// The conditions whose values are known here.
    known: FxHashMap<Value, bool>,
    undo: Vec<Learnt>,
    nesting: u32,
}

enum Learnt {
    Available(Op, Type),
    Known(Value),
}

impl Folder {
    pub(super) fn new(function: Function, fast_math: bool) -> Folder {
        Folder {
            depths: vec![0; function.value_count()],
            b: Builder::rewriting(function),
            fast_math,
            definitions: Definitions::default(),
            available: FxHashMap::default(),
            known: FxHashMap::default(),
            undo: Vec::new(),
            nesting: 0,
        }
    }

    /// Opens a block, and gives the mark that closes it.
    pub(super) fn open(&mut self) -> usize {
        self.b.open();
        self.undo.len()
    }

    pub(super) fn close(&mut self, mark: usize, exit: Exit) -> Block {
        for learnt in self.undo.drain(mark..) {
            match learnt {
                Learnt::Available(op, ty) => _ = self.available.remove(&(op, ty)),
                Learnt::Known(value) => _ = self.known.remove(&value),
            }
        }
        self.b.close(exit)
    }

    pub(super) fn push(&mut self, inst: Inst) {
        self.place(inst.results(), 0);
        self.b.push(inst);
    }

    /// Notes that values are defined this many blocks inside the open one.
    pub(super) fn place(&mut self, values: &[Value], inside: usize) {
        self.depths.resize(self.b.function.value_count(), 0);
        for value in values {
            self.depths[value.index()] = self.b.depth() + inside;
        }
    }

    /// Whether a value that the last statement's blocks could see is visible after it.
    pub(super) fn is_visible(&self, value: Value) -> bool {
        self.bits(value).is_some() || self.depths[value.index()] <= self.b.depth()
    }

    pub(super) fn is_deeper(&self, a: Value, b: Value) -> bool {
        self.depths.get(a.index()) > self.depths.get(b.index())
    }

    pub(super) fn bits(&self, value: Value) -> Option<u64> {
        self.b.function.as_constant(value)
    }

    pub(super) fn definition(&self, value: Value) -> Option<Op> {
        self.definitions.get(value)
    }

    pub(super) fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// The simplest value that equals this one under the conditions that are known here.
    pub(super) fn here(&mut self, mut value: Value) -> Value {
        while let Some(Op::Select(condition, a, b)) = self.definition(value)
            && let Some(&holds) = self.known.get(&condition)
        {
            value = if holds { a } else { b };
        }
        match self.b.ty(value) {
            Type::Bool if let Some(&holds) = self.known.get(&value) => self.truth(holds),
            _ => value,
        }
    }

    /// Takes a condition to have a value, to the end of the open block.
    pub(super) fn assume(&mut self, condition: Value, holds: bool) {
        if self.bits(condition).is_some() || self.known.contains_key(&condition) {
            return;
        }
        self.known.insert(condition, holds);
        self.undo.push(Learnt::Known(condition));
        self.nesting += 1;
        match self.definition(condition).filter(|_| self.nesting < MAX_NESTING) {
            Some(Op::Unary(Unary::Not, a)) => self.assume(a, !holds),
            Some(Op::Binary(op, a, b)) if op == if holds { Binary::And } else { Binary::Or } => {
                self.assume(a, holds);
                self.assume(b, holds);
            }
            Some(Op::Compare(op, a, b)) if let Some((op, a, b)) = opposite(op, a, b) => {
                match self.available.get(&(Op::Compare(op, a, b), Type::Bool)) {
                    Some(&other) => self.assume(other, !holds),
                    None => {
                        let truth = self.truth(!holds);
                        self.provide(Op::Compare(op, a, b), Type::Bool, truth);
                    }
                }
            }
            _ => {}
        }
        self.nesting -= 1;
    }

    /// The value of an operation. If it has to be computed, that is `result`.
    pub(super) fn define(&mut self, result: Value, op: Op) -> Value {
        self.fold(self.b.ty(result), op, Some(result))
    }

    pub(super) fn op(&mut self, ty: Type, op: Op) -> Value {
        self.fold(ty, op, None)
    }

    fn fold(&mut self, ty: Type, op: Op, result: Option<Value>) -> Value {
        let mut constant = true;
        op.operands(|&value| constant &= self.bits(value).is_some());
        if constant
            && let Some(bits) = evaluate(op, ty, |v| (self.b.ty(v), self.bits(v).unwrap_or(0)))
        {
            return self.b.constant(ty, bits);
        }
        let op = self.ordered(op);
        if let Some(&value) = self.available.get(&(op, ty)) {
            return self.here(value);
        }
        if self.nesting < MAX_NESTING {
            self.nesting += 1;
            let simpler = self.simpler(ty, op);
            self.nesting -= 1;
            if let Some(value) = simpler {
                return self.here(value);
            }
        }
        let result = result.unwrap_or_else(|| self.b.function.new_value(ty));
        self.definitions.set(result, op);
        self.provide(op, ty, result);
        self.push(Inst::Let(result, op));
        result
    }

    fn provide(&mut self, op: Op, ty: Type, value: Value) {
        self.available.insert((op, ty), value);
        self.undo.push(Learnt::Available(op, ty));
    }

    pub(super) fn truth(&mut self, holds: bool) -> Value {
        self.b.constant(Type::Bool, holds.into())
    }

    pub(super) fn not(&mut self, a: Value) -> Value {
        self.op(self.b.ty(a), Op::Unary(Unary::Not, a))
    }

    pub(super) fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.op(self.b.ty(a), Op::Binary(op, a, b))
    }

    pub(super) fn binary_with(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.b.constant(self.b.ty(a), bits);
        self.binary(op, a, b)
    }
}
