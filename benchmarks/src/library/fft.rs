//! `anykern::fft` against its rivals.

use super::Match;
use crate::Result;
use crate::baseline::Routine;
use crate::contest::{Bench, Outcome, Sizes, Work};
use crate::data::{tabulate, unit};
use crate::selection::{Workload, workload};
use anykern::fft;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use rustfft::{Fft, FftPlanner};

pub(crate) const ALL: &[Workload] = &[workload("fft rows", rows), workload("fft 3-D", cube)];

/// The columns that the rival turns into rows at once.
const STRIP: usize = 16;

fn rows(bench: &Bench) -> Result<Outcome> {
    let count = bench.size(Sizes { small: 2, cpu: 16_384, gpu: 16_384 });
    let len = bench.size(Sizes { small: 16, cpu: 4096, gpu: 4096 });
    let (signal, plan) = (noise(count * len), FftPlanner::new().plan_fft_forward(len));
    let rival = |z: &mut [Complex32]| along_rows(&*plan, z);
    let check = checker(&signal, &rival, &[len])?;
    Match {
        work: Work::Bytes(2 * size_of_val(&signal[..])),
        shape: [count, len],
        initial: &signal,
        in_place: true,
        check: &check,
        on_gpu: Routine {
            library: "cuFFT",
            function: "fft_rows_f32",
            inputs: &[],
            sizes: &[count, len],
        },
        on_cpu: ("rustfft", &rival),
    }
    .play(bench, |z| fft::forward_axis(z, 1))
}

fn cube(bench: &Bench) -> Result<Outcome> {
    let side = bench.size(Sizes { small: STRIP, cpu: 256, gpu: 256 });
    let (signal, plan) = (noise(side.pow(3)), FftPlanner::new().plan_fft_forward(side));
    let rival = |z: &mut [Complex32]| {
        // A plane is still in the cache for its second axis.
        z.par_chunks_mut(side * side).for_each(|plane| {
            plan.process(plane);
            along_columns(&*plan, plane.chunks_mut(side).collect());
        });
        let mut slices: Vec<Vec<_>> = (0..side).map(|_| Vec::with_capacity(side)).collect();
        z.chunks_mut(side).enumerate().for_each(|(n, row)| slices[n % side].push(row));
        slices.into_par_iter().for_each(|rows| along_columns(&*plan, rows));
    };
    let check = checker(&signal, &rival, &[side; 3])?;
    Match {
        work: Work::Bytes(2 * size_of_val(&signal[..])),
        shape: [side; 3],
        initial: &signal,
        in_place: true,
        check: &check,
        on_gpu: Routine {
            library: "cuFFT",
            function: "fft_3d_f32",
            inputs: &[],
            sizes: &[side; 3],
        },
        on_cpu: ("rustfft", &rival),
    }
    .play(bench, fft::forward)
}

fn noise(len: usize) -> Vec<Complex32> {
    tabulate(len, |index| Complex32::new(unit(1, index) - 0.5, unit(2, index) - 0.5))
}

fn along_rows(plan: &dyn Fft<f32>, z: &mut [Complex32]) {
    let scratch = || vec![Complex32::ZERO; plan.get_inplace_scratch_len()];
    let transform = |scratch: &mut Vec<_>, row: &mut _| plan.process_with_scratch(row, scratch);
    z.par_chunks_mut(plan.len()).for_each_init(scratch, transform);
}

fn along_columns(plan: &dyn Fft<f32>, mut rows: Vec<&mut [Complex32]>) {
    let len = plan.len();
    let mut strip = vec![Complex32::ZERO; STRIP * len];
    let mut scratch = vec![Complex32::ZERO; plan.get_inplace_scratch_len()];
    for first in (0..rows[0].len()).step_by(STRIP) {
        for (k, row) in rows.iter().enumerate() {
            let points = strip.chunks_exact_mut(len).zip(&row[first..first + STRIP]);
            points.for_each(|(column, &point)| column[k] = point);
        }
        plan.process_with_scratch(&mut strip, &mut scratch);
        for (k, row) in rows.iter_mut().enumerate() {
            let points = strip.chunks_exact(len).zip(&mut row[first..first + STRIP]);
            points.for_each(|(column, point)| *point = column[k]);
        }
    }
}

/// Compares every point with that of `rustfft`, and one of those with the sum that defines it. The
/// signal is a batch of transforms of this shape.
fn checker(
    signal: &[Complex32],
    rival: &dyn Fn(&mut [Complex32]),
    shape: &[usize],
) -> Result<impl Fn(&[Complex32]) -> Result<()> + use<>> {
    let (mut expected, points) = (signal.to_vec(), shape.iter().product::<usize>());
    rival(&mut expected);
    let (bin, tolerance) = (points * 5 / 7, 4e-6 * (points as f32).sqrt());
    let term = |(mut j, z): (usize, &Complex32)| {
        let (mut k, mut turns) = (bin, 0.0);
        for &len in shape.iter().rev() {
            turns += ((j % len) * (k % len) % len) as f64 / len as f64;
            (j, k) = (j / len, k / len);
        }
        Complex64::new(z.re.into(), z.im.into()) * Complex64::cis(-std::f64::consts::TAU * turns)
    };
    let sum: Complex64 = signal[..points].par_iter().enumerate().map(term).sum();
    let is_near = move |a: Complex32, b: Complex32| (a - b).norm_sqr() <= tolerance * tolerance;
    if !is_near(expected[bin], Complex32::new(sum.re as f32, sum.im as f32)) {
        Err(format!("rustfft: point {bin} is {}, not {sum}", expected[bin]))?
    }
    Ok(move |found: &[Complex32]| {
        match found.par_iter().zip(&expected).position_first(|(&a, &b)| !is_near(a, b)) {
            Some(i) => Err(format!("point {i} is {}, not {}", found[i], expected[i]))?,
            None => Ok(()),
        }
    })
}
