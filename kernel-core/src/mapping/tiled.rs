//! The entry of [`Plan::Tiled`].

use super::entry::{Entry, Place};
use super::{Plan, Source};
use crate::ir::{Binary, Compare, Type};

pub(super) fn build(e: &mut Entry<'_>, group: [u32; 3]) {
    let rank = e.signature.grid_rank.unwrap_or(0);
    let mut inside = e.b.constant(Type::Bool, 1);
    let mut along = Vec::new();
    for (axis, size) in (0..).zip(group).take(rank) {
        let local = e.local_id(axis);
        let origin = e.group_origin(Source::Start(axis), axis, size);
        along.push(e.offset(origin, local));
        if size > 1 {
            let remaining = e.remaining(axis);
            let below = e.b.compare(Compare::LtU, local, remaining);
            inside = e.b.binary(Binary::And, inside, below);
        }
    }

    let (mut index, mut coordinates) = match along.get(2) {
        Some(&plane) => (plane, e.unflatten(plane, rank - 2)),
        None => (e.b.constant(Type::I64, 0), Vec::new()),
    };
    for (axis, coordinate) in [(rank - 2, along[1]), (rank - 1, along[0])] {
        let extent = e.extent(axis);
        let before = e.b.binary(Binary::Mul, index, extent);
        index = e.b.binary(Binary::Add, before, coordinate);
        coordinates.push(coordinate);
    }

    let place = Place::new(index, coordinates);
    let slot = matches!(e.plan, Plan::Tiled { collect: true, .. }).then_some(index);
    e.branch(inside, |e| e.run(&place, slot), |_| {});
}
