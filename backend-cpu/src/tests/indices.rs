//! Random arithmetic on the thread's position, as indices and as conditions. It starts near the
//! places where integers wrap, so that each guess about the lanes both holds and fails.

use super::{assert_as_interpreted, devices};
use crate::compile::Tuning;
use anykern_core::ir::Binary::*;
use anykern_core::ir::{
    Access, Address, Builder, Cell, Compare, Convert, Exit, MemoryId, Module, Op, Space, Type,
    Value,
};
use anykern_core::testing::{self, Case, Rng};

const GROUPS: u32 = 3;
/// The elements of the memories that are read.
const LEN: u64 = 300;
const WIDEST_STEP: u32 = 16;
/// The accesses in one kernel.
const ACCESSES: u32 = 6;

struct Writer {
    b: Builder,
    rng: Rng,
    params: Vec<u64>,
    /// The thread's position in the dispatch, and in its group.
    positions: [Value; 2],
}

impl Writer {
    /// A constant or a parameter.
    fn uniform(&mut self, ty: Type, bits: u64) -> Value {
        if self.rng.percent(50) {
            return self.b.constant(ty, bits);
        }
        self.params.push(bits & ty.mask());
        self.b.param(ty)
    }

    fn near_an_edge(&mut self, ty: Type) -> Value {
        let edge = self.rng.pick(&[0, 0, 0, 64, 128, 1 << 31, 1 << 32, 1 << 63]);
        let distance = self.rng.pick(&[0, 1, 15, 16, 63, 64, 100]);
        let bits =
            if self.rng.percent(50) { u64::wrapping_sub(edge, distance) } else { edge + distance };
        self.uniform(ty, bits)
    }

    fn condition(&mut self, depth: u32) -> Value {
        use Compare::*;
        if depth > 0 && self.rng.percent(25) {
            let [a, b] = [0; 2].map(|_| self.condition(depth - 1));
            return self.b.binary(self.rng.pick(&[And, Or]), a, b);
        }
        let ty = self.rng.pick(&[Type::I32, Type::I64]);
        let (a, b) = (self.integer(ty, depth), self.near_an_edge(ty));
        let (a, b) = if self.rng.percent(50) { (a, b) } else { (b, a) };
        self.b.compare(self.rng.pick(&[Eq, Ne, LtU, LeU, LtS, LeS]), a, b)
    }

    fn integer(&mut self, ty: Type, depth: u32) -> Value {
        let choice = if depth == 0 { 0 } else { self.rng.below(10) };
        if choice < 2 {
            let narrow = match choice {
                0 => self.rng.pick(&self.positions),
                _ if ty == Type::I64 => self.integer(Type::I32, depth - 1),
                _ => {
                    let wide = self.integer(Type::I64, depth - 1);
                    self.b.convert(Convert::Truncate, wide, ty)
                }
            };
            let extend = self.rng.pick(&[Convert::ZeroExtend, Convert::SignExtend]);
            return if ty == Type::I32 { narrow } else { self.b.convert(extend, narrow, ty) };
        }
        let a = self.integer(ty, depth - 1);
        let (op, b) = match choice {
            2 => {
                let (condition, other) = (self.condition(depth - 1), self.near_an_edge(ty));
                let (yes, no) = if self.rng.percent(50) { (a, other) } else { (other, a) };
                return self.b.select(condition, yes, no);
            }
            3 => {
                let divisor =
                    self.rng.pick(&[1, 7, 64, 100, 128, LEN, 1 << 20, 0x7fff_ffff, u64::MAX - 2]);
                (self.rng.pick(&[DivU, RemU, RemU, DivS, RemS]), self.uniform(ty, divisor))
            }
            4 => {
                let (op, bits) = self.rng.pick(&[
                    (Mul, 3),
                    (Mul, u64::MAX),
                    (Shl, 1),
                    (ShrU, 6),
                    (And, 127),
                    (Mul, 1 << 30),
                ]);
                (op, self.b.constant(ty, bits))
            }
            5 => (self.rng.pick(&[Add, Sub]), self.integer(ty, depth - 1)),
            6 => (self.rng.pick(&[MinU, MinS, MaxU, MaxS]), self.near_an_edge(ty)),
            _ => (self.rng.pick(&[Add, Sub]), self.near_an_edge(ty)),
        };
        let swaps = matches!(op, Sub | MinU | MaxS) && self.rng.percent(30);
        if swaps { self.b.binary(op, b, a) } else { self.b.binary(op, a, b) }
    }

