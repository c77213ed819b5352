//! Loads, stores and atomics.

use super::op::{Kind, Op, RAX, Size, Size::*, Slot, Slot::*};
use super::{Isa, X86};
use crate::machine::{Freedom, Place, Src, Srcs, Width, Width::*};
use anykern_core::ir::{AtomicOp, Cell};
use iced_x86::Code::*;

const INDEX: Slot = Index(Qword);

impl X86 {
    /// An instruction with this address, and its sources, which start with the address's.
    pub(super) fn addressing(&self, op: Op, place: Place, rest: &[Src]) -> (Op, Srcs) {
        let Place { base, index, scale, offset } = self.fold_offset(place);
        (Op { scale, offset, ..op }, [base, index].iter().chain(rest).copied().collect())
    }

    fn read(&mut self, op: Op, place: Place, rest: &[Src]) -> Src {
        let (op, srcs) = self.addressing(op, place, rest);
        self.graph.pinned(op, op.class(), &srcs, Freedom::Pinned)
    }

    fn write(&mut self, op: Op, place: Place, rest: &[Src]) {
        let (op, srcs) = self.addressing(op, place, rest);
        self.graph.effect(op, &srcs);
    }

    pub(super) fn read_scalar(&mut self, cell: Cell, place: Place) -> Src {
        let code = match cell.size() {
            1 => Movzx_r32_rm8,
            2 => Movzx_r32_rm16,
            4 => Mov_r32_rm32,
            _ => Mov_r64_rm64,
        };
        let load = Op::plain(code, &[Out(Int), Base, INDEX]).of_width(Width::of(cell.ty()));
        self.read(load, place, &[])
    }

    pub(super) fn write_scalar(&mut self, cell: Cell, place: Place, value: Src) {
        let store = match cell.size() {
            1 => Op::plain(Mov_rm8_r8, &[Base, INDEX, In(Size::Byte)]),
            2 => Op::plain(Mov_rm16_r16, &[Base, INDEX, In(Word)]),
            4 => Op::plain(Mov_rm32_r32, &[Base, INDEX, In(Dword)]),
            _ => Op::plain(Mov_rm64_r64, &[Base, INDEX, In(Qword)]),
        };
        self.write(store, place, &[value]);
    }

    pub(super) fn read_splat(&mut self, width: Width, place: Place) -> Src {
        let code = self.code(
            width,
            [VEX_Vbroadcastss_ymm_m32, VEX_Vbroadcastsd_ymm_m64],
            [EVEX_Vbroadcastss_zmm_k1z_xmmm32, EVEX_Vbroadcastsd_zmm_k1z_xmmm64],
        );
        self.read(Op::plain(code, &[Out(Full), Base, INDEX]), place, &[])
    }

    pub(super) fn exchange(&mut self, op: AtomicOp, width: Width, at: Place, with: Src) -> Src {
        let kind = match op {
            AtomicOp::Swap => Kind::Plain(width.choose(Xchg_rm32_r32, Xchg_rm64_r64)),
            _ => Kind::Locked(width.choose(Xadd_rm32_r32, Xadd_rm64_r64)),
        };
        let exchange = Op::new(kind, &[Base, INDEX, Update(Int)]).of_width(width);
        let (exchange, srcs) = self.addressing(exchange, at, &[with]);
        self.graph.pinned(exchange, exchange.class(), &srcs, Freedom::Effect)
    }

    pub(super) fn exchange_if(&mut self, width: Width, at: Place, expected: Src, new: Src) -> Src {
        let slots = &[FixedOut(RAX), FixedIn(RAX), Base, INDEX, In(Int)];
        let exchange = Op::new(Kind::CompareExchange, slots).of_width(width);
        let (exchange, mut srcs) = self.addressing(exchange, at, &[new]);
        srcs.insert(0, expected);
        self.graph.pinned(exchange, exchange.class(), &srcs, Freedom::Effect)
    }

    pub(super) fn read_vector(&mut self, cell: Cell, place: Place, mask: Src) -> Src {
        let [avx2, avx512] = match cell.size() {
            1 => [VEX_Vpmovzxbd_ymm_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128],
            2 => [VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256],
            4 => [VEX_Vmovups_ymm_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512],
            _ => [VEX_Vmovups_ymm_ymmm256, EVEX_Vmovupd_zmm_k1z_zmmm512],
        };
        match (self.isa, mask) {
            (Isa::Avx512, _) => {
                self.read(Op::plain(avx512, &[Out(Full), Base, INDEX, Zeroing]), place, &[mask])
            }
            (_, Src::ALL_LANES) => {
                self.read(Op::plain(avx2, &[Out(Full), Base, INDEX]), place, &[])
            }
            _ => {
                let slots = &[Out(Full), In(Full), Base, INDEX];
                let load = Op::plain(VEX_Vmaskmovps_ymm_ymm_m256, slots);
                let (load, mut srcs) = self.addressing(load, place, &[]);
                srcs.insert(0, mask);
                self.graph.pinned(load, load.class(), &srcs, Freedom::Pinned)
            }
        }
    }

