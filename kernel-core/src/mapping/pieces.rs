//! Splits a grid into dispatches that keep to a device's limits.

use super::plan::fold_axes;
use super::{BLOCK, Plan};
use std::array::from_fn;
use std::ops::Range;

/// One dispatch. Its arrays follow the device's axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The number of groups of the whole grid that come before its first.
    pub start: [u64; 3],
    /// The number of groups of the launched range that come before its first, along axis 0.
    pub position: u64,
    /// Its kernel threads. There are at most 2³¹, so that guards need only 32 bits.
    pub threads: [u32; 3],
    /// Its groups.
    pub groups: [u32; 3],
}

impl Piece {
    /// The number of its groups.
    pub fn group_count(&self) -> u64 {
        self.groups.iter().fold(1, |product, &groups| product.saturating_mul(groups.into()))
    }
}

impl Plan {
    /// Cuts a piece in two along its slowest axis that has several groups, of which there must be
    /// one. The first part has at most `groups` groups, or else only one layer of them.
    pub fn cut(self, piece: Piece, groups: u64) -> [Piece; 2] {
        let axis = piece.groups.iter().rposition(|&n| n > 1).expect("there are several groups");
        let layer: u64 = piece.groups[..axis].iter().map(|&n| u64::from(n)).product();
        let layers = (groups / layer).clamp(1, u64::from(piece.groups[axis]) - 1) as u32;
        let threads = layers * self.threads_per_group()[axis];
        let (mut first, mut rest) = (piece, piece);
        (first.groups[axis], first.threads[axis]) = (layers, threads);
        rest.groups[axis] -= layers;
        rest.threads[axis] -= threads;
        rest.start[axis] += u64::from(layers);
        rest.position += if axis == 0 { layers.into() } else { 0 };
        [first, rest]
    }

    /// The kernel threads that one group runs, along each axis.
    pub fn threads_per_group(self) -> [u32; 3] {
        match self {
            Plan::Flat { group, per_thread, .. } => [group * per_thread, 1, 1],
            Plan::Tallied { group, turns, .. } => [group * turns, 1, 1],
            Plan::Tiled { group: [x, y, z], per_thread: [columns, rows], .. } => {
                [x * columns, y * rows, z]
            }
            Plan::Grouped { shape, .. } => shape.folded(),
            Plan::Reduce { .. } => [BLOCK, 1, 1],
        }
    }

    /// The dispatches that run each thread in `range` once. The range starts at a group, and is the
    /// whole grid if groups have several axes.
    pub fn pieces(
        self,
        grid: &[usize],
        range: Range<u64>,
        max_groups: [u32; 3],
    ) -> impl Iterator<Item = Piece> {
        let (first, ends) = match self {
            Plan::Tiled { .. } => (0, fold_axes(grid)),
            Plan::Grouped { shape, .. } if shape.rank() > 1 => (0, fold_axes(grid)),
            _ => (range.start, [range.end, 1, 1]),
        };
        let per_group = self.threads_per_group().map(u64::from);
        let steps: [u64; 3] = from_fn(|axis| {
            u64::from(max_groups[axis]).min((1 << 31) / per_group[axis]) * per_group[axis]
        });
        let origins = [first, 0, 0];
        let mut next = (0..3).all(|axis| origins[axis] < ends[axis]).then_some(origins);
        std::iter::from_fn(move || {
            let at = next?;
            let threads: [u64; 3] = from_fn(|axis| steps[axis].min(ends[axis] - at[axis]));
            next = (0..3).find(|&axis| at[axis] + threads[axis] < ends[axis]).map(|axis| {
                let mut next = at;
                next[..axis].copy_from_slice(&origins[..axis]);
                next[axis] += steps[axis];
                next
            });
            Some(Piece {
                start: from_fn(|axis| at[axis] / per_group[axis]),
                position: (at[0] - first) / per_group[0],
                threads: from_fn(|axis| threads[axis] as u32),
                groups: from_fn(|axis| threads[axis].div_ceil(per_group[axis]) as u32),
            })
        })
    }
}
