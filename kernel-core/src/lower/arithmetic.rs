//! Operators and casts on scalars. Operations on constants are folded, so that an `if` on a
//! constant has one arm.

use super::value::{Scalar, Value};
use super::{Lowered, Lowering};
use crate::interpret;
use crate::ir::{self, Binary, Compare, Convert, Op, Type, Unary};
use crate::types::Primitive;
use anykern_syntax::{BinaryOp, UnaryOp};

/// The bits of an integer type's least and greatest values, extended to 64.
pub(super) fn limits(ty: Primitive) -> (u64, u64) {
    let greatest = u64::MAX >> (64 - ty.bits() + u32::from(ty.is_signed()));
    (if ty.is_signed() { !greatest } else { 0 }, greatest)
}

impl Lowering {
    pub(super) fn op(&mut self, ty: Type, op: Op) -> ir::Value {
        let (function, mut constant) = (&self.b.function, true);
        op.operands(|&operand| constant &= function.as_constant(operand).is_some());
        let operand = |value| (function.ty(value), function.as_constant(value).unwrap_or_default());
        match constant.then(|| interpret::evaluate(op, ty, operand)).flatten() {
            Some(bits) => self.b.constant(ty, bits),
            None => self.b.op(ty, op),
        }
    }

    pub(super) fn unary(&mut self, op: Unary, a: ir::Value) -> ir::Value {
        self.op(self.b.ty(a), Op::Unary(op, a))
    }

    pub(super) fn binary(&mut self, op: Binary, a: ir::Value, b: ir::Value) -> ir::Value {
        let (ty, constant) = (self.b.ty(a), |value| self.b.function.as_constant(value));
        match (op, constant(a), constant(b)) {
            _ if !ty.is_integer() => self.op(ty, Op::Binary(op, a, b)),
            (Binary::Add, _, Some(0)) | (Binary::Mul, _, Some(1)) | (Binary::Mul, Some(0), _) => a,
            (Binary::Add, Some(0), _) => b,
            _ => self.op(ty, Op::Binary(op, a, b)),
        }
    }

    pub(super) fn binary_with(&mut self, op: Binary, a: ir::Value, bits: u64) -> ir::Value {
        let b = self.b.constant(self.b.ty(a), bits);
        self.binary(op, a, b)
    }

    pub(super) fn compare(&mut self, op: Compare, a: ir::Value, b: ir::Value) -> ir::Value {
        self.op(Type::Bool, Op::Compare(op, a, b))
    }

    pub(super) fn compare_with(&mut self, op: Compare, a: ir::Value, bits: u64) -> ir::Value {
        let b = self.b.constant(self.b.ty(a), bits);
        self.compare(op, a, b)
    }

    pub(super) fn convert(&mut self, op: Convert, a: ir::Value, to: Type) -> ir::Value {
        self.op(to, Op::Convert(op, a))
    }

    pub(super) fn truth(&mut self, value: bool) -> ir::Value {
        self.b.constant(Type::Bool, value.into())
    }

    pub(super) fn index_constant(&mut self, index: u64) -> ir::Value {
        self.b.constant(Type::I64, index)
    }

    /// The constant with the low bits of `bits`.
    pub(super) fn number(&mut self, ty: Primitive, bits: u64) -> Scalar {
        Scalar { ty, ir: self.b.constant(ty.ty(), ty.extend(bits)) }
    }

    /// The scalar behind any references.
    pub(super) fn scalar(&mut self, value: &Value) -> Lowered<Scalar> {
        match self.stripped(value)? {
            Value::Scalar(scalar) => Ok(scalar),
            _ => self.mismatch("a number"),
        }
    }

    /// The value with the low bits of `ir`.
    pub(super) fn wrapped(&mut self, ty: Primitive, ir: ir::Value) -> Scalar {
        let spare = u64::from(32_u32.saturating_sub(ty.bits()));
        let ir = if spare == 0 || !ty.is_integer() {
            ir
        } else if ty.is_signed() {
            let raised = self.binary_with(Binary::Shl, ir, spare);
            self.binary_with(Binary::ShrS, raised, spare)
        } else {
            self.binary_with(Binary::And, ir, limits(ty).1)
        };
        Scalar { ty, ir }
    }

