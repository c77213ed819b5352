//! The product on a GPU: a group takes a square tile, and each thread a square of sums in registers.

use super::{Job, panels};
use crate::linalg::Scalar;
use crate::prelude::*;
use anykern_runtime::support::capabilities;
use anykern_runtime::{BufferSlice, BufferSliceMut, DeviceKind};

/// The threads along each side of a tile.
const SIDE: usize = 16;
const GROUP: usize = SIDE * SIDE;
/// The terms that a group adds between two barriers.
const STEP: usize = 8;

/// Gives `None` if tiles do not suit the product.
pub(super) fn multiply<T: Scalar>(
    job: &Job,
    factors: [BufferSlice<'_, T>; 2],
    c: &mut BufferSliceMut<'_, T, 3>,
) -> Option<Result<()>> {
    let room = capabilities(c.device()).max_shared_bytes as usize;
    let suits = |width: usize, least_tiles: usize| {
        4 * STEP * width * size_of::<T>() < room && job.tiles([width; 2]) >= Some(least_tiles)
    };
    // A large GPU has about a hundred cores, and a tile keeps one of them busy.
    let is_large = c.device().kind() == DeviceKind::DiscreteGpu;
    if size_of::<T>() <= 8 && suits(128, 100) {
        Some(in_tiles::<T, 8, 128>(job, factors, c))
    } else {
        suits(64, if is_large { 16 } else { 1 }).then(|| in_tiles::<T, 4, 64>(job, factors, c))
    }
}

fn in_tiles<T: Scalar, const SPAN: usize, const WIDTH: usize>(
    job: &Job,
    factors: [BufferSlice<'_, T>; 2],
    c: &mut BufferSliceMut<'_, T, 3>,
) -> Result<()> {
    let ([count, m, n], steps) = (job.shape, job.depth.div_ceil(STEP));
    let [a, b] = panels::of(job, factors, [WIDTH; 2], steps * STEP)?;
    let grid = [count, m.div_ceil(WIDTH), n.div_ceil(WIDTH) * GROUP];
    let launch = matmul_tile::on(c.device()).grid(grid).group([1, 1, GROUP]);
    launch.run::<T, SPAN, WIDTH>(
        steps,
        &a.elements,
        &b.elements,
        [a.matrix_stride, b.matrix_stride],
        c,
    )
}

/// A thread has `SPAN` × `SPAN` sums, and `WIDTH` is `SIDE` times that.
#[kernel]
fn matmul_tile<T: Scalar, const SPAN: usize, const WIDTH: usize>(
    t: Thread,
    steps: usize,
    a: &[T],
    b: &[T],
    matrix_strides: [usize; 2],
    mut c: ViewMut<T, 3>,
) {
    // Steps use the two halves in turn, so that one barrier suffices for each.
    let mut a_tile = t.shared::<[[[T; WIDTH]; STEP]; 2]>();
    let mut b_tile = t.shared::<[[[T; WIDTH]; STEP]; 2]>();
    let ([matrix, down, across], local) = (t.group_coords(), t.local_index());

    // 32 threads cover 4 × 8 places, and those that are adjacent read the same lines.
    let y = local / 64 * 4 + local / 16 % 2 * 2 + local % 2;
    let x = local / 32 % 2 * 8 + local / 2 % 8;
    // A thread's lines come in runs of 16 bytes, which alternate with those of the other threads.
    let run = const { 16 / size_of::<T>() };
    let line = |place: usize, nth: usize| nth / run * run * SIDE + place * run + nth % run;

    // Each thread carries a few elements of the next step, while it works on this one.
    let share = STEP * WIDTH / GROUP;
    let a_first = (matrix * matrix_strides[0] + down) * steps;
    let b_first = (matrix * matrix_strides[1] + across) * steps;
    let mut carried = [(T::NOUGHT, T::NOUGHT); SPAN];
    let fetch = |carried: &mut [(T, T); SPAN], step: usize| {
        for nth in 0..share {
            let at = |first: usize| (first + step) * (STEP * WIDTH) + local * share + nth;
            carried[nth] = (a[at(a_first)], b[at(b_first)]);
        }
    };

    let mut sums = [[T::NOUGHT; SPAN]; SPAN];
    fetch(&mut carried, 0);
    for step in 0..steps {
        let half = step % 2;
        for nth in 0..share {
            let (k, place) = (local / (GROUP / STEP), local % (GROUP / STEP) * share + nth);
            (a_tile[half][k][place], b_tile[half][k][place]) = carried[nth];
        }
        t.barrier();
        fetch(&mut carried, (step + 1).min(steps - 1));
        for k in 0..STEP {
            let of_a: [T; SPAN] = std::array::from_fn(|i| a_tile[half][k][line(y, i)]);
            let of_b: [T; SPAN] = std::array::from_fn(|j| b_tile[half][k][line(x, j)]);
            for i in 0..SPAN {
                for j in 0..SPAN {
                    sums[i][j] = sums[i][j].plus_product(of_a[i], of_b[j]);
                }
            }
        }
    }

    let [_, m, n] = c.shape();
    for i in 0..SPAN {
        for j in 0..SPAN {
            let (row, column) = (down * WIDTH + line(y, i), across * WIDTH + line(x, j));
            if row < m && column < n {
                c[[matrix, row, column]] = sums[i][j];
            }
        }
    }
}
