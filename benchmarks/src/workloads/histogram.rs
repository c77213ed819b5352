//! A histogram by atomic additions, whose index no analysis can check ahead.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::units;
use anykern::prelude::*;

exact_and_fast! {
    fn histogram(bins: &[Atomic<u32>], sample: &f32, scale: f32) {
        bins[(sample * scale) as usize].fetch_add(1);
    }
}

pub(super) fn run<const BINS: usize>(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 10_007, cpu: 1 << 22, gpu: 1 << 26 });
    let (samples, scale) = (units::<f32>(1, n), BINS as f32);
    let there = bench.device.upload(&samples)?;
    let mut counts = vec![0u32; BINS];
    samples.iter().for_each(|sample| counts[(sample * scale) as usize] += 1);
    let contest = Contest {
        work: Work::Items(n, "samples"),
        baseline: Call::new("histogram", &[n]).input(&samples).scalar(scale).count(n),
        check: &Agreement::EXACT.with(|bin| counts[bin]),
    };
    bench.update(contest, [BINS], vec![0; BINS], |bins| {
        chosen!(bench, histogram::run(bins, &there, scale))
    })
}
