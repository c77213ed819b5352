//! The entry of [`Plan::Reduce`].
//!
//! The order of a sum is a promise to users. The grid is padded with −0.0, which changes no sum, to
//! blocks of 32 rows of 128 lanes. Each lane adds its rows in order, and a tree of adjacent pairs
//! adds the lanes. The same tree goes on over the blocks, as [`Partials`].

use super::entry::{Entry, Place};
use super::operator::Operator;
use super::{Partials, Plan, Reduction, Source};
use crate::ir::{Address, Binary, Cell, Compare, Inst, MemoryId, Space, Type, Value};
use crate::kernel::Input;
use rustc_hash::FxHashMap;

/// The kernel threads that make one partial result.
pub const BLOCK: u32 = 32 * LANES;
pub(super) const LANES: u32 = 128;

/// The tree over the lanes has two stages. In the first, each of these adds its share of them.
const BRANCHES: u32 = 16;
/// The cells of a result that are in shared memory at once.
const BATCH: usize = 4;

pub(super) fn build(e: &mut Entry<'_>, group: u32, rows: u32, reduction: Option<Reduction>) {
    let partials = reduction.map(|reduction| Partials::new(&e.signature.result, reduction));
    let block = Block {
        first: e.group_origin(Source::Start(0), 0, BLOCK),
        remaining: e.remaining(0),
        local: e.local_id(0),
        group,
        cells: e.module.function(e.module.entry).results.clone(),
        partials: partials.as_ref(),
    };
    let guarded = |e: &mut Entry<'_>| block.add_rows(e, 1, true);
    let sums = if rows == 0 {
        guarded(e)
    } else {
        let partly_empty = e.b.compare_with(Compare::LtU, block.remaining, BLOCK.into());
        e.choose(partly_empty, guarded, |e| block.add_rows(e, rows, false))
    };
    match &partials {
        Some(partials) => block.add_lanes(e, partials, &sums),
        None => block.store_lanes(e, &sums),
    }
}

struct Block<'a> {
    /// The index of its first kernel thread.
    first: Value,
    /// The kernel threads of the piece, from that one on.
    remaining: Value,
    local: Value,
    group: u32,
    /// The types of a result's cells.
    cells: Vec<Type>,
    /// None if the kernel merges its results itself.
    partials: Option<&'a Partials>,
}

