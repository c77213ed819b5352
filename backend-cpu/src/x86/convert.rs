//! Conversions between vectors of numbers.
//!
//! AVX2 has no conversion of unsigned or 64-bit integers. Those rest on the fact that the low bits
//! of the `f64` 2⁵² + n are the integer n.

use super::mask::ORDERED;
use super::op::{Op, Size::*, Slot, Slot::*};
use super::{Isa, X86};
use crate::machine::{Src, Srcs, Target, Width, Width::*};
use anykern_core::ir::{Binary, Compare, Convert, Type, Unary};
use iced_x86::Code::{self, *};
use smallvec::smallvec;

/// 2 to this power.
fn power(exponent: u64) -> f64 {
    f64::from_bits((1023 + exponent) << 52)
}

impl X86 {
    pub(super) fn convert_vectors(&mut self, op: Convert, from: Type, to: Type, a: &[Src]) -> Srcs {
        use Convert::*;
        use Type::*;
        let signed = matches!(op, SignExtend | FromSigned | ToSigned);
        let isa = self.isa;
        match (from, to) {
            _ if op == Bitcast => a.into(),
            (I32, I64) => self.extend(signed, a[0]),
            (I64, I32) => smallvec![self.lower_halves([a[0], a[1]])],
            (F32, F64) => self.widening(
                isa.choose(VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae),
                a[0],
            ),
            (F64, F32) => self.narrowing(
                isa.choose(VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er),
                [a[0], a[1]],
            ),
            (I32, F32) => smallvec![self.narrow_to_float(signed, a[0])],
            (I64, F64) => smallvec![self.wide_to_float(signed, a[0])],
            (I32, F64) => match (isa, signed) {
                (Isa::Avx2, true) => self.widening(VEX_Vcvtdq2pd_ymm_xmmm128, a[0]),
                (Isa::Avx2, false) => {
                    self.extend(false, a[0]).iter().map(|&x| self.wide_to_float(false, x)).collect()
                }
                (_, true) => self.widening(EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er, a[0]),
                (_, false) => self.widening(EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er, a[0]),
            },
            (I64, F32) => match (isa, signed) {
                (Isa::Avx2, _) => {
                    let exact = [a[0], a[1]].map(|x| {
                        let shortened = self.round_to_odd(signed, x);
                        self.wide_to_float(signed, shortened)
                    });
                    self.convert_vectors(Float, F64, F32, &exact)
                }
                (_, true) => self.narrowing(EVEX_Vcvtqq2ps_ymm_k1z_zmmm512b64_er, [a[0], a[1]]),
                (_, false) => self.narrowing(EVEX_Vcvtuqq2ps_ymm_k1z_zmmm512b64_er, [a[0], a[1]]),
            },
            (F32, I32) | (F64, I64) => smallvec![self.saturate(signed, Width::of(to), a[0])],
            (F32, I64) => {
                let wide = self.convert_vectors(Float, F32, F64, a);
                wide.iter().map(|&x| self.saturate(signed, Wide, x)).collect()
            }
            (F64, I32) => self.wide_float_to_narrow(signed, [a[0], a[1]]),
            _ => unreachable!("{op:?} does not take {from:?} to {to:?}"),
        }
    }

    /// The two halves of a vector, each in the lower half of a register.
    pub(super) fn halves(&mut self, a: Src) -> [Src; 2] {
        let code = self
            .isa
            .choose(VEX_Vextracti128_xmmm128_ymm_imm8, EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8);
        [a, self.pure(Op::plain(code, &[Out(Half), In(Full), Slot::Byte]).with_byte(1), &[a])]
    }

    /// The reverse of [`halves`](X86::halves).
    pub(super) fn concatenate(&mut self, halves: [Src; 2]) -> Src {
        let code = self.isa.choose(
            VEX_Vinserti128_ymm_ymm_xmmm128_imm8,
            EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8,
        );
        let insert = Op::plain(code, &[Out(Full), In(Full), Any(Half), Slot::Byte]);
        self.pure(insert.with_byte(1), &halves)
    }

