//! Comparisons, masks and blends.
//!
//! A mask is a vector whose lanes are all ones or all zeros. Negations are folded into their users,
//! as `while` and `else` make many.

use super::Aarch64;
use super::code::Code::*;
use crate::machine::{BlockId, Src, Target, Width, Width::*};
use anykern_core::ir::{Compare, Type};

impl Aarch64 {
    pub(super) fn compare_lanes(&mut self, op: Compare, ty: Type, a: Src, b: Src) -> Src {
        // There are only "equal" and kinds of "greater".
        let code = match op {
            Compare::Eq | Compare::Ne if ty.is_float() => Fcmeq,
            Compare::Eq | Compare::Ne => Cmeq,
            Compare::LtU => Cmhi,
            Compare::LeU => Cmhs,
            Compare::LtS => Cmgt,
            Compare::LeS => Cmge,
            Compare::Lt => Fcmgt,
            Compare::Le => Fcmge,
        };
        let mask = self.op(code, Width::of(ty), &[b, a]);
        if op == Compare::Ne { self.negate(mask) } else { mask }
    }

    pub(super) fn negate(&mut self, a: Src) -> Src {
        self.operand_of(Mvn, a).unwrap_or_else(|| self.op(Mvn, Wide, &[a]))
    }

    pub(super) fn and(&mut self, a: Src, b: Src) -> Src {
        match (self.operand_of(Mvn, a), self.operand_of(Mvn, b)) {
            (_, Some(removed)) => self.op(VBic, Wide, &[a, removed]),
            (Some(removed), _) => self.op(VBic, Wide, &[b, removed]),
            _ => self.op(VAnd, Wide, &[a, b]),
        }
    }

    pub(super) fn blend_lanes(&mut self, width: Width, mask: Src, yes: Src, no: Src) -> Src {
        if let Some(inverse) = self.operand_of(Mvn, mask) {
            return self.blend_lanes(width, inverse, no, yes);
        }
        let is_zero = |src| self.graph.pool.splatted(width, src) == Some(0);
        if is_zero(no) {
            self.op(VAnd, Wide, &[yes, mask])
        } else if is_zero(yes) {
            self.op(VBic, Wide, &[no, mask])
        } else if self.graph.transience(no) < self.graph.transience(yes) {
            // The result overwrites an operand, which had better be one that is not needed again.
            self.op(Bif, Wide, &[yes, no, mask])
        } else {
            self.op(Bit, Wide, &[no, yes, mask])
        }
    }

    pub(super) fn widen_mask(&mut self, mask: Src) -> [Src; 2] {
        match self.operand_of(Mvn, mask) {
            Some(inverse) => self.widen_mask(inverse).map(|half| self.negate(half)),
            None => self.widen([Sxtl, Sxtl2], mask),
        }
    }

    pub(super) fn narrow_masks(&mut self, wide: [Src; 2]) -> Src {
        if let [Some(low), Some(high)] = wide.map(|mask| self.operand_of(Mvn, mask)) {
            let inverse = self.narrow_masks([low, high]);
            return self.negate(inverse);
        }
        self.op(Uzp1, Narrow, &wide)
    }

    pub(super) fn bits_of_mask(&mut self, width: Width, mask: Src) -> Src {
        let weights = self.graph.pool.vector(width, |lane| 1 << lane);
        let weighted = self.and(weights, mask);
        let sum = self.op(Addv, Narrow, &[weighted]);
        self.lane(Narrow, sum, 0)
    }

    /// The scalar that has one bit for each two of a mask. It is quicker to get than a bit a lane.
    pub(super) fn word_of(&mut self, mask: Src) -> Src {
        match mask {
            Src::Imm(_) => mask,
            Src::Pool(offset) => {
                let bytes = self.graph.pool.bytes()[offset as usize..].iter().step_by(2).take(8);
                Src::Imm(bytes.rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
            }
            _ => {
                let packed = self.op(XtnH, Wide, &[mask]);
                self.lane(Wide, packed, 0)
            }
        }
    }

    fn union(&mut self, masks: &[Src]) -> Src {
        let (first, second) = masks.split_at(masks.len() / 2);
        if first.is_empty() {
            return second[0];
        }
        let halves = [first, second].map(|half| self.union(half));
        self.op(VOrr, Wide, &halves)
    }

    pub(super) fn test_masks(&mut self, masks: &[Src], cold: [bool; 2]) -> [BlockId; 2] {
        let all = self.union(masks);
        let word = self.word_of(all);
        let any = self.int_compare(Compare::Ne, Type::I64, word, Src::Imm(0));
        self.branch(any, cold)
    }
}
