//! The entry of [`Plan::Tiled`].

use super::entry::{Entry, Place};
use super::{Plan, Source};
use crate::ir::{Binary, Compare, Type, Value};

pub(super) fn build(e: &mut Entry<'_>, group: [u32; 3], [columns, rows]: [u32; 2]) {
    let rank = e.signature.grid_rank.unwrap_or(0);
    let covered = e.plan.threads_per_group();
    let mut origins = Vec::new();
    for (axis, size) in (0..).zip(covered).take(rank) {
        origins.push(e.group_origin(Source::Start(axis), axis, size));
    }
    let (plane, outer) = match origins.get(2) {
        Some(&origin) => {
            let local = e.local_id(2);
            let plane = e.offset(origin, local);
            (plane, e.unflatten(plane, rank - 2))
        }
        None => (e.b.constant(Type::I64, 0), Vec::new()),
    };
    // A thread's columns are a group's width apart, so that accesses still coalesce. Its rows are
    // adjacent, so that a stencil reads much the same elements for each.
    let [left, top] = [0, 1].map(|axis| e.local_id(axis));
    let top = e.b.binary_with(Binary::Mul, top, rows.into());
    let [x, y] = [(0, left), (1, top)].map(|(axis, local)| e.offset(origins[axis], local));
    let collect = matches!(e.plan, Plan::Tiled { collect: true, .. });
    let place = |e: &mut Entry<'_>, x: Value, y: Value| {
        let mut index = plane;
        for (axis, coordinate) in [(rank - 2, y), (rank - 1, x)] {
            let extent = e.extent(axis);
            let before = e.b.binary(Binary::Mul, index, extent);
            index = e.b.binary(Binary::Add, before, coordinate);
        }
        (Place::new(index, [&outer[..], &[y, x]].concat()), collect.then_some(index))
    };

    let mut inside = e.b.constant(Type::Bool, 1);
    let lasts = [(left, (columns - 1) * group[0]), (top, rows - 1)];
    for (axis, (first, further)) in (0..).zip(lasts) {
        if covered[usize::from(axis)] > 1 {
            let last = e.b.binary_with(Binary::Add, first, further.into());
            let remaining = e.remaining(axis);
            let below = e.b.compare(Compare::LtU, last, remaining);
            inside = e.b.binary(Binary::And, inside, below);
        }
    }
    let run_all = |e: &mut Entry<'_>| {
        let mut steps = |first, count: u32, step: u32| -> Vec<Value> {
            (0..count).map(|nth| e.b.binary_with(Binary::Add, first, (nth * step).into())).collect()
        };
        let (xs, ys) = (steps(x, columns, group[0]), steps(y, rows, 1));
        let pairs = ys.iter().flat_map(|&y| xs.iter().map(move |&x| (x, y)));
        let threads: Vec<_> = pairs.map(|(x, y)| place(e, x, y)).collect();
        e.run_together(&threads, xs.len());
    };
    e.branch(inside, run_all, |e| {
        if columns * rows == 1 {
            return;
        }
        let width = e.b.constant(Type::I32, covered[0].into());
        let bottom = e.b.binary_with(Binary::Add, top, rows.into());
        let [right, bottom] = [(0, width), (1, bottom)].map(|(axis, end)| {
            let remaining = e.remaining(axis);
            e.b.binary(Binary::MinU, end, remaining)
        });
        e.count([top, bottom], 1, Vec::new(), |e, row, none| {
            e.count([left, right], group[0], none, |e, column, none| {
                let (x, y) = (e.offset(origins[0], column), e.offset(origins[1], row));
                let (place, slot) = place(e, x, y);
                e.run(&place, slot);
                none
            })
        });
    });
}
