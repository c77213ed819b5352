//! Loads and stores of the memories that threads share.
//!
//! A uniform index is one scalar access. One that follows a line with a short stride moves whole
//! vectors. All others gather and scatter.

use super::value::Line;
use super::{Val, Vectoriser};
use crate::analysis::{Role, Shape};
use crate::machine::{Place, Src, Srcs, Target, Width};
use anykern_core::ir::{Address, Binary, Cell, Compare, Convert, Space, Type};

/// The most cells from one lane's to the next, for which whole vectors beat a gather.
const WIDEST_STEP: i64 = 8;

/// Cells at equal distances.
#[derive(Clone, Copy)]
struct Run {
    /// Where the cell of lane 0 is, or would be.
    place: Place,
    /// In cells.
    step: i64,
}

impl<T: Target> Vectoriser<'_, T> {
    fn is_global(&self, address: &Address) -> bool {
        matches!(self.module.memory(address.memory).space, Space::Global { .. })
    }

    /// The cell with index zero.
    fn origin(&mut self, address: &Address) -> Place {
        let start = self.layout.memory(self.t, self.module, address.memory);
        match i16::try_from(address.offset) {
            Ok(offset) => start.plus(offset.into()),
            Err(_) => self.moved(start, address.offset.into()),
        }
    }

    fn moved(&mut self, place: Place, bytes: u64) -> Place {
        Place {
            base: self.t.scalar_binary(Binary::Add, Type::I64, place.base, Src::Imm(bytes)),
            ..place
        }
    }

    /// The cell at a scalar index.
    pub(super) fn place(&mut self, address: &Address, index: Src) -> Place {
        let (scale, factor) = split_stride(address.stride);
        let index = self.t.scalar_binary(Binary::Mul, Type::I64, index, Src::Imm(factor));
        Place { index, scale, ..self.origin(address) }
    }

    /// The run that an access follows, if whole vectors can serve, and the scalar test for that.
    fn run(&mut self, address: &Address, stores: bool) -> Option<(Run, Src)> {
        let (index, size) = (self.get(address.index), address.cell.size());
        let mut line = index.line()?;
        let step = line.stride.checked_mul((address.stride / size).into())?;
        let (full, cheap_masks) = (self.mask.is_full(), self.t.has_cheap_masks());
        let served = match step {
            0 => true,
            1 => full || cheap_masks || size >= 4,
            -1 => full && size >= 4,
            _ => {
                full && size >= 4
                    && step.unsigned_abs() <= WIDEST_STEP as u64
                    && (cheap_masks || !stores)
            }
        };
        if !served {
            return None;
        }
        // An inactive lane 0 may have wrapped below zero. Only a global memory is so long that an
        // active lane could be up there too.
        if index.ty() == Type::I32 && step != 0 {
            line = match self.is_global(address) {
                true => self.unwrapped(address.index, false)?,
                false if full => line,
                false => Line { base: self.t.sign_extend(line.base), ..line },
            };
        }
        Some((Run { place: self.place(address, line.base), step }, line.holds))
    }

    pub(super) fn load(&mut self, address: &Address) -> Val {
        if let Space::Private { len, .. } = self.module.memory(address.memory).space {
            return self.load_private(address, len);
        }
        let cell = address.cell;
        if let Some(index) = self.get(address.index).as_uniform() {
            let place = self.place(address, index);
            return self.load_uniform(cell, place);
        }
        let Some((run, holds)) = self.run(address, false) else { return self.gather(address) };
        self.usually(holds, |v| vec![v.load_run(cell, run)], |v| vec![v.gather(address)]).remove(0)
    }

    pub(super) fn store(&mut self, address: &Address, val: &Val) {
        if let Space::Private { len, .. } = self.module.memory(address.memory).space {
            return self.store_private(address, len, val);
        }
        let Some((run, holds)) = self.run(address, true) else { return self.scatter(address, val) };
        self.usually(
            holds,
            |v| (v.store_run(address, run, val), Vec::new()).1,
            |v| (v.scatter(address, val), Vec::new()).1,
        );
    }

    fn load_uniform(&mut self, cell: Cell, place: Place) -> Val {
        let ty = cell.ty();
        match ty.is_float() {
            true => Val::uniform(ty, self.t.load_splat(Width::of(ty), place)),
            false => Val::uniform(ty, self.t.load_scalar(cell, place)),
        }
    }

    fn load_run(&mut self, cell: Cell, run: Run) -> Val {
        let width = Width::of(cell.ty());
        if run.step == 0 {
            let val = self.load_uniform(cell, run.place);
            return self.in_shape(val, Shape::Varying);
        }
        let parts = self.active(width).into_iter().enumerate().map(|(part, mask)| {
            let mut vector = None;
            for (place, cells) in self.windows(cell, run, part) {
                let loaded = self.t.load(cell, place, mask);
                vector = Some(if run.step == 1 {
                    loaded
                } else {
                    self.t.pick(width, vector, loaded, &cells)
                });
            }
            vector.expect("a vector has lanes")
        });
        Val::Lanes(cell.ty(), parts.collect(), None)
    }

    fn store_run(&mut self, address: &Address, run: Run, val: &Val) {
        let (cell, width) = (address.cell, Width::of(address.cell.ty()));
        if run.step == 0 {
            let lane = self.first_active_lane();
            let bits = self.extract(val, lane);
            return self.t.store_scalar(cell, run.place, bits);
        }
        let (vectors, masks) = (self.lanes(val), self.active(width));
        let store = |v: &mut Self, masks: &[Src]| {
            for (part, (&vector, &mask)) in vectors.iter().zip(masks).enumerate() {
                for (place, cells) in v.windows(cell, run, part) {
                    let (vector, mask) = if run.step == 1 {
                        (vector, mask)
                    } else {
                        v.spread(width, vector, &cells)
                    };
                    v.t.store(cell, place, vector, mask);
                }
            }
            Vec::new()
        };
        let whole_lines = self.mask.is_full() && run.step == 1 && cell.size() >= 4;
        if whole_lines && self.layout.roles[address.memory.index()] == Role::Overwritten {
            let streams = self.may_stream(address, run.place);
            let arms = self.branch(streams, [false; 2]);
            let stream = |v: &mut Self| {
                for (part, &vector) in vectors.iter().enumerate() {
                    v.t.stream(run.place.plus((part * v.gang.vector_bytes) as i32), vector);
                }
                Vec::new()
            };
            self.either(arms, stream, |v| store(v, &masks));
            return;
        }
        if self.mask.is_full() || self.t.has_cheap_masks() {
            store(self, &masks);
            return;
        }
        let bits = self.active_bits();
        let full = self.t.scalar_compare(Compare::Eq, Type::I64, bits, Src::Imm(self.all_bits()));
        let (arms, all) = (self.branch(full, [false; 2]), vec![Src::ALL_LANES; masks.len()]);
        self.either(arms, |v| store(v, &all), |v| store(v, &masks));
    }

    /// Whether the launch wants stores to go round the caches, and a place is aligned for that.
    fn may_stream(&mut self, address: &Address, place: Place) -> Src {
        let mode = self.layout.mode(self.t, address.memory);
        let must_be_clear = self.t.scalar_select(mode, Src::Imm(15), Src::Imm(u64::MAX));
        let mut wide = |op, a, b| self.t.scalar_binary(op, Type::I64, a, b);
        let start = wide(Binary::Add, place.base, Src::Imm(i64::from(place.offset) as u64));
        let ahead = wide(Binary::Mul, place.index, Src::Imm(place.scale.into()));
        let first = wide(Binary::Add, start, ahead);
        let set = wide(Binary::And, first, must_be_clear);
        self.t.scalar_compare(Compare::Eq, Type::I64, set, Src::Imm(0))
    }

    /// Moves lanes to their cells in a window, and gives the mask of those cells.
    fn spread(&mut self, width: Width, vector: Src, cells: &[Option<usize>]) -> (Src, Src) {
        let lanes: Vec<_> =
            (0..cells.len()).map(|cell| cells.iter().position(|&c| c == Some(cell))).collect();
        let mask = match lanes.iter().all(Option::is_some) {
            true => Src::ALL_LANES,
            false => self.t.mask_constant(cells.iter().flatten().map(|cell| 1 << cell).sum()),
        };
        (self.t.pick(width, None, vector, &lanes), mask)
    }

    /// Covers the cells of one vector's lanes with windows as long as a vector, none of which goes
    /// beyond the first or the last cell. With each comes the position in it of the lanes it serves.
    fn windows(&self, cell: Cell, run: Run, part: usize) -> Vec<(Place, Vec<Option<usize>>)> {
        let count = self.gang.per_vector(Width::of(cell.ty())) as i64;
        let cells: Vec<i64> =
            (0..count).map(|lane| (part as i64 * count + lane) * run.step).collect();
        let ends = [cells[0], cells[cells.len() - 1]];
        let (low, high) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let windows = (low..=high).step_by(count as usize).map(|first| {
            let start = first.min(high + 1 - count);
            let served =
                |&at: &i64| (first..first + count).contains(&at).then(|| (at - start) as usize);
            (run.place.plus(start as i32 * cell.size() as i32), cells.iter().map(served).collect())
        });
        windows.collect()
    }

    /// A place, and the signed lanes that are to be its index.
    fn indices(&mut self, address: &Address) -> (Place, Srcs) {
        let (mut index, (scale, factor)) = (self.get(address.index), split_stride(address.stride));
        let mut place = Place { scale, ..self.origin(address) };
        let narrow = Width::of(address.cell.ty()) == Width::Narrow;
        match index.ty() {
            Type::I64 if narrow && !self.is_global(address) => {
                index = self.convert(Convert::Truncate, &index, Type::I32);
            }
            Type::I64 => {}
            _ if narrow && !self.is_global(address) => {}
            _ if narrow && factor == 1 => {
                index = self.binary_with(Binary::Xor, &index, 1 << 31);
                place = self.moved(place, u64::from(scale) << 31);
            }
            _ => index = self.convert(Convert::ZeroExtend, &index, Type::I64),
        }
        let index = self.binary_with(Binary::Mul, &index, factor);
        (place, self.lanes(&index))
    }

    fn gather(&mut self, address: &Address) -> Val {
        let cell = address.cell;
        if cell.size() < 4 {
            let index = self.get(address.index);
            return self.map_lanes(&[&index], cell.ty(), |v, index| {
                let place = v.place(address, index[0]);
                v.t.load_scalar(cell, place)
            });
        }
        let (place, indices) = self.indices(address);
        Val::Lanes(cell.ty(), self.gather_at(Width::of(cell.ty()), place, &indices), None)
    }

    pub(super) fn gather_at(&mut self, width: Width, place: Place, indices: &[Src]) -> Srcs {
        let masks = self.active(width);
        let indices = indices.chunks(indices.len() / masks.len());
        indices
            .zip(masks)
            .map(|(indices, mask)| self.t.gather(width, place, indices, mask))
            .collect()
    }

    fn scatter(&mut self, address: &Address, val: &Val) {
        let cell = address.cell;
        if cell.size() < 4 || !self.t.has_scatter() {
            let index = self.get(address.index);
            return self.each_lane(&[&index, val], |v, _, scalars| {
                let place = v.place(address, scalars[0]);
                v.t.store_scalar(cell, place, scalars[1]);
            });
        }
        let (place, indices) = self.indices(address);
        self.scatter_at(place, &indices, val);
    }

    pub(super) fn scatter_at(&mut self, place: Place, indices: &[Src], val: &Val) {
        let width = Width::of(val.ty());
        let (masks, vectors) = (self.active(width), self.lanes(val));
        for (n, indices) in indices.chunks(indices.len() / masks.len()).enumerate() {
            self.t.scatter(width, place, indices, vectors[n], masks[n]);
        }
    }
}

/// The scale of an address, and what its index must be multiplied by first.
fn split_stride(stride: u32) -> (u8, u64) {
    let shift = stride.trailing_zeros().min(3);
    (1 << shift, (stride >> shift).into())
}
