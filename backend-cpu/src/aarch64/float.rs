//! Operations on vectors of floats, and conversions. NEON rounds, keeps subnormals and saturates
//! just as the IR says.

use super::Aarch64;
use super::code::Code::{self, *};
use super::op::{Kind, Op};
use crate::machine::{Src, Srcs, Width, Width::*};
use anykern_core::ir::{Binary, Convert, Type, Unary};
use smallvec::smallvec;

impl Aarch64 {
    pub(super) fn float_unary(&mut self, op: Unary, width: Width, a: Src) -> Src {
        let code = match op {
            Unary::Neg => Fneg,
            Unary::Abs => Fabs,
            Unary::Sqrt => Fsqrt,
            Unary::RoundEven => Frintn,
            Unary::Floor => Frintm,
            Unary::Ceil => Frintp,
            Unary::Trunc => Frintz,
            _ => unreachable!("{op:?} is outside the capabilities, or takes an integer"),
        };
        self.op(code, width, &[a])
    }

    pub(super) fn float(&mut self, op: Binary, width: Width, a: Src, b: Src) -> Src {
        let (code, operands) = match op {
            Binary::Add => (Fadd, [a, b]),
            Binary::Sub => (Fsub, [a, b]),
            Binary::Mul => (Fmul, [a, b]),
            Binary::Div => (Fdiv, [a, b]),
            // These pass over a NaN only if it is quiet.
            Binary::Min => (Fminnm, [a, b].map(|x| self.quiet(width, x))),
            Binary::Max => (Fmaxnm, [a, b].map(|x| self.quiet(width, x))),
            _ => unreachable!("{op:?} takes integers"),
        };
        self.op(code, width, &operands)
    }

    /// The same floats, with no signalling NaN.
    fn quiet(&mut self, width: Width, a: Src) -> Src {
        let is_number = |bits| match width {
            Narrow => !f32::from_bits(bits as u32).is_nan(),
            Wide => !f64::from_bits(bits).is_nan(),
        };
        let is_computed = |(op, _): (Op, _)| {
            let Kind::Plain(code) = op.kind else { return false };
            matches!(code, Fadd | Fsub | Fmul | Fdiv | Fmla | Fmls | Fsqrt | Fminnm | Fmaxnm)
        };
        let is_quiet = self.graph.pool.splatted(width, a).is_some_and(is_number)
            || self.graph.definition(a).is_some_and(is_computed);
        if is_quiet { a } else { self.op(Fmaxnm, width, &[a, a]) }
    }

    pub(super) fn fused(&mut self, width: Width, [a, b, c]: [Src; 3]) -> Src {
        let [minus_a, minus_b] = [a, b].map(|factor| self.operand_of(Fneg, factor));
        let code = if minus_a.is_some() == minus_b.is_some() { Fmla } else { Fmls };
        self.op(code, width, &[c, minus_a.unwrap_or(a), minus_b.unwrap_or(b)])
    }

    /// Refines the processor's estimate, of 8 bits, by two steps of Newton's method.
    pub(super) fn inverse_root(&mut self, a: Src) -> Src {
        let first = self.op(Frsqrte, Narrow, &[a]);
        (0..2).fold(first, |estimate, _| {
            let square = self.op(Fmul, Narrow, &[estimate; 2]);
            let factor = self.op(Frsqrts, Narrow, &[a, square]);
            self.op(Fmul, Narrow, &[estimate, factor])
        })
    }

    pub(super) fn convert_vectors(&mut self, op: Convert, from: Type, to: Type, a: &[Src]) -> Srcs {
        use Type::*;
        let signed = matches!(op, Convert::SignExtend | Convert::FromSigned | Convert::ToSigned);
        let (extend, saturate, [to_float, to_single, to_integer]) = match signed {
            true => ([Sxtl, Sxtl2], [Sqxtn, Sqxtn2], [Scvtf, ScvtfS, Fcvtzs]),
            false => ([Uxtl, Uxtl2], [Uqxtn, Uqxtn2], [Ucvtf, UcvtfS, Fcvtzu]),
        };
        match (from, to) {
            _ if op == Convert::Bitcast => a.into(),
            (I32, I64) => self.widen(extend, a[0]).into_iter().collect(),
            (I64, I32) => smallvec![self.op(Uzp1, Narrow, &a[..2])],
            (F32, F64) => self.widen([Fcvtl, Fcvtl2], a[0]).into_iter().collect(),
            (F64, F32) => smallvec![self.narrow([Fcvtn, Fcvtn2], [a[0], a[1]])],
            (I32, F32) | (I64, F64) => smallvec![self.op(to_float, Width::of(to), &a[..1])],
            (F32, I32) | (F64, I64) => smallvec![self.op(to_integer, Width::of(to), &a[..1])],
            (I32, F64) => self
                .widen(extend, a[0])
                .into_iter()
                .map(|x| self.op(to_float, Wide, &[x]))
                .collect(),
            (F32, I64) => {
                let wide = self.widen([Fcvtl, Fcvtl2], a[0]);
                wide.into_iter().map(|x| self.op(to_integer, Wide, &[x])).collect()
            }
            (F64, I32) => {
                let wide = [a[0], a[1]].map(|x| self.op(to_integer, Wide, &[x]));
                smallvec![self.narrow(saturate, wide)]
            }
            // Through `F64`, it would be rounded twice.
            (I64, F32) => {
                let pairs = [a[0], a[1]].map(|vector| {
                    let singles = [0, 1].map(|lane| {
                        let integer = self.lane(Wide, vector, lane);
                        self.op(to_single, Wide, &[integer])
                    });
                    self.op(Zip1, Narrow, &singles)
                });
                smallvec![self.op(Zip1, Wide, &pairs)]
            }
            _ => unreachable!("{op:?} does not take {from:?} to {to:?}"),
        }
    }

    /// The codes are for the lower half of the narrow lanes, and for the upper.
    pub(super) fn widen(&mut self, codes: [Code; 2], a: Src) -> [Src; 2] {
        codes.map(|code| self.op(code, Wide, &[a]))
    }

    fn narrow(&mut self, codes: [Code; 2], [low, high]: [Src; 2]) -> Src {
        let half = self.op(codes[0], Wide, &[low]);
        self.op(codes[1], Wide, &[half, high])
    }
}
