//! Where each thread is, when threads are counted group by group.

use crate::kernel::Input;
use crate::mapping::GroupShape;

/// A grid, and its groups. A group of one axis is a run of threads in row-major order.
pub(super) struct Shape {
    pub(super) grid: Vec<usize>,
    /// The extents of a group, and the number of groups along each of its axes.
    group: Vec<usize>,
    groups: Vec<usize>,
    size: u64,
}

/// The position of one thread.
#[derive(Default)]
pub(super) struct Place {
    pub(super) index: u64,
    pub(super) group_index: u64,
    local_index: u64,
    coordinates: Vec<u64>,
    group_coordinates: Vec<u64>,
    local_coordinates: Vec<u64>,
}

impl Shape {
    pub(super) fn new(grid: &[usize], shape: GroupShape) -> Shape {
        let group: Vec<usize> = (0..shape.rank()).map(|axis| shape.extent(axis) as usize).collect();
        let row = [grid.iter().product()];
        let divided = if group.len() == 1 { &row[..] } else { grid };
        let groups = divided.iter().zip(&group).map(|(extent, size)| extent / size).collect();
        Shape { grid: grid.to_vec(), group, groups, size: shape.size().into() }
    }

    pub(super) fn place(&self, thread: u64) -> Place {
        let mut place = Place::default();
        self.locate(thread, &mut place);
        place
    }

    /// As `place`, with no allocation.
    pub(super) fn locate(&self, thread: u64, place: &mut Place) {
        (place.group_index, place.local_index) = (thread / self.size, thread % self.size);
        unflatten(place.group_index, &self.groups, &mut place.group_coordinates);
        unflatten(place.local_index, &self.group, &mut place.local_coordinates);
        place.index = (0..self.group.len()).fold(0, |before, axis| {
            let group = before * self.groups[axis] as u64 + place.group_coordinates[axis];
            group * self.group[axis] as u64 + place.local_coordinates[axis]
        });
        unflatten(place.index, &self.grid, &mut place.coordinates);
    }
}

impl Place {
    pub(super) fn input(&self, input: Input) -> u64 {
        match input {
            Input::Index => self.index,
            Input::Coordinate(axis) => self.coordinates[axis],
            Input::LocalIndex => self.local_index,
            Input::LocalCoordinate(axis) => self.local_coordinates[axis],
            Input::GroupIndex => self.group_index,
            Input::GroupCoordinate(axis) => self.group_coordinates[axis],
            _ => unreachable!("{input:?} does not depend on the thread"),
        }
    }
}

/// The coordinates of a row-major position.
pub(super) fn unflatten(mut position: u64, shape: &[usize], coordinates: &mut Vec<u64>) {
    coordinates.resize(shape.len(), 0);
    for (coordinate, &extent) in coordinates.iter_mut().zip(shape).rev() {
        *coordinate = position % extent as u64;
        position /= extent as u64;
    }
}
