//! Comparisons, masks and blends.
//!
//! With AVX2 a mask is a vector whose lanes are all ones or all zeros. With AVX-512 it is a
//! predicate register, and one for wide lanes has anything in its upper eight bits.
//! Negations are folded into their users, as `while` and `else` make many.

use super::op::{Kind, Op, Size::*, Slot, Slot::*};
use super::{Isa, X86};
use crate::machine::{BlockId, MaskOp, Src, Target, Width, Width::*};
use anykern_core::ir::{Binary, Compare, Type};
use iced_x86::Code::*;

// The immediates of the comparing instructions. Those of integers share the first four.
const EQUAL: u8 = 0;
const LESS: u8 = 1;
const LESS_OR_EQUAL: u8 = 2;
const NOT_EQUAL: u8 = 4;
pub(super) const UNORDERED: u8 = 3;
pub(super) const ORDERED: u8 = 7;
/// The bit that negates any of them.
const NEGATE: u8 = 4;

const PREDICATE_COMPARE: &[Slot] = &[Out(Predicate), In(Full), Any(Full), Slot::Byte, Merging];
const PREDICATE_LOGIC: &[Slot] = &[Out(Predicate), In(Predicate), In(Predicate)];

impl X86 {
    pub(super) fn compare_floats(&mut self, relation: u8, width: Width, a: Src, b: Src) -> Src {
        if self.isa == Isa::Avx2 {
            let code =
                width.choose(VEX_Vcmpps_ymm_ymm_ymmm256_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8);
            let compare = Op::plain(code, &[Out(Full), In(Full), Any(Full), Slot::Byte]);
            return self.pure(compare.with_byte(relation), &[a, b]);
        }
        let code = width.choose(
            EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae,
            EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae,
        );
        self.pure(Op::plain(code, PREDICATE_COMPARE).with_byte(relation), &[a, b, Src::ALL_LANES])
    }

    pub(super) fn compare_lanes(&mut self, op: Compare, ty: Type, a: Src, b: Src) -> Src {
        use Compare::*;
        let (width, unsigned) = (Width::of(ty), matches!(op, LtU | LeU));
        let relation = match op {
            Eq => EQUAL,
            Ne => NOT_EQUAL,
            LtU | LtS | Lt => LESS,
            LeU | LeS | Le => LESS_OR_EQUAL,
        };
        if ty.is_float() {
            return self.compare_floats(relation, width, a, b);
        }
        if self.isa == Isa::Avx512 {
            let code = match (width, unsigned) {
                (Narrow, false) => EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8,
                (Narrow, true) => EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8,
                (Wide, false) => EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8,
                (Wide, true) => EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8,
            };
            let compare = Op::plain(code, PREDICATE_COMPARE).with_byte(relation);
            return self.pure(compare, &[a, b, Src::ALL_LANES]);
        }
        // AVX2 compares integers only for equality and for signed "greater".
        let equal = width.choose(VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Vpcmpeqq_ymm_ymm_ymmm256);
        let greater = width.choose(VEX_Vpcmpgtd_ymm_ymm_ymmm256, VEX_Vpcmpgtq_ymm_ymm_ymmm256);
        let sign = 1 << (ty.bits() - 1);
        let [a, b] = [a, b].map(|x| match self.graph.pool.splatted(width, x) {
            _ if !unsigned => x,
            Some(bits) => self.graph.splat(width, bits ^ sign),
            None => self.with_constant(Binary::Xor, width, x, sign),
        });
        let mask = match relation {
            EQUAL | NOT_EQUAL => self.commutative(equal, a, b),
            LESS => self.op2(greater, b, a),
            _ => self.op2(greater, a, b),
        };
        if matches!(relation, EQUAL | LESS) { mask } else { self.negate(mask) }
    }

    /// The mask that this one is the negation of.
    fn negated(&self, mask: Src) -> Option<Src> {
        let (op, srcs) = self.graph.definition(mask)?;
        matches!(op.kind, Kind::VectorNot | Kind::Plain(VEX_Knotw_kr_kr)).then(|| srcs[0])
    }

    pub(super) fn negate(&mut self, mask: Src) -> Src {
        let not = self.isa.choose(
            Op::new(Kind::VectorNot, &[Out(Full), In(Full)]),
            Op::plain(VEX_Knotw_kr_kr, &[Out(Predicate), In(Predicate)]),
        );
        self.negated(mask).unwrap_or_else(|| self.pure(not, &[mask]))
    }

