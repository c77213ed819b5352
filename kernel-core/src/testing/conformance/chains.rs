//! Short random chains of operations on edge values.
//!
//! A driver rewrites an operation by what is known of its operands, and by which bits of its result
//! are used. Random modules seldom set up both at once, and each chain here does.

use super::{Sketch, from_bytes, run, to_bytes};
use crate::backend::Backend;
use crate::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Convert, MemoryId, Module, Space, Type, Unary,
    Value,
};
use crate::testing::{Case, Outcome, Rng, seeds};
use std::ops::Range;

const CHAINS: u64 = 100;
const THREADS: u32 = 128;
const TYPES: [Type; 4] = [Type::I32, Type::I64, Type::F32, Type::F64];
/// The values of each type. No two loads read the same ones, so that no two chains share work.
const INPUTS: u32 = THREADS + 16 * CHAINS as u32;

/// Checks that a backend computes a hundred chains for each seed as the interpreter does.
pub fn check_chains(backend: &impl Backend, usual_seeds: Range<u64>) {
    let mut failures = String::new();
    for seed in seeds(usual_seeds) {
        let chains = seed * CHAINS..(seed + 1) * CHAINS;
        let case = case(seed, chains.clone());
        let outcome = case.interpret(&case.module);
        let Ok([Outcome::Finished { bindings, .. }]) = outcome.as_deref() else {
            panic!("the interpreter does not finish\n{}", case.module);
        };
        let found = run(backend, &case);
        let [found, expected] = [&found, bindings].map(|all| from_bytes(Cell::I64, &all[0]));
        let rows = found.chunks(THREADS as usize).zip(expected.chunks(THREADS as usize));
        for (chain, (found, expected)) in chains.zip(rows) {
            let wrong = found.iter().zip(expected).filter(|(found, expected)| found != expected);
            let wrong: Vec<_> = wrong.take(4).collect();
            if !wrong.is_empty() {
                let module = self::case(seed, chain..chain + 1).module;
                failures += &format!("seed {seed}: (found, expected) {wrong:x?} in\n{module}\n");
            }
        }
    }
    assert!(failures.is_empty(), "on {}:\n{failures}", backend.info().name);
}

fn case(seed: u64, chains: Range<u64>) -> Case {
    let mut kernel = Sketch::new("chains", [THREADS, 1, 1]);
    let (output, thread) = (kernel.global(Access::Own), kernel.index());
    let inputs = TYPES.map(|_| kernel.global(Access::Read));
    let Sketch { module, b } = &mut kernel;
    let mut chain = Chain { module, b, rng: Rng::new(0), inputs, thread, loads: 0 };
    for (row, seed) in (0..).zip(chains) {
        chain.rng = Rng::new(seed);
        let result = chain.build();
        let address = Address::element(output, Cell::I64, thread);
        chain.b.store(Address { offset: 8 * THREADS * row, ..address }, result);
    }
    let mut rng = Rng::new(seed);
    let mut bindings = vec![vec![0; 8 * THREADS as usize * CHAINS as usize]];
    bindings.extend(TYPES.map(|ty| to_bytes(Cell::of(ty), (0..INPUTS).map(|_| rng.value(ty)))));
    Case::device(kernel.finish(), &[], bindings, [1; 3])
}

struct Chain<'a> {
    module: &'a mut Module,
    b: &'a mut Builder,
    rng: Rng,
    inputs: [MemoryId; 4],
    thread: Value,
    loads: u32,
}

