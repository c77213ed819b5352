//! Arrays of which each thread has its own. All lanes of one cell lie side by side, so a uniform
//! index moves whole vectors.

use super::{Mask, Val, Vectoriser};
use crate::machine::{Place, Src, Target, Width};
use anykern_core::ir::{Address, Binary, Cell, Compare, Convert, Type};

/// Up to this many candidates, trying each beats a gather or a scatter.
const FEW: u32 = 12;

impl<T: Target> Vectoriser<'_, T> {
    /// The lanes of the cell at a scalar index.
    fn private_place(&mut self, address: &Address, index: Src) -> Place {
        let lanes = self.gang.lanes;
        let start = self.layout.memory(self.t, self.module, address.memory);
        let row = Src::Imm(u64::from(address.stride) * u64::from(lanes));
        let index = self.t.scalar_binary(Binary::Mul, Type::I64, index, row);
        Place { index, ..start.plus(address.offset.wrapping_mul(lanes) as i32) }
    }

    /// Each place that a varying index can name, with the lanes that do, if there are few.
    fn candidates(&mut self, address: &Address, len: u32) -> Option<Vec<(Place, Val)>> {
        let bytes = (len * address.cell.size()).saturating_sub(address.offset);
        let count =
            Some(bytes.div_ceil(address.stride)).filter(|count| (1..=FEW).contains(count))?;
        let places = (0..count.into()).map(|n| (self.private_place(address, Src::Imm(n)), n));
        let places: Vec<_> = places.collect();
        let ty = Width::of(address.cell.ty()).integer();
        Some(places.into_iter().map(|(place, n)| (place, Val::integer(ty, n))).collect())
    }

    /// The index, in lanes as wide as the cell's.
    fn private_index(&mut self, address: &Address) -> Val {
        let index = self.get(address.index);
        match (index.ty(), Width::of(address.cell.ty())) {
            (Type::I32, Width::Wide) => self.convert(Convert::ZeroExtend, &index, Type::I64),
            (Type::I64, Width::Narrow) => self.convert(Convert::Truncate, &index, Type::I32),
            _ => index,
        }
    }

    /// A place, and for each lane the position from there of its cell.
    fn private_cells(&mut self, address: &Address) -> (Place, Val) {
        let (index, size) = (self.private_index(address), address.cell.size());
        let row = u64::from(address.stride / size) * u64::from(self.gang.lanes);
        let first = self.binary_with(Binary::Mul, &index, row);
        let cells = self.binary(Binary::Add, &first, &Val::Affine(index.ty(), Src::Imm(0), 1));
        (Place { scale: size as u8, ..self.private_place(address, Src::Imm(0)) }, cells)
    }

    fn lanes_with_index(&mut self, address: &Address, wanted: &Val) -> Mask {
        let index = self.private_index(address);
        let same = self.compare(Compare::Eq, &index, wanted);
        self.as_mask(&same)
    }

    pub(super) fn load_private(&mut self, address: &Address, len: u32) -> Val {
        let ty = address.cell.ty();
        if let Some(index) = self.get(address.index).as_uniform() {
            let place = self.private_place(address, index);
            return self.reload(place, ty);
        }
        if let Some(candidates) = self.candidates(address, len) {
            let first = self.reload(candidates[0].0, ty);
            return candidates[1..].iter().fold(first, |others, (place, index)| {
                let (mask, val) = (self.lanes_with_index(address, index), self.reload(*place, ty));
                self.blend(&mask, &val, &others)
            });
        }
        let (place, cells) = self.private_cells(address);
        let cells = self.lanes(&cells);
        let parts = self.gather_at(Width::of(ty), place, &cells);
        self.of_lanes(ty, parts)
    }

    pub(super) fn store_private(&mut self, address: &Address, len: u32, val: &Val) {
        if let Some(index) = self.get(address.index).as_uniform() {
            let place = self.private_place(address, index);
            return self.update(place, &self.mask.clone(), val);
        }
        if let Some(candidates) = self.candidates(address, len) {
            for (place, index) in candidates {
                let mask = self.lanes_with_index(address, &index);
                let mask = self.active_where(&mask);
                self.update(place, &mask, val);
            }
            return;
        }
        let (place, cells) = self.private_cells(address);
        if self.t.has_scatter() {
            let cells = self.lanes(&cells);
            return self.scatter_at(place, &cells, val);
        }
        let cell = Cell::of(cells.ty());
        self.each_lane(&[&cells, val], |v, _, x| {
            v.t.store_scalar(cell, Place { index: x[0], ..place }, x[1])
        });
    }

    /// Writes some lanes. The others belong to this gang too, so they can be written back, which
    /// unlike a masked store lets the next load take its value from the store at once.
    fn update(&mut self, place: Place, mask: &Mask, val: &Val) {
        let old = self.reload(place, val.ty());
        let new = self.blend(mask, val, &old);
        self.spill(place, &new);
    }
}