    fn widening(&mut self, code: Code, a: Src) -> Srcs {
        let widen = Op::plain(code, &[Out(Full), Any(Half)]);
        self.halves(a).iter().map(|&half| self.pure(widen, &[half])).collect()
    }

    fn narrowing(&mut self, code: Code, a: [Src; 2]) -> Srcs {
        let halves = a.map(|x| self.pure(Op::plain(code, &[Out(Half), Any(Full)]), &[x]));
        smallvec![self.concatenate(halves)]
    }

    pub(super) fn extend(&mut self, signed: bool, a: Src) -> Srcs {
        let code = match signed {
            true => self.isa.choose(VEX_Vpmovsxdq_ymm_xmmm128, EVEX_Vpmovsxdq_zmm_k1z_ymmm256),
            false => self.isa.choose(VEX_Vpmovzxdq_ymm_xmmm128, EVEX_Vpmovzxdq_zmm_k1z_ymmm256),
        };
        self.widening(code, a)
    }

    fn narrow_to_float(&mut self, signed: bool, a: Src) -> Src {
        match (self.isa, signed) {
            (Isa::Avx512, true) => self.op1(EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er, a),
            (Isa::Avx512, false) => self.op1(EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er, a),
            (Isa::Avx2, true) => self.op1(VEX_Vcvtdq2ps_ymm_ymmm256, a),
            (Isa::Avx2, false) => {
                let high = self.with_constant(Binary::ShrU, Narrow, a, 16);
                let low = self.with_constant(Binary::And, Narrow, a, 0xffff);
                let [high, low] = [high, low].map(|x| self.narrow_to_float(true, x));
                let scale = self.float_constant(Narrow, power(16));
                self.fused(Narrow, [high, scale, low])
            }
        }
    }

    fn wide_to_float(&mut self, signed: bool, a: Src) -> Src {
        match (self.isa, signed) {
            (Isa::Avx512, true) => return self.op1(EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er, a),
            (Isa::Avx512, false) => return self.op1(EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er, a),
            (Isa::Avx2, _) => {}
        }
        let unit = self.float_constant(Wide, power(52));
        if self.significant_bits(a) <= 52 {
            let biased = self.integer(Binary::Or, Wide, a, unit);
            return self.float(Binary::Sub, Wide, biased, unit);
        }
        let low = self.with_constant(Binary::And, Wide, a, 0xffff_ffff);
        let low = self.integer(Binary::Or, Wide, low, unit);
        // Flipping the sign bit adds 2⁶³. Only the last addition rounds.
        let (flip, excess) = if signed { (1 << 31, power(63)) } else { (0, 0.0) };
        let high = self.with_constant(Binary::ShrU, Wide, a, 32);
        let high = self.with_constant(Binary::Xor, Wide, high, power(84).to_bits() | flip);
        let biases = self.float_constant(Wide, power(84) + excess + power(52));
        let high = self.float(Binary::Sub, Wide, high, biases);
        self.float(Binary::Add, Wide, high, low)
    }

    /// An integer that an `f64` holds exactly, and that rounds to the same `f32` as `a`.
    fn round_to_odd(&mut self, signed: bool, a: Src) -> Src {
        const DROPPED: u64 = 0x7ff;
        let dropped = self.with_constant(Binary::And, Wide, a, DROPPED);
        let sticky = self.with_constant(Binary::Add, Wide, dropped, DROPPED);
        let marked = self.integer(Binary::Or, Wide, a, sticky);
        let rounded = self.with_constant(Binary::And, Wide, marked, !DROPPED);
        let shifted = self.with_constant(Binary::Add, Wide, a, u64::from(signed) << 52);
        let limit = self.graph.splat(Wide, 1 << 53);
        let exact = self.compare(Compare::LtU, Type::I64, shifted, limit);
        self.blend(Wide, exact, a, rounded)
    }

    /// Replaces NaN by zero, and for unsigned results negative numbers too.
    fn floor_of_range(&mut self, signed: bool, width: Width, a: Src) -> Src {
        let zero = self.graph.splat(width, 0);
        if !signed {
            return self.bound(Binary::Max, width, a, zero);
        }
        let is_number = self.compare_floats(ORDERED, width, a, a);
        self.blend(width, is_number, a, zero)
    }

