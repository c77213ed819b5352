//! Operations on vectors of integers.

use super::op::{Kind, Op, Size::*, Slot, Slot::*};
use super::{Isa, X86};
use crate::machine::{Src, Target, Width, Width::*};
use anykern_core::ir::{Binary, Compare, Unary};
use iced_x86::Code::*;

impl X86 {
    pub(super) fn integer_unary(&mut self, op: Unary, width: Width, a: Src) -> Src {
        match op {
            Unary::Not => self.with_constant(Binary::Xor, width, a, u64::MAX),
            Unary::CountOnes => self.count_ones(width, a),
            Unary::LeadingZeros if self.isa == Isa::Avx512 => self.op1(
                width.choose(EVEX_Vplzcntd_zmm_k1z_zmmm512b32, EVEX_Vplzcntq_zmm_k1z_zmmm512b64),
                a,
            ),
            Unary::LeadingZeros => {
                let smeared = (0..width.choose(5, 6)).fold(a, |bits, step| {
                    let lower = self.with_constant(Binary::ShrU, width, bits, 1 << step);
                    self.integer(Binary::Or, width, bits, lower)
                });
                let zeros = self.integer_unary(Unary::Not, width, smeared);
                self.count_ones(width, zeros)
            }
            Unary::TrailingZeros => {
                let less = self.with_constant(Binary::Add, width, a, u64::MAX);
                let zeros = self.and_not(less, a);
                self.count_ones(width, zeros)
            }
            Unary::ReverseBits => {
                let [low, high] = self.nibbles(a);
                let low = self.look_up(low, |nibble| nibble.reverse_bits());
                let high = self.look_up(high, |nibble| nibble.reverse_bits() >> 4);
                let bytes = self.integer(Binary::Or, width, low, high);
                self.shuffle_bytes(bytes, |position| position ^ (width.bytes() as u8 - 1))
            }
            _ => unreachable!("{op:?} takes a float"),
        }
    }

    fn nibbles(&mut self, a: Src) -> [Src; 2] {
        let high = self.with_constant(Binary::ShrU, Narrow, a, 4);
        [a, high].map(|bits| self.with_constant(Binary::And, Narrow, bits, 0x0f0f_0f0f))
    }

    /// The vector in which each 16 bytes are what `byte` gives for 0 to 15.
    fn byte_table(&mut self, byte: impl Fn(u8) -> u8) -> Src {
        let bytes = (0..self.isa.vector_bytes()).map(|position| byte(position as u8 % 16));
        self.graph.pool.table(bytes.collect())
    }

    fn pshufb(&mut self, table: Src, positions: Src) -> Src {
        let code = self.isa.choose(VEX_Vpshufb_ymm_ymm_ymmm256, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512);
        self.op2(code, table, positions)
    }

    fn look_up(&mut self, nibbles: Src, entry: impl Fn(u8) -> u8) -> Src {
        let table = self.byte_table(entry);
        self.pshufb(table, nibbles)
    }

    /// Rearranges each 16 bytes.
    pub(super) fn shuffle_bytes(&mut self, a: Src, source: impl Fn(u8) -> u8) -> Src {
        let positions = self.byte_table(source);
        self.pshufb(a, positions)
    }

    fn count_ones(&mut self, width: Width, a: Src) -> Src {
        let [low, high] = self.nibbles(a).map(|n| self.look_up(n, |n| n.count_ones() as u8));
        let bytes = self.integer(Binary::Add, Narrow, low, high);
        if width == Narrow {
            let sums = self.with_constant(Binary::Mul, Narrow, bytes, 0x0101_0101);
            return self.with_constant(Binary::ShrU, Narrow, sums, 24);
        }
        let zero = self.graph.splat(Wide, 0);
        let sum = self.isa.choose(VEX_Vpsadbw_ymm_ymm_ymmm256, EVEX_Vpsadbw_zmm_zmm_zmmm512);
        self.op2(sum, bytes, zero)
    }

