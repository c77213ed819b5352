//! Operations on vectors of floats.

use super::mask::UNORDERED;
use super::op::{Kind, Op, Size::*, Slot, Slot::*};
use super::{Isa, X86};
use crate::machine::{Src, Target, Width};
use anykern_core::ir::{Binary, Compare, Type, Unary};
use iced_x86::Code::{self, *};

/// The bits of a number, which must be exact, as a float of this width.
pub(super) fn float_bits(width: Width, number: f64) -> u64 {
    width.choose((number as f32).to_bits().into(), number.to_bits())
}

impl X86 {
    pub(super) fn float_constant(&mut self, width: Width, number: f64) -> Src {
        self.graph.splat(width, float_bits(width, number))
    }

    pub(super) fn float_unary(&mut self, op: Unary, width: Width, a: Src) -> Src {
        let sign = float_bits(width, -0.0);
        let rounding = match op {
            Unary::Neg => return self.with_constant(Binary::Xor, width, a, sign),
            Unary::Abs => return self.with_constant(Binary::And, width, a, !sign),
            Unary::Sqrt => {
                let code = self.code(
                    width,
                    [VEX_Vsqrtps_ymm_ymmm256, VEX_Vsqrtpd_ymm_ymmm256],
                    [EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er],
                );
                return self.op1(code, a);
            }
            Unary::RoundEven => 0,
            Unary::Floor => 1,
            Unary::Ceil => 2,
            Unary::Trunc => 3,
            _ => unreachable!("{op:?} is outside the capabilities, or takes an integer"),
        };
        let code = self.code(
            width,
            [VEX_Vroundps_ymm_ymmm256_imm8, VEX_Vroundpd_ymm_ymmm256_imm8],
            [
                EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae,
                EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae,
            ],
        );
        self.pure(Op::plain(code, &[Out(Full), Any(Full), Slot::Byte]).with_byte(rounding), &[a])
    }

    pub(super) fn float(&mut self, op: Binary, width: Width, a: Src, b: Src) -> Src {
        let (avx2, avx512) = match op {
            Binary::Add => (
                [VEX_Vaddps_ymm_ymm_ymmm256, VEX_Vaddpd_ymm_ymm_ymmm256],
                [EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er],
            ),
            Binary::Sub => (
                [VEX_Vsubps_ymm_ymm_ymmm256, VEX_Vsubpd_ymm_ymm_ymmm256],
                [EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er],
            ),
            Binary::Mul => (
                [VEX_Vmulps_ymm_ymm_ymmm256, VEX_Vmulpd_ymm_ymm_ymmm256],
                [EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er],
            ),
            Binary::Div => (
                [VEX_Vdivps_ymm_ymm_ymmm256, VEX_Vdivpd_ymm_ymm_ymmm256],
                [EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er],
            ),
            Binary::Min | Binary::Max => return self.extremum(op, width, a, b),
            _ => unreachable!("{op:?} takes integers"),
        };
        let code = self.code(width, avx2, avx512);
        match op {
            Binary::Add | Binary::Mul => self.commutative(code, a, b),
            _ => self.op2(code, a, b),
        }
    }

    /// The processor's minimum or maximum, which is `b` if they are equal or either is NaN.
    pub(super) fn bound(&mut self, op: Binary, width: Width, a: Src, b: Src) -> Src {
        let (avx2, avx512) = match op {
            Binary::Min => (
                [VEX_Vminps_ymm_ymm_ymmm256, VEX_Vminpd_ymm_ymm_ymmm256],
                [EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae],
            ),
            _ => (
                [VEX_Vmaxps_ymm_ymm_ymmm256, VEX_Vmaxpd_ymm_ymm_ymmm256],
                [EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae],
            ),
        };
        self.op2(self.code(width, avx2, avx512), a, b)
    }

    fn extremum(&mut self, op: Binary, width: Width, a: Src, b: Src) -> Src {
        let (a, b) = self.graph.ordered(a, b);
        if let Some(bits) = self.graph.pool.splatted(width, b) {
            let is_nan = bits & !float_bits(width, -0.0) > float_bits(width, f64::INFINITY);
            let losing_zero = float_bits(width, if op == Binary::Min { 0.0 } else { -0.0 });
            if !is_nan && bits != losing_zero {
                return self.bound(op, width, a, b);
            }
        }
        if self.isa == Isa::Avx512 {
            // `vrange` does what the IR says, once a signalling NaN has been made quiet.
            let one = self.float_constant(width, 1.0);
            let operands = [a, b].map(|x| self.float(Binary::Mul, width, x, one));
            let code = width.choose(
                EVEX_Vrangeps_zmm_k1z_zmm_zmmm512b32_imm8_sae,
                EVEX_Vrangepd_zmm_k1z_zmm_zmmm512b64_imm8_sae,
            );
            let range = Op::plain(code, &[Out(Full), In(Full), Any(Full), Slot::Byte]);
            return self.pure(range.with_byte(if op == Binary::Min { 4 } else { 5 }), &operands);
        }
        let b_is_nan = self.compare_floats(UNORDERED, width, b, b);
        let bound = self.bound(op, width, a, b);
        let bound = self.blend(width, b_is_nan, a, bound);
        // Equal operands differ at most in the sign of a zero.
        let equal = self.compare(Compare::Eq, width.choose(Type::F32, Type::F64), a, b);
        if op == Binary::Min {
            let sign = self.integer(Binary::And, width, equal, a);
            return self.integer(Binary::Or, width, bound, sign);
        }
        let sign = self.and_not(equal, a);
        self.and_not(bound, sign)
    }

