//! The workloads. Each kernel is the plain, safe one that a user would write, and its baseline in
//! `baselines/` is the same algorithm.

mod black_scholes;
mod histogram;
mod mandelbrot;
mod matmul;
mod nbody;
mod npb_ep;
mod particles;
mod spmv;
mod stencil;
mod stream;
mod transpose;

use crate::baseline::Arithmetic::{Exact, Fast};
use crate::selection::{Workload, workload};
use stream::{double, single};

pub(crate) const ALL: &[Workload] = &[
    workload("copy f32", single::run_copy),
    workload("mul f32", single::run_mul),
    workload("add f32", single::run_add),
    workload("triad f32", single::run_triad),
    workload("dot f32", single::run_dot),
    workload("copy f64", double::run_copy),
    workload("mul f64", double::run_mul),
    workload("add f64", double::run_add),
    workload("triad f64", double::run_triad),
    workload("dot f64", double::run_dot),
    workload("nbody", |bench| nbody::run(bench, Exact)),
    workload("npb-ep", npb_ep::run),
    workload("mandelbrot", |bench| mandelbrot::run(bench, Exact)),
    workload("black-scholes", |bench| black_scholes::run(bench, Exact)),
    workload("stencil 2-D", stencil::run_2d),
    workload("stencil 3-D", stencil::run_3d),
    workload("matmul naive", |bench| matmul::run_naive(bench, Exact)),
    workload("matmul tiled", matmul::run_tiled),
    workload("transpose", transpose::run),
    workload("histogram", histogram::run),
    workload("spmv", spmv::run),
    workload("particles", particles::run),
    workload("nbody, fast", |bench| nbody::run(bench, Fast)),
    workload("mandelbrot, fast", |bench| mandelbrot::run(bench, Fast)),
    workload("black-scholes, fast", |bench| black_scholes::run(bench, Fast)),
    workload("matmul naive, fast", |bench| matmul::run_naive(bench, Fast)),
    workload("small launch", stream::run_small_launch),
];
