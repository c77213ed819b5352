//! Identities. Those of floats hold for every input, unless the module is `fast_math`.

use super::folder::Folder;
use crate::analysis::linear::Linear;
use crate::analysis::shape::{opposite, tests_overflow};
use crate::interpret::evaluate;
use crate::ir::{Binary, Compare, Convert, Op, Type, Unary, Value};

impl Folder {
    /// Gives operands that commute one order: a constant last, and else the older value first.
    pub(super) fn ordered(&self, op: Op) -> Op {
        use Binary::*;
        let swapped =
            |a: Value, b: Value| (self.bits(a).is_some(), a) > (self.bits(b).is_some(), b);
        match op {
            Op::Binary(
                op @ (Add | Mul | MulHighU | MulHighS | And | Or | Xor | MinU | MinS | MaxU | MaxS
                | Min | Max),
                a,
                b,
            ) if swapped(a, b) => Op::Binary(op, b, a),
            Op::Compare(op @ (Compare::Eq | Compare::Ne), a, b) if swapped(a, b) => {
                Op::Compare(op, b, a)
            }
            _ => op,
        }
    }

    /// A cheaper or more usual way to the result of an [ordered](Folder::ordered) operation.
    pub(super) fn simpler(&mut self, ty: Type, op: Op) -> Option<Value> {
        if let Some(value) = self.through_select(ty, op) {
            return Some(value);
        }
        match op {
            Op::Unary(op, a) => self.simpler_unary(op, ty, a),
            Op::Binary(op, a, b) if ty.is_float() => self.simpler_float(op, ty, a, b),
            Op::Binary(op, a, b) => match self.bits(b) {
                Some(bits) => self.simpler_with_constant(op, ty, a, bits),
                None => self.simpler_integer(op, ty, a, b),
            },
            Op::Compare(op, a, b) if self.b.ty(a).is_integer() => self.simpler_compare(op, a, b),
            Op::Convert(op, a) => self.simpler_convert(op, ty, a),
            Op::Select(condition, a, b) => self.simpler_select(ty, condition, a, b),
            _ => None,
        }
    }

    /// An operation on constants and one choice of constants is itself a choice of constants.
    fn through_select(&mut self, ty: Type, op: Op) -> Option<Value> {
        let (mut variables, mut variable) = (0, None);
        op.operands(|&value| {
            if self.bits(value).is_none() {
                (variables, variable) = (variables + 1, Some(value));
            }
        });
        let (condition, choices) = match self.definition(variable.filter(|_| variables == 1)?)? {
            Op::Select(condition, a, b) => (condition, [self.bits(a)?, self.bits(b)?]),
            Op::Convert(Convert::ZeroExtend, a) if self.b.ty(a) == Type::Bool => (a, [1, 0]),
            _ => return None,
        };
        let [a, b] = choices
            .map(|choice| evaluate(op, ty, |v| (self.b.ty(v), self.bits(v).unwrap_or(choice))));
        let (a, b) = (self.b.constant(ty, a?), self.b.constant(ty, b?));
        Some(self.op(ty, Op::Select(condition, a, b)))
    }

    fn simpler_unary(&mut self, op: Unary, ty: Type, a: Value) -> Option<Value> {
        use Unary::*;
        match (op, self.definition(a)?) {
            (Not | Neg | ReverseBits, Op::Unary(inner, x)) if inner == op => Some(x),
            (Not, Op::Compare(op, x, y)) => {
                opposite(op, x, y).map(|(op, x, y)| self.op(ty, Op::Compare(op, x, y)))
            }
            (Abs, Op::Unary(Abs | Neg, x)) => Some(self.op(ty, Op::Unary(Abs, x))),
            (
                Floor | Ceil | Trunc | RoundEven,
                Op::Unary(Floor | Ceil | Trunc | RoundEven, _)
                | Op::Convert(Convert::FromSigned | Convert::FromUnsigned, _),
            ) => Some(a),
            _ => None,
        }
    }

