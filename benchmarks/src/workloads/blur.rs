//! A box filter on a flat array, whose width and radius are arguments.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::units;
use anykern::prelude::*;

const RADIUS: i32 = 2;

exact_and_fast! {
    fn box_blur(t: Thread, blurred: &mut f32, image: &[f32], radius: i32, n: usize) {
        let (i, j) = ((t.index() / n) as i32, (t.index() % n) as i32);
        let inside = |at: i32| at.clamp(0, n as i32 - 1) as usize;
        let mut sum = 0.0;
        for di in -radius..=radius {
            for dj in -radius..=radius {
                sum += image[inside(i + di) * n + inside(j + dj)];
            }
        }
        *blurred = sum;
    }
}

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 101, cpu: 4000, gpu: 8000 });
    let image = units::<f32>(1, n * n);
    let there = bench.device.upload(&image)?;
    let expected = |at| {
        let mut blurred = 0.0;
        exact::box_blur(Thread::at([at], [n * n]), &mut blurred, &image, RADIUS, n);
        blurred
    };
    let contest = Contest {
        work: Work::Items(n * n, "pixels"),
        baseline: Call::new("box_blur", &[n * n]).input(&image).scalar(RADIUS).count(n),
        check: &Agreement::EXACT.sampled(1 << 18).with(expected),
    };
    bench
        .fill(contest, [n * n], |blurred| chosen!(bench, box_blur::run(blurred, &there, RADIUS, n)))
}