    /// Copies cells from a random index, if that is in bounds, to the thread's own element.
    fn copy(&mut self, from: Address, to: Address) {
        let ty = self.rng.pick(&[Type::I32, Type::I64]);
        let (mut index, len) = (self.integer(ty, 3), self.uniform(ty, LEN));
        let mut wanted = self.condition(2);
        match self.rng.below(3) {
            0 => index = self.b.binary(RemU, index, len),
            1 => index = self.b.binary_with(MinU, index, LEN - 1),
            _ => wanted = self.b.compare(Compare::LtU, index, len),
        }
        if self.rng.percent(30) {
            (index, wanted) = (self.rng.pick(&self.positions), self.b.constant(Type::Bool, 1));
            index = self.b.binary_with(RemU, index, LEN);
        }
        let cells = self.rng.pick(&[1, 1, 3, 12]);
        self.b.if_then(wanted, |b| {
            let mut field = |address: Address| {
                let size = address.cell.size();
                Address { offset: self.rng.below(address.stride / size) * size, ..address }
            };
            for n in 0..cells {
                // Some fields are read back, so that the order of accesses matters.
                let value = b.load(field(if n % 3 == 2 { to } else { Address { index, ..from } }));
                b.store(field(to), value);
            }
            Exit::Yield(Vec::new())
        });
    }

    fn address(&mut self, memory: MemoryId, cell: Cell, index: Value) -> Address {
        let step = self.rng.pick(&[1, 1, 1, 2, 3, 4, 6, 7, 8, WIDEST_STEP]);

        Address { memory, cell, index, stride: step * cell.size(), offset: 0 }
    }
}

fn case(seed: u64) -> Case {
    let mut rng = Rng::new(seed);
    let group = rng.pick(&[64, 64, 128, 40]);
    let mut module = Module { group: [group, 1, 1], ..Module::new("indices") };
    let input = module.add_memory("input", Space::Global { binding: 0, access: Access::Read });
    let mut bindings = vec![rng.bytes(8 * (LEN * u64::from(WIDEST_STEP)) as usize)];
    let values = (0..LEN * u64::from(WIDEST_STEP)).map(|_| rng.bits() >> 32).collect();
    let table = module.add_memory("table", Space::Constant { cell: Cell::I32, values });

    let mut b = Builder::new("indices");
    let [id, local] = [Op::GroupId(0), Op::LocalId(0)].map(|op| b.op(Type::I32, op));
    let first = b.binary_with(Mul, id, group.into());
    let own = b.binary(Add, first, local);
    let last = b.constant(Type::I32, u64::from(GROUPS * group - 1));
    let mirrored = b.binary(Sub, last, own);
    let mut w = Writer { b, rng, params: Vec::new(), positions: [own, local] };
    for binding in 1..=ACCESSES {
        let output = module.add_memory("output", Space::Global { binding, access: Access::Own });
        bindings.push(w.rng.bytes((8 * WIDEST_STEP * GROUPS * group) as usize));
        let cell = w.rng.pick(&[Cell::U8, Cell::U16, Cell::I32, Cell::I32, Cell::I64]);
        let source = if cell == Cell::I32 { w.rng.pick(&[input, table]) } else { input };
        let element = w.rng.pick(&[own, own, mirrored]);
        let (from, to) = (w.address(source, cell, own), w.address(output, cell, element));
        w.copy(from, to);
        if w.rng.percent(10) {
            let done = w.condition(1);
            w.b.if_then(done, |_| Exit::Return(Vec::new()));
        }
    }
    module.add_function(w.b.finish(Exit::Return(Vec::new())));
    Case::device(module, &w.params, bindings, [GROUPS, 1, 1])
}

#[test]
fn follows_random_indices_and_conditions() {
    let tuned = |vectors| Tuning { vectors: Some(vectors), uncached_bytes: 0, ..Tuning::default() };
    let devices = [1, 2, 4].map(|vectors| devices(tuned(vectors)));
    for seed in testing::seeds(0..90) {
        assert_as_interpreted(&devices[seed as usize % 3], &case(seed), seed);
    }
}
