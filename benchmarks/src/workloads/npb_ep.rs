//! EP of the NAS Parallel Benchmarks: Gaussian pairs from a linear congruential generator.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use anykern::prelude::*;

const MULTIPLIER: u64 = 1_220_703_125;
const SEED: u64 = 271_828_183;
const PAIRS_PER_THREAD: u32 = 1024;

/// For classes S and B: the pairs drawn, the sums of X and Y, and the pairs accepted.
const PUBLISHED: [(usize, [f64; 3]); 2] = [
    (1 << 24, [-3.247_834_652_034_74e3, -6.958_407_078_382_297e3, 13_176_389.0]),
    (1 << 30, [4.033_815_542_441_498e4, -2.660_669_192_809_235e4, 843_345_606.0]),
];

#[device]
fn times(a: u64, b: u64) -> u64 {
    a.wrapping_mul(b) & ((1 << 46) - 1)
}

#[device]
fn uniform(state: &mut u64) -> f64 {
    *state = times(*state, MULTIPLIER);
    *state as f64 * (1.0 / (1u64 << 45) as f64) - 1.0
}

exact_and_fast! {
    fn gaussian_pairs(t: Thread, pairs: u32) -> (f64, f64, [u32; 10]) {
        let (mut state, mut power) = (SEED, MULTIPLIER);
        let mut skip = 2 * pairs as u64 * t.index() as u64;
        while skip != 0 {
            if skip % 2 == 1 {
                state = times(state, power);
            }
            power = times(power, power);
            skip /= 2;
        }
        let (mut sum_x, mut sum_y, mut counts) = (0.0, 0.0, [0; 10]);
        for _ in 0..pairs {
            let (x, y) = (uniform(&mut state), uniform(&mut state));
            let t = x * x + y * y;
            if t <= 1.0 {
                let factor = (-2.0 * t.ln() / t).sqrt();
                let (x, y) = (x * factor, y * factor);
                counts[x.abs().max(y.abs()) as usize] += 1;
                sum_x += x;
                sum_y += y;
            }
        }
        (sum_x, sum_y, counts)
    }
}

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let (pairs, published) = PUBLISHED[bench.size(Sizes { small: 0, cpu: 0, gpu: 1 })];
    let threads = pairs / PAIRS_PER_THREAD as usize;
    let check = &|partials: &[[f64; 12]], _| {
        let total = |cells: std::ops::Range<usize>| {
            partials.iter().flat_map(|partial| &partial[cells.clone()]).sum()
        };
        Agreement::within(1e-8).of("the sum of X", total(0..1), published[0])?;
        Agreement::within(1e-8).of("the sum of Y", total(1..2), published[1])?;
        Agreement::EXACT.of("the number of pairs", total(2..12), published[2])
    };
    let baseline = Call::new("npb_ep_f64", &[threads]).scalar(PAIRS_PER_THREAD).count(threads);
    bench.reduce(Contest { work: Work::Items(pairs, "pairs"), baseline, check }, || {
        let (x, y, counts) =
            chosen!(bench, gaussian_pairs::on(&bench.device).grid(threads).sum(PAIRS_PER_THREAD))?;
        Ok(std::array::from_fn(|cell| match cell {
            0 => x,
            1 => y,
            _ => counts[cell - 2].into(),
        }))
    })
}
