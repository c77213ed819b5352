//! One step of diffusion on a square and on a cube, whose edges stay as they are.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::units;
use anykern::prelude::*;

exact_and_fast! {
    fn five_points(t: Thread, next: &mut f32, u: View<f32, 2>) {
        let ([i, j], [height, width]) = (t.coords(), u.shape());
        *next = if i == 0 || j == 0 || i == height - 1 || j == width - 1 {
            u[[i, j]]
        } else {
            0.2 * (u[[i, j]] + u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]])
        };
    }

    fn seven_points(t: Thread, next: &mut f32, u: View<f32, 3>) {
        let ([i, j, k], [depth, height, width]) = (t.coords(), u.shape());
        *next = if i == 0 || j == 0 || k == 0 || i == depth - 1 || j == height - 1 || k == width - 1 {
            u[[i, j, k]]
        } else {
            let around = u[[i - 1, j, k]]
                + u[[i + 1, j, k]]
                + u[[i, j - 1, k]]
                + u[[i, j + 1, k]]
                + u[[i, j, k - 1]]
                + u[[i, j, k + 1]];
            0.4 * u[[i, j, k]] + 0.1 * around
        };
    }
}

pub(super) fn run_2d(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 101, cpu: 8192, gpu: 8192 });
    let (shape, u) = ([n, n], units::<f32>(1, n * n));
    let (view, there) = (View::new(&u, shape)?, bench.device.upload(&u)?.reshape(shape)?);
    let expected = |at| {
        let mut next = 0.0;
        exact::five_points(Thread::at([at / n, at % n], shape), &mut next, view);
        next
    };
    let contest = Contest {
        work: Work::Bytes(2 * size_of_val(u.as_slice())),
        baseline: Call::new("stencil_2d", &shape).input(&u).count(n),
        check: &Agreement::EXACT.sampled(1 << 22).with(expected),
    };
    bench.fill(contest, shape, |next| chosen!(bench, five_points::run(next, &there)))
}

pub(super) fn run_3d(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 27, cpu: 384, gpu: 384 });
    let (shape, u) = ([n, n, n], units::<f32>(1, n * n * n));
    let (view, there) = (View::new(&u, shape)?, bench.device.upload(&u)?.reshape(shape)?);
    let expected = |at| {
        let mut next = 0.0;
        exact::seven_points(Thread::at([at / n / n, at / n % n, at % n], shape), &mut next, view);
        next
    };
    let contest = Contest {
        work: Work::Bytes(2 * size_of_val(u.as_slice())),
        baseline: Call::new("stencil_3d", &shape).input(&u).count(n),
        check: &Agreement::EXACT.sampled(1 << 22).with(expected),
    };
    bench.fill(contest, shape, |next| chosen!(bench, seven_points::run(next, &there)))
}
