//! Accesses whose lanes are a short, equal distance apart. They move whole vectors, and for arrays
//! of structs shuffle those between the order of memory and one vector for each field.

use super::{Val, Vectoriser};
use crate::analysis::{Field, Role, Shape};
use crate::machine::{Place, Src, Srcs, Target, Width};
use anykern_core::ir::{Address, Binary, Cell, Compare, Type};

/// The most cells from one lane's to the next, for which whole vectors can beat a gather.
const WIDEST_STEP: i64 = 16;

#[derive(Clone, Copy)]
pub(super) struct Run {
    /// The field with the lowest offset.
    first: Address,
    /// Where lane 0 has that field, or would have it.
    place: Place,
    /// In cells.
    step: i64,
}

impl Run {
    /// The cells from the first field to another.
    fn position(&self, field: &Address) -> usize {
        ((field.offset - self.first.offset) / field.cell.size()) as usize
    }
}

impl<T: Target> Vectoriser<'_, T> {
    /// The run that accesses follow, if whole vectors can serve, and the scalar test for that.
    pub(super) fn run(&mut self, fields: &[Field], stores: bool) -> Option<(Run, Src)> {
        let first = fields.iter().map(|field| field.0).min_by_key(|address| address.offset)?;
        let (index, size) = (self.get(first.index), first.cell.size());
        let mut line = index.line()?;
        let step = line.stride.checked_mul((first.stride / size).into())?;
        let (full, cheap_masks) = (self.mask.is_full(), self.t.has_cheap_masks());
        // The most cells that it pays to move for each one that is wanted.
        let waste = if !stores {
            8
        } else if cheap_masks {
            4
        } else {
            2
        };
        let served = match step {
            0 => true,
            1 => full || cheap_masks || size >= 4,
            _ => {
                full && size >= 4
                    && (-1..=WIDEST_STEP.min(waste * fields.len() as i64)).contains(&step)
            }
        };
        if !served {
            return None;
        }
        if index.ty() == Type::I32 && step != 0 && self.is_global(&first) {
            line = self.unwrapped(first.index, false)?;
        }
        Some((Run { first, place: self.place(&first, line.base), step }, line.holds))
    }

    /// The place so many cells after lane 0's first.
    fn cell_of(run: Run, cells: i64) -> Place {
        run.place.plus(cells as i32 * run.first.cell.size() as i32)
    }

    pub(super) fn load_run(&mut self, run: Run, fields: &[Field]) -> Vec<Val> {
        let (cell, width) = (run.first.cell, Width::of(run.first.cell.ty()));
        if run.step == 0 {
            let splats = fields.iter().map(|(field, _)| {
                let val =
                    self.load_uniform(field.cell, Self::cell_of(run, run.position(field) as i64));
                self.in_shape(val, Shape::Varying)
            });
            return splats.collect();
        }
        let count = self.gang.per_vector(width) as i64;
        let last_field = fields.iter().map(|(field, _)| run.position(field)).max().unwrap_or(0);
        let mut columns = vec![Srcs::new(); fields.len()];
        for (part, mask) in (0..).zip(self.active(width)) {
            if run.step < 0 {
                let vector = self.t.load(cell, Self::cell_of(run, 1 - (part + 1) * count), mask);
                columns[0].push(self.reversed(width, vector));
                continue;
            }
            let end = (i64::from(self.gang.lanes) - 1) * run.step + last_field as i64 + 1;
            let rows = (part * run.step..(part + 1) * run.step).map(|row| {
                // Memory may end with the last cell that is wanted.
                let excess = ((row + 1) * count - end).max(0);
                let vector = self.t.load(cell, Self::cell_of(run, row * count - excess), mask);
                self.collect(width, &[vector], |lane| {
                    Some(lane + excess as usize).filter(|&at| at < count as usize)
                })
            });
            let rows: Vec<Src> = rows.collect();
            for ((field, _), column) in fields.iter().zip(&mut columns) {
                column.push(self.unzip(width, &rows, run.position(field)));
            }
        }
        let columns = fields.iter().zip(columns);
        columns.map(|((field, _), parts)| Val::Lanes(field.cell.ty(), parts, None)).collect()
    }

    pub(super) fn store_run(&mut self, run: Run, fields: &[Field]) {
        let (cell, width) = (run.first.cell, Width::of(run.first.cell.ty()));
        if run.step == 0 {
            let lane = self.first_active_lane();
            for (field, value) in fields {
                let val = self.get(*value);
                let bits = self.extract(&val, lane);
                self.t.store_scalar(
                    field.cell,
                    Self::cell_of(run, run.position(field) as i64),
                    bits,
                );
            }
            return;
        }
        let (count, step) = (self.gang.per_vector(width), run.step.unsigned_abs() as usize);
        let mut columns = vec![None; step];
        for (field, value) in fields {
            let val = self.get(*value);
            columns[run.position(field)] = Some(self.lanes(&val));
        }
        let mut rows = Vec::new();
        for (part, active) in self.active(width).into_iter().enumerate() {
            let vectors: Vec<_> = columns.iter().map(|parts| Some(parts.as_ref()?[part])).collect();
            for (row, mut vector) in (part * step..).zip(self.zip(width, &vectors)) {
                let wanted =
                    (0..count).filter(|lane| columns[(row * count + lane) % step].is_some());
                let mask = match wanted.map(|lane| 1u64 << lane).sum::<u64>() {
                    0 => continue,
                    bits if bits.count_ones() as usize == count => active,
                    bits => self.t.mask_constant(width, bits),
                };
                let mut start = (row * count) as i64;
                if run.step < 0 {
                    (start, vector) = (1 - start - count as i64, self.reversed(width, vector));
                }
                rows.push((Self::cell_of(run, start), vector, mask));
            }
        }
        self.store_rows(run, cell, &rows);
    }

    /// Stores vectors, each at a place and under a mask.
    fn store_rows(&mut self, run: Run, cell: Cell, rows: &[(Place, Src, Src)]) {
        let masked = |v: &mut Self| {
            rows.iter().for_each(|&(place, vector, mask)| v.t.store(cell, place, vector, mask));
            Vec::new()
        };
        let whole = cell.size() >= 4
            && run.step > 0
            && rows.len() * self.gang.per_vector(Width::of(cell.ty()))
                == run.step as usize * self.gang.lanes as usize
            && rows.iter().all(|row| row.2 == Src::ALL_LANES);
        if whole && self.layout.roles[run.first.memory.index()] == Role::Overwritten {
            let streams = self.may_stream(&run.first, run.place);
            let arms = self.branch(streams, [false; 2]);
            let stream = |v: &mut Self| {
                rows.iter().for_each(|&(place, vector, _)| v.t.stream(place, vector));
                Vec::new()
            };
            self.either(arms, stream, masked);
        } else if self.mask.is_full() || self.t.has_cheap_masks() {
            masked(self);
        } else {
            let bits = self.active_bits();
            let full =
                self.t.scalar_compare(Compare::Eq, Type::I64, bits, Src::Imm(self.all_bits()));
            let arms = self.branch(full, [false; 2]);
            let plain = |v: &mut Self| {
                rows.iter()
                    .for_each(|&(place, vector, _)| v.t.store(cell, place, vector, Src::ALL_LANES));
                Vec::new()
            };
            self.either(arms, plain, masked);
        }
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

    /// The vector whose lanes come from the positions that `source` gives, in some vectors laid end
    /// to end. A lane with no position may hold anything.
    fn collect(
        &mut self,
        width: Width,
        vectors: &[Src],
        source: impl Fn(usize) -> Option<usize>,
    ) -> Src {
        let count = self.gang.per_vector(width);
        let sources: Vec<Option<usize>> = (0..count).map(source).collect();
        // Each step takes in one more vector. `placed` says where the lanes so far are.
        let (mut result, mut placed) = (None, vec![None; count]);
        for (n, &vector) in vectors.iter().enumerate() {
            let own: Vec<_> = sources
                .iter()
                .map(|at| at.filter(|at| at / count == n).map(|at| at % count))
                .collect();
            if own.iter().all(Option::is_none) {
                continue;
            }
            let Some(earlier) = result.replace(vector) else {
                placed = own;
                continue;
            };
            let lanes: Vec<_> =
                placed.iter().zip(own).map(|(old, new)| old.or(new.map(|at| count + at))).collect();
            result = Some(self.t.shuffle(width, [earlier, vector], &lanes));
            placed = lanes.iter().enumerate().map(|(lane, at)| at.and(Some(lane))).collect();
        }
        let result = result.unwrap_or(vectors[0]);
        let in_place = placed.iter().enumerate().all(|(lane, at)| at.is_none_or(|at| at == lane));
        if in_place { result } else { self.t.shuffle(width, [result; 2], &placed) }
    }

    fn reversed(&mut self, width: Width, vector: Src) -> Src {
        let last = self.gang.per_vector(width) - 1;
        self.collect(width, &[vector], |lane| Some(last - lane))
    }

    /// One field of the elements that fill some vectors. Halving first lets fields share the work.
    fn unzip(&mut self, width: Width, rows: &[Src], field: usize) -> Src {
        if rows.len() % 2 == 1 {
            return self.collect(width, rows, |lane| Some(lane * rows.len() + field));
        }
        let halves =
            rows.chunks(2).map(|pair| self.collect(width, pair, |lane| Some(2 * lane + field % 2)));
        let halves: Vec<Src> = halves.collect();
        self.unzip(width, &halves, field / 2)
    }

    /// The reverse of [`unzip`](Vectoriser::unzip), for all fields. Missing ones become anything.
    fn zip(&mut self, width: Width, fields: &[Option<Src>]) -> Vec<Src> {
        let (count, step) = (self.gang.per_vector(width), fields.len());
        let any = fields
            .iter()
            .find_map(|&field| field)
            .unwrap_or_else(|| self.t.graph().splat(width, 0));
        if step % 2 == 1 {
            let vectors: Vec<Src> = fields.iter().map(|field| field.unwrap_or(any)).collect();
            let source =
                |cell: usize| fields[cell % step].and(Some(cell % step * count + cell / step));
            return (0..step)
                .map(|row| self.collect(width, &vectors, |lane| source(row * count + lane)))
                .collect();
        }
        let [even, odd] = [0, 1].map(|first| {
            self.zip(width, &fields[first..].iter().step_by(2).copied().collect::<Vec<_>>())
        });
        let rows = (0..step).map(|row| {
            let pair = [even[row / 2], odd[row / 2]];
            self.collect(width, &pair, |lane| Some(lane % 2 * count + (row % 2 * count + lane) / 2))
        });
        rows.collect()
    }
}
