//! The x86-64 target, with AVX2 or AVX-512.

mod assembler;
mod convert;
mod encode;
mod float;
mod integer;
mod isa;
mod mask;
mod memory;
mod op;
mod scalar;
mod shuffle;
mod syntax;

pub(crate) use isa::{Isa, processor_name};

use crate::machine::{
    Allocated, BlockId, Frames, Freedom, Graph, INTEGER, Line, MaskOp, PREDICATE, Place, Pool,
    Registers, Src, Srcs, Syntax, Target, VECTOR, Width,
};
use anykern_core::backend::DriverError;
use anykern_core::ir::{AtomicOp, Binary, Cell, Compare, Convert, Type, Unary};
use iced_x86::Code::{self, *};
use op::{Kind, Op, Size::*, Slot::*};
use regalloc2::PReg;

struct X86 {
    isa: Isa,
    graph: Graph<Op>,
    /// Whether any store goes round the caches, and so needs a fence.
    streams: bool,
}

impl X86 {
    fn new(isa: Isa) -> Self {
        assembler::prepare();
        X86 { isa, graph: Graph::new(Pool::new(isa.vector_bytes())), streams: false }
    }

    /// Chooses by the instruction set, and then by the width of a lane.
    fn code(&self, width: Width, avx2: [Code; 2], avx512: [Code; 2]) -> Code {
        let [narrow, wide] = self.isa.choose(avx2, avx512);
        width.choose(narrow, wide)
    }

    fn pure(&mut self, op: Op, srcs: &[Src]) -> Src {
        self.graph.pure(op, op.class(), srcs)
    }

    fn op1(&mut self, code: Code, a: Src) -> Src {
        self.pure(Op::plain(code, &[Out(Full), Any(Full)]), &[a])
    }

    fn op2(&mut self, code: Code, a: Src, b: Src) -> Src {
        self.pure(Op::plain(code, &[Out(Full), In(Full), Any(Full)]), &[a, b])
    }

    fn commutative(&mut self, code: Code, a: Src, b: Src) -> Src {
        let (a, b) = self.graph.ordered(a, b);
        self.op2(code, a, b)
    }
}

impl Target for X86 {
    type Op = Op;

    const SYNTAX: Syntax = Syntax { comment: "#", preamble: "\t.intel_syntax noprefix\n" };

    fn graph(&mut self) -> &mut Graph<Op> {
        &mut self.graph
    }

    fn registers(&self) -> Registers {
        // Not rsp and rbp, nor k0, which cannot be a write mask.
        let integers = (0..4).chain(6..16).map(|number| PReg::new(number, INTEGER));
        let vectors = (0..self.isa.choose(16, 32)).map(|number| PReg::new(number, VECTOR));
        let predicates = (1..8).map(|number| PReg::new(number, PREDICATE));
        Registers {
            by_class: [integers.collect(), vectors.collect(), predicates.collect()],
            vector_bytes: self.isa.vector_bytes(),
            mask_class: self.isa.choose(VECTOR, PREDICATE),
        }
    }

    fn scalar_unary(&mut self, op: Unary, ty: Type, a: Src) -> Src {
        self.int_unary(op, ty, a)
    }

    fn scalar_binary(&mut self, op: Binary, ty: Type, a: Src, b: Src) -> Src {
        self.int_binary(op, ty, a, b)
    }

    fn scalar_compare(&mut self, op: Compare, ty: Type, a: Src, b: Src) -> Src {
        self.int_compare(op, ty, a, b)
    }

    fn scalar_select(&mut self, condition: Src, yes: Src, no: Src) -> Src {
        self.int_select(condition, yes, no)
    }

    fn sign_extend(&mut self, a: Src) -> Src {
        match a {
            Src::Imm(bits) => Src::Imm(i64::from(bits as i32) as u64),
            _ => self.pure(Op::plain(Movsxd_r64_rm32, &[Out(Qword), Any(Dword)]), &[a]),
        }
    }

