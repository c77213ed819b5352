//! Divides a group into gangs: the threads that run together, one in each lane.

use super::Shape;
use crate::machine::Width;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gang {
    pub(crate) group: [u32; 3],
    /// A power of two up to 64, and a multiple of the narrow lanes of one vector.
    pub(crate) lanes: u32,
    /// Whether gangs run on from one row of the group to the next, since rows are short.
    pub(crate) packed: bool,
    /// The width of the masks that steer control flow: that of most of the work.
    pub(crate) mask_width: Width,
    pub(crate) vector_bytes: usize,
}

impl Gang {
    /// Gangs of one vector of narrow lanes.
    pub(crate) fn smallest(group: [u32; 3], vector_bytes: usize) -> Gang {
        let lanes = vector_bytes as u32 / 4;
        let packed = group[0] * 4 <= lanes && group[1] * group[2] > 1;
        Gang { group, lanes, packed, mask_width: Width::Narrow, vector_bytes }
    }

    /// Makes gangs up to `factor` times as wide, as far as that leaves no more lanes idle.
    pub(crate) fn widened(mut self, factor: u32) -> Gang {
        let (most, padded) = (self.lanes * factor, self.row().next_multiple_of(self.lanes));
        while 2 * self.lanes <= most && padded.is_multiple_of(2 * self.lanes) {
            self.lanes *= 2;
        }
        self
    }

    /// The threads that gangs share out before they start afresh.
    pub(crate) fn row(&self) -> u32 {
        if self.packed { self.group.iter().product() } else { self.group[0] }
    }

    pub(crate) fn per_row(&self) -> u32 {
        self.row().div_ceil(self.lanes)
    }

    pub(crate) fn per_group(&self) -> u32 {
        self.per_row() * if self.packed { 1 } else { self.group[1] * self.group[2] }
    }

    /// The lanes of one vector.
    pub(crate) fn per_vector(&self, width: Width) -> usize {
        self.vector_bytes / width.bytes()
    }

    /// The vectors that hold one varying value.
    pub(crate) fn vectors(&self, width: Width) -> usize {
        self.lanes as usize / self.per_vector(width)
    }

    pub(crate) fn shape_of_id(&self, axis: u8) -> Shape {
        match axis {
            _ if self.group[usize::from(axis)] == 1 => Shape::UNIFORM,
            _ if self.packed => Shape::Varying,
            0 => Shape::Affine(1),
            _ => Shape::UNIFORM,
        }
    }

    /// A bound on a local id, in idle lanes too.
    pub(crate) fn greatest_id(&self, axis: u8) -> u32 {
        let padded = self.row().next_multiple_of(self.lanes);
        (if self.packed || axis == 0 { padded } else { self.group[usize::from(axis)] }) - 1
    }
}