    /// Repeats a fresh comparison under a mask, which saves an instruction and a predicate.
    fn compare_under(&mut self, mask: Src, other: Src) -> Option<Src> {
        let (comparison, flip) = self.negated(other).map_or((other, 0), |inner| (inner, NEGATE));
        let (op, srcs) = self.graph.definition(comparison)?;
        let fresh = op.slots == PREDICATE_COMPARE
            && srcs[2] == Src::ALL_LANES
            && self.graph.is_local(comparison);
        fresh.then(|| self.pure(op.with_byte(op.byte ^ flip), &[srcs[0], srcs[1], mask]))
    }

    pub(super) fn combine(&mut self, op: MaskOp, a: Src, b: Src) -> Src {
        if op == MaskOp::And {
            if let Some(mask) = self.compare_under(a, b) {
                return mask;
            }
            let (kept, removed) = match (self.negated(a), self.negated(b)) {
                (_, Some(not_b)) => (a, Some(not_b)),
                (not_a, None) => (b, not_a),
            };
            match (removed, self.isa) {
                (Some(removed), Isa::Avx2) => return self.and_not(kept, removed),
                (Some(removed), Isa::Avx512) => {
                    let and_not = Op::plain(VEX_Kandnw_kr_kr_kr, PREDICATE_LOGIC);
                    return self.pure(and_not, &[removed, kept]);
                }
                (None, _) => {}
            }
        }
        let (binary, code) = match op {
            MaskOp::And => (Binary::And, VEX_Kandw_kr_kr_kr),
            MaskOp::Or => (Binary::Or, VEX_Korw_kr_kr_kr),
            MaskOp::Xor => (Binary::Xor, VEX_Kxorw_kr_kr_kr),
        };
        match self.isa {
            Isa::Avx2 => self.integer(binary, Narrow, a, b),
            Isa::Avx512 => self.pure(Op::plain(code, PREDICATE_LOGIC), &[a, b]),
        }
    }

    /// Repeats the fresh arithmetic that made `yes` under a mask, which saves the blend.
    fn arithmetic_under(&mut self, width: Width, mask: Src, yes: Src, no: Src) -> Option<Src> {
        const MASKED: &[Slot] = &[Update(Full), In(Full), Any(Full), Merging];
        let (Op { kind: Kind::Plain(code), slots, .. }, srcs) = self.graph.definition(yes)? else {
            return None;
        };
        let maskable = width.choose(
            [
                EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32,
                EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32,
                EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er,
            ],
            [
                EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er,
                EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er,
                EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er,
                EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64,
                EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64,
                EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er,
                EVEX_Vfnmadd231pd_zmm_k1z_zmm_zmmm512b64_er,
            ],
        );
        if !maskable.contains(&code) || !self.graph.is_local(yes) {
            return None;
        }
        let (operands, mask) = match (slots, &srcs[..]) {
            ([Out(_), ..], &[a, b]) if a == no || b == no => ([a, b], mask),
            ([Update(_), ..], &[addend, a, b]) if addend == no => ([a, b], mask),
            (MASKED, &[kept, a, b, own]) if kept == no => {
                ([a, b], self.combine(MaskOp::And, mask, own))
            }
            _ => return None,
        };
        Some(self.pure(Op::plain(code, MASKED), &[no, operands[0], operands[1], mask]))
    }

    /// A choice between the two floats that the mask compares, as the processor's minimum or maximum.
    fn as_bound(&mut self, width: Width, mask: Src, yes: Src, no: Src) -> Option<Src> {
        let (op, srcs) = self.graph.definition(mask)?;
        let compares_floats = self.code(
            width,
            [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8],
            [EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae],
        );
        if (op.kind, op.byte) != (Kind::Plain(compares_floats), LESS) {
            return None;
        }
        let bound = match srcs[..] {
            [a, b] | [a, b, Src::ALL_LANES] if (a, b) == (yes, no) => Binary::Min,
            [a, b] | [a, b, Src::ALL_LANES] if (a, b) == (no, yes) => Binary::Max,
            _ => return None,
        };
        Some(self.bound(bound, width, yes, no))
    }

    /// `a + b`, if `b` counts the lanes of a mask: it is 1 in them, and 0 elsewhere.
    pub(super) fn count_under(&mut self, width: Width, a: Src, b: Src) -> Option<Src> {
        let (Op { kind: Kind::Plain(code), .. }, srcs) = self.graph.definition(b)? else {
            return None;
        };
        let is = |n: usize, bits| self.graph.pool.splatted(width, srcs[n]) == Some(bits);
        let blend = width
            .choose(EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32, EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64);
        if code != blend || !is(0, 0) || !is(1, 1) {
            return None;
        }
        let more = self.with_constant(Binary::Add, width, a, 1);
        Some(self.blend_lanes(width, srcs[2], more, a))
    }