    /// `a & !b`.
    pub(super) fn and_not(&mut self, a: Src, b: Src) -> Src {
        let code = self.isa.choose(VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32);
        self.op2(code, b, a)
    }

    pub(super) fn with_constant(&mut self, op: Binary, width: Width, a: Src, bits: u64) -> Src {
        let b = self.graph.splat(width, bits);
        self.integer(op, width, a, b)
    }

    pub(super) fn integer(&mut self, op: Binary, width: Width, a: Src, b: Src) -> Src {
        use Binary::*;
        if op == Add
            && let Some(sum) =
                self.count_under(width, a, b).or_else(|| self.count_under(width, b, a))
        {
            return sum;
        }
        let code = match (op, self.isa, width) {
            (Sub, ..) => {
                let code = self.code(
                    width,
                    [VEX_Vpsubd_ymm_ymm_ymmm256, VEX_Vpsubq_ymm_ymm_ymmm256],
                    [EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64],
                );
                return self.op2(code, a, b);
            }
            (Shl | ShrU | ShrS | RotateLeft, ..) => return self.shift_lanes(op, width, a, b),
            (Mul, _, Wide) => return self.multiply_wide(a, b),
            (MulHighU | MulHighS, ..) => return self.multiply_high(op == MulHighS, width, a, b),
            (MinU | MinS | MaxU | MaxS, Isa::Avx2, Wide) => {
                let less = if matches!(op, MinU | MaxU) { Compare::LtU } else { Compare::LtS };
                let less = self.compare(less, width.integer(), a, b);
                let (yes, no) = if matches!(op, MinU | MinS) { (a, b) } else { (b, a) };
                return self.blend(width, less, yes, no);
            }
            (Add, ..) => self.code(
                width,
                [VEX_Vpaddd_ymm_ymm_ymmm256, VEX_Vpaddq_ymm_ymm_ymmm256],
                [EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64],
            ),
            (Mul, Isa::Avx2, _) => VEX_Vpmulld_ymm_ymm_ymmm256,
            (Mul, Isa::Avx512, _) => EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32,
            (And, Isa::Avx2, _) => VEX_Vpand_ymm_ymm_ymmm256,
            (And, Isa::Avx512, _) => EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32,
            (Or, Isa::Avx2, _) => VEX_Vpor_ymm_ymm_ymmm256,
            (Or, Isa::Avx512, _) => EVEX_Vpord_zmm_k1z_zmm_zmmm512b32,
            (Xor, Isa::Avx2, _) => VEX_Vpxor_ymm_ymm_ymmm256,
            (Xor, Isa::Avx512, _) => EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32,
            (MinU, Isa::Avx2, _) => VEX_Vpminud_ymm_ymm_ymmm256,
            (MinS, Isa::Avx2, _) => VEX_Vpminsd_ymm_ymm_ymmm256,
            (MaxU, Isa::Avx2, _) => VEX_Vpmaxud_ymm_ymm_ymmm256,
            (MaxS, Isa::Avx2, _) => VEX_Vpmaxsd_ymm_ymm_ymmm256,
            (MinU, _, Narrow) => EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32,
            (MinS, _, Narrow) => EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32,
            (MaxU, _, Narrow) => EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32,
            (MaxS, _, Narrow) => EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32,
            (MinU, _, Wide) => EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64,
            (MinS, _, Wide) => EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64,
            (MaxU, _, Wide) => EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64,
            (MaxS, _, Wide) => EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64,
            (Div | DivU | DivS | RemU | RemS | Min | Max, ..) => {
                unreachable!("{op:?} has no instruction for vectors of integers")
            }
        };
        self.commutative(code, a, b)
    }

