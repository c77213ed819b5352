//! The workloads. Each kernel is the plain, safe one that a user would write, and its baseline in
//! `baselines/` is the same algorithm.

/// Makes two kernels of each function: one in the module `exact`, and one in `fast`.
macro_rules! exact_and_fast {
    ($(fn $name:ident $parameters:tt $(-> $result:ty)? { $($body:tt)* })*) => {
        pub(super) mod exact {
            use super::*;
            $(#[kernel] pub(crate) fn $name $parameters $(-> $result)? { $($body)* })*
        }

        mod fast {
            use super::*;
            $(#[kernel(fast_math)] pub(super) fn $name $parameters $(-> $result)? { $($body)* })*
        }
    };
}

/// A launch of whichever of the two the run asks for.
macro_rules! chosen {
    ($bench:ident, $($launch:tt)*) => {
        match $bench.arithmetic {
            crate::baseline::Arithmetic::Exact => exact::$($launch)*,
            crate::baseline::Arithmetic::Fast => fast::$($launch)*,
        }
    };
}

mod black_scholes;
mod blur;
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

use crate::selection::{Workload, workload};
use stream::{double, single};

/// The functions that plain Rust calls too.
pub(crate) mod on_host {
    pub(crate) use super::black_scholes::call_price;
    pub(crate) use super::mandelbrot::escape_time;
    pub(crate) use super::nbody::{Body, gravity};
    pub(crate) use super::npb_ep::exact::gaussian_pairs;
    pub(crate) use super::particles::{Particle, exact::advance};
}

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
    workload("nbody", nbody::run),
    workload("npb-ep", npb_ep::run),
    workload("mandelbrot", mandelbrot::run),
    workload("black-scholes", black_scholes::run),
    workload("stencil 2-D", stencil::run_2d),
    workload("stencil 3-D", stencil::run_3d),
    workload("matmul naive", matmul::run_naive),
    workload("matmul tiled", matmul::run_tiled),
    workload("transpose", transpose::run),
    workload("histogram", histogram::run::<65_536>),
    workload("spmv", spmv::run),
    workload("particles", particles::run),
    workload("small launch", stream::run_small_launch),
];

/// Those on which knowing the launch gains so much that they would swamp a mean.
pub(crate) const FURTHER: &[Workload] =
    &[workload("histogram, 256 bins", histogram::run::<256>), workload("box blur", blur::run)];
