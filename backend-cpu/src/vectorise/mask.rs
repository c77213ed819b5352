//! Sets of lanes.

use super::value::{FALSE, TRUE};
use super::{Val, Vectoriser};
use crate::machine::{BlockId, MaskOp, Src, Srcs, Target, Width};
use anykern_core::ir::{Binary, Compare, Type, Unary};

/// A varying `Bool`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mask {
    pub(super) width: Width,
    /// One for each vector of that width.
    pub(super) parts: Srcs,
    /// Scalars that are true only if every active lane is false, or is true. One test of these
    /// can stand for a comparison of all lanes.
    pub(super) surely: [Src; 2],
}

impl Mask {
    pub(super) fn new(width: Width, parts: Srcs) -> Mask {
        Mask { width, parts, surely: [FALSE; 2] }
    }

    pub(super) fn is_full(&self) -> bool {
        self.parts.iter().all(|&part| part == Src::ALL_LANES)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.parts.iter().all(|&part| part == Src::NO_LANES)
    }
}

impl<T: Target> Vectoriser<'_, T> {
    pub(super) fn constant_mask(&self, set: bool) -> Mask {
        let (width, part) =
            (self.gang.mask_width, if set { Src::ALL_LANES } else { Src::NO_LANES });
        let surely = if set { [FALSE, TRUE] } else { [TRUE, FALSE] };
        Mask { width, parts: Srcs::from_elem(part, self.gang.vectors(width)), surely }
    }

    pub(super) fn as_mask(&mut self, val: &Val) -> Mask {
        match *val {
            Val::Mask(ref mask) => mask.clone(),
            Val::Affine(_, Src::Imm(bits), _) => self.constant_mask(bits != 0),
            _ => {
                let (condition, width) = (val.srcs()[0], self.gang.mask_width);
                let parts = Srcs::from_elem(self.t.mask_splat(condition), self.gang.vectors(width));
                let not = self.t.scalar_unary(Unary::Not, Type::Bool, condition);
                Mask { width, parts, surely: [not, condition] }
            }
        }
    }

    /// The parts of a mask, for vectors of this width.
    pub(super) fn parts_for(&mut self, mask: &Mask, width: Width) -> Srcs {
        let parts = &mask.parts;
        match width {
            _ if width == mask.width => parts.clone(),
            _ if mask.is_full() || mask.is_empty() => {
                Srcs::from_elem(parts[0], self.gang.vectors(width))
            }
            Width::Wide => parts.iter().flat_map(|&part| self.t.mask_widen(part)).collect(),
            Width::Narrow => parts.chunks(2).map(|p| self.t.mask_narrow([p[0], p[1]])).collect(),
        }
    }

    /// The parts of the mask of the active lanes.
    pub(super) fn active(&mut self, width: Width) -> Srcs {
        self.parts_for(&self.mask.clone(), width)
    }

    pub(super) fn not(&mut self, mask: &Mask) -> Mask {
        if mask.is_full() || mask.is_empty() {
            return self.constant_mask(mask.is_empty());
        }
        let parts = mask.parts.iter().map(|&part| self.t.mask_not(part)).collect();
        Mask { width: mask.width, parts, surely: [mask.surely[1], mask.surely[0]] }
    }

    pub(super) fn combine(&mut self, op: MaskOp, a: &Mask, b: &Mask) -> Mask {
        for (one, other) in [(a, b), (b, a)] {
            match (op, one.is_full(), one.is_empty()) {
                (MaskOp::And, true, _) | (MaskOp::Or | MaskOp::Xor, _, true) => {
                    return other.clone();
                }
                (MaskOp::And, _, true) | (MaskOp::Or, true, _) => return one.clone(),
                _ => {}
            }
        }
        let width = if a.width == b.width { a.width } else { self.gang.mask_width };
        let (left, right) = (self.parts_for(a, width), self.parts_for(b, width));
        let parts = left.iter().zip(right).map(|(&a, b)| self.t.mask_binary(op, a, b)).collect();
        let rules = match op {
            MaskOp::And => [Binary::Or, Binary::And],
            MaskOp::Or => [Binary::And, Binary::Or],
            MaskOp::Xor => return Mask::new(width, parts),
        };
        let surely =
            [0, 1].map(|n| self.t.scalar_binary(rules[n], Type::Bool, a.surely[n], b.surely[n]));
        Mask { width, parts, surely }
    }

    /// The active lanes in which a condition holds.
    pub(super) fn active_where(&mut self, condition: &Mask) -> Mask {
        let both = self.combine(MaskOp::And, &self.mask.clone(), condition);
        Mask::new(both.width, both.parts)
    }

    /// Vectors with 1 in the lanes of a mask, and 0 in the others.
    pub(super) fn ones_where(&mut self, mask: &Mask, width: Width) -> Srcs {
        let [one, zero] = [1, 0].map(|bits| Val::integer(width.integer(), bits));
        let ones = self.blend(mask, &one, &zero);
        self.lanes(&ones)
    }

    /// The `Bool` that [`lanes`](Vectoriser::lanes) made these vectors of, or else the number.
    pub(super) fn of_lanes(&mut self, ty: Type, parts: Srcs) -> Val {
        if ty != Type::Bool {
            return Val::Lanes(ty, parts, None);
        }
        self.compare(Compare::Ne, &Val::Lanes(Type::I32, parts, None), &Val::integer(Type::I32, 0))
    }

    /// A varying value that is `yes` in the lanes of the mask, and `no` in the others.
    pub(super) fn blend(&mut self, mask: &Mask, yes: &Val, no: &Val) -> Val {
        let ty = yes.ty();
        if ty == Type::Bool {
            let (yes, no, inverse) = (self.as_mask(yes), self.as_mask(no), self.not(mask));
            let yes = self.combine(MaskOp::And, mask, &yes);
            let no = self.combine(MaskOp::And, &inverse, &no);
            return Val::Mask(self.combine(MaskOp::Or, &yes, &no));
        }
        let width = Width::of(ty);
        let (masks, yes, no) = (self.parts_for(mask, width), self.lanes(yes), self.lanes(no));
        let parts = (0..masks.len()).map(|n| match masks[n] {
            Src::ALL_LANES => yes[n],
            mask if mask == Src::NO_LANES || yes[n] == no[n] => no[n],
            mask => self.t.blend(width, mask, yes[n], no[n]),
        });
        Val::Lanes(ty, parts.collect(), None)
    }

    /// Ends the block. Gives the successors for when some lane is set, and for when none is, unless
    /// they can never run.
    pub(super) fn branch_on_any(&mut self, mask: &Mask, cold: [bool; 2]) -> [Option<BlockId>; 2] {
        let here = Some(self.t.graph().current);
        match (mask.is_full(), mask.is_empty()) {
            (true, _) => [here, None],
            (_, true) => [None, here],
            _ => self.t.branch_on_any(mask.width, &mask.parts, cold).map(Some),
        }
    }

    /// An `I64` scalar with one bit for each active lane.
    pub(super) fn active_bits(&mut self) -> Src {
        let Mask { width, parts, .. } = self.mask.clone();
        if self.mask.is_full() {
            return Src::Imm(self.all_bits());
        }
        let per_vector = self.gang.per_vector(width) as u64;
        (0..).zip(parts).fold(Src::Imm(0), |bits, (position, part)| {
            let more = self.t.mask_bits(width, part);
            let more =
                self.t.scalar_binary(Binary::Shl, Type::I64, more, Src::Imm(position * per_vector));
            self.t.scalar_binary(Binary::Or, Type::I64, bits, more)
        })
    }

    pub(super) fn all_bits(&self) -> u64 {
        u64::MAX >> (64 - self.gang.lanes)
    }

    pub(super) fn first_active_lane(&mut self) -> Src {
        match self.active_bits() {
            Src::Imm(_) => Src::Imm(0),
            bits => self.t.scalar_unary(Unary::TrailingZeros, Type::I64, bits),
        }
    }

    /// The mask of one lane.
    pub(super) fn only(&mut self, lane: Src) -> Mask {
        let same = self.compare(Compare::Eq, &self.lane_numbers(), &Val::uniform(Type::I32, lane));
        self.as_mask(&same)
    }
}
