//! Moves lanes within and between vectors.

use super::op::{Op, Size::*, Slot, Slot::*};
use super::{Isa, X86};
use crate::machine::{Src, Width, Width::*};
use iced_x86::Code::{self, *};

impl X86 {
    pub(super) fn shuffle_lanes(
        &mut self,
        width: Width,
        vectors: [Src; 2],
        lanes: &[Option<usize>],
    ) -> Src {
        if self.isa == Isa::Avx2
            && let Some(result) = self.zip_or_unzip(width, vectors, lanes)
        {
            return result;
        }
        // Everything moves as narrow lanes.
        let (parts, count) = (width.choose(1, 2), self.isa.vector_bytes() / 4);
        let source = |lane: usize| lanes[lane / parts].map_or(lane, |at| at * parts + lane % parts);
        let positions = self.graph.pool.vector(Narrow, |lane| source(lane) as u64);
        let permute =
            self.isa.choose(VEX_Vpermd_ymm_ymm_ymmm256, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32);
        let [low, high] = vectors;
        if low == high {
            return self.op2(permute, positions, low);
        }
        if self.isa == Isa::Avx512 {
            let permute = Op::plain(
                EVEX_Vpermt2d_zmm_k1z_zmm_zmmm512b32,
                &[Update(Full), In(Full), Any(Full)],
            );
            return self.pure(permute, &[low, positions, high]);
        }
        let moved = [0, 1].map(|n| {
            let stays =
                (0..count).all(|lane| source(lane) / count != n || source(lane) % count == lane);
            if stays { vectors[n] } else { self.op2(permute, positions, vectors[n]) }
        });
        let from_high = (0..count).filter(|&lane| source(lane) >= count).map(|lane| 1 << lane);
        self.steered(VEX_Vpblendd_ymm_ymm_ymmm256_imm8, moved, from_high.sum())
    }

    /// An instruction of two vectors and a byte.
    fn steered(&mut self, code: Code, vectors: [Src; 2], byte: u8) -> Src {
        self.pure(
            Op::plain(code, &[Out(Full), In(Full), Any(Full), Slot::Byte]).with_byte(byte),
            &vectors,
        )
    }

    /// AVX2 has shorter ways to take every other lane, and to interleave two vectors.
    fn zip_or_unzip(
        &mut self,
        width: Width,
        [a, b]: [Src; 2],
        lanes: &[Option<usize>],
    ) -> Option<Src> {
        let count = lanes.len();
        let is = |source: &dyn Fn(usize) -> usize| {
            (0..count).all(|lane| lanes[lane] == Some(source(lane)))
        };
        if let Some(odd) = (0..2).find(|odd| is(&|lane| 2 * lane + odd)) {
            let chosen =
                width.choose([0b10_00_10_00, 0b11_01_11_01], [0b01_00_01_00, 0b11_10_11_10]);
            let crossed = self.steered(VEX_Vshufps_ymm_ymm_ymmm256_imm8, [a, b], chosen[odd]);
            let uncross =
                Op::plain(VEX_Vpermq_ymm_ymmm256_imm8, &[Out(Full), Any(Full), Slot::Byte]);
            return Some(self.pure(uncross.with_byte(0b11_01_10_00), &[crossed]));
        }
        let upper =
            (0..2).find(|upper| is(&|lane| lane % 2 * count + (upper * count + lane) / 2))?;
        let codes = width.choose(
            [VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256],
            [VEX_Vunpcklpd_ymm_ymm_ymmm256, VEX_Vunpckhpd_ymm_ymm_ymmm256],
        );
        let quarters = codes.map(|code| self.op2(code, a, b));
        Some(self.steered(VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, quarters, [0x20, 0x31][upper]))
    }

    /// The lower half of each wide lane of two vectors.
    pub(super) fn lower_halves(&mut self, vectors: [Src; 2]) -> Src {
        let lanes: Vec<_> = (0..self.isa.vector_bytes() / 4).map(|lane| Some(2 * lane)).collect();
        self.shuffle_lanes(Narrow, vectors, &lanes)
    }
}