    pub(super) fn blend_lanes(&mut self, width: Width, mask: Src, yes: Src, no: Src) -> Src {
        if let Some(result) = (self.as_bound(width, mask, yes, no))
            .or_else(|| self.arithmetic_under(width, mask, yes, no))
        {
            return result;
        }
        if let Some(inverse) = self.negated(mask) {
            return self.blend_lanes(width, inverse, no, yes);
        }
        let is_zero = |src| self.graph.pool.splatted(width, src) == Some(0);
        match self.isa {
            Isa::Avx2 if is_zero(no) => self.integer(Binary::And, width, mask, yes),
            Isa::Avx2 if is_zero(yes) => self.and_not(no, mask),
            Isa::Avx2 => {
                let slots = &[Out(Full), In(Full), Any(Full), In(Full)];
                self.pure(Op::plain(VEX_Vblendvps_ymm_ymm_ymmm256_ymm, slots), &[no, yes, mask])
            }
            Isa::Avx512 => {
                let code = width.choose(
                    EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32,
                    EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64,
                );
                let slots = &[Out(Full), In(Full), Any(Full), Merging];
                self.pure(Op::plain(code, slots), &[no, yes, mask])
            }
        }
    }

    pub(super) fn mask_from_bits(&mut self, bits: Src) -> Src {
        self.pure(Op::plain(VEX_Kmovw_kr_r32, &[Out(Predicate), In(Dword)]), &[bits])
    }

    pub(super) fn mask_from_scalar(&mut self, condition: Src) -> Src {
        let ones = self.int_binary(Binary::Sub, Type::I32, Src::Imm(0), condition);
        match self.isa {
            Isa::Avx2 => self.splat(Narrow, ones),
            Isa::Avx512 => self.mask_from_bits(ones),
        }
    }

    pub(super) fn widen_mask(&mut self, mask: Src) -> [Src; 2] {
        if let Some(inverse) = self.negated(mask) {
            return self.widen_mask(inverse).map(|half| self.negate(half));
        }
        if self.isa == Isa::Avx2 {
            let halves = self.extend(true, mask);
            return [halves[0], halves[1]];
        }
        let shift =
            Op::plain(VEX_Kshiftrw_kr_kr_imm8, &[Out(Predicate), In(Predicate), Slot::Byte]);
        [mask, self.pure(shift.with_byte(8), &[mask])]
    }

    pub(super) fn narrow_masks(&mut self, [low, high]: [Src; 2]) -> Src {
        if let (Some(low), Some(high)) = (self.negated(low), self.negated(high)) {
            let inverse = self.narrow_masks([low, high]);
            return self.negate(inverse);
        }
        match self.isa {
            Isa::Avx2 => self.lower_halves([low, high]),
            Isa::Avx512 => {
                self.pure(Op::plain(VEX_Kunpckbw_kr_kr_kr, PREDICATE_LOGIC), &[high, low])
            }
        }
    }

    pub(super) fn bits_of_mask(&mut self, width: Width, mask: Src) -> Src {
        let code = self.code(
            width,
            [VEX_Vmovmskps_r32_ymm, VEX_Vmovmskpd_r32_ymm],
            [VEX_Kmovw_r32_kr, VEX_Kmovb_r32_kr],
        );
        let slots: &[Slot] = self.isa.choose(&[Out(Dword), In(Full)], &[Out(Dword), In(Predicate)]);
        self.pure(Op::plain(code, slots), &[mask])
    }

    fn union(&mut self, masks: &[Src]) -> Src {
        let (first, second) = masks.split_at(masks.len() / 2);
        if first.is_empty() {
            return second[0];
        }
        let (first, second) = (self.union(first), self.union(second));
        self.combine(MaskOp::Or, first, second)
    }

    pub(super) fn test_masks(
        &mut self,
        width: Width,
        masks: &[Src],
        cold: [bool; 2],
    ) -> [BlockId; 2] {
        if self.isa == Isa::Avx2 {
            let all = self.union(masks);
            let test = Op::new(Kind::AnyLane(VEX_Vtestps_ymm_ymmm256), &[In(Full), In(Full)]);
            return self.graph.branch(test, &[all, all], cold);
        }
        let halves = [&masks[..masks.len().div_ceil(2)], &masks[masks.len() / 2..]];
        let halves = halves.map(|half| self.union(half));
        let code = width.choose(VEX_Kortestw_kr_kr, VEX_Kortestb_kr_kr);
        let test = Op::new(Kind::AnyLane(code), &[In(Predicate), In(Predicate)]);
        self.graph.branch(test, &halves, cold)
    }
}
