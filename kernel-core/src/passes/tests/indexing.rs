//! Random kernels that do little but loop, set variables, compute indices, and check them.
//!
//! Their indices are mostly in bounds and sometimes just outside, and their scalars are mostly small
//! and sometimes at the edge of a type, which is where a wrong range would show.

use crate::ir::Binary::*;
use crate::ir::{
    Access, Address, Block, Builder, Cell, Compare, Convert, Exit, Inst, Label, MemoryId, Module,
    SiteId, Space, Type, Value,
};
use crate::testing::{Case, Level, Rng};

/// The elements of each array. Each has two fields.
const ELEMENTS: u32 = 512;
const SCALARS: usize = 3;
const THREADS: u32 = 5;

/// The parameters are the index, the length of the arrays, and some scalars.
pub(super) fn module(rng: &mut Rng) -> Module {
    let mut module = Module::new("indexing");
    let arrays = [(0, Access::Read), (1, Access::Own), (2, Access::Racy)]
        .map(|(binding, access)| module.add_memory("array", Space::Global { binding, access }));
    let total = module.add_memory("total", Space::Private { cell: Cell::I64, len: 1 });
    let mut b = Builder::new("indexing");
    let values: Vec<Value> = (0..2 + SCALARS).map(|_| b.param(Type::I64)).collect();
    let total = Address::element(total, Cell::I64, b.constant(Type::I32, 0));
    b.store(total, values[0]);
    let counts = module.add_memory("counts", Space::Private { cell: Cell::I64, len: 4 });
    for nth in 0..4 {
        let nth = b.constant(Type::I64, nth);
        b.store(Address::element(counts, Cell::I64, nth), nth);
    }
    let len = values[1];
    let values = [&values[..1], &values[2..]].concat();
    let (variables, scopes, loops, sites) = Default::default();
    let mut writer = Writer {
        b,
        rng,
        arrays,
        counts,
        module,
        total,
        variables,
        scopes,
        len,
        values,
        loops,
        sites,
    };
    writer.statements(3);
    let result = writer.b.load(total);
    writer.module.add_function(writer.b.finish_returning(vec![result]));
    writer.module
}

pub(super) fn launch(module: &Module, rng: &mut Rng) -> (Case, Vec<(u64, u64)>) {
    let len = if rng.percent(60) { ELEMENTS } else { rng.below(40) };
    let mut params = vec![0, len.into()];
    for _ in 0..SCALARS {
        params.push(if rng.percent(92) { rng.below(9).into() } else { rng.value(Type::I64) });
    }
    let mut intervals: Vec<_> = params.iter().map(|&bits| (bits, bits)).collect();
    intervals[0].1 = (THREADS - 1).into();
    let words = (0..2 * ELEMENTS).flat_map(|i| (i * 7 % 11).to_le_bytes());
    let bindings = vec![words.collect(); 3];
    let groups = [THREADS, 1, 1];
    (Case { module: module.clone(), level: Level::Thread, params, bindings, groups }, intervals)
}

struct Writer<'a> {
    b: Builder,
    rng: &'a mut Rng,
    arrays: [MemoryId; 3],
    counts: MemoryId,
    module: Module,
    total: Address,
    /// The variables that are in scope.
    variables: Vec<Address>,
    /// The enclosing scopes.
    scopes: Vec<Label>,
    len: Value,
    /// The `I64`s that are visible.
    values: Vec<Value>,
    /// The enclosing loops, with the next values of their counters.
    loops: Vec<(Label, Vec<Value>)>,
    sites: u32,
}