    /// The value that a load of its cell stands for.
    pub(super) fn decode_cell(&mut self, ty: Primitive, cell: ir::Value) -> Scalar {
        match ty {
            Primitive::Bool => Scalar { ty, ir: self.compare_with(Compare::Ne, cell, 0) },
            _ if ty.is_signed() => self.wrapped(ty, cell),
            _ => Scalar { ty, ir: cell },
        }
    }

    /// What a load of the value's cell would give.
    pub(super) fn encode_cell(&mut self, value: Scalar) -> ir::Value {
        match value.ty {
            Primitive::Bool | Primitive::I8 => self.cast(value, Primitive::U8).ir,
            Primitive::I16 => self.cast(value, Primitive::U16).ir,
            _ => value.ir,
        }
    }

    /// Rust's `as`.
    pub(super) fn cast(&mut self, value: Scalar, ty: Primitive) -> Scalar {
        let (from, to, signed) = (value.ty.ty(), ty.ty(), value.ty.is_signed());
        let step = match (from, to) {
            _ if value.ty == ty => return value,
            (Type::Bool, _) if to.is_float() => {
                let integer = self.cast(value, Primitive::U32);
                return self.cast(integer, ty);
            }
            (Type::Bool, _) => {
                return Scalar { ty, ir: self.convert(Convert::ZeroExtend, value.ir, to) };
            }
            _ if from.is_float() && to.is_float() => Convert::Float,
            _ if from.is_float() => return self.saturating_cast(value, ty),
            _ if to.is_float() && signed => Convert::FromSigned,
            _ if to.is_float() => Convert::FromUnsigned,
            (Type::I32, Type::I64) if signed => Convert::SignExtend,
            (Type::I32, Type::I64) => Convert::ZeroExtend,
            (Type::I64, Type::I32) => Convert::Truncate,
            _ => return self.wrapped(ty, value.ir),
        };
        let converted = self.convert(step, value.ir, to);
        self.wrapped(ty, converted)
    }

    fn saturating_cast(&mut self, float: Scalar, ty: Primitive) -> Scalar {
        let step = if ty.is_signed() { Convert::ToSigned } else { Convert::ToUnsigned };
        let (wide, (least, greatest)) = (self.convert(step, float.ir, ty.ty()), limits(ty));
        let ir = if ty.bits() >= 32 {
            wide
        } else if ty.is_signed() {
            let lowered = self.binary_with(Binary::MinS, wide, greatest);
            self.binary_with(Binary::MaxS, lowered, least)
        } else {
            self.binary_with(Binary::MinU, wide, greatest)
        };
        Scalar { ty, ir }
    }

    pub(super) fn negate(&mut self, op: UnaryOp, a: Scalar) -> Scalar {
        let ir = match op {
            UnaryOp::Not => self.unary(Unary::Not, a.ir),
            UnaryOp::Neg if a.ty.is_float() => self.unary(Unary::Neg, a.ir),
            UnaryOp::Neg => {
                let zero = self.number(a.ty, 0).ir;
                self.binary(Binary::Sub, zero, a.ir)
            }
        };
        self.wrapped(a.ty, ir)
    }

    /// One of the six comparisons.
    pub(super) fn relation(&mut self, op: BinaryOp, a: Scalar, b: Scalar) -> ir::Value {
        let [a, b] =
            [a, b].map(|x| if x.ty == Primitive::Bool { self.cast(x, Primitive::U32) } else { x });
        let (less, at_most) = match a.ty {
            ty if ty.is_float() => (Compare::Lt, Compare::Le),
            ty if ty.is_signed() => (Compare::LtS, Compare::LeS),
            _ => (Compare::LtU, Compare::LeU),
        };
        match op {
            BinaryOp::Lt => self.compare(less, a.ir, b.ir),
            BinaryOp::Le => self.compare(at_most, a.ir, b.ir),
            BinaryOp::Gt => self.compare(less, b.ir, a.ir),
            BinaryOp::Ge => self.compare(at_most, b.ir, a.ir),
            BinaryOp::Ne => self.compare(Compare::Ne, a.ir, b.ir),
            _ => self.compare(Compare::Eq, a.ir, b.ir),
        }
    }