impl Block<'_> {
    /// The lanes of a hardware thread, less its local id.
    fn lanes(&self) -> impl Iterator<Item = u32> + use<> {
        (0..LANES).step_by(self.group as usize)
    }

    /// For each of this thread's lanes in turn, the sum over the rows of each cell.
    fn add_rows(&self, e: &mut Entry<'_>, rows_per_step: u32, guarded: bool) -> Vec<Value> {
        let cells = self.cells.len();
        let identities = self.lanes().flat_map(|_| 0..cells);
        let identities = identities.map(|cell| match self.partials {
            Some(partials) => partials.operator(cell).identity(&mut e.b),
            None => e.b.constant(self.cells[cell], 0),
        });
        let identities = identities.collect();
        let [start, mut end] = [0, BLOCK].map(|n| e.b.constant(Type::I32, n.into()));
        if guarded {
            end = e.b.binary(Binary::MinU, self.remaining, end);
        }
        e.count([start, end], rows_per_step * LANES, identities, |e, step, mut sums| {
            let step_first = e.offset(self.first, step);
            for row in 0..rows_per_step {
                for (lane, sums) in self.lanes().zip(sums.chunks_mut(cells.max(1))) {
                    let ahead = u64::from(row * LANES + lane);
                    let add = |e: &mut Entry<'_>| {
                        let first = e.b.binary_with(Binary::Add, step_first, ahead);
                        let results = self.call(e, first, sums);
                        match self.partials {
                            Some(partials) => partials.accumulate(&mut e.b, sums, &results),
                            None => results,
                        }
                    };
                    let added = if guarded {
                        let first = e.b.binary_with(Binary::Add, step, ahead);
                        let position = e.b.binary(Binary::Add, first, self.local);
                        let inside = e.b.compare(Compare::LtU, position, self.remaining);
                        e.choose(inside, add, |_| sums.to_vec())
                    } else {
                        add(e)
                    };
                    sums.copy_from_slice(&added);
                }
            }
            sums
        })
    }

    /// Runs kernel thread `first + local id`, where `first` is the same in the whole group.
    fn call(&self, e: &mut Entry<'_>, first: Value, totals: &[Value]) -> Vec<Value> {
        let index = e.offset(first, self.local);
        let others = || (0..).map(Input::Total).zip(totals.iter().copied()).collect();
        let anywhere = |e: &mut Entry<'_>| {
            let place = Place { others: others(), ..e.place(index) };
            e.call(&place)
        };
        let Plan::Reduce { whole_rows: true, .. } = e.plan else { return anywhere(e) };
        let mut coordinates = e.place(first).coordinates;
        let last = coordinates.len() - 1;
        let width = e.extent(last);
        let end = e.b.binary_with(Binary::Add, coordinates[last], self.group.into());
        let in_one_row = e.b.compare(Compare::LeU, end, width);
        coordinates[last] = e.offset(coordinates[last], self.local);
        e.choose(in_one_row, |e| e.call(&Place { index, coordinates, others: others() }), anywhere)
    }

    /// Writes the total of each lane that had a thread. Those of the launched range come first.
    fn store_lanes(&self, e: &mut Entry<'_>, totals: &[Value]) {
        let first = e.group_origin(Source::Position, 0, LANES);
        for (lane, totals) in self.lanes().zip(totals.chunks(self.cells.len().max(1))) {
            let lane = e.b.binary_with(Binary::Add, self.local, lane.into());
            let slot = e.offset(first, lane);
            let used = e.b.compare(Compare::LtU, lane, self.remaining);
            e.branch(used, |e| e.store_result(slot, totals.to_vec()), |_| {});
        }
    }

    /// Adds the lanes through shared memory, and writes the block's partial result.
    fn add_lanes(&self, e: &mut Entry<'_>, partials: &Partials, sums: &[Value]) {
        let cells = self.cells.len();
        let mut memories: FxHashMap<(Type, usize), MemoryId> = FxHashMap::default();
        let number = e.group_origin(Source::Start(0), 0, 1);
        let zero = e.b.constant(Type::I32, 0);
        for first in (0..cells).step_by(BATCH) {
            let batch: Vec<Scratch> = (first..cells.min(first + BATCH))
                .map(|cell| {
                    let ty = e.b.ty(sums[cell]);
                    let space = Space::Shared { cell: Cell::of(ty), len: LANES + BRANCHES };
                    let memory = memories.entry((ty, cell - first));
                    let memory = *memory.or_insert_with(|| e.module.add_memory("lanes", space));
                    Scratch { cell, operator: partials.operator(cell), memory }
                })
                .collect();

            for (lane, sums) in self.lanes().zip(sums.chunks(cells)) {
                batch.iter().for_each(|s| e.b.store(s.at(self.local, 1, lane), sums[s.cell]));
            }
            e.b.push(Inst::Barrier);
            let is_branch = e.b.compare_with(Compare::LtU, self.local, BRANCHES.into());
            let add_share = |e: &mut Entry<'_>| {
                let share = LANES / BRANCHES;
                for s in &batch {
                    let sum = s.add_run(e, s.at(self.local, share, 0), share);
                    e.b.store(s.at(self.local, 1, LANES), sum);
                }
            };
            e.branch(is_branch, add_share, |_| {});
            e.b.push(Inst::Barrier);
            let is_root = e.b.compare(Compare::Eq, self.local, zero);
            let add_branches = |e: &mut Entry<'_>| {
                for s in &batch {
                    let sum = s.add_run(e, s.at(zero, 1, LANES), BRANCHES);
                    let output = e.output();
                    e.b.store(partials.address(output, number, s.cell), sum);
                }
            };
            e.branch(is_root, add_branches, |_| {});
        }
    }
}

/// The shared memory of one cell: a value for each lane, then one for each branch.
struct Scratch {
    cell: usize,
    operator: Operator,
    memory: MemoryId,
}

impl Scratch {
    fn add_run(&self, e: &mut Entry<'_>, first: Address, len: u32) -> Value {
        let nth = |n| Address { offset: first.offset + n * first.cell.size(), ..first };
        let values = (0..len).map(|n| e.b.load(nth(n))).collect();
        self.operator.tree(&mut e.b, values)
    }

    /// Element `index × scale + ahead`.
    fn at(&self, index: Value, scale: u32, ahead: u32) -> Address {
        let cell = Cell::of(self.operator.ty);
        let (stride, offset) = (scale * cell.size(), ahead * cell.size());
        Address { memory: self.memory, cell, index, stride, offset }
    }
}
