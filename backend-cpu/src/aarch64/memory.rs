//! Loads, stores and atomics. NEON has no masked access and no gather, so those go lane by lane.

use super::Aarch64;
use super::code::Code::{self, *};
use super::encode::FRAME_BIAS;
use super::op::{Kind, Op};
use crate::machine::{Freedom, Place, Src, Srcs, Width, Width::*};
use anykern_core::ir::Cell;

/// For cells of each size: the load and the store of a scalar.
const SCALAR: [[Code; 2]; 4] = [[Ldrb, Strb], [Ldrh, Strh], [LdrW, StrW], [LdrX, StrX]];

impl Aarch64 {
    /// A place as a register and an offset. The accesses of a gang then share the register.
    pub(super) fn addressing(&mut self, place: Place) -> (Src, i64) {
        let (index, ahead) = match place.index {
            Src::Imm(bits) => (Src::Imm(0), bits as i64),
            index => self.without_offset(Wide, index),
        };
        let bias = if place.base == Src::Frame { FRAME_BIAS } else { 0 };
        let offset =
            ahead.wrapping_mul(place.scale.into()).wrapping_add(bias + i64::from(place.offset));
        if index == Src::Imm(0) {
            return (place.base, offset);
        }
        (self.op_with(AddScaled, Wide, &[place.base, index], place.scale.ilog2().into()), offset)
    }

    pub(super) fn address(&mut self, place: Place) -> Src {
        let (base, offset) = self.addressing(place);
        self.offset(Wide, base, offset)
    }

    /// An operation at a place, and its sources, which start with the address.
    fn at(&mut self, kind: Kind, width: Width, place: Place, rest: &[Src]) -> (Op, Srcs) {
        let (base, immediate) = self.addressing(place);
        (Op { kind, width, immediate }, [base].iter().chain(rest).copied().collect())
    }

    fn read(&mut self, kind: Kind, width: Width, place: Place, rest: &[Src]) -> Src {
        let (op, srcs) = self.at(kind, width, place, rest);
        self.graph.pinned(op, op.class(), &srcs, Freedom::Pinned)
    }

    fn write(&mut self, kind: Kind, width: Width, place: Place, rest: &[Src]) {
        let (op, srcs) = self.at(kind, width, place, rest);
        self.graph.effect(op, &srcs);
    }

    pub(super) fn read_fixed(&mut self, place: Place) -> Src {
        let (op, srcs) = self.at(Kind::Load(LdrX), Wide, place, &[]);
        self.pure(op, &srcs)
    }

    pub(super) fn read_scalar(&mut self, cell: Cell, place: Place) -> Src {
        self.read(Kind::Load(SCALAR[cell.size().ilog2() as usize][0]), Wide, place, &[])
    }

    pub(super) fn write_scalar(&mut self, cell: Cell, place: Place, value: Src) {
        self.write(Kind::Store(SCALAR[cell.size().ilog2() as usize][1]), Wide, place, &[value]);
    }

    pub(super) fn read_splat(&mut self, width: Width, place: Place) -> Src {
        self.read(Kind::Load(Ld1r), width, place, &[])
    }

    pub(super) fn exchange(&mut self, code: Code, width: Width, at: Place, with: &[Src]) -> Src {
        let op = Op::new(Kind::Atomic(code), width);
        let srcs: Srcs = [self.address(at)].iter().chain(with).copied().collect();
        self.graph.pinned(op, op.class(), &srcs, Freedom::Effect)
    }

    pub(super) fn read_vector(&mut self, cell: Cell, place: Place, mask: Src) -> Src {
        if mask != Src::ALL_LANES {
            let word = self.word_of(mask);
            return self.read(Kind::Gather { shift: 0 }, Width::of(cell.ty()), place, &[word]);
        }
        let (load, extensions): (_, &[Code]) = match cell.size() {
            1 => (LdrS, &[UxtlH, UxtlS]),
            2 => (LdrD, &[UxtlS]),
            _ => (LdrQ, &[]),
        };
        let cells = self.read(Kind::Load(load), Wide, place, &[]);
        self.chain(extensions, Wide, cells)
    }

    pub(super) fn write_vector(&mut self, cell: Cell, place: Place, value: Src, mask: Src) {
        if mask != Src::ALL_LANES {
            let rest = [self.word_of(mask), value];
            return self.write(Kind::Scatter { shift: 0 }, Width::of(cell.ty()), place, &rest);
        }
        let (truncations, store): (&[Code], _) = match cell.size() {
            1 => (&[XtnH, XtnB], StrS),
            2 => (&[XtnH], StrD),
            _ => (&[], StrQ),
        };
        let cells = self.chain(truncations, Wide, value);
        self.write(Kind::Store(store), Wide, place, &[cells]);
    }

    /// The shift and the first sources of a gather or a scatter.
    fn scattered(&mut self, place: Place, mask: Src) -> (u8, Srcs) {
        let start = self.address(Place { index: Src::Imm(0), ..place });
        (place.scale.ilog2() as u8, [start, self.word_of(mask)][..].into())
    }

    pub(super) fn read_lanes(
        &mut self,
        width: Width,
        at: Place,
        indices: &[Src],
        mask: Src,
    ) -> Src {
        let (shift, mut srcs) = self.scattered(at, mask);
        srcs.extend_from_slice(indices);
        let op = Op::new(Kind::Gather { shift }, width);
        self.graph.pinned(op, op.class(), &srcs, Freedom::Pinned)
    }

    pub(super) fn write_lanes(&mut self, width: Width, at: Place, indices: &[Src], with: [Src; 2]) {
        let [value, mask] = with;
        let (shift, mut srcs) = self.scattered(at, mask);
        srcs.extend([value].iter().chain(indices).copied());
        self.graph.effect(Op::new(Kind::Scatter { shift }, width), &srcs);
    }
}