impl Chain<'_> {
    /// It ends in an `I64`, where neither a NaN's bits nor a flushed subnormal show.
    fn build(&mut self) -> Value {
        let ty = self.rng.pick(&[TYPES[0], TYPES[1], TYPES[1], TYPES[2], TYPES[3]]);
        let mut x = self.operand(ty);
        for _ in 0..1 + self.rng.below(3) {
            x = if self.b.ty(x).is_float() { self.float_step(x) } else { self.integer_step(x) };
        }
        if self.b.ty(x).is_float() {
            x = self.round(x);
        }
        for _ in 0..self.rng.below(3) {
            x = self.narrow(x);
        }
        self.widen(x)
    }

    fn load(&mut self, ty: Type) -> Value {
        let memory = self.inputs[TYPES.iter().position(|&other| other == ty).expect("a number")];
        let address = Address::element(memory, Cell::of(ty), self.thread);
        self.loads += 1;
        let offset = self.loads % (INPUTS - THREADS) * address.stride;
        self.b.load(Address { offset, ..address })
    }

    /// A value of which the driver may know a range.
    fn operand(&mut self, ty: Type) -> Value {
        if ty.is_integer() && self.rng.percent(10) {
            return self.look_up(ty);
        }
        let x = self.load(ty);
        if ty.is_float() || self.rng.percent(50) {
            return x;
        }
        let x = match self.rng.below(4) {
            0 => self.b.binary_with(
                self.rng.pick(&[Binary::ShrU, Binary::ShrS]),
                x,
                u64::from(ty.bits() / 2),
            ),
            _ => self.narrow(x),
        };
        if ty == Type::I64 { self.widen(x) } else { x }
    }

    /// An element of an array of constants that each fit a narrower type, signed or unsigned.
    fn look_up(&mut self, ty: Type) -> Value {
        let (cell, len, bits) =
            (Cell::of(ty), 2 + self.rng.below(7), self.rng.pick(&[4, 8, 16, 32]));
        let memory = self.module.add_memory("array", Space::Private { cell, len });
        for i in 0..len {
            let number = (self.rng.bits() % (3 << (bits - 1))).wrapping_sub(1 << (bits - 1));
            let (index, number) =
                (self.b.constant(Type::I32, i.into()), self.b.constant(ty, number));
            self.b.store(Address::element(memory, cell, index), number);
        }
        let any = self.load(Type::I32);
        let index = self.b.binary_with(Binary::RemU, any, len.into());
        self.b.load(Address::element(memory, cell, index))
    }

    fn constant(&mut self, ty: Type) -> Value {
        let width = self.rng.pick(&[1, 7, 8, 15, 16, 31, 32]);
        let bits = match self.rng.below(8) {
            0 => width,
            1 | 2 => (1 << width) + self.rng.pick(&[0, 0, 1, 2]) - self.rng.pick(&[0, 0, 1]),
            3 => (1_u64 << width).wrapping_neg(),
            4 => self.rng.bits() >> (64 - width),
            _ => self.rng.value(ty),
        };
        self.b.constant(ty, bits)
    }

    fn flag(&mut self) -> Value {
        let x = self.load(Type::I32);
        self.b.compare_with(Compare::LtU, x, 8)
    }

    /// Uses only some bits of an integer, or bounds it.
    fn narrow(&mut self, x: Value) -> Value {
        let (ty, bits) = (self.b.ty(x), self.rng.pick(&[1, 8, 8, 16, 16]));
        let largest: u64 = (1 << bits) - 1;
        match self.rng.below(9) {
            0..=2 if ty == Type::I64 => self.b.convert(Convert::Truncate, x, Type::I32),
            0 | 3 => self.b.binary_with(Binary::And, x, largest),
            1 | 4 => {
                let top = self.b.binary_with(Binary::Shl, x, u64::from(ty.bits()) - bits);
                self.b.binary_with(Binary::ShrS, top, u64::from(ty.bits()) - bits)
            }
            2 | 5 => self.test_bit(x),
            6 => self.b.binary_with(Binary::MinU, x, largest),
            7 => {
                let below = self.b.binary_with(Binary::MinS, x, largest / 2);
                self.b.binary_with(Binary::MaxS, below, !(largest / 2))
            }
            _ => {
                let (flag, other) = (self.flag(), self.constant(ty));
                self.b.select(flag, x, other)
            }
        }
    }

    /// Decides by one bit of `x`, perhaps after arithmetic with a value that depends on a flag.
    fn test_bit(&mut self, mut x: Value) -> Value {
        let ty = self.b.ty(x);
        if self.rng.percent(70) {
            let flag = self.flag();
            let (then, otherwise) = (self.constant(ty), self.constant(ty));
            let other = match self.rng.below(3) {
                0 => self.b.select(flag, then, otherwise),
                _ => self.b.convert(Convert::ZeroExtend, flag, ty),
            };
            let op = self.rng.pick(&[Binary::Add, Binary::Add, Binary::Sub, Binary::Xor]);
            x = self.b.binary(op, x, other);
        }
        let (op, with) = self.rng.pick(&[
            (Binary::And, 1),
            (Binary::And, 1),
            (Binary::And, 2),
            (Binary::RemU, 2),
            (Binary::Shl, u64::from(ty.bits() - 1)),
        ]);
        let bit = self.b.binary_with(op, x, with);
        let set = self.b.compare_with(self.rng.pick(&[Compare::Eq, Compare::Ne]), bit, 0);
        let (then, otherwise) = (self.constant(ty), self.constant(ty));
        self.b.select(set, then, otherwise)
    }

    fn widen(&mut self, x: Value) -> Value {
        let how = self.rng.pick(&[Convert::ZeroExtend, Convert::SignExtend]);
        if self.b.ty(x) == Type::I64 { x } else { self.b.convert(how, x, Type::I64) }
    }

    fn integer_step(&mut self, x: Value) -> Value {
        use Binary::*;
        let ty = self.b.ty(x);
        let y = if self.rng.percent(60) { self.constant(ty) } else { self.operand(ty) };
        match self.rng.below(12) {
            0 | 1 => {
                let op = self.rng.pick(&[DivU, DivS, RemU, RemS]);
                // Neither 0 nor -1.
                let safe = |bits: u64| if bits == 0 || bits == ty.mask() { 7 } else { bits };
                let y = match self.b.function.as_constant(y) {
                    Some(bits) => self.b.constant(ty, safe(bits)),
                    None => {
                        let even = self.b.binary_with(And, y, !1);
                        self.b.binary_with(Or, even, 2)
                    }
                };
                self.b.binary(op, x, y)
            }
            2..=6 => {
                let arithmetic = [Add, Sub, Mul, Mul, MulHighU, MulHighS, MinU, MinS, MaxU, MaxS];
                let bitwise = [And, Or, Xor, Shl, ShrU, ShrS, RotateLeft];
                let op = self.rng.pick(&[&arithmetic[..], &bitwise].concat());
                if self.rng.percent(75) { self.b.binary(op, x, y) } else { self.b.binary(op, y, x) }
            }
            7 => {
                use Unary::*;
                let op = self.rng.pick(&[Not, CountOnes, LeadingZeros, TrailingZeros, ReverseBits]);
                self.b.unary(op, x)
            }
            8 => {
                use Compare::*;
                let test = self.b.compare(self.rng.pick(&[Eq, Ne, LtU, LeU, LtS, LeS]), x, y);
                let (op, bound) = (self.rng.pick(&[Add, Sub]), self.constant(ty));
                let changed = self.b.binary(op, x, y);
                self.b.select(test, bound, changed)
            }
            9 if ty == Type::I32 => self.widen(x),
            9 => self.narrow(x),
            _ => {
                let how = self.rng.pick(&[Convert::FromSigned, Convert::FromUnsigned]);
                self.b.convert(how, x, self.rng.pick(&[Type::F32, Type::F64]))
            }
        }
    }

    fn float_step(&mut self, x: Value) -> Value {
        let other = if self.b.ty(x) == Type::F32 { Type::F64 } else { Type::F32 };
        match self.rng.below(6) {
            0 => self.b.convert(Convert::Float, x, other),
            1 => self.b.unary(self.rng.pick(&[Unary::Neg, Unary::Abs, Unary::Trunc]), x),
            _ => self.round(x),
        }
    }

    fn round(&mut self, x: Value) -> Value {
        let how = self.rng.pick(&[Convert::ToSigned, Convert::ToUnsigned]);
        self.b.convert(how, x, self.rng.pick(&[Type::I32, Type::I64]))
    }
}
