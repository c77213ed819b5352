//! The entry of [`Plan::Grouped`](super::Plan::Grouped).

use super::entry::{Entry, Place};
use super::{GroupShape, Source};
use crate::ir::{Binary, Convert, Type, Value};
use crate::kernel::Input;

/// A hardware thread's kernel threads are a hardware group apart, so that each warp's accesses
/// keep their pattern.
pub(super) fn build(e: &mut Entry<'_>, shape: GroupShape, per_thread: u32, collect: bool) {
    let (first, axis) = ([0, 1].map(|axis| e.local_id(axis)), shape.outer_axis());
    let step = e.plan.group()[axis];
    let thread = |nth: u32| {
        let mut local = first;
        local[axis] = e.b.binary_with(Binary::Add, first[axis], (nth * step).into());
        let place = place(e, shape, local);
        let slot = collect.then_some(place.index);
        (place, slot)
    };
    let threads: Vec<_> = (0..per_thread).map(thread).collect();
    e.run_together(&threads, threads.len());
}

/// The place of the kernel thread with these local ids.
fn place(e: &mut Entry<'_>, shape: GroupShape, [x, y]: [Value; 2]) -> Place {
    let size = |axis| u64::from(shape.extent(axis));
    let last = shape.rank() - 1;
    let rows = e.b.binary_with(Binary::Mul, y, size(last));
    let local_index = e.b.binary(Binary::Add, rows, x);

    let mut local = unflatten(e, y, last, |e, axis| e.b.constant(Type::I32, size(axis)));
    local.push(x);
    let widen = |e: &mut Entry<'_>, value| e.b.convert(Convert::ZeroExtend, value, Type::I64);
    let local: Vec<Value> = local.into_iter().map(|value| widen(e, value)).collect();

    let groups_along = |e: &mut Entry<'_>, axis| {
        let extent = e.extent(axis);
        e.b.binary_with(Binary::DivU, extent, size(axis))
    };
    let along = |e: &mut Entry<'_>, axis| e.group_origin(Source::Start(axis), axis, 1);
    let mut group = Vec::new();
    if last >= 2 {
        let plane = along(e, 2);
        group = unflatten(e, plane, last - 1, groups_along);
    }
    group.extend((last >= 1).then(|| along(e, 1)));
    group.push(along(e, 0));

    let coordinates = (0..=last).map(|axis| {
        let origin = e.b.binary_with(Binary::Mul, group[axis], size(axis));
        e.b.binary(Binary::Add, origin, local[axis])
    });
    let coordinates: Vec<Value> = coordinates.collect();
    let mut place = match last {
        0 => e.place(coordinates[0]),
        _ => Place::new(flatten(e, &coordinates, Entry::extent), coordinates),
    };
    place.others.push((Input::LocalIndex, widen(e, local_index)));
    place.others.push((Input::GroupIndex, flatten(e, &group, groups_along)));
    place.others.extend((0..).map(Input::LocalCoordinate).zip(local));
    place.others.extend((0..).map(Input::GroupCoordinate).zip(group));
    place
}

/// The row-major position of some coordinates.
fn flatten<'a>(
    e: &mut Entry<'a>,
    coordinates: &[Value],
    extent: impl Fn(&mut Entry<'a>, usize) -> Value,
) -> Value {
    (1..coordinates.len()).fold(coordinates[0], |position, axis| {
        let extent = extent(e, axis);
        let before = e.b.binary(Binary::Mul, position, extent);
        e.b.binary(Binary::Add, before, coordinates[axis])
    })
}

/// The coordinates of a row-major position in `rank` axes.
fn unflatten<'a>(
    e: &mut Entry<'a>,
    mut position: Value,
    rank: usize,
    extent: impl Fn(&mut Entry<'a>, usize) -> Value,
) -> Vec<Value> {
    let mut coordinates = vec![position; rank];
    for axis in (1..rank).rev() {
        let extent = extent(e, axis);
        coordinates[axis] = e.b.binary(Binary::RemU, position, extent);
        position = e.b.binary(Binary::DivU, position, extent);
        coordinates[0] = position;
    }
    coordinates
}
