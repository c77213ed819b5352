//! Work that is done for one lane at a time, through the gang's frame.

use super::{Val, Vectoriser};
use crate::machine::{Exit, INTEGER, Place, Src, Srcs, Target, Width};
use anykern_core::ir::{Binary, Cell, Compare, Type, Unary};

/// The most operands of such work. One more slot holds its result.
pub(super) const MAX_OPERANDS: usize = 3;

/// The cell in which a lane is stored.
fn cell_of(ty: Type) -> Cell {
    Cell::of(Width::of(ty).integer())
}

impl<T: Target> Vectoriser<'_, T> {
    /// Writes all lanes, next to each other.
    pub(super) fn spill(&mut self, place: Place, val: &Val) {
        for (n, part) in self.lanes(val).into_iter().enumerate() {
            let place = place.plus((n * self.gang.vector_bytes) as i32);
            self.t.store(cell_of(val.ty()), place, part, Src::ALL_LANES);
        }
    }

    /// The reverse of [`spill`](Vectoriser::spill).
    pub(super) fn reload(&mut self, place: Place, ty: Type) -> Val {
        let parts = (0..self.gang.vectors(Width::of(ty))).map(|n| {
            self.t.load(
                cell_of(ty),
                place.plus((n * self.gang.vector_bytes) as i32),
                Src::ALL_LANES,
            )
        });
        let parts = parts.collect();
        self.of_lanes(ty, parts)
    }

    fn lane_in_slot(&self, slot: usize, ty: Type, lane: Src) -> Place {
        Place { index: lane, scale: cell_of(ty).size() as u8, ..self.layout.serial_slot(slot) }
    }

    /// Makes a value ready for [`read_lane`](Vectoriser::read_lane).
    fn expose(&mut self, slot: usize, val: &Val) {
        if !matches!(val, Val::Affine(..)) {
            self.spill(self.layout.serial_slot(slot), val);
        }
    }

    fn read_lane(&mut self, slot: usize, val: &Val, lane: Src) -> Src {
        let Val::Affine(ty, base, stride) = *val else {
            return self.t.load_scalar(cell_of(val.ty()), self.lane_in_slot(slot, val.ty(), lane));
        };
        if stride == 0 {
            return self.bits_of(ty, base);
        }
        let ahead =
            self.t.scalar_binary(Binary::Mul, ty, lane, Src::Imm(stride as u64 & ty.mask()));
        self.t.scalar_binary(Binary::Add, ty, base, ahead)
    }

    /// The bits of one lane.
    pub(super) fn extract(&mut self, val: &Val, lane: Src) -> Src {
        self.expose(0, val);
        self.read_lane(0, val, lane)
    }

    /// Runs `body` for each active lane in order, with its position and its operands' bits.
    pub(super) fn each_lane(
        &mut self,
        operands: &[&Val],
        body: impl FnOnce(&mut Self, Src, &[Src]),
    ) {
        operands.iter().enumerate().for_each(|(slot, val)| self.expose(slot, val));
        let all = self.active_bits();
        let header = self.t.graph().open_loop(vec![all]);
        let left = self.t.graph().param(INTEGER);
        let lane = self.t.scalar_unary(Unary::TrailingZeros, Type::I64, left);
        let scalars =
            operands.iter().enumerate().map(|(slot, val)| self.read_lane(slot, val, lane));
        let scalars: Srcs = scalars.collect();
        body(self, lane, &scalars);

        let below = self.t.scalar_binary(Binary::Sub, Type::I64, left, Src::Imm(1));
        let left = self.t.scalar_binary(Binary::And, Type::I64, below, left);
        let more = self.t.scalar_compare(Compare::Ne, Type::I64, left, Src::Imm(0));
        self.repeat_if(more, header, vec![left]);
    }

    /// As [`each_lane`](Vectoriser::each_lane), where `body` gives the bits of a result.
    pub(super) fn map_lanes(
        &mut self,
        operands: &[&Val],
        ty: Type,
        body: impl FnOnce(&mut Self, &[Src]) -> Src,
    ) -> Val {
        self.each_lane(operands, |v, lane, scalars| {
            let result = body(v, scalars);
            v.t.store_scalar(cell_of(ty), v.lane_in_slot(MAX_OPERANDS, ty, lane), result);
        });
        self.reload(self.layout.serial_slot(MAX_OPERANDS), ty)
    }

    /// Ends a loop that is tested at its bottom.
    pub(super) fn repeat_if(&mut self, condition: Src, header: usize, args: Vec<Src>) {
        let [again, done] = self.t.branch(condition, [false; 2]);
        let graph = self.t.graph();
        graph.enter(again);
        graph.exit(Exit::Jump(header, args));
        graph.close_loop();
        graph.enter(done);
    }
}
