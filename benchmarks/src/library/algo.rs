//! `anykern::algo` against CUB and rayon.

use super::Match;
use crate::Result;
use crate::baseline::Routine;
use crate::check::Agreement;
use crate::contest::{Bench, Outcome, Sizes, Work};
use crate::data::{tabulate, units};
use crate::selection::{Workload, workload};
use anykern::algo;
use bytemuck::cast_slice;
use rayon::prelude::*;

pub(crate) const ALL: &[Workload] =
    &[workload("sum f32", sum), workload("scan u32", scan), workload("sort u32", sort)];

const SIZES: Sizes = Sizes { gpu: 1 << 28, cpu: 1 << 26, small: 20_000 };
/// The elements that one of rayon's jobs takes.
const CHUNK: usize = 1 << 15;

fn cub<'a>(function: &'static str, inputs: &'a [&'a [u8]], sizes: &'a [usize]) -> Routine<'a> {
    Routine { library: "CUB", function, inputs, sizes }
}

/// Bits that look random.
fn scrambled(seed: u64) -> u64 {
    let bits = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    bits ^ bits >> 32
}

fn sum(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(SIZES);
    let x: Vec<f32> = units(1, n);
    let expected: f64 = x.par_iter().map(|&x| f64::from(x)).sum();
    // A plain `sum` of floats may not be reordered, so it would not be vectorised.
    let in_lanes = |chunk: &[f32]| {
        let (rows, rest) = chunk.as_chunks::<32>();
        let mut lanes = [0.0; 32];
        rows.iter().for_each(|row| lanes.iter_mut().zip(row).for_each(|(lane, x)| *lane += x));
        lanes.iter().chain(rest).sum::<f32>()
    };
    let (values, mut stored) = (bench.device.upload(&x)?, None);
    Match {
        work: Work::Bytes(4 * n),
        shape: [1],
        initial: &[f32::NAN],
        in_place: false,
        check: &|sum| Agreement::within(1e-5).of("the sum", sum[0].into(), expected),
        on_gpu: cub("sum_f32", &[cast_slice(&x)], &[n]),
        on_cpu: ("rayon", &|sum| sum[0] = x.par_chunks(CHUNK).map(in_lanes).sum()),
    }
    .play(bench, |output| {
        // The job ends when the host has the sum. It goes back only to be checked.
        let sum = algo::sum(&values)?;
        if stored.replace(sum) == Some(sum) { Ok(()) } else { output.copy_from(&[sum]) }
    })
}

fn scan(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(SIZES);
    let x = tabulate(n, |i| scrambled(i as u64) as u32);
    let scan_from = |mut sum: u32, x: &mut [u32]| {
        x.iter_mut().for_each(|x| (*x, sum) = (sum, sum.wrapping_add(*x)));
    };
    let in_two_passes = |x: &mut [u32]| {
        let total = |chunk: &[u32]| chunk.iter().fold(0, |sum: u32, &x| sum.wrapping_add(x));
        let mut offsets: Vec<u32> = x.par_chunks(CHUNK).map(total).collect();
        scan_from(0, &mut offsets);
        x.par_chunks_mut(CHUNK).zip(offsets).for_each(|(chunk, offset)| scan_from(offset, chunk));
    };
    let check = |sums: &[u32]| {
        let expected = |i: usize| if i == 0 { 0 } else { sums[i - 1].wrapping_add(x[i - 1]) };
        let wrong = (0..n).into_par_iter().find_first(|&i| sums[i] != expected(i));
        wrong.map_or(Ok(()), |i| Err(format!("sum {i} is {}, not {}", sums[i], expected(i)).into()))
    };
    Match {
        work: Work::Bytes(8 * n),
        shape: [n],
        initial: &x,
        // Any numbers take as long, so there is no need to put them back.
        in_place: false,
        check: &check,
        on_gpu: cub("exclusive_scan_u32", &[], &[n]),
        on_cpu: ("rayon", &in_two_passes),
    }
    .play(bench, algo::exclusive_scan)
}

fn sort(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(SIZES);
    let keys = tabulate(n, |i| scrambled(i as u64) as u32);
    // It does not depend on the order, and changes with any key.
    let fingerprint = |keys: &[u32]| {
        keys.par_iter().map(|&key| scrambled(key.into())).reduce(|| 0, u64::wrapping_add)
    };
    let expected = fingerprint(&keys);
    let check = |sorted: &[u32]| match sorted.par_windows(2).position_first(|two| two[0] > two[1]) {
        Some(i) => Err(format!("key {i} is greater than the next").into()),
        None if fingerprint(sorted) != expected => Err("the keys have changed".into()),
        None => Ok(()),
    };
    Match {
        work: Work::Items(n, "keys"),
        shape: [n],
        initial: &keys,
        in_place: true,
        check: &check,
        on_gpu: cub("sort_u32", &[], &[n]),
        on_cpu: ("rayon", &|keys| keys.par_sort()),
    }
    .play(bench, algo::sort)
}