    fn truncate(&mut self, a: Src) -> Src {
        match a {
            Src::Imm(bits) => Src::Imm(bits & Type::I32.mask()),
            _ => self.pure(Op::plain(Mov_r32_rm32, &[Out(Dword), Any(Dword)]), &[a]),
        }
    }

    fn split_sum(&self, a: Src) -> (Src, i16) {
        match self.graph.definition(a) {
            Some((Op { kind: Kind::Plain(Lea_r32_m), offset, .. }, srcs))
                if srcs[1] == Src::Imm(0) =>
            {
                i16::try_from(offset).map_or((a, 0), |constant| (srcs[0], constant))
            }
            _ => (a, 0),
        }
    }

    fn copy(&mut self, a: Src) -> Src {
        self.graph.pinned(
            Op::plain(Mov_r64_rm64, &[Out(Qword), Any(Qword)]),
            INTEGER,
            &[a],
            Freedom::Pinned,
        )
    }

    fn splat(&mut self, width: Width, scalar: Src) -> Src {
        if let Src::Imm(bits) = scalar {
            return self.graph.splat(width, bits);
        }
        if self.isa == Isa::Avx512 {
            let code = width.choose(EVEX_Vpbroadcastd_zmm_k1z_r32, EVEX_Vpbroadcastq_zmm_k1z_r64);
            return self.pure(Op::plain(code, &[Out(Full), In(Int)]).of_width(width), &[scalar]);
        }
        let code = width.choose(VEX_Vmovd_xmm_rm32, VEX_Vmovq_xmm_rm64);
        let lane = self.pure(Op::plain(code, &[Out(Xmm), Any(Int)]).of_width(width), &[scalar]);
        let code = width.choose(VEX_Vpbroadcastd_ymm_xmmm32, VEX_Vpbroadcastq_ymm_xmmm64);
        self.pure(Op::plain(code, &[Out(Full), Any(Xmm)]), &[lane])
    }

    fn first_lane(&mut self, width: Width, vector: Src) -> Src {
        if let Some(bits) = self.graph.pool.splatted(width, vector) {
            return Src::Imm(bits);
        }
        let code = self.code(
            width,
            [VEX_Vmovd_rm32_xmm, VEX_Vmovq_rm64_xmm],
            [EVEX_Vmovd_rm32_xmm, EVEX_Vmovq_rm64_xmm],
        );
        self.pure(Op::plain(code, &[Out(Int), In(Xmm)]).of_width(width), &[vector])
    }

    fn unary(&mut self, op: Unary, ty: Type, a: Src) -> Src {
        match ty.is_float() {
            true => self.float_unary(op, Width::of(ty), a),
            false => self.integer_unary(op, Width::of(ty), a),
        }
    }

    fn binary(&mut self, op: Binary, ty: Type, a: Src, b: Src) -> Src {
        match ty.is_float() {
            true => self.float(op, Width::of(ty), a, b),
            false => self.integer(op, Width::of(ty), a, b),
        }
    }

    fn fma(&mut self, width: Width, operands: [Src; 3]) -> Src {
        self.fused(width, operands)
    }

    fn approximate_inverse_root(&mut self, a: Src) -> Src {
        self.inverse_root(a)
    }

    fn compare(&mut self, op: Compare, ty: Type, a: Src, b: Src) -> Src {
        self.compare_lanes(op, ty, a, b)
    }

    fn blend(&mut self, width: Width, mask: Src, yes: Src, no: Src) -> Src {
        self.blend_lanes(width, mask, yes, no)
    }

    fn convert(&mut self, op: Convert, from: Type, to: Type, vectors: &[Src]) -> Srcs {
        self.convert_vectors(op, from, to, vectors)
    }

    fn shuffle(&mut self, width: Width, vectors: [Src; 2], lanes: &[Option<usize>]) -> Src {
        self.shuffle_lanes(width, vectors, lanes)
    }

    fn mask_not(&mut self, a: Src) -> Src {
        self.negate(a)
    }

    fn mask_binary(&mut self, op: MaskOp, a: Src, b: Src) -> Src {
        self.combine(op, a, b)
    }