    fn shift_lanes(&mut self, op: Binary, width: Width, a: Src, amount: Src) -> Src {
        use Binary::*;
        let bits = u64::from(width.integer().bits());
        let constant = self.graph.pool.splatted(width, amount).map(|amount| amount % bits);
        if constant == Some(0) {
            return a;
        }
        let [by_constant, by_lanes] = match (op, self.isa, width) {
            (RotateLeft, Isa::Avx2, _) => return self.rotate(width, a, amount, constant),
            (ShrS, Isa::Avx2, Wide) => {
                let sign = self.graph.splat(Wide, 1 << 63);
                let sign = match constant {
                    Some(amount) => self.graph.splat(Wide, 1 << (63 - amount)),
                    None => self.shift_lanes(ShrU, Wide, sign, amount),
                };
                let shifted = self.shift_lanes(ShrU, Wide, a, amount);
                let biased = self.integer(Xor, Wide, shifted, sign);
                return self.integer(Sub, Wide, biased, sign);
            }
            (Shl, Isa::Avx2, Narrow) => [VEX_Vpslld_ymm_ymm_imm8, VEX_Vpsllvd_ymm_ymm_ymmm256],
            (Shl, Isa::Avx2, Wide) => [VEX_Vpsllq_ymm_ymm_imm8, VEX_Vpsllvq_ymm_ymm_ymmm256],
            (ShrU, Isa::Avx2, Narrow) => [VEX_Vpsrld_ymm_ymm_imm8, VEX_Vpsrlvd_ymm_ymm_ymmm256],
            (ShrU, Isa::Avx2, Wide) => [VEX_Vpsrlq_ymm_ymm_imm8, VEX_Vpsrlvq_ymm_ymm_ymmm256],
            (_, Isa::Avx2, _) => [VEX_Vpsrad_ymm_ymm_imm8, VEX_Vpsravd_ymm_ymm_ymmm256],
            (Shl, _, Narrow) => {
                [EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32]
            }
            (Shl, _, Wide) => {
                [EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64]
            }
            (ShrU, _, Narrow) => {
                [EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32]
            }
            (ShrU, _, Wide) => {
                [EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64]
            }
            (ShrS, _, Narrow) => {
                [EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32]
            }
            (ShrS, _, Wide) => {
                [EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8, EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64]
            }
            (_, _, Narrow) => {
                [EVEX_Vprold_zmm_k1z_zmmm512b32_imm8, EVEX_Vprolvd_zmm_k1z_zmm_zmmm512b32]
            }
            (_, _, Wide) => {
                [EVEX_Vprolq_zmm_k1z_zmmm512b64_imm8, EVEX_Vprolvq_zmm_k1z_zmm_zmmm512b64]
            }
        };
        if let Some(amount) = constant {
            let shift = Op::plain(by_constant, &[Out(Full), In(Full), Slot::Byte]);
            return self.pure(shift.with_byte(amount as u8), &[a]);
        }
        let amount = self.with_constant(And, width, amount, bits - 1);
        self.op2(by_lanes, a, amount)
    }

    fn rotate(&mut self, width: Width, a: Src, amount: Src, constant: Option<u64>) -> Src {
        let last = width.bytes() as u8 - 1;
        let back = match constant {
            Some(bits) if bits % 8 == 0 => {
                let by = (bits / 8) as u8;
                return self.shuffle_bytes(a, |at| at & !last | at.wrapping_sub(by) & last);
            }
            Some(bits) => self.graph.splat(width, bits.wrapping_neg()),
            None => {
                let zero = self.graph.splat(width, 0);
                self.integer(Binary::Sub, width, zero, amount)
            }
        };
        let up = self.shift_lanes(Binary::Shl, width, a, amount);
        let down = self.shift_lanes(Binary::ShrU, width, a, back);
        self.integer(Binary::Or, width, up, down)
    }