    /// Converts to the integer of the same width.
    fn saturate(&mut self, signed: bool, width: Width, a: Src) -> Src {
        let a = self.floor_of_range(signed, width, a);
        // Out of range, the signed instructions give the minimum and the unsigned ones the maximum.
        let integer = match (self.isa, width, signed) {
            (Isa::Avx512, Narrow, false) => {
                return self.op1(EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae, a);
            }
            (Isa::Avx512, Wide, false) => {
                return self.op1(EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae, a);
            }
            (Isa::Avx512, Narrow, true) => self.op1(EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae, a),
            (Isa::Avx512, Wide, true) => self.op1(EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae, a),
            (Isa::Avx2, Narrow, true) => self.op1(VEX_Vcvttps2dq_ymm_ymmm256, a),
            (Isa::Avx2, Narrow, false) => {
                let half = self.float_constant(Narrow, power(31));
                let above = self.float(Binary::Sub, Narrow, a, half);
                let [low, above] = [a, above].map(|x| self.op1(VEX_Vcvttps2dq_ymm_ymmm256, x));
                let overflowed = self.with_constant(Binary::ShrS, Narrow, low, 31);
                let above = self.integer(Binary::And, Narrow, above, overflowed);
                self.integer(Binary::Or, Narrow, low, above)
            }
            (Isa::Avx2, Wide, _) => self.wide_float_to_wide(signed, a),
        };
        let bits = u64::from(width.integer().bits()) - u64::from(signed);
        let limit = self.float_constant(width, power(bits));
        let fits = self.compare(Compare::Lt, width.choose(Type::F32, Type::F64), a, limit);
        let maximum = self.graph.splat(width, u64::MAX >> (64 - bits));
        self.blend(width, fits, integer, maximum)
    }

    /// Right for all numbers below the top of the range.
    fn wide_float_to_wide(&mut self, signed: bool, mut a: Src) -> Src {
        if signed {
            let minimum = self.float_constant(Wide, -power(63));
            a = self.bound(Binary::Max, Wide, a, minimum);
        }
        let whole = self.float_unary(Unary::Trunc, Wide, a);
        let [down, up] = [1.0 / power(32), -power(32)].map(|x| self.float_constant(Wide, x));
        let high = self.float(Binary::Mul, Wide, whole, down);
        let high = self.float_unary(Unary::Floor, Wide, high);
        let low = self.fused(Wide, [high, up, whole]);
        let [high, low] = [high, low].map(|x| self.low_bits_of_whole(x));
        let high = self.with_constant(Binary::Shl, Wide, high, 32);
        let low = self.with_constant(Binary::And, Wide, low, 0xffff_ffff);
        self.integer(Binary::Or, Wide, high, low)
    }

    /// A wide lane whose lower half is that of a whole number of magnitude under 2⁵¹.
    fn low_bits_of_whole(&mut self, a: Src) -> Src {
        let bias = self.float_constant(Wide, power(52) + power(51));
        self.float(Binary::Add, Wide, a, bias)
    }

    fn wide_float_to_narrow(&mut self, signed: bool, a: [Src; 2]) -> Srcs {
        let maximum = self.float_constant(Wide, power(32 - u64::from(signed)) - 1.0);
        let a = a.map(|x| {
            let x = self.floor_of_range(signed, Wide, x);
            self.bound(Binary::Min, Wide, x, maximum)
        });
        match (self.isa, signed) {
            (Isa::Avx512, true) => self.narrowing(EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae, a),
            (Isa::Avx512, false) => self.narrowing(EVEX_Vcvttpd2udq_ymm_k1z_zmmm512b64_sae, a),
            (Isa::Avx2, true) => self.narrowing(VEX_Vcvttpd2dq_xmm_ymmm256, a),
            (Isa::Avx2, false) => {
                let integers = a.map(|x| {
                    let whole = self.float_unary(Unary::Trunc, Wide, x);
                    self.low_bits_of_whole(whole)
                });
                smallvec![self.lower_halves(integers)]
            }
        }
    }
}
