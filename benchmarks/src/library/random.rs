//! Fills with random numbers, checked against the generator on the host.

use crate::Result;
use crate::baseline::Arithmetic;
use crate::contest::{Bench, Outcome, Sizes, Work};
use crate::selection::{Workload, workload};
use crate::timing::{Effort, race};
use anykern::Buffer;
use anykern::random::{self, Rng};

pub(crate) const ALL: &[Workload] = &[
    workload("random uniform f32", |bench| run(bench, random::fill_uniform, Rng::uniform)),
    workload("random normal f32", |bench| run(bench, random::fill_normal, Rng::normal)),
];

fn run(
    bench: &Bench,
    fill: fn(&mut Buffer<f32>, u64) -> anykern::Result<()>,
    draw: fn(&mut Rng) -> f32,
) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 10_002, cpu: 1 << 24, gpu: 1 << 26 });
    let mut array = bench.device.zeros(n)?;
    fill(&mut array, 1)?;
    let found = array.to_vec()?;
    if (0..n).step_by(4 * 97).any(|at| found[at] != draw(&mut Rng::new(1, at / 4))) {
        return Err("the device and the host differ".into());
    }
    let runs = |count| {
        (0..count).try_for_each(|_| fill(&mut array, 1))?;
        Ok(bench.device.sync()?)
    };
    let effort = if bench.small { Effort::GLANCE } else { Effort::FINAL };
    let (work, seconds) = (Work::Items(n, "numbers"), race(&mut [Box::new(runs)], effort)?[0]);
    Ok(Outcome { work, arithmetic: Arithmetic::Exact, seconds, baseline: None })
}
