//! Operations on general registers. A 32-bit value is always extended with zeros.

use super::Aarch64;
use super::code::Code::{self, *};
use super::form::{Condition, Immediate};
use super::op::{Kind, Op};
use crate::machine::{BlockId, Folded, Src, Target, Width, Width::*, fold, holds, signed};
use anykern_core::ir::{Binary, Compare, Type, Unary};

impl Aarch64 {
    pub(super) fn int_unary(&mut self, op: Unary, ty: Type, a: Src) -> Src {
        let width = Width::of(ty);
        match op {
            Unary::Not => match (ty, self.graph.definition(a)) {
                (Type::Bool, Some((set @ Op { kind: Kind::Set(condition), .. }, srcs))) => {
                    self.pure(Op { kind: Kind::Set(condition.inverse()), ..set }, &srcs)
                }
                _ => self.int_binary(Binary::Xor, ty, a, Src::Imm(ty.mask())),
            },
            Unary::LeadingZeros => self.op(Clz, width, &[a]),
            Unary::ReverseBits => self.op(Rbit, width, &[a]),
            Unary::TrailingZeros => self.chain(&[Rbit, Clz], width, a),
            _ => {
                let vector = self.splat(width, a);
                let vector = self.unary(op, ty, vector);
                self.first_lane(width, vector)
            }
        }
    }

    /// No division faults here, so all of them may move.
    pub(super) fn int_binary(&mut self, op: Binary, ty: Type, a: Src, b: Src) -> Src {
        let width = Width::of(ty);
        let (op, a, b) = match fold(&self.graph, op, ty, a, b) {
            Folded::Value(result) => return result,
            Folded::Operation(op, a, b) => (op, a, b),
        };
        if let Src::Imm(bits) = b
            && let Some(result) = self.with_immediate(op, width, a, bits)
        {
            return result;
        }
        let code = match op {
            Binary::Add => Add,
            Binary::Sub if a == Src::Imm(0) => return self.op(Neg, width, &[b]),
            Binary::Sub => Sub,
            Binary::Mul => Mul,
            Binary::And => And,
            Binary::Or => Orr,
            Binary::Xor => Eor,
            Binary::Shl => Lsl,
            Binary::ShrU => Lsr,
            Binary::ShrS => Asr,
            Binary::DivU => Udiv,
            Binary::DivS => Sdiv,
            Binary::MulHighU if width == Wide => Umulh,
            Binary::MulHighS if width == Wide => Smulh,
            Binary::MulHighU | Binary::MulHighS => {
                let code = if op == Binary::MulHighU { Umull } else { Smull };
                let product = self.op(code, Wide, &[a, b]);
                return self.op_with(LsrImm, Wide, &[product], 32);
            }
            Binary::RemU | Binary::RemS => {
                let quotient =
                    self.op(if op == Binary::RemU { Udiv } else { Sdiv }, width, &[a, b]);
                return self.op(Msub, width, &[quotient, b, a]);
            }
            Binary::RotateLeft => {
                let back = self.op(Neg, width, &[b]);
                return self.op(Ror, width, &[a, back]);
            }
            Binary::MinU | Binary::MinS | Binary::MaxU | Binary::MaxS => {
                let unsigned = matches!(op, Binary::MinU | Binary::MaxU);
                let less = if unsigned { Compare::LtU } else { Compare::LtS };
                let less = self.int_compare(less, ty, a, b);
                let (yes, no) =
                    if matches!(op, Binary::MinU | Binary::MinS) { (a, b) } else { (b, a) };
                return self.int_select(less, yes, no);
            }
            Binary::Div | Binary::Min | Binary::Max => unreachable!("{op:?} takes floats"),
        };
        self.op(code, width, &[a, b])
    }

    /// An operation whose second operand is part of the instruction, if it can be.
    fn with_immediate(&mut self, op: Binary, width: Width, a: Src, bits: u64) -> Option<Src> {
        let (size, value) = (u64::from(width.integer().bits()), signed(width.integer(), bits));
        let (code, immediate): (Code, u64) = match op {
            Binary::Add if value.unsigned_abs() < 1 << 24 => {
                return Some(self.offset(width, a, value));
            }
            Binary::And => (AndImm, bits),
            Binary::Or => (OrrImm, bits),
            Binary::Xor => (EorImm, bits),
            Binary::Shl => (LslImm, bits % size),
            Binary::ShrU => (LsrImm, bits % size),
            Binary::ShrS => (AsrImm, bits % size),
            Binary::RotateLeft => (RorImm, bits.wrapping_neg() % size),
            _ => return None,
        };
        Immediate::encode(code.form().immediate, width, immediate as i64)?;
        Some(self.op_with(code, width, &[a], immediate as i64))
    }

    pub(super) fn offset(&mut self, width: Width, a: Src, immediate: i64) -> Src {
        if immediate == 0 {
            a
        } else {
            self.pure(Op { kind: Kind::Offset, width, immediate }, &[a])
        }
    }

    /// An integer as the wrapping sum of another and a constant, which is zero if none is known.
    pub(super) fn without_offset(&self, width: Width, a: Src) -> (Src, i64) {
        match self.graph.definition(a) {
            Some((op, srcs)) if (op.kind, op.width) == (Kind::Offset, width) => {
                (srcs[0], op.immediate)
            }
            _ => (a, 0),
        }
    }

    pub(super) fn int_compare(&mut self, op: Compare, ty: Type, a: Src, b: Src) -> Src {
        use Compare::*;
        if let (Src::Imm(a), Src::Imm(b)) = (a, b) {
            return Src::Imm(holds(op, ty, a, b).into());
        }
        let (straight, swapped) = match op {
            Eq => (Condition::EQUAL, Condition::EQUAL),
            Ne => (Condition::NOT_EQUAL, Condition::NOT_EQUAL),
            LtU => (Condition::LOWER, Condition::LOWER_OR_SAME.inverse()),
            LeU => (Condition::LOWER_OR_SAME, Condition::LOWER.inverse()),
            LtS | Lt => (Condition::LESS, Condition::LESS_OR_EQUAL.inverse()),
            LeS | Le => (Condition::LESS_OR_EQUAL, Condition::LESS.inverse()),
        };
        let (first, second) = self.graph.ordered(a, b);
        let condition = if first == a { straight } else { swapped };
        self.pure(Op::new(Kind::Set(condition), Width::of(ty)), &[first, second])
    }

    /// The comparison that made a `Bool`, so that its user can repeat it and read the flags.
    fn comparison(&self, condition: Src) -> (Condition, Width, [Src; 2]) {
        match self.graph.definition(condition) {
            Some((Op { kind: Kind::Set(condition), width, .. }, srcs)) => {
                (condition, width, [srcs[0], srcs[1]])
            }
            _ => (Condition::NOT_EQUAL, Narrow, [condition, Src::Imm(0)]),
        }
    }

    pub(super) fn int_select(&mut self, condition: Src, yes: Src, no: Src) -> Src {
        if let Src::Imm(bits) = condition {
            return if bits == 0 { no } else { yes };
        }
        let (condition, width, [a, b]) = self.comparison(condition);
        self.pure(Op::new(Kind::Select(condition), width), &[a, b, yes, no])
    }

    pub(super) fn branch_on(&mut self, condition: Src, cold: [bool; 2]) -> [BlockId; 2] {
        let (condition, width, srcs) = self.comparison(condition);
        self.graph.branch(Op::new(Kind::Compare(condition), width), &srcs, cold)
    }
}
