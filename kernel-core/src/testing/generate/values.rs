//! Picks operands, and writes pure operations.

use super::{Generator, Known, TYPES};
use crate::ir::{Binary, Compare, Convert, Exit, Op, Type, Unary, Value};
use crate::testing::Level;
use crate::testing::rng::float;

/// The f32 magnitudes from which a few operations do not lead to a subnormal.
const MODERATE: [f32; 2] = [1.0 / 1024.0, 65536.0];

impl Generator<'_, '_> {
    /// Makes a value available to later statements.
    pub(super) fn learn(&mut self, value: Value, uniform: bool) {
        if self.rng().percent(10) {
            let name =
                self.rng().pick(&["x", "x", "int", "kernel", "let", "__a", "θ", "v1", "M_PI"]);
            self.b.function.names.insert(value, name.into());
        }
        self.known.push(Known { value, uniform, used: false, max: None });
    }

    pub(super) fn random_bits(&mut self, ty: Type) -> u64 {
        let bits = self.rng().value(ty);
        let size = f32::from_bits(bits as u32).abs();
        let extreme =
            size.is_finite() && size != 0.0 && !(MODERATE[0]..=MODERATE[1]).contains(&size);
        if extreme && self.must_be_moderate(ty) { self.random_bits(ty) } else { bits }
    }

    fn must_be_moderate(&self, ty: Type) -> bool {
        ty == Type::F32 && !self.world.options.subnormals
    }

    /// Replaces a value that came from arbitrary bits, if it could lead to a subnormal.
    pub(super) fn moderate(&mut self, value: Value) -> Value {
        if !self.must_be_moderate(self.b.ty(value)) {
            return value;
        }
        let [least, most] = MODERATE.map(|x| self.b.constant(Type::F32, x.to_bits().into()));
        let size = self.b.unary(Unary::Abs, value);
        let bounds =
            [self.b.compare(Compare::Le, least, size), self.b.compare(Compare::Le, size, most)];
        let within = self.b.binary(Binary::And, bounds[0], bounds[1]);
        let other = self.constant(Type::F32);
        self.b.select(within, value, other)
    }

    pub(super) fn without_nan(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        if !ty.is_float() {
            return value;
        }
        let is_number = self.b.compare(Compare::Eq, value, value);
        let mark = self.b.constant(ty, float(ty, 1234.5));
        self.b.select(is_number, value, mark)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Value {
        let bits = self.random_bits(ty);
        self.b.constant(ty, bits)
    }

    /// One of the known values that pass a test, most often a recent one.
    pub(super) fn choose(&mut self, test: impl Fn(&Known, Type) -> bool) -> Option<Known> {
        let fits = |&i: &usize| test(&self.known[i], self.b.ty(self.known[i].value));
        let candidates: Vec<usize> = (0..self.known.len()).rev().filter(fits).collect();
        let reach = if self.rng().percent(60) { 3 } else { usize::MAX };
        let candidates = &candidates[..candidates.len().min(reach)];
        let chosen = (!candidates.is_empty()).then(|| self.rng().pick(candidates))?;
        // A value that is used may still be stored, or a wrong one would too often be hidden.
        self.known[chosen].used |= self.rng().percent(80);
        Some(self.known[chosen])
    }

    pub(super) fn operand(&mut self, ty: Type) -> Value {
        if self.rng().percent(if ty == Type::Bool { 3 } else { 15 }) {
            return self.constant(ty);
        }
        match self.choose(|_, found| found == ty) {
            Some(known) => known.value,
            None if ty == Type::Bool => self.condition(false),
            None => self.input(ty),
        }
    }

    pub(super) fn operands(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.operand(ty)).collect()
    }

    /// An integer of at most `max`, which if asked for is the same in all threads of a group.
    pub(super) fn small(&mut self, ty: Type, max: u32, uniform: bool) -> Value {
        let any = match self.choose(|known, found| found == ty && (known.uniform || !uniform)) {
            Some(known) => known.value,
            None => self.constant(ty),
        };
        match self.rng().below(5) {
            0 => self.b.binary_with(Binary::MinU, any, max.into()),
            1 | 2 => self.b.binary_with(Binary::RemU, any, u64::from(max) + 1),
            _ => self.b.binary_with(Binary::And, any, max.into()),
        }
    }

    /// A `Bool` that is often true and often false.
    pub(super) fn condition(&mut self, uniform: bool) -> Value {
        let ty = self.integer_type();
        if !uniform && self.rng().percent(50) {
            return match self.choose(|_, found| found == Type::Bool) {
                Some(known) if self.rng().percent(50) => known.value,
                _ => {
                    let op = self.comparison();
                    self.b.op(Type::Bool, op)
                }
            };
        }
        let small = self.small(ty, 3, uniform);
        let (op, bits) = self.rng().pick(&[(Compare::Eq, 1), (Compare::Ne, 0), (Compare::LtU, 2)]);
        self.b.compare_with(op, small, bits)
    }

    pub(super) fn integer_type(&mut self) -> Type {
        self.rng().pick(&[Type::I32, Type::I64])
    }

    pub(super) fn resize(&mut self, value: Value, to: Type) -> Value {
        match self.b.ty(value) {
            from if from == to => value,
            Type::I64 => self.b.convert(Convert::Truncate, value, to),
            _ => self.b.convert(Convert::ZeroExtend, value, to),
        }
    }

