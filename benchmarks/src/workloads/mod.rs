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

use crate::Result;
use crate::baseline::Arithmetic::{Exact, Fast};
use crate::contest::{Bench, Outcome};
use stream::{double, single};

pub(crate) struct Workload {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&Bench) -> Result<Outcome>,
}

const fn workload(name: &'static str, run: fn(&Bench) -> Result<Outcome>) -> Workload {
    Workload { name, run }
}

const ALL: &[Workload] = &[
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

/// The workloads whose names contain any of the filters, or all if there is none.
pub(crate) fn matching(filters: &[String]) -> Result<Vec<&'static Workload>> {
    if let Some(idle) = filters.iter().find(|&it| !ALL.iter().any(|each| each.name.contains(it))) {
        let names: Vec<_> = ALL.iter().map(|each| each.name).collect();
        return Err(format!("no workload has {idle:?} in its name: {}", names.join("; ")).into());
    }
    let wanted = |name: &str| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    Ok(ALL.iter().filter(|each| wanted(each.name)).collect())
}
