//! Operations on vectors of integers.

use super::Aarch64;
use super::code::Code::*;
use super::op::{Kind, Op};
use crate::machine::{Src, Target, Width, Width::*};
use anykern_core::ir::{Binary, Compare, Unary};

impl Aarch64 {
    pub(super) fn integer_unary(&mut self, op: Unary, width: Width, a: Src) -> Src {
        match op {
            Unary::Not => self.negate(a),
            Unary::CountOnes => {
                self.chain(&[Cnt, UaddlpH, UaddlpS, UaddlpD][..width.choose(3, 4)], width, a)
            }
            Unary::ReverseBits => self.chain(&[VRbit, width.choose(Rev32B, Rev64B)], width, a),
            Unary::TrailingZeros => {
                let reversed = self.integer_unary(Unary::ReverseBits, width, a);
                self.integer_unary(Unary::LeadingZeros, width, reversed)
            }
            Unary::LeadingZeros if width == Narrow => self.op(VClz, Narrow, &[a]),
            Unary::LeadingZeros => {
                // The lower half counts only if the upper one is zero.
                let counts = self.op(VClz, Narrow, &[a]);
                let upper = self.op_with(Ushr, Wide, &[a], 32);
                let zero = self.graph.splat(Narrow, 0);
                let counted = self.op(Cmeq, Narrow, &[upper, zero]);
                let counts = self.op(VAnd, Narrow, &[counts, counted]);
                self.op(UaddlpD, Wide, &[counts])
            }
            _ => unreachable!("{op:?} takes a float"),
        }
    }

    pub(super) fn integer(&mut self, op: Binary, width: Width, a: Src, b: Src) -> Src {
        let code = match (op, width) {
            (Binary::Sub, _) => return self.op(VSub, width, &[a, b]),
            (Binary::Shl | Binary::ShrU | Binary::ShrS | Binary::RotateLeft, _) => {
                return self.shift_lanes(op, width, a, b);
            }
            (Binary::Mul, Wide) => return self.multiply_wide(a, b),
            (Binary::MulHighU | Binary::MulHighS, _) => return self.multiply_high(op, width, a, b),
            (Binary::MinU | Binary::MinS | Binary::MaxU | Binary::MaxS, Wide) => {
                let unsigned = matches!(op, Binary::MinU | Binary::MaxU);
                let less = if unsigned { Compare::LtU } else { Compare::LtS };
                let less = self.compare(less, width.integer(), a, b);
                let (yes, no) =
                    if matches!(op, Binary::MinU | Binary::MinS) { (a, b) } else { (b, a) };
                return self.blend(width, less, yes, no);
            }
            (Binary::Add, _) => VAdd,
            (Binary::Mul, _) => VMul,
            (Binary::And, _) => return self.and(a, b),
            (Binary::Or, _) => VOrr,
            (Binary::Xor, _) => VEor,
            (Binary::MinU, _) => Umin,
            (Binary::MinS, _) => Smin,
            (Binary::MaxU, _) => Umax,
            (Binary::MaxS, _) => Smax,
            _ => unreachable!("{op:?} has no instruction for vectors of integers"),
        };
        self.op(code, width, &[a, b])
    }

    fn shift_lanes(&mut self, op: Binary, width: Width, a: Src, amount: Src) -> Src {
        let bits = u64::from(width.integer().bits());
        if let Some(amount) = self.graph.pool.splatted(width, amount) {
            let amount = (amount % bits) as i64;
            return match op {
                _ if amount == 0 => a,
                Binary::Shl => self.op_with(Shl, width, &[a], amount),
                Binary::ShrU => self.op_with(Ushr, width, &[a], amount),
                Binary::ShrS => self.op_with(Sshr, width, &[a], amount),
                _ => {
                    let down = self.op_with(Ushr, width, &[a], bits as i64 - amount);
                    self.op_with(Sli, width, &[down, a], amount)
                }
            };
        }
        // There are only shifts to the left, which take negative amounts.
        let limit = self.graph.splat(width, bits - 1);
        let amount = self.op(VAnd, width, &[amount, limit]);
        match op {
            Binary::Shl => self.op(Ushl, width, &[a, amount]),
            Binary::ShrU | Binary::ShrS => {
                let back = self.op(VNeg, width, &[amount]);
                self.op(if op == Binary::ShrU { Ushl } else { Sshl }, width, &[a, back])
            }
            _ => {
                let all = self.graph.splat(width, bits);
                let back = self.op(VSub, width, &[amount, all]);
                let halves = [amount, back].map(|by| self.op(Ushl, width, &[a, by]));
                self.op(VOrr, width, &halves)
            }
        }
    }

    /// Whether the upper halves of wide lanes are known to be zero.
    fn is_short(&self, a: Src) -> bool {
        let is_small =
            |src| self.graph.pool.splatted(Wide, src).is_some_and(|bits| bits >> 32 == 0);
        match self.graph.definition(a) {
            Some((Op { kind: Kind::Plain(Uxtl | Uxtl2), .. }, _)) => true,
            Some((Op { kind: Kind::Plain(Ushr), width: Wide, immediate }, _)) => immediate >= 32,
            Some((Op { kind: Kind::Plain(VAnd), .. }, srcs)) => srcs.into_iter().any(is_small),
            _ => is_small(a),
        }
    }

    /// The lower halves of wide lanes, as the first two narrow ones.
    fn lower_halves(&mut self, a: Src) -> Src {
        match self.graph.pool.splatted(Wide, a) {
            Some(bits) => self.graph.splat(Narrow, bits),
            None => self.operand_of(Uxtl, a).unwrap_or_else(|| self.op(Xtn, Wide, &[a])),
        }
    }

    fn multiply_wide(&mut self, a: Src, b: Src) -> Src {
        let (a, b) = self.graph.ordered(a, b);
        let [low_a, low_b] = [a, b].map(|factor| self.lower_halves(factor));
        if self.is_short(a) && self.is_short(b) {
            return self.op(VUmull, Wide, &[low_a, low_b]);
        }
        let swapped = match self.graph.pool.splatted(Wide, b) {
            Some(bits) => self.graph.splat(Wide, bits.rotate_left(32)),
            None => self.op(Rev64S, Narrow, &[b]),
        };
        let cross = self.op(VMul, Narrow, &[a, swapped]);
        let cross = self.op(UaddlpD, Wide, &[cross]);
        let cross = self.op_with(Shl, Wide, &[cross], 32);
        self.op(Umlal, Wide, &[cross, low_a, low_b])
    }

    fn multiply_high(&mut self, op: Binary, width: Width, a: Src, b: Src) -> Src {
        if width == Narrow {
            let codes = if op == Binary::MulHighS { [VSmull, VSmull2] } else { [VUmull, VUmull2] };
            let products = codes.map(|code| self.op(code, Wide, &[a, b]));
            return self.op(Uzp2, Narrow, &products);
        }
        // Two lanes are quicker through the general registers than from their halves.
        let [first, second] = [0, 1].map(|lane| {
            let [a, b] = [a, b].map(|factor| self.lane(Wide, factor, lane));
            self.int_binary(op, Wide.integer(), a, b)
        });
        let both = self.splat(Wide, first);
        self.op_with(Ins, Wide, &[both, second], 1)
    }
}