    /// Writes one operation, with what guards it.
    pub(super) fn compute(&mut self) {
        let ty = self.rng().pick(&TYPES);
        let op = match (self.rng().below(100), ty) {
            (0..8, _) => Op::Select(self.condition(false), self.operand(ty), self.operand(ty)),
            (8..65, Type::Bool) => self.comparison(),
            (8..20, _) => self.conversion(ty),
            (20..28, Type::I32 | Type::I64) => return self.division(ty),
            (20..28, _) => Op::Fma(self.operand(ty), self.operand(ty), self.operand(ty)),
            (90.., _) => self.unary(ty),
            _ => self.binary(ty),
        };
        let mut uniform = true;
        op.operands(|&value| {
            let known = self.known.iter().any(|known| known.value == value && known.uniform);
            uniform &= known || self.b.function.as_constant(value).is_some();
        });
        let mut result = self.b.op(ty, op);
        if let Op::Convert(..) = op {
            result = self.moderate(result);
        }
        self.learn(result, uniform);
    }

    fn unary(&mut self, ty: Type) -> Op {
        use Unary::*;
        let ops: &[Unary] = match ty {
            Type::Bool => &[Not],
            Type::I32 | Type::I64 => &[Not, CountOnes, LeadingZeros, TrailingZeros, ReverseBits],
            Type::F32 | Type::F64 => &[Neg, Abs, Sqrt, Floor, Ceil, Trunc, RoundEven],
        };
        Op::Unary(self.rng().pick(ops), self.operand(ty))
    }

    fn binary(&mut self, ty: Type) -> Op {
        use Binary::*;
        let ops: &[Binary] = match ty {
            Type::Bool => &[And, Or, Xor],
            Type::F32 | Type::F64 => &[Add, Add, Sub, Sub, Mul, Mul, Mul, Div, Min, Max],
            _ if self.rng().percent(45) => &[Add, Add, Sub, Mul, Xor],
            _ => {
                &[MulHighU, MulHighS, And, Or, Shl, ShrU, ShrS, RotateLeft, MinU, MinS, MaxU, MaxS]
            }
        };
        let (op, a) = (self.rng().pick(ops), self.operand(ty));
        let b = if self.rng().percent(15) { self.constant(ty) } else { self.operand(ty) };
        Op::Binary(op, a, b)
    }

    fn comparison(&mut self) -> Op {
        use Compare::*;
        let ty = self.rng().pick(&TYPES[1..]);
        let ops: &[Compare] =
            if ty.is_float() { &[Eq, Ne, Lt, Le] } else { &[Eq, Ne, LtU, LeU, LtS, LeS] };
        Op::Compare(self.rng().pick(ops), self.operand(ty), self.operand(ty))
    }

    fn conversion(&mut self, to: Type) -> Op {
        use {Convert::*, Type::*};
        let (float, integer) = (self.rng().pick(&[F32, F64]), self.integer_type());
        let choices: &[(Convert, Type)] = match to {
            I32 => &[
                (ZeroExtend, Bool),
                (Truncate, I64),
                (Bitcast, F32),
                (ToSigned, float),
                (ToUnsigned, float),
            ],
            I64 => &[
                (ZeroExtend, Bool),
                (ZeroExtend, I32),
                (SignExtend, I32),
                (Bitcast, F64),
                (ToSigned, float),
                (ToUnsigned, float),
            ],
            F32 => &[(Float, F64), (Bitcast, I32), (FromSigned, integer), (FromUnsigned, integer)],
            _ => &[(Float, F32), (Bitcast, I64), (FromSigned, integer), (FromUnsigned, integer)],
        };
        let (op, from) = self.rng().pick(choices);
        let value = self.operand(from);
        Op::Convert(op, if op == Bitcast { self.without_nan(value) } else { value })
    }

    fn division(&mut self, ty: Type) {
        let op = self.rng().pick(&[Binary::DivU, Binary::DivS, Binary::RemU, Binary::RemS]);
        let a = self.operand(ty);
        let d = if self.rng().percent(35) { self.constant(ty) } else { self.operand(ty) };
        let result = match self.b.function.as_constant(d) {
            Some(bits) if bits != 0 && bits != ty.mask() => self.b.binary(op, a, d),
            _ => self.guarded_division(op, a, d),
        };
        self.learn(result, false);
    }

    fn guarded_division(&mut self, op: Binary, a: Value, d: Value) -> Value {
        let ty = self.b.ty(a);
        let mut safe = self.b.compare_with(Compare::Ne, d, 0);
        if let Binary::DivS | Binary::RemS = op {
            let not_minimum = self.b.compare_with(Compare::Ne, a, 1 << (ty.bits() - 1));
            let not_minus_one = self.b.compare_with(Compare::Ne, d, u64::MAX);
            let fits = self.b.binary(Binary::Or, not_minimum, not_minus_one);
            safe = self.b.binary(Binary::And, safe, fits);
        }
        match self.rng().below(5) {
            0 if self.world.options.level == Level::Thread => {
                self.require(safe, vec![a]);
                self.b.binary(op, a, d)
            }
            0..3 => {
                let divide = |b: &mut crate::ir::Builder| Exit::Yield(vec![b.binary(op, a, d)]);
                self.b.if_else(safe, &[ty], divide, |_| Exit::Yield(vec![a]))[0]
            }
            _ => {
                let three = self.b.constant(ty, 3);
                let d = self.b.select(safe, d, three);
                self.b.binary(op, a, d)
            }
        }
    }
}