    /// The 64-bit products of the lower halves of wide lanes.
    fn multiply_halves(&mut self, signed: bool, a: Src, b: Src) -> Src {
        let code = match (signed, self.isa) {
            (false, Isa::Avx2) => VEX_Vpmuludq_ymm_ymm_ymmm256,
            (false, Isa::Avx512) => EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64,
            (true, Isa::Avx2) => VEX_Vpmuldq_ymm_ymm_ymmm256,
            (true, Isa::Avx512) => EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64,
        };
        self.commutative(code, a, b)
    }

    fn upper_half(&mut self, a: Src) -> Src {
        match self.graph.pool.splatted(Wide, a) {
            Some(bits) => self.graph.splat(Wide, bits >> 32),
            None => self.with_constant(Binary::ShrU, Wide, a, 32),
        }
    }

    /// A bound on the significant bits of wide lanes, from the instruction that made them.
    pub(super) fn significant_bits(&self, a: Src) -> u32 {
        let of_constant =
            |src| self.graph.pool.splatted(Wide, src).map_or(64, |bits| 64 - bits.leading_zeros());
        let Some((Op { kind: Kind::Plain(code), byte, .. }, srcs)) = self.graph.definition(a)
        else {
            return of_constant(a);
        };
        match code {
            VEX_Vpmovzxdq_ymm_xmmm128 | EVEX_Vpmovzxdq_zmm_k1z_ymmm256 => 32,
            VEX_Vpsrlq_ymm_ymm_imm8 | EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8 => 64 - u32::from(byte),
            VEX_Vpand_ymm_ymm_ymmm256 | EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32 => of_constant(srcs[1]),
            _ => 64,
        }
    }

    fn multiply_wide(&mut self, a: Src, b: Src) -> Src {
        let [long_a, long_b] = [a, b].map(|factor| self.significant_bits(factor) > 32);
        if self.isa == Isa::Avx512 && (long_a || long_b) {
            return self.commutative(EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64, a, b);
        }
        let mut cross = None;
        for (_, long, other) in [(long_a, a, b), (long_b, b, a)].into_iter().filter(|term| term.0) {
            let upper = self.upper_half(long);
            let term = self.multiply_halves(false, upper, other);
            cross = Some(cross.map_or(term, |sum| self.integer(Binary::Add, Wide, sum, term)));
        }
        let low = self.multiply_halves(false, a, b);
        let Some(cross) = cross else { return low };
        let cross = self.with_constant(Binary::Shl, Wide, cross, 32);
        self.integer(Binary::Add, Wide, low, cross)
    }

    fn multiply_high(&mut self, signed: bool, width: Width, a: Src, b: Src) -> Src {
        use Binary::{Add, And, Or, ShrS, Sub};
        const LOW: u64 = 0xffff_ffff;
        let (upper_a, upper_b) = (self.upper_half(a), self.upper_half(b));
        if width == Narrow {
            let even = self.multiply_halves(signed, a, b);
            let odd = self.multiply_halves(signed, upper_a, upper_b);
            let (even, odd) = (self.upper_half(even), self.with_constant(And, Wide, odd, !LOW));
            return self.integer(Or, Wide, even, odd);
        }
        let low = self.multiply_halves(false, a, b);
        let (first, carry) = (self.multiply_halves(false, upper_a, b), self.upper_half(low));
        let first = self.integer(Add, Wide, first, carry);
        let second = self.multiply_halves(false, a, upper_b);
        let carry = self.with_constant(And, Wide, first, LOW);
        let second = self.integer(Add, Wide, second, carry);
        let mut high = self.multiply_halves(false, upper_a, upper_b);
        for term in [first, second] {
            let carry = self.upper_half(term);
            high = self.integer(Add, Wide, high, carry);
        }
        for (factor, other) in [(a, b), (b, a)].into_iter().filter(|_| signed) {
            let negative = self.with_constant(ShrS, Wide, factor, 63);
            let excess = self.integer(And, Wide, negative, other);
            high = self.integer(Sub, Wide, high, excess);
        }
        high
    }
}
