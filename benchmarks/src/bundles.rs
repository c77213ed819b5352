//! Kernels from a stripped bundle, tuned for no launch, against the same kernels compiled at launch.

use crate::Result;
use crate::contest::{Bench, Outcome, Sizes, Work};
use crate::data::units;
use crate::loops::compare;
use crate::selection::{Workload, workload};
use anykern::prelude::*;
use anykern::{Bundle, BundledKernel, Source, Target};

pub(crate) const ALL: &[Workload] = &[
    workload("bundled saxpy", |bench| {
        let n = bench.size(LEN);
        run_saxpy(bench, n, Work::Bytes(12 * n))
    }),
    workload("bundled dot", run_dot),
    workload("bundled stencil", run_stencil),
    workload("bundled matmul", run_matmul),
    workload("bundled launch", |bench| run_saxpy(bench, 1024, Work::Launch)),
];

const LEN: Sizes = Sizes { small: 10_002, cpu: 1 << 26, gpu: 1 << 26 };

#[kernel]
fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y += a * x;
}

#[kernel]
fn dot(x: &f32, y: &f32) -> f32 {
    x * y
}

#[kernel]
fn average(t: Thread, next: &mut f32, u: View<f32, 2>) {
    let ([i, j], [h, w]) = (t.coords(), u.shape());
    if i > 0 && j > 0 && i < h - 1 && j < w - 1 {
        *next = 0.25 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
    }
}

#[kernel]
fn multiply(t: Thread, a: &[f32], b: &[f32], n: usize, c: &mut f32) {
    let ([i, j], mut total) = (t.coords(), 0.0);
    for k in 0..n {
        total += a[i * n + k] * b[k * n + j];
    }
    *c = total;
}

fn bundled<R>(bench: &Bench, source: Source<R>) -> Result<BundledKernel> {
    let target = match bench.device.backend() {
        "cuda" => Target::Ptx,
        "opencl" => Target::OpenCl,
        "wgpu" => Target::Wgsl,
        _ => Target::Cpu,
    };
    let bytes = Bundle::builder([target]).kernel(source.named("only")).strip(true).build()?;
    // SAFETY: it has just been built.
    Ok(unsafe { Bundle::from_bytes(&bytes) }?.kernel("only")?)
}

fn run_saxpy(bench: &Bench, n: usize, work: Work) -> Result<Outcome> {
    let (x, kernel) = (bench.device.upload(&units::<f32>(1, n))?, bundled(bench, saxpy::source())?);
    let ours = |y: &mut Buffer<f32>| kernel.run((0.4f32, &x, y)).map(|()| 0.0);
    compare(bench, work, [n], &ours, &|y| saxpy::run(0.4, &x, y).map(|()| 0.0))
}

fn run_dot(bench: &Bench) -> Result<Outcome> {
    let (n, kernel) = (bench.size(LEN), bundled(bench, dot::source().for_sum())?);
    let x = bench.device.upload(&units::<f32>(1, n))?;
    let ours = |y: &mut Buffer<f32>| kernel.sum((&x, &*y));
    compare(bench, Work::Bytes(8 * n), [n], &ours, &|y| dot::sum(&x, y))
}

fn run_stencil(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 101, cpu: 8192, gpu: 8192 });
    let u = bench.device.upload(&units::<f32>(1, n * n))?.reshape([n, n])?;
    let kernel = bundled(bench, average::source())?;
    let ours = |next: &mut Buffer<f32, 2>| kernel.run((next, &u)).map(|()| 0.0);
    let theirs = |next: &mut Buffer<f32, 2>| average::run(next, &u).map(|()| 0.0);
    compare(bench, Work::Bytes(8 * n * n), [n, n], &ours, &theirs)
}

fn run_matmul(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 36, cpu: 1024, gpu: 2048 });
    let a = bench.device.upload(&units::<f32>(1, n * n))?;
    let b = bench.device.upload(&units::<f32>(3, n * n))?;
    let kernel = bundled(bench, multiply::source())?;
    let ours = |c: &mut Buffer<f32, 2>| kernel.run((&a, &b, n, c)).map(|()| 0.0);
    let theirs = |c: &mut Buffer<f32, 2>| multiply::run(&a, &b, n, c).map(|()| 0.0);
    compare(bench, Work::Items(2 * n * n * n, "flops"), [n, n], &ours, &theirs)
}