    pub(super) fn write_vector(&mut self, cell: Cell, place: Place, value: Src, mask: Src) {
        if self.isa == Isa::Avx512 {
            let code = match cell.size() {
                1 => EVEX_Vpmovdb_xmmm128_k1z_zmm,
                2 => EVEX_Vpmovdw_ymmm256_k1z_zmm,
                4 => EVEX_Vmovups_zmmm512_k1z_zmm,
                _ => EVEX_Vmovupd_zmmm512_k1z_zmm,
            };
            let store = Op::plain(code, &[Base, INDEX, In(Full), Merging]);
            return self.write(store, place, &[value, mask]);
        }
        if mask != Src::ALL_LANES {
            let store = Op::plain(VEX_Vmaskmovps_m256_ymm_ymm, &[Base, INDEX, In(Full), In(Full)]);
            return self.write(store, place, &[mask, value]);
        }
        let size = cell.size() as u8;
        if size >= 4 {
            let store = Op::plain(VEX_Vmovups_ymmm256_ymm, &[Base, INDEX, In(Full)]);
            return self.write(store, place, &[value]);
        }
        // Each half packs its cells into its first `size` lanes, which are then brought together.
        let packed = self.shuffle_bytes(value, |at| (at / size * 4 + at % size) % 16);
        let size = usize::from(size);
        let lanes: Vec<_> = (0..8).map(|lane| Some(lane / size % 2 * 4 + lane % size)).collect();
        let packed = self.shuffle_lanes(Narrow, [packed; 2], &lanes);
        let code = if size == 1 { VEX_Vmovq_xmmm64_xmm } else { VEX_Vmovups_xmmm128_xmm };
        self.write(Op::plain(code, &[Base, INDEX, In(Xmm)]), place, &[packed]);
    }

    /// Arrays of the host are often aligned to 16 bytes and no more, so this stores 16 at a time.
    pub(super) fn write_round_caches(&mut self, place: Place, value: Src) {
        let [extract, store] = self.isa.choose(
            [VEX_Vextractf128_xmmm128_ymm_imm8, VEX_Vmovntps_m128_xmm],
            [EVEX_Vextractf32x4_xmmm128_k1z_zmm_imm8, EVEX_Vmovntps_m128_xmm],
        );
        for n in 0..self.isa.choose(2, 4) {
            let extract = Op::plain(extract, &[Out(Xmm), In(Full), Slot::Byte]).with_byte(n);
            let piece = if n == 0 { value } else { self.pure(extract, &[value]) };
            self.write(
                Op::plain(store, &[Base, INDEX, In(Xmm)]),
                place.plus(16 * i32::from(n)),
                &[piece],
            );
        }
        self.streams = true;
    }

    pub(super) fn read_lanes(
        &mut self,
        width: Width,
        at: Place,
        indices: &[Src],
        mask: Src,
    ) -> Src {
        const VECTOR_INDEX: Slot = Index(Full);
        if let &[index] = indices {
            let code = self.code(
                width,
                [VEX_Vgatherdps_ymm_vm32y_ymm, VEX_Vgatherqpd_ymm_vm64y_ymm],
                [EVEX_Vgatherdps_zmm_k1_vm32z, EVEX_Vgatherqpd_zmm_k1_vm64z],
            );
            let slots: &[Slot] = self.isa.choose(
                &[EarlyOut(Full), Base, VECTOR_INDEX, Any(Full), Temporary(Full)],
                &[EarlyOut(Full), Base, VECTOR_INDEX, Merging, Temporary(Predicate)],
            );
            return self.read(Op::new(Kind::Gather(code), slots), Place { index, ..at }, &[mask]);
        }
        let gather = self.isa.choose(
            Op::new(
                Kind::Gather(VEX_Vgatherqps_xmm_vm64y_xmm),
                &[EarlyOut(Half), Base, VECTOR_INDEX, Any(Full), Temporary(Half)],
            ),
            Op::new(
                Kind::Gather(EVEX_Vgatherqps_ymm_k1_vm64z),
                &[EarlyOut(Half), Base, VECTOR_INDEX, Merging, Temporary(Predicate)],
            ),
        );
        let masks = self.halves_of_mask(mask);
        let halves =
            [0, 1].map(|n| self.read(gather, Place { index: indices[n], ..at }, &[masks[n]]));
        self.concatenate(halves)
    }

    fn halves_of_mask(&mut self, mask: Src) -> [Src; 2] {
        match (mask, self.isa) {
            (Src::Imm(_), _) => [mask; 2],
            (_, Isa::Avx2) => self.halves(mask),
            (_, Isa::Avx512) => self.widen_mask(mask),
        }
    }

    pub(super) fn write_lanes(&mut self, width: Width, at: Place, indices: &[Src], with: [Src; 2]) {
        if let &[index] = indices {
            let code = width.choose(EVEX_Vscatterdps_vm32z_k1_zmm, EVEX_Vscatterqpd_vm64z_k1_zmm);
            let slots = &[Base, Index(Full), In(Full), Merging, Temporary(Predicate)];
            return self.write(Op::new(Kind::Scatter(code), slots), Place { index, ..at }, &with);
        }
        let slots = &[Base, Index(Full), In(Half), Merging, Temporary(Predicate)];
        let scatter = Op::new(Kind::Scatter(EVEX_Vscatterqps_vm64z_k1_ymm), slots);
        let (values, masks) = (self.halves(with[0]), self.halves_of_mask(with[1]));
        for (n, &index) in indices.iter().enumerate() {
            self.write(scatter, Place { index, ..at }, &[values[n], masks[n]]);
        }
    }
}
