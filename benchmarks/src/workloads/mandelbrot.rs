//! The Mandelbrot set: neighbouring threads leave their loop at different times.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use anykern::prelude::*;

const LIMIT: u32 = 256;

#[device]
pub(crate) fn escape_time([i, j]: [usize; 2], pitch: f32, limit: u32) -> u32 {
    let (cx, cy) = (j as f32 * pitch - 2.0, i as f32 * pitch - 1.25);
    let (mut x, mut y, mut count) = (0.0, 0.0, 0);
    while count < limit && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
        count += 1;
    }
    count
}

exact_and_fast! {
    fn mandelbrot(t: Thread, steps: &mut u32, pitch: f32, limit: u32) {
        *steps = escape_time(t.coords(), pitch, limit);
    }
}

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 101, cpu: 2048, gpu: 8192 });
    let pitch = 2.5 / n as f32;
    // Near the set's edge, one rounding changes the count.
    let agreement = Agreement { outliers: 0.01, ..Agreement::EXACT };
    let contest = Contest {
        work: Work::Items(n * n, "pixels"),
        baseline: Call::new("mandelbrot", &[n, n]).scalar(pitch).scalar(LIMIT).count(n),
        check: &agreement.sampled(1 << 18).with(|i| escape_time([i / n, i % n], pitch, LIMIT)),
    };
    bench.fill(contest, [n, n], |steps| chosen!(bench, mandelbrot::run(steps, pitch, LIMIT)))
}
