//! Integer division, which no vector unit has.

use super::{Val, Vectoriser};
use crate::analysis::Shape;
use crate::machine::{Src, Target};
use anykern_core::ir::{Binary, Compare, Convert, Type, Unary};

/// Below 2 to this power, the quotient of two integers as `f64` never rounds up to a whole number.
const EXACT_BITS: u64 = 52;

impl<T: Target> Vectoriser<'_, T> {
    pub(super) fn divide(&mut self, op: Binary, a: &Val, b: &Val) -> Val {
        let ty = a.ty();
        let lines = match (op, b.as_uniform()) {
            (Binary::DivU | Binary::RemU, Some(divisor)) => self.divide_line(a, divisor),
            _ => None,
        };
        let Some(line) = lines.map(|lines| lines[usize::from(op == Binary::RemU)]) else {
            return self.divide_any(op, a, b);
        };
        let result = match b.as_uniform() {
            Some(Src::Imm(_)) => self.divide_any(op, a, b),
            _ => self
                .usually(
                    line.holds,
                    |v| vec![v.in_shape(Val::Affine(ty, line.base, line.stride), Shape::Varying)],
                    |v| vec![v.divide_any(op, a, b)],
                )
                .remove(0),
        };
        Val::Lanes(ty, self.lanes(&result), Some(line))
    }

    fn divide_any(&mut self, op: Binary, a: &Val, b: &Val) -> Val {
        let (ty, signed) = (a.ty(), matches!(op, Binary::DivS | Binary::RemS));
        let quotient = match (a.as_uniform(), b.as_uniform()) {
            (_, Some(Src::Imm(bits))) if op == Binary::RemU && bits.is_power_of_two() => {
                return self.binary_with(Binary::And, a, bits - 1);
            }
            (_, Some(Src::Imm(bits @ 1..))) if signed => self.signed_by_constant(a, bits),
            (_, Some(Src::Imm(bits @ 1..))) => self.by_constant(a, bits),
            (Some(a), Some(b)) => return Val::uniform(ty, self.t.scalar_binary(op, ty, a, b)),
            _ if ty == Type::I32 => self.through_floats(signed, a, b),
            _ => self.wide_quotient(signed, a, b),
        };
        if matches!(op, Binary::DivU | Binary::DivS) {
            quotient
        } else {
            self.remainder(a, b, &quotient)
        }
    }

    pub(super) fn remainder(&mut self, a: &Val, b: &Val, quotient: &Val) -> Val {
        let whole = self.binary(Binary::Mul, quotient, b);
        self.binary(Binary::Sub, a, &whole)
    }

    /// Multiplies by the reciprocal, rounded up.
    fn by_constant(&mut self, a: &Val, divisor: u64) -> Val {
        let (bits, shift) = (a.ty().bits(), divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.binary_with(Binary::ShrU, a, shift.into());
        }
        let (scale, divisor) = (1u128 << (bits + shift), u128::from(divisor));
        let (below, rest) = (scale / divisor, scale % divisor);
        let high = if divisor - rest < 1 << shift {
            self.binary_with(Binary::MulHighU, a, below as u64 + 1)
        } else {
            // The reciprocal needs one bit more than a lane has, so its top bit is added apart.
            let low_bits = (2 * below + 2 * rest / divisor + 1) as u64;
            let high = self.binary_with(Binary::MulHighU, a, low_bits);
            let gap = self.binary(Binary::Sub, a, &high);
            let half = self.binary_with(Binary::ShrU, &gap, 1);
            self.binary(Binary::Add, &half, &high)
        };
        self.binary_with(Binary::ShrU, &high, shift.into())
    }

    fn signed_by_constant(&mut self, a: &Val, divisor: u64) -> Val {
        let ty = a.ty();
        let negative = divisor > ty.mask() / 2;
        let mut sign = self.binary_with(Binary::ShrS, a, (ty.bits() - 1).into());
        let size = self.negate_where(a, &sign);
        let magnitude = if negative { divisor.wrapping_neg() & ty.mask() } else { divisor };
        let quotient = self.by_constant(&size, magnitude);
        if negative {
            sign = self.unary(Unary::Not, &sign);
        }
        self.negate_where(&quotient, &sign)
    }

    /// `sign` is all ones or zero.
    fn negate_where(&mut self, a: &Val, sign: &Val) -> Val {
        let flipped = self.binary(Binary::Xor, a, sign);
        self.binary(Binary::Sub, &flipped, sign)
    }

    fn through_floats(&mut self, signed: bool, a: &Val, b: &Val) -> Val {
        let (there, back) = match signed {
            true => (Convert::FromSigned, Convert::ToSigned),
            false => (Convert::FromUnsigned, Convert::ToUnsigned),
        };
        let [x, y] = [a, b].map(|val| self.convert(there, val, Type::F64));
        let quotient = self.binary(Binary::Div, &x, &y);
        self.convert(back, &quotient, a.ty())
    }

    fn wide_quotient(&mut self, signed: bool, a: &Val, b: &Val) -> Val {
        let bias = u64::from(signed) << (EXACT_BITS - 1);
        let [x, y] = [a, b]
            .map(|val| if signed { self.binary_with(Binary::Add, val, bias) } else { val.clone() });
        let either = self.binary(Binary::Or, &x, &y);
        let large = self.compare(Compare::LeU, &Val::integer(Type::I64, 1 << EXACT_BITS), &either);
        let large = self.as_mask(&large);
        let large = self.active_where(&large);
        let op = if signed { Binary::DivS } else { Binary::DivU };
        let arms = self.branch_on_any(&large, [false; 2]);
        let one_by_one =
            |v: &mut Self| {
                vec![v.map_lanes(&[a, b], Type::I64, |v, x| {
                    v.t.scalar_binary(op, Type::I64, x[0], x[1])
                })]
            };
        self.either(arms, one_by_one, |v| vec![v.through_floats(signed, a, b)]).remove(0)
    }
}