impl Writer<'_> {
    fn value(&mut self) -> Value {
        match self.rng.below(12) {
            10 | 11 if !self.variables.is_empty() => self.b.load(self.rng.pick(&self.variables)),
            0 | 1 => self.b.constant(Type::I64, self.rng.below(6).into()),
            2..=5 => self.rng.pick(&self.values[self.values.len().saturating_sub(3)..]),
            _ => self.rng.pick(&self.values),
        }
    }

    fn condition(&mut self) -> Value {
        use Compare::*;
        let (x, y) = (self.value(), self.value());
        let test = self.b.compare(self.rng.pick(&[Eq, Ne, LtU, LtU, LeU, LtS, LeS]), x, y);
        if self.rng.percent(80) {
            return test;
        }
        let other = self.condition();
        self.b.binary(self.rng.pick(&[And, Or]), test, other)
    }

    fn check(&mut self, condition: Value, values: Vec<Value>) {
        self.sites += 1;
        self.b.push(Inst::Check { condition, site: SiteId(self.sites), values });
    }

    fn expression(&mut self) -> Value {
        let (x, y) = (self.value(), self.value());
        match self.rng.below(14) {
            12 => {
                let float = self.b.convert(Convert::FromSigned, x, Type::F64);
                let scale: f64 = self.rng.pick(&[0.7, 1.5, 1.5, 3e9]);
                let scaled = self.b.binary_with(Mul, float, scale.to_bits());
                self.b.convert(Convert::ToUnsigned, scaled, Type::I64)
            }
            13 => {
                let index = self.b.binary_with(And, x, 3);
                let address = Address::element(self.counts, Cell::I64, index);
                let old = self.b.load(address);
                let new = self.b.binary(self.rng.pick(&[Add, Add, Xor]), old, y);
                self.b.store(address, new);
                old
            }
            0 => {
                let condition = self.condition();
                self.b.select(condition, x, y)
            }
            1 => {
                let divisor = self.b.binary_with(Add, y, self.rng.below(3).into());
                let positive = self.b.constant(Type::I64, 0);
                let positive = self.b.compare(Compare::LtS, positive, divisor);
                self.check(positive, Vec::new());
                self.b.binary(self.rng.pick(&[DivU, RemU, RemU, DivS, RemS]), x, divisor)
            }
            2 => {
                let [x, y] = [x, y].map(|wide| self.b.convert(Convert::Truncate, wide, Type::I32));
                let result = self.b.binary(self.rng.pick(&[Add, Sub, Mul, MaxS]), x, y);
                self.b.convert(
                    self.rng.pick(&[Convert::ZeroExtend, Convert::SignExtend]),
                    result,
                    Type::I64,
                )
            }
            3 => self.b.binary_with(
                self.rng.pick(&[Shl, ShrU, ShrS]),
                x,
                self.rng.pick(&[1, 2, 2, 31, 33]),
            ),
            4 => self.b.binary(self.rng.pick(&[MinU, MaxU, MinS, MaxS, And, Or, Xor]), x, y),
            5 | 6 => self.b.binary_with(self.rng.pick(&[Add, Add, Sub]), x, 1),
            _ => self.b.binary(self.rng.pick(&[Add, Add, Add, Mul, Mul, Sub]), x, y),
        }
    }

    fn observe(&mut self, value: Value) {
        let total = self.b.load(self.total);
        let scaled = self.b.binary_with(Mul, total, 31);
        let sum = self.b.binary(Add, scaled, value);
        self.b.store(self.total, sum);
    }

    /// Some accesses of one array, next to each other.
    fn accesses(&mut self) {
        let (memory, mut first) = (self.rng.pick(&self.arrays), self.value());
        if self.rng.percent(30) {
            first = self.b.binary_with(Mul, first, 4);
        }
        let stride = self.rng.pick(&[4, 4, 8]);
        for _ in 0..self.rng.pick(&[1, 1, 2, 8]) {
            let index = self.b.binary_with(Add, first, self.rng.pick(&[0, 0, 1, 1, 2, 3]));
            self.access(memory, index, stride);
        }
    }

    fn access(&mut self, memory: MemoryId, index: Value, stride: u32) {
        let inside = self.b.compare(Compare::LtU, index, self.len);
        self.check(inside, vec![index, self.len]);
        let offset = 4 * self.rng.below(stride / 4);
        let address = Address { memory, cell: Cell::I32, index, stride, offset };
        if memory == self.arrays[0] || self.rng.percent(60) {
            let word = self.b.load(address);
            let wide = self.b.convert(Convert::ZeroExtend, word, Type::I64);
            self.observe(wide);
            self.values.extend(self.rng.percent(15).then_some(wide));
        }
        if memory != self.arrays[0] && self.rng.percent(60) {
            let total = self.b.load(self.total);
            let low = self.b.convert(Convert::Truncate, total, Type::I32);
            let small = self.b.binary_with(And, low, 15);
            self.b.store(address, small);
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..2 + self.rng.below(6) {
            match self.rng.below(19) {
                18 => self.along_a_row(),
                12..=14 => self.assign(),
                15 if depth > 0 => self.option(depth - 1),
                16 if depth > 0 => {
                    let label = self.b.function.new_label();
                    self.scopes.push(label);
                    let body = self.nested(|writer| {
                        writer.statements(depth - 1);
                        Exit::Break(label, Vec::new())
                    });
                    self.scopes.pop();
                    self.b.push(Inst::Scope { label, body, results: Vec::new() });
                }
                17 if !self.scopes.is_empty() => {
                    let (condition, label) = (self.condition(), self.rng.pick(&self.scopes));
                    self.branch(condition, Writer::assign, |_| Exit::Break(label, Vec::new()));
                }
                0..=3 => {
                    let value = self.expression();
                    self.values.push(value);
                    if self.rng.percent(30) {
                        self.observe(value);
                    }
                }
                4 if depth > 0 => {
                    let condition = self.condition();
                    let [then, otherwise] = [(); 2].map(|()| {
                        self.nested(|writer| {
                            writer.statements(depth - 1);
                            Exit::Yield(vec![writer.value()])
                        })
                    });
                    let results = self.b.new_values(&[Type::I64]);
                    self.values.extend(&results);
                    self.b.push(Inst::If { condition, then, otherwise, results });
                }
                5 | 6 if depth > 0 => self.repeat(depth - 1),
                7 if !self.loops.is_empty() => {
                    let (condition, (label, next)) = (self.condition(), self.rng.pick(&self.loops));
                    let exit = match self.rng.percent(50) {
                        true => Exit::Continue(label, next),
                        false => Exit::Break(label, vec![self.value()]),
                    };
                    self.b.if_then(condition, |_| exit);
                }
                _ => self.accesses(),
            }
        }
    }

    /// A plain loop over part of a row, whose length may be a multiple of four.
    fn along_a_row(&mut self) {
        let (row, end, memory) = (self.value(), self.value(), self.rng.pick(&self.arrays));
        let width = self.rng.pick(&self.b.function.params[2..]);
        let (row, end) = (self.b.binary_with(And, row, 7), self.b.binary_with(MinS, end, 11));
        let (first, order) =
            (self.b.binary(Mul, row, width), self.rng.pick(&[Compare::LtS, Compare::LeS]));
        let initial = vec![self.b.constant(Type::I64, self.rng.pick(&[0, 0, 1, 4]))];
        let (label, params) = (self.b.function.new_label(), self.b.new_values(&[Type::I64]));
        let body = self.nested(|w| {
            let inside = w.b.compare(order, params[0], end);
            w.branch(inside, |_| {}, |_| Exit::Break(label, Vec::new()));
            let index = w.b.binary(Add, first, params[0]);
            w.access(memory, index, 4);
            Exit::Continue(label, vec![w.b.binary_with(Add, params[0], 1)])
        });
        self.b.push(Inst::Loop { label, params, initial, body, results: Vec::new() });
    }

    fn declare(&mut self) -> Address {
        let memory = self.module.add_memory("x", Space::Private { cell: Cell::I64, len: 1 });
        self.b.push(Inst::Forget(memory));
        Address { memory, ..self.total }
    }

    fn assign(&mut self) {
        let value = if self.rng.percent(50) { self.value() } else { self.expression() };
        if self.variables.is_empty() || self.rng.percent(25) {
            let variable = self.declare();
            self.variables.push(variable);
            return self.b.store(variable, value);
        }
        self.b.store(self.rng.pick(&self.variables), value);
    }

    fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self) -> Exit,
    ) {
        let then = self.nested(|writer| (then(writer), Exit::Yield(Vec::new())).1);
        let otherwise = self.nested(otherwise);
        self.b.push(Inst::If { condition, then, otherwise, results: Vec::new() });
    }

    /// Makes an `Option` as the lowering does, and matches on it.
    fn option(&mut self, depth: u32) {
        let (tag, payload, condition) = (self.declare(), self.declare(), self.condition());
        let [none, some] = [0, 1].map(|number| self.b.constant(Type::I64, number));
        let make = |writer: &mut Self| {
            let value = writer.expression();
            writer.b.store(payload, value);
            writer.b.store(tag, some);
        };
        self.branch(condition, make, |writer| {
            (writer.b.store(tag, none), Exit::Yield(Vec::new())).1
        });
        let found = self.b.load(tag);
        let found = self.b.compare(Compare::Eq, found, some);
        let take = |writer: &mut Self| {
            writer.variables.push(payload);
            writer.statements(depth);
        };
        self.branch(found, take, |writer| match writer.loops.last().cloned() {
            Some((label, _)) if writer.rng.percent(50) => Exit::Break(label, vec![writer.value()]),
            _ => (writer.assign(), Exit::Yield(Vec::new())).1,
        });
    }

    fn nested(&mut self, body: impl FnOnce(&mut Self) -> Exit) -> Block {
        let (visible, declared) = (self.values.len(), self.variables.len());
        self.b.open();
        let exit = body(self);
        self.values.truncate(visible);
        self.variables.truncate(declared);
        self.b.close(exit)
    }

    /// A loop with two counters. Its limit is clamped, or else a third counter ends it.
    fn repeat(&mut self, depth: u32) {
        let (label, up) = (self.b.function.new_label(), self.rng.percent(75));
        let (mut low, mut high, stride) = (self.value(), self.value(), self.value());
        let clamped = self.rng.percent(50);
        if clamped {
            low = self.b.binary_with(And, low, 3);
            high = self.b.binary_with(MinU, high, 7);
        }
        let order = self.rng.pick(&[Compare::LtU, Compare::LtU, Compare::LtS]);
        let initial =
            vec![if up { low } else { high }, self.value(), self.b.constant(Type::I64, 0)];
        let (params, results) =
            (self.b.new_values(&[Type::I64; 3]), self.b.new_values(&[Type::I64]));
        let body = self.nested(|w| {
            let (x, y) = if up { (params[0], high) } else { (low, params[0]) };
            let mut tests = vec![w.b.compare(order, x, y)];
            tests.extend((!clamped).then(|| w.b.compare_with(Compare::LtU, params[2], 12)));
            for test in tests {
                w.b.if_else(
                    test,
                    &[],
                    |_| Exit::Yield(Vec::new()),
                    |_| Exit::Break(label, vec![params[1]]),
                );
            }
            let step = if up { w.rng.pick(&[1, 1, 1, 2, 4]) } else { u64::MAX };
            let next = vec![
                w.b.binary_with(Add, params[0], step),
                w.b.binary(w.rng.pick(&[Add, Add, Add, Sub, Mul]), params[1], stride),
                w.b.binary_with(Add, params[2], 1),
            ];
            w.values.extend([params[1], params[0]]);
            w.loops.push((label, next.clone()));
            w.statements(depth);
            w.loops.pop();
            Exit::Continue(label, next)
        });
        self.values.extend(&results);
        self.b.push(Inst::Loop { label, params, initial, body, results });
    }
}