    /// A binary operator, as in a release build.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, a: Scalar, b: Scalar) -> Lowered {
        let ty = a.ty;
        if b.ty != ty && !matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            return self.mismatch("operands of one type");
        }
        let (operation, right) = match op {
            BinaryOp::Add => (Binary::Add, b.ir),
            BinaryOp::Sub => (Binary::Sub, b.ir),
            BinaryOp::Mul => (Binary::Mul, b.ir),
            BinaryOp::Div if ty.is_float() => (Binary::Div, b.ir),
            BinaryOp::Rem if ty.is_float() => {
                return self.math("rem", ty, vec![Value::Scalar(a), Value::Scalar(b)]);
            }
            BinaryOp::Div | BinaryOp::Rem => return self.divide(op, a, b),
            BinaryOp::BitAnd => return Ok(Value::scalar(ty, self.binary(Binary::And, a.ir, b.ir))),
            BinaryOp::BitOr => return Ok(Value::scalar(ty, self.binary(Binary::Or, a.ir, b.ir))),
            BinaryOp::BitXor => return Ok(Value::scalar(ty, self.binary(Binary::Xor, a.ir, b.ir))),
            BinaryOp::Shl => (Binary::Shl, self.shift_amount(b, ty)),
            BinaryOp::Shr if ty.is_signed() => (Binary::ShrS, self.shift_amount(b, ty)),
            BinaryOp::Shr => (Binary::ShrU, self.shift_amount(b, ty)),
            _ => return Ok(Value::bool(self.relation(op, a, b))),
        };
        let result = self.binary(operation, a.ir, right);
        Ok(Value::Scalar(self.wrapped(ty, result)))
    }

    /// An amount by which to shift a `ty`, modulo its width.
    pub(super) fn shift_amount(&mut self, amount: Scalar, ty: Primitive) -> ir::Value {
        let amount =
            self.cast(amount, if ty.bits() == 64 { Primitive::U64 } else { Primitive::U32 }).ir;
        if ty.bits() < 32 {
            self.binary_with(Binary::And, amount, (ty.bits() - 1).into())
        } else {
            amount
        }
    }

    fn divide(&mut self, op: BinaryOp, a: Scalar, b: Scalar) -> Lowered {
        let (by_zero, overflow, unsigned, signed) = if op == BinaryOp::Div {
            (
                "attempt to divide by zero",
                "attempt to divide with overflow",
                Binary::DivU,
                Binary::DivS,
            )
        } else {
            let by_zero = "attempt to calculate the remainder with a divisor of zero";
            (
                by_zero,
                "attempt to calculate the remainder with overflow",
                Binary::RemU,
                Binary::RemS,
            )
        };
        let nonzero = self.compare_with(Compare::Ne, b.ir, 0);
        self.check(nonzero, &[by_zero], &[])?;
        if !a.ty.is_signed() {
            return Ok(Value::scalar(a.ty, self.binary(unsigned, a.ir, b.ir)));
        }
        let not_minus_one = self.compare_with(Compare::Ne, b.ir, u64::MAX);
        if self.b.function.as_constant(not_minus_one) != Some(1) {
            let not_least = self.compare_with(Compare::Ne, a.ir, limits(a.ty).0);
            let fits = self.binary(Binary::Or, not_least, not_minus_one);
            self.check(fits, &[overflow], &[])?;
        }
        Ok(Value::scalar(a.ty, self.binary(signed, a.ir, b.ir)))
    }
}