    fn simpler_float(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Option<Value> {
        if let Some(Op::Unary(Unary::Neg, b)) = self.definition(b)
            && matches!(op, Binary::Add | Binary::Sub)
        {
            return Some(self.binary(
                if op == Binary::Add { Binary::Sub } else { Binary::Add },
                a,
                b,
            ));
        }
        let bits = self.bits(b)?;
        let c =
            if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
        match op {
            Binary::Add if c == 0.0 && (c.is_sign_negative() || self.fast_math) => Some(a),
            Binary::Sub if c == 0.0 && (c.is_sign_positive() || self.fast_math) => Some(a),
            Binary::Mul | Binary::Div if c == 1.0 => Some(a),
            Binary::Div => {
                let power_of_two = c.to_bits() << 12 == 0;
                let (normal, reciprocal) = match ty {
                    Type::F32 => {
                        let (c, reciprocal) = (c as f32, 1.0 / c as f32);
                        (c.is_normal() && reciprocal.is_normal(), reciprocal.to_bits().into())
                    }
                    _ => (c.is_normal() && c.recip().is_normal(), c.recip().to_bits()),
                };
                (normal && (power_of_two || self.fast_math))
                    .then(|| self.binary_with(Binary::Mul, a, reciprocal))
            }
            _ => None,
        }
    }

    fn simpler_with_constant(&mut self, op: Binary, ty: Type, a: Value, c: u64) -> Option<Value> {
        use Binary::*;
        let (ones, width) = (ty.mask(), u64::from(ty.bits()));
        let inner = match self.definition(a) {
            Some(Op::Binary(inner, x, y)) => self.bits(y).map(|bits| (inner, x, bits)),
            _ => None,
        };
        Some(match (op, c) {
            (Add | Sub | Or | Xor | Shl | ShrU | ShrS | RotateLeft | MaxU, 0) => a,
            (Mul | DivU | DivS, 1) => a,
            (Mul | And | MulHighU | MulHighS | MinU, 0) | (RemU | RemS | MulHighU, 1) => {
                self.b.constant(ty, 0)
            }
            (And | MinU, _) if c == ones => a,
            (Or | MaxU, _) if c == ones => self.b.constant(ty, ones),
            (Xor, _) if c == ones => self.not(a),
            (Sub, _) => self.binary_with(Add, a, c.wrapping_neg()),
            (Shl | ShrU | ShrS | RotateLeft, _) if c >= width => self.binary_with(op, a, c % width),
            (DivU, _) if c.is_power_of_two() => self.binary_with(ShrU, a, c.ilog2().into()),
            (RemU, _) if c.is_power_of_two() => self.binary_with(And, a, c - 1),
            _ => match (op, inner?) {
                (Add | Mul | And | Or | Xor | MinU | MinS | MaxU | MaxS, (inner, x, first))
                    if inner == op =>
                {
                    self.binary_with(op, x, evaluate::binary(op, ty, first, c)?)
                }
                (Mul | Shl, (Add, x, first)) => {
                    let product = self.binary_with(op, x, c);
                    self.binary_with(Add, product, evaluate::binary(op, ty, first, c)?)
                }
                (Shl | ShrU, (inner, x, first)) if inner == op => match first + c < width {
                    true => self.binary_with(op, x, first + c),
                    false => self.b.constant(ty, 0),
                },
                _ => return None,
            },
        })
    }

    fn simpler_integer(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let (first, second) = (self.definition(a), self.definition(b));
        match op {
            And | Or | MinU | MinS | MaxU | MaxS if a == b => Some(a),
            Sub | Xor if a == b => Some(self.b.constant(ty, 0)),
            Shl | ShrU | ShrS | RotateLeft | DivU | DivS | RemU | RemS
                if self.bits(a) == Some(0) =>
            {
                Some(a)
            }
            Shl | ShrU | ShrS | RotateLeft => match second? {
                Op::Binary(And, amount, mask) if !self.bits(mask)? % u64::from(ty.bits()) == 0 => {
                    Some(self.binary(op, a, amount))
                }
                _ => None,
            },
            Sub if first.is_some() || second.is_some() => self.cancelled(ty, a, b),
            Add => match (first, second) {
                (Some(Op::Binary(Sub, x, y)), _) if y == b => Some(x),
                (_, Some(Op::Binary(Sub, x, y))) if y == a => Some(x),
                _ => self.constant_last(a, b).or_else(|| self.constant_last(b, a)),
            },
            Or | Xor => {
                self.rotation(ty, first?, second?).or_else(|| self.rotation(ty, second?, first?))
            }
            _ => None,
        }
    }

    /// `(x + c) + b` as `(x + b) + c`, so that neighbouring indices share a sum. A loop's counter
    /// stays outermost, since its step should be one value.
    fn constant_last(&mut self, a: Value, b: Value) -> Option<Value> {
        let Op::Binary(Binary::Add, x, c) = self.definition(a)? else { return None };
        let c = self.bits(c).filter(|_| self.definition(b).is_some() || !self.is_deeper(b, x))?;
        let sum = self.binary(Binary::Add, x, b);
        Some(self.binary_with(Binary::Add, sum, c))
    }

    /// `a − b`, if all but one term of it cancels.
    fn cancelled(&mut self, ty: Type, a: Value, b: Value) -> Option<Value> {
        let difference = Linear::difference(&self.b.function, self.definitions(), a, b);
        match difference.terms[..] {
            [] => Some(self.b.constant(ty, difference.constant)),
            [((x, None), 1)] => Some(self.binary_with(Binary::Add, x, difference.constant)),
            _ => None,
        }
    }

    fn rotation(&mut self, ty: Type, high: Op, low: Op) -> Option<Value> {
        let (Op::Binary(Binary::Shl, x, left), Op::Binary(Binary::ShrU, y, right)) = (high, low)
        else {
            return None;
        };
        (x == y && self.bits(left)?.checked_add(self.bits(right)?)? == u64::from(ty.bits()))
            .then(|| self.binary(Binary::RotateLeft, x, left))
    }

    fn simpler_compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        use Compare::*;
        let ty = self.b.ty(a);
        if a == b {
            return Some(self.truth(matches!(op, Eq | LeU | LeS)));
        }
        match (op, self.bits(a), self.bits(b)) {
            (LtU, _, Some(0)) => Some(self.truth(false)),
            (LeU, Some(0), _) => Some(self.truth(true)),
            (Eq | Ne, _, Some(c)) => match self.definition(a)? {
                Op::Binary(Binary::Add, x, y) => {
                    let c = self.b.constant(ty, c.wrapping_sub(self.bits(y)?));
                    Some(self.op(Type::Bool, Op::Compare(op, x, c)))
                }
                Op::Binary(Binary::Sub | Binary::Xor, x, y) if c == 0 => {
                    Some(self.op(Type::Bool, Op::Compare(op, x, y)))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn simpler_convert(&mut self, op: Convert, ty: Type, a: Value) -> Option<Value> {
        use Convert::*;
        let Op::Convert(inner, x) = self.definition(a)? else { return None };
        let from = self.b.ty(x);
        match (op, inner) {
            (Truncate, ZeroExtend | SignExtend) | (Bitcast, Bitcast) if from == ty => Some(x),
            (Float, Float) if ty == Type::F32 => Some(x),
            (ZeroExtend | SignExtend | Truncate, ZeroExtend) => {
                Some(self.op(ty, Op::Convert(ZeroExtend, x)))
            }
            (FromUnsigned | FromSigned, ZeroExtend) if from == Type::I32 => {
                Some(self.op(ty, Op::Convert(FromUnsigned, x)))
            }
            (FromSigned, SignExtend) => Some(self.op(ty, Op::Convert(FromSigned, x))),
            _ => None,
        }
    }

    fn simpler_select(&mut self, ty: Type, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.bits(condition) {
            return Some(if bits != 0 { a } else { b });
        }
        if a == b {
            return Some(a);
        }
        let select = |f: &mut Folder, condition, a, b| Some(f.op(ty, Op::Select(condition, a, b)));
        match (self.definition(condition), self.definition(a), self.definition(b)) {
            (Some(Op::Unary(Unary::Not, condition)), ..) => return select(self, condition, b, a),
            (_, Some(Op::Select(same, a, _)), _) if same == condition => {
                return select(self, same, a, b);
            }
            (_, _, Some(Op::Select(same, _, b))) if same == condition => {
                return select(self, same, a, b);
            }
            // A test for overflow stays as it is, for a launch to settle.
            (Some(test @ Op::Compare(op, x, y)), ..)
                if ([x, y] == [a, b] || [x, y] == [b, a])
                    && !tests_overflow(self.definitions(), test) =>
            {
                let [smaller, larger] = match op {
                    Compare::LtU | Compare::LeU => [Binary::MinU, Binary::MaxU],
                    Compare::LtS | Compare::LeS => [Binary::MinS, Binary::MaxS],
                    _ => return None,
                };
                return Some(self.binary(if x == a { smaller } else { larger }, a, b));
            }
            _ => {}
        }
        match (ty, self.bits(a), self.bits(b)) {
            (Type::Bool, _, Some(0)) => Some(self.binary(Binary::And, condition, a)),
            (Type::Bool, Some(1), _) => Some(self.binary(Binary::Or, condition, b)),
            (Type::Bool, _, Some(_)) | (Type::Bool, Some(_), _) => {
                let opposite = self.not(condition);
                Some(match self.bits(b) {
                    Some(_) if self.bits(a).is_none() => self.binary(Binary::Or, opposite, a),
                    _ => self.binary(Binary::And, opposite, b),
                })
            }
            (Type::I32 | Type::I64, Some(1), Some(0)) => {
                Some(self.op(ty, Op::Convert(Convert::ZeroExtend, condition)))
            }
            _ => None,
        }
    }
}