    /// Refines the processor's estimate by one step of Newton's method.
    pub(super) fn inverse_root(&mut self, a: Src) -> Src {
        const WIDTH: Width = Width::Narrow;
        let estimate = self
            .op1(self.isa.choose(VEX_Vrsqrtps_ymm_ymmm256, EVEX_Vrsqrt14ps_zmm_k1z_zmmm512b32), a);
        let [half, minus_half, three_halves] =
            [0.5, -0.5, 1.5].map(|x| self.float_constant(WIDTH, x));
        let scaled = self.float(Binary::Mul, WIDTH, estimate, minus_half);
        let root = self.float(Binary::Mul, WIDTH, a, estimate);
        let factor = self.fused(WIDTH, [root, scaled, three_halves]);
        // Zero and infinity make a NaN of the factor, though their estimates are right.
        let factor = self.bound(Binary::Max, WIDTH, factor, half);
        self.float(Binary::Mul, WIDTH, estimate, factor)
    }

    /// A vector without the negation that made it, and whether there was one.
    fn unsigned(&self, width: Width, a: Src) -> (Src, bool) {
        match self.graph.definition(a) {
            Some((
                Op {
                    kind:
                        Kind::Plain(VEX_Vpxor_ymm_ymm_ymmm256 | EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32),
                    ..
                },
                srcs,
            )) if self.graph.pool.splatted(width, srcs[1]) == Some(float_bits(width, -0.0)) => {
                (srcs[0], true)
            }
            _ => (a, false),
        }
    }

    pub(super) fn fused(&mut self, width: Width, operands: [Src; 3]) -> Src {
        const SLOTS: &[Slot] = &[Update(Full), In(Full), Any(Full)];
        let [(a, minus_a), (b, minus_b), (c, minus_c)] = operands.map(|x| self.unsigned(width, x));
        let signs = 2 * usize::from(minus_a != minus_b) + usize::from(minus_c);
        let (a, b) = self.graph.ordered(a, b);
        // The result overwrites an operand, which had better be one that is not needed again.
        let (form, operands) = match self.graph.transience(c) < self.graph.transience(a) {
            true if a.reg() < b.reg() => (0, [b, a, c]),
            true => (0, [a, b, c]),
            false => (1, [c, a, b]),
        };
        let [avx2, avx512] = FUSED[form][signs];
        self.pure(Op::plain(self.code(width, avx2, avx512), SLOTS), &operands)
    }
}

/// By whether the result replaces a factor or the addend, then by the signs of the product and the
/// addend, then as [`X86::code`] chooses.
const FUSED: [[[[Code; 2]; 2]; 4]; 2] = [
    [
        [
            [VEX_Vfmadd213ps_ymm_ymm_ymmm256, VEX_Vfmadd213pd_ymm_ymm_ymmm256],
            [
                EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er,
            ],
        ],
        [
            [VEX_Vfmsub213ps_ymm_ymm_ymmm256, VEX_Vfmsub213pd_ymm_ymm_ymmm256],
            [
                EVEX_Vfmsub213ps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vfmsub213pd_zmm_k1z_zmm_zmmm512b64_er,
            ],
        ],
        [
            [VEX_Vfnmadd213ps_ymm_ymm_ymmm256, VEX_Vfnmadd213pd_ymm_ymm_ymmm256],
            [
                EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vfnmadd213pd_zmm_k1z_zmm_zmmm512b64_er,
            ],
        ],
        [
            [VEX_Vfnmsub213ps_ymm_ymm_ymmm256, VEX_Vfnmsub213pd_ymm_ymm_ymmm256],
            [
                EVEX_Vfnmsub213ps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vfnmsub213pd_zmm_k1z_zmm_zmmm512b64_er,
            ],
        ],
    ],
    [
        [
            [VEX_Vfmadd231ps_ymm_ymm_ymmm256, VEX_Vfmadd231pd_ymm_ymm_ymmm256],
            [
                EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er,
            ],
        ],
        [
            [VEX_Vfmsub231ps_ymm_ymm_ymmm256, VEX_Vfmsub231pd_ymm_ymm_ymmm256],
            [
                EVEX_Vfmsub231ps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vfmsub231pd_zmm_k1z_zmm_zmmm512b64_er,
            ],
        ],
        [
            [VEX_Vfnmadd231ps_ymm_ymm_ymmm256, VEX_Vfnmadd231pd_ymm_ymm_ymmm256],
            [
                EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vfnmadd231pd_zmm_k1z_zmm_zmmm512b64_er,
            ],
        ],
        [
            [VEX_Vfnmsub231ps_ymm_ymm_ymmm256, VEX_Vfnmsub231pd_ymm_ymm_ymmm256],
            [
                EVEX_Vfnmsub231ps_zmm_k1z_zmm_zmmm512b32_er,
                EVEX_Vfnmsub231pd_zmm_k1z_zmm_zmmm512b64_er,
            ],
        ],
    ],
];
