//! Pure operations, on whatever forms their operands have.

use super::{Mask, Val, Vectoriser};
use crate::analysis::Shape;
use crate::machine::{MaskOp, Src, Srcs, Target, Width};
use anykern_core::ir::{Binary, Compare, Convert, Op, Type, Unary, Value};
use smallvec::SmallVec;

pub(super) type Operands = SmallVec<[Val; 3]>;

impl<T: Target> Vectoriser<'_, T> {
    pub(super) fn define(&mut self, result: Value, op: Op) {
        let (ty, shape) = (self.function.ty(result), self.shapes.get(result));
        let mut operands = Operands::new();
        op.operands(|&operand| operands.push(self.get(operand)));
        let val = match (op, shape) {
            (Op::GroupId(axis), _) => Val::uniform(ty, self.ids.group[usize::from(axis)]),
            (Op::LocalId(axis), _) => self.ids.local[usize::from(axis)].clone(),
            (_, Shape::Affine(stride)) => Val::Affine(ty, self.on_bases(op, ty, &operands), stride),
            (_, Shape::Varying) => {
                let loose = (self.module.fast_math && ty.is_float()).then(|| {
                    self.definitions.insert(result, op);
                    self.loosely(op, ty)
                });
                let val = loose.flatten().unwrap_or_else(|| self.operate(op, ty, &operands));
                let val = self.in_shape(val, shape);
                self.with_guesses(val, op, &operands)
            }
        };
        self.set(result, val);
    }

    /// What an operation gives for the bases of its operands' lines.
    pub(super) fn on_bases(&mut self, op: Op, ty: Type, operands: &[Val]) -> Src {
        let base = |val: &Val| Val::uniform(val.ty(), val.line().expect("it has a stride").base);
        self.operate(op, ty, &operands.iter().map(base).collect::<Operands>()).srcs()[0]
    }

    /// The result is uniform if all operands are, and otherwise varies. So it is for those below.
    fn operate(&mut self, op: Op, ty: Type, v: &[Val]) -> Val {
        match op {
            Op::Unary(op, _) => self.unary(op, &v[0]),
            Op::Binary(op, ..) => self.binary(op, &v[0], &v[1]),
            Op::Compare(op, ..) => self.compare(op, &v[0], &v[1]),
            Op::Convert(op, _) => self.convert(op, &v[0], ty),
            Op::Fma(..) => self.fma([&v[0], &v[1], &v[2]]),
            Op::Select(..) => self.select(&v[0], &v[1], &v[2]),
            Op::GroupId(_) | Op::LocalId(_) => unreachable!("{op:?} has no operands"),
        }
    }

    /// Applies an instruction to each vector of its operands, or once if they are uniform floats.
    pub(super) fn on_vectors<const N: usize>(
        &mut self,
        operands: [&Val; N],
        mut f: impl FnMut(&mut T, [Src; N]) -> Src,
    ) -> Val {
        let ty = operands[0].ty();
        if operands.iter().all(|val| val.as_uniform().is_some()) {
            return Val::uniform(ty, f(self.t, operands.map(|val| val.srcs()[0])));
        }
        let lanes = operands.map(|val| self.lanes(val));
        let parts = (0..lanes[0].len()).map(|n| f(self.t, lanes.each_ref().map(|parts| parts[n])));
        Val::Lanes(ty, parts.collect(), None)
    }

    pub(super) fn unary(&mut self, op: Unary, a: &Val) -> Val {
        match *a {
            Val::Mask(ref mask) => Val::Mask(self.not(mask)),
            Val::Affine(ty, a, 0) if !ty.is_float() => {
                Val::uniform(ty, self.t.scalar_unary(op, ty, a))
            }
            _ => self.on_vectors([a], |t, [x]| t.unary(op, a.ty(), x)),
        }
    }

    pub(super) fn binary(&mut self, op: Binary, a: &Val, b: &Val) -> Val {
        let ty = a.ty();
        match (op, a.as_uniform(), b.as_uniform()) {
            (Binary::DivU | Binary::DivS | Binary::RemU | Binary::RemS, ..) => {
                self.divide(op, a, b)
            }
            (_, Some(a), Some(b)) if !ty.is_float() => {
                Val::uniform(ty, self.t.scalar_binary(op, ty, a, b))
            }
            _ if ty == Type::Bool => {
                let op = match op {
                    Binary::And => MaskOp::And,
                    Binary::Or => MaskOp::Or,
                    _ => MaskOp::Xor,
                };
                let (a, b) = (self.as_mask(a), self.as_mask(b));
                Val::Mask(self.combine(op, &a, &b))
            }
            (Binary::Mul, _, Some(Src::Imm(bits))) if bits.is_power_of_two() => {
                self.binary_with(Binary::Shl, a, bits.trailing_zeros().into())
            }
            _ => self.on_vectors([a, b], |t, [a, b]| t.binary(op, ty, a, b)),
        }
    }

    pub(super) fn fma(&mut self, operands: [&Val; 3]) -> Val {
        self.on_vectors(operands, |t, vectors| t.fma(Width::of(operands[0].ty()), vectors))
    }

    pub(super) fn binary_with(&mut self, op: Binary, a: &Val, bits: u64) -> Val {
        self.binary(op, a, &Val::integer(a.ty(), bits))
    }

    pub(super) fn compare(&mut self, op: Compare, a: &Val, b: &Val) -> Val {
        let (ty, width) = (a.ty(), Width::of(a.ty()));
        let scalar = match (a.as_uniform(), b.as_uniform()) {
            (Some(a), Some(b)) if ty.is_float() => {
                let mask = self.t.compare(op, ty, a, b);
                let bits = self.t.mask_bits(width, mask);
                self.t.scalar_compare(Compare::Ne, Type::I32, bits, Src::Imm(0))
            }
            (Some(a), Some(b)) => self.t.scalar_compare(op, ty, a, b),
            _ => {
                let (a, b) = (self.lanes(a), self.lanes(b));
                let parts = a.iter().zip(b).map(|(&a, b)| self.t.compare(op, ty, a, b));
                return Val::Mask(Mask::new(width, parts.collect()));
            }
        };
        Val::uniform(Type::Bool, scalar)
    }

    pub(super) fn select(&mut self, condition: &Val, yes: &Val, no: &Val) -> Val {
        let ty = yes.ty();
        let (Some(c), Some(a), Some(b)) =
            (condition.as_uniform(), yes.as_uniform(), no.as_uniform())
        else {
            let mask = self.as_mask(condition);
            return self.blend(&mask, yes, no);
        };
        if ty.is_float() {
            let mask = self.t.mask_splat(c);
            return Val::uniform(ty, self.t.blend(Width::of(ty), mask, a, b));
        }
        Val::uniform(ty, self.t.scalar_select(c, a, b))
    }

    pub(super) fn convert(&mut self, op: Convert, a: &Val, to: Type) -> Val {
        let from = a.ty();
        let (before, after) = (Width::of(from), Width::of(to));
        if let Val::Mask(mask) = a {
            return Val::Lanes(to, self.ones_where(mask, after), None);
        }
        let Some(base) = a.as_uniform() else {
            let lanes = self.lanes(a);
            let pieces =
                lanes.chunks(if (before, after) == (Width::Wide, Width::Narrow) { 2 } else { 1 });
            let parts: Srcs =
                pieces.flat_map(|piece| self.t.convert(op, from, to, piece)).collect();
            return Val::Lanes(to, parts, None);
        };
        let result = match op {
            Convert::ZeroExtend => base,
            Convert::SignExtend => self.t.sign_extend(base),
            Convert::Truncate => self.t.truncate(base),
            _ => {
                let vector = if from.is_float() { base } else { self.t.splat(before, base) };
                let vector = self.t.convert(op, from, to, &[vector; 2])[0];
                if to.is_float() { vector } else { self.t.first_lane(after, vector) }
            }
        };
        Val::uniform(to, result)
    }
}
