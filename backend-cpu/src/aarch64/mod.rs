//! The AArch64 target, with NEON.
//!
//! Every instruction is one word with its registers in fixed fields, so a table of the few that we
//! need, in `code`, both encodes and spells them.

mod assembler;
mod code;
mod encode;
mod expand;
mod float;
mod form;
mod integer;
mod isa;
mod mask;
mod memory;
mod op;
mod scalar;
mod shuffle;
#[cfg(test)]
mod tests;

pub(crate) use isa::{Isa, processor_name};

use crate::machine::{
    Allocated, BlockId, Frames, Freedom, Graph, INTEGER, Line, MaskOp, Operation, Place, Pool,
    Registers, Src, Srcs, Syntax, Target, VECTOR, Width, Width::*,
};
use anykern_core::backend::DriverError;
use anykern_core::ir::{AtomicOp, Binary, Cell, Compare, Convert, Type, Unary};
use code::Code::{self, *};
use op::{Kind, Op};
use regalloc2::{PReg, PRegSet};

const VECTOR_BYTES: usize = 16;

struct Aarch64 {
    isa: Isa,
    graph: Graph<Op>,
}

impl Aarch64 {
    fn new(isa: Isa) -> Self {
        Aarch64 { isa, graph: Graph::new(Pool::new(VECTOR_BYTES)) }
    }

    fn pure(&mut self, op: Op, srcs: &[Src]) -> Src {
        self.graph.pure(op, op.class(), srcs)
    }

    fn op(&mut self, code: Code, width: Width, srcs: &[Src]) -> Src {
        self.op_with(code, width, srcs, 0)
    }

    fn op_with(&mut self, code: Code, width: Width, srcs: &[Src], immediate: i64) -> Src {
        self.pure(Op { kind: Kind::Plain(code), width, immediate }, srcs)
    }

    /// Applies instructions of one operand in turn.
    fn chain(&mut self, codes: &[Code], width: Width, a: Src) -> Src {
        codes.iter().fold(a, |a, &code| self.op(code, width, &[a]))
    }

    /// What a value was made of, if this instruction of one operand made it.
    fn operand_of(&self, code: Code, a: Src) -> Option<Src> {
        let (op, srcs) = self.graph.definition(a)?;
        (op.kind == Kind::Plain(code)).then(|| srcs[0])
    }

    fn lane(&mut self, width: Width, vector: Src, lane: i64) -> Src {
        match self.graph.pool.splatted(width, vector) {
            Some(bits) => Src::Imm(bits),
            None => self.op_with(Umov, width, &[vector], lane),
        }
    }
}

impl Target for Aarch64 {
    type Op = Op;

    const SYNTAX: Syntax = Syntax {
        comment: "//",
        preamble: "// x27 points to the constants at .Limage, which stand just before the code when it\n\
                   // runs, and x28 to the gang's frame.\n\
                   \t.arch armv8.1-a\n",
    };

    fn graph(&mut self) -> &mut Graph<Op> {
        &mut self.graph
    }

    fn registers(&self) -> Registers {
        // `assembler` and `encode` have the others, save `x18`, which is the operating system's.
        let integers = (0..16).chain(19..27).map(|number| PReg::new(number, INTEGER));
        let vectors = (0..32).map(|number| PReg::new(number, VECTOR));
        Registers {
            by_class: [integers.collect(), vectors.collect(), PRegSet::empty()],
            vector_bytes: VECTOR_BYTES,
            mask_class: VECTOR,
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
            _ => self.op(Sxtw, Wide, &[a]),
        }
    }

    fn truncate(&mut self, a: Src) -> Src {
        match a {
            Src::Imm(bits) => Src::Imm(bits & Type::I32.mask()),
            _ => self.op(Mov, Narrow, &[a]),
        }
    }

    fn split_sum(&self, a: Src) -> (Src, i16) {
        let (start, offset) = self.without_offset(Narrow, a);
        i16::try_from(offset).map_or((a, 0), |constant| (start, constant))
    }

    fn copy(&mut self, a: Src) -> Src {
        self.graph.pinned(Op::new(Kind::Plain(Mov), Wide), INTEGER, &[a], Freedom::Pinned)
    }

    fn splat(&mut self, width: Width, scalar: Src) -> Src {
        match scalar {
            Src::Imm(bits) => self.graph.splat(width, bits),
            _ => self.op(Dup, width, &[scalar]),
        }
    }

    fn first_lane(&mut self, width: Width, vector: Src) -> Src {
        self.lane(width, vector, 0)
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
        match op {
            MaskOp::And => self.and(a, b),
            MaskOp::Or => self.op(VOrr, Wide, &[a, b]),
            MaskOp::Xor => self.op(VEor, Wide, &[a, b]),
        }
    }

    fn mask_splat(&mut self, condition: Src) -> Src {
        let ones = self.int_binary(Binary::Sub, Type::I32, Src::Imm(0), condition);
        self.splat(Narrow, ones)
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

    fn branch_on_any(&mut self, _: Width, masks: &[Src], cold: [bool; 2]) -> [BlockId; 2] {
        self.test_masks(masks, cold)
    }

    fn call(&mut self, function: usize) {
        self.graph.effect(Op { kind: Kind::Call, width: Wide, immediate: function as i64 }, &[]);
    }

    fn call_native(&mut self, function: Src, offset: i32) {
        let call = Op { kind: Kind::CallNative, width: Wide, immediate: offset.into() };
        self.graph.effect(call, &[function]);
    }

    fn take_turns(&mut self) {
        self.graph.effect(Op::new(Kind::TakeTurns, Wide), &[]);
    }

    fn table_address(&mut self, table: Src) -> Src {
        self.pure(Op::constant(INTEGER), &[table])
    }

    fn load_fixed(&mut self, place: Place) -> Src {
        self.read_fixed(place)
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
        self.exchange(if op == AtomicOp::Swap { Swp } else { Ldadd }, width, place, &[operand])
    }

    fn compare_exchange(&mut self, width: Width, place: Place, expected: Src, new: Src) -> Src {
        self.exchange(Cas, width, place, &[expected, new])
    }

    fn has_cheap_masks(&self) -> bool {
        false
    }

    fn load(&mut self, cell: Cell, place: Place, mask: Src) -> Src {
        self.read_vector(cell, place, mask)
    }

    fn store(&mut self, cell: Cell, place: Place, value: Src, mask: Src) {
        self.write_vector(cell, place, value, mask);
    }

    /// Arm's cores notice by themselves that whole lines are being overwritten.
    fn stream(&mut self, place: Place, value: Src) {
        self.write_vector(Cell::I64, place, value, Src::ALL_LANES);
    }

    fn mask_constant(&mut self, width: Width, bits: u64) -> Src {
        self.graph.pool.vector(width, |lane| (bits >> lane & 1).wrapping_neg())
    }

    fn gather(&mut self, width: Width, place: Place, indices: &[Src], mask: Src) -> Src {
        self.read_lanes(width, place, indices, mask)
    }

    fn has_scatter(&self) -> bool {
        true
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
        encode::encode(self.isa, image, pool, functions, spills, frames, listing)
    }
}