    fn mask_splat(&mut self, condition: Src) -> Src {
        self.mask_from_scalar(condition)
    }

    fn mask_widen(&mut self, narrow: Src) -> [Src; 2] {
        self.widen_mask(narrow)
    }

    fn mask_narrow(&mut self, wide: [Src; 2]) -> Src {
        self.narrow_masks(wide)
    }

    fn mask_bits(&mut self, width: Width, mask: Src) -> Src {
        self.bits_of_mask(width, mask)
    }

    fn branch(&mut self, condition: Src, cold: [bool; 2]) -> [BlockId; 2] {
        self.branch_on(condition, cold)
    }

    fn branch_on_any(&mut self, width: Width, masks: &[Src], cold: [bool; 2]) -> [BlockId; 2] {
        self.test_masks(width, masks, cold)
    }

    fn call(&mut self, function: usize) {
        self.graph.effect(Op { offset: function as i32, ..Op::new(Kind::Call, &[]) }, &[]);
    }

    fn call_native(&mut self, function: Src, offset: i32) {
        let call = Op { offset, ..Op::new(Kind::CallNative, &[FixedIn(op::RAX)]) };
        self.graph.effect(call, &[function]);
    }

    fn take_turns(&mut self) {
        self.graph.effect(Op::new(Kind::TakeTurns, &[]), &[]);
    }

    fn table_address(&mut self, table: Src) -> Src {
        self.pure(Op::plain(Lea_r64_m, &[Out(Qword), Constant]), &[table])
    }

    fn load_fixed(&mut self, place: Place) -> Src {
        let load = Op::plain(Mov_r64_rm64, &[Out(Qword), Base, Index(Qword)]);
        let (load, srcs) = self.addressing(load, place, &[]);
        self.pure(load, &srcs)
    }

    fn load_scalar(&mut self, cell: Cell, place: Place) -> Src {
        self.read_scalar(cell, place)
    }

    fn store_scalar(&mut self, cell: Cell, place: Place, value: Src) {
        self.write_scalar(cell, place, value);
    }

    fn load_splat(&mut self, width: Width, place: Place) -> Src {
        self.read_splat(width, place)
    }

    fn atomic(&mut self, op: AtomicOp, width: Width, place: Place, operand: Src) -> Src {
        self.exchange(op, width, place, operand)
    }

    fn compare_exchange(&mut self, width: Width, place: Place, expected: Src, new: Src) -> Src {
        self.exchange_if(width, place, expected, new)
    }

    fn has_cheap_masks(&self) -> bool {
        self.isa == Isa::Avx512
    }

    fn load(&mut self, cell: Cell, place: Place, mask: Src) -> Src {
        self.read_vector(cell, place, mask)
    }

    fn store(&mut self, cell: Cell, place: Place, value: Src, mask: Src) {
        self.write_vector(cell, place, value, mask);
    }

    fn stream(&mut self, place: Place, value: Src) {
        self.write_round_caches(place, value);
    }

    fn mask_constant(&mut self, width: Width, bits: u64) -> Src {
        match self.isa {
            Isa::Avx2 => self.graph.pool.vector(width, |lane| (bits >> lane & 1).wrapping_neg()),
            Isa::Avx512 => self.mask_from_bits(Src::Imm(bits)),
        }
    }

    fn gather(&mut self, width: Width, place: Place, indices: &[Src], mask: Src) -> Src {
        self.read_lanes(width, place, indices, mask)
    }

    fn has_scatter(&self) -> bool {
        self.isa == Isa::Avx512
    }

    fn scatter(&mut self, width: Width, place: Place, indices: &[Src], value: Src, mask: Src) {
        self.write_lanes(width, place, indices, [value, mask]);
    }

    fn encode(
        &self,
        image: Vec<u8>,
        pool: usize,
        functions: &[Allocated<Op>],
        spills: &[usize],
        frames: Frames,
        listing: Option<&mut Vec<Line>>,
    ) -> Result<Vec<u8>, DriverError> {
        encode::encode(self, image, pool, functions, spills, frames, listing)
    }
}
