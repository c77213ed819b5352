//! The product on a CPU: a group takes a block that fits a core's cache, with columns in its lanes.

use super::{Job, panels};
use crate::linalg::Scalar;
use crate::prelude::*;
use anykern_runtime::{BufferSlice, BufferSliceMut};

/// The columns of a panel of `b`: as many lanes as a core runs at once.
const LANES: usize = 64;
/// The rows of a panel of `a` for real numbers, whose sums then fill most vector registers.
const ROWS: usize = 6;

/// Gives `None` if tiles do not suit the product.
pub(super) fn multiply<T: Scalar>(
    job: &Job,
    factors: [BufferSlice<'_, T>; 2],
    c: &mut BufferSliceMut<'_, T, 3>,
) -> Option<Result<()>> {
    job.tiles([rows::<T>(), LANES]).map(|_| in_blocks(job, factors, c))
}

#[device]
fn rows<T: Scalar>() -> usize {
    const { ROWS * size_of::<T::Real>() / size_of::<T>() }
}

/// The panels of each factor that a group takes, and the terms that it adds before it moves on.
#[derive(Clone, Copy, DeviceType)]
struct Block {
    down: usize,
    across: usize,
    terms: usize,
}

fn in_blocks<T: Scalar>(
    job: &Job,
    factors: [BufferSlice<'_, T>; 2],
    c: &mut BufferSliceMut<'_, T, 3>,
) -> Result<()> {
    let [a, b] = panels::of(job, factors, [rows::<T>(), LANES], job.depth)?;
    let (count, [down, across]) = (job.shape[0], [&a, &b].map(|it| it.elements.shape()[1]));
    let groups = |block: Block| [count, down.div_ceil(block.down), across.div_ceil(block.across)];

    // Large blocks use the cache better, but every core needs several.
    let mut block = Block { down: 32, across: 4, terms: 256 };
    while block.down > 4 && groups(block).iter().product::<usize>() < 128 {
        block = Block { down: block.down / 2, across: block.across.div_ceil(2), ..block };
    }
    let [count, down, across] = groups(block);
    let launch =
        matmul_block::on(c.device()).grid([count, down, across * LANES]).group([1, 1, LANES]);
    launch.run(block, job.depth, &a.elements, &b.elements, [a.matrix_stride, b.matrix_stride], c)
}

#[kernel]
fn matmul_block<T: Scalar>(
    t: Thread,
    block: Block,
    depth: usize,
    a: &[T],
    b: &[T],
    matrix_strides: [usize; 2],
    mut c: ViewMut<T, 3>,
) {
    let ([matrix, down, across], lane) = (t.group_coords(), t.local_index());
    let ([_, m, n], rows) = (c.shape(), rows::<T>());
    let panels = |group: usize, each: usize, all: usize| group * each..all.min((group + 1) * each);

    let mut start = 0;
    while start < depth {
        let end = depth.min(start + block.terms);
        for b_panel in panels(across, block.across, n.div_ceil(LANES)) {
            let (column, b_first) =
                (b_panel * LANES + lane, (matrix * matrix_strides[1] + b_panel) * depth);
            for a_panel in panels(down, block.down, m.div_ceil(rows)) {
                let (top, a_first) =
                    (a_panel * rows, (matrix * matrix_strides[0] + a_panel) * depth);
                // Between its visits, a sum waits in its place in `c`.
                let mut sums = [T::NOUGHT; ROWS];
                for i in 0..rows {
                    if start > 0 && top + i < m && column < n {
                        sums[i] = c[[matrix, top + i, column]];
                    }
                }
                for k in start..end {
                    let of_b = b[(b_first + k) * LANES + lane];
                    for i in 0..rows {
                        sums[i] = sums[i].plus_product(a[(a_first + k) * rows + i], of_b);
                    }
                }
                for i in 0..rows {
                    if top + i < m && column < n {
                        c[[matrix, top + i, column]] = sums[i];
                    }
                }
            }
        }
        start += block.terms;
    }
}
