//! The product of square matrices: straight from memory, and through tiles that a group shares.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::units;
use anykern::prelude::*;

const TILE: usize = 16;

#[device]
fn row_times_column([i, j]: [usize; 2], a: View<f32, 2>, b: View<f32, 2>) -> f32 {
    let mut sum = 0.0;
    for k in 0..a.shape()[1] {
        sum += a[[i, k]] * b[[k, j]];
    }
    sum
}

exact_and_fast! {
    fn naive(t: Thread, c: &mut f32, a: View<f32, 2>, b: View<f32, 2>) {
        *c = row_times_column(t.coords(), a, b);
    }

    fn tiled(t: Thread, c: &mut f32, a: View<f32, 2>, b: View<f32, 2>) {
        let mut tile_a = t.shared::<[[f32; TILE]; TILE]>();
        let mut tile_b = t.shared::<[[f32; TILE]; TILE]>();
        let ([i, j], [y, x]) = (t.coords(), t.local_coords());
        let mut sum = 0.0;
        for tile in 0..a.shape()[1] / TILE {
            tile_a[y][x] = a[[i, tile * TILE + x]];
            tile_b[y][x] = b[[tile * TILE + y, j]];
            t.barrier();
            for k in 0..TILE {
                sum += tile_a[y][k] * tile_b[k][x];
            }
            t.barrier();
        }
        *c = sum;
    }
}

type Matrix = Buffer<f32, 2>;

pub(super) fn run_naive(bench: &Bench) -> Result<Outcome> {
    let call = Call::new("matmul_naive", &[side(bench); 2]);
    run(bench, call, |c, a, b| chosen!(bench, naive::run(c, a, b)))
}

pub(super) fn run_tiled(bench: &Bench) -> Result<Outcome> {
    let call = Call::new("matmul_tiled", &[side(bench); 2]).only_groups(&[[TILE; 2]]);
    run(bench, call, |c, a, b| {
        chosen!(bench, tiled::on(&bench.device).group([TILE; 2]).run(c, a, b))
    })
}

fn side(bench: &Bench) -> usize {
    bench.size(Sizes { small: 48, cpu: 1024, gpu: 2048 })
}

fn run(
    bench: &Bench,
    call: Call<'_>,
    ours: impl Fn(&mut Matrix, &Matrix, &Matrix) -> anykern::Result<()>,
) -> Result<Outcome> {
    let n = side(bench);
    let (a, b) = (units::<f32>(1, n * n), units::<f32>(2, n * n));
    let upload = |matrix| bench.device.upload(matrix)?.reshape([n, n]);
    let (a_there, b_there) = (upload(&a)?, upload(&b)?);
    let expected = |at: usize| (0..n).map(|k| a[at / n * n + k] * b[k * n + at % n]).sum::<f32>();
    let agreement = Agreement::EXACT.if_fast(1e-4);
    let contest = Contest {
        work: Work::Items(2 * n * n * n, "flop"),
        baseline: call.input(&a).input(&b).count(n),
        check: &agreement.sampled(4096).with(expected),
    };
    bench.fill(contest, [n, n], |c| ours(c, &a_there, &b_there))
}
