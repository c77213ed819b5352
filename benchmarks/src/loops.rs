//! `parallel!` against the `#[kernel]` that does the same.

use crate::Result;
use crate::baseline::Arithmetic;
use crate::contest::{Bench, Outcome, Sizes, Work};
use crate::data::units;
use crate::selection::{Workload, workload};
use crate::timing::{Effort, Runs, race};
use anykern::parallel;
use anykern::prelude::*;

pub(crate) const ALL: &[Workload] = &[
    workload("parallel! saxpy", |bench| {
        let n = bench.size(LEN);
        run_saxpy(bench, n, Work::Bytes(12 * n))
    }),
    workload("parallel! sum", run_energy),
    workload("parallel! stencil", run_stencil),
    workload("parallel! launch", |bench| run_saxpy(bench, 1024, Work::Launch)),
];

const LEN: Sizes = Sizes { small: 10_002, cpu: 1 << 26, gpu: 1 << 26 };

#[kernel]
fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y += a * x;
}

#[kernel]
fn energy(m: &f32, v: &f32) -> f32 {
    0.5 * m * v * v
}

#[kernel]
fn average(t: Thread, next: &mut f32, u: View<f32, 2>) {
    let ([i, j], [h, w]) = (t.coords(), u.shape());
    if i > 0 && j > 0 && i < h - 1 && j < w - 1 {
        *next = 0.25 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
    }
}

fn run_saxpy(bench: &Bench, n: usize, work: Work) -> Result<Outcome> {
    let (a, x) = (0.4, bench.device.upload(&units::<f32>(1, n))?);
    let ours = |y: &mut Buffer<f32>| {
        parallel!(for i in 0..n {
            y[i] += a * x[i];
        })
        .map(|()| 0.0)
    };
    compare(bench, work, [n], &ours, &|y| saxpy::run(a, &x, y).map(|()| 0.0))
}

fn run_energy(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(LEN);
    let m = bench.device.upload(&units::<f32>(1, n))?;
    let ours = |v: &mut Buffer<f32>| parallel!(sum for i in 0..n { 0.5 * m[i] * v[i] * v[i] });
    compare(bench, Work::Bytes(8 * n), [n], &ours, &|v| energy::sum(&m, v))
}

fn run_stencil(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 101, cpu: 8192, gpu: 8192 });
    let u = bench.device.upload(&units::<f32>(1, n * n))?.reshape([n, n])?;
    let ours = |next: &mut Buffer<f32, 2>| {
        parallel!(for i in 1..n - 1 {
            for j in 1..n - 1 {
                next[[i, j]] =
                    0.25 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
            }
        })
        .map(|()| 0.0)
    };
    let kernel = |next: &mut Buffer<f32, 2>| average::run(next, &u).map(|()| 0.0);
    compare(bench, Work::Bytes(8 * n * n), [n, n], &ours, &kernel)
}

/// Works on an array, and gives a number.
type Side<'a, const N: usize> = &'a dyn Fn(&mut Buffer<f32, N>) -> anykern::Result<f32>;

/// Both sides must leave the same bits.
pub(crate) fn compare<const N: usize>(
    bench: &Bench,
    work: Work,
    shape: [usize; N],
    ours: Side<'_, N>,
    kernel: Side<'_, N>,
) -> Result<Outcome> {
    let (initial, device) = (units::<f32>(2, shape.iter().product()), &bench.device);
    let (mut results, mut turns) = (Vec::new(), Vec::<Runs<'_>>::new());
    for side in [ours, kernel] {
        let mut array = device.upload(&initial)?.reshape(shape)?;
        results.push((side(&mut array)?, array.to_vec()?));
        turns.push(Box::new(move |count| {
            (0..count).try_for_each(|_| side(&mut array).map(drop))?;
            Ok(device.sync()?)
        }));
    }
    if results[0] != results[1] {
        return Err("the two sides differ".into());
    }
    let times = race(&mut turns, if bench.small { Effort::GLANCE } else { Effort::FINAL })?;
    let baseline = Some(("#[kernel]".into(), times[1]));
    Ok(Outcome { work, arithmetic: Arithmetic::Exact, seconds: times[0], baseline })
}
