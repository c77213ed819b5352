//! Heat spreads in a periodic cube that is cut into slabs, one for each MPI rank. The result has
//! the same bits on any number of ranks, and is compared with the scheme's exact solution.
//!
//! `cargo build --release --features mpi --example heat_mpi`, and then
//! `mpirun -n 4 target/release/examples/heat_mpi [side]`.

mod support;

use anykern::mpi::{Cluster, Halo};
use anykern::prelude::*;
use std::f64::consts::TAU;
use std::time::{Duration, Instant};

/// The diffusivity, in cells² for each step. The scheme is stable up to 1/6.
const ALPHA: f64 = 0.125;
const STEPS: usize = 100;
/// The periods along each axis of the wave of heat at the start.
const WAVE: [f64; 3] = [1.0, 2.0, 3.0];

/// The temperature of a slab's cells after some steps, each of which shrinks the wave by one factor.
#[kernel]
fn exact(t: Thread, first_plane: usize, side: f64, steps: usize, u: &mut f64) {
    let [i, j, k] = t.coords();
    let (mut phase, mut factor) = (0.0, 1.0);
    for (at, periods) in [(first_plane + i, WAVE[0]), (j, WAVE[1]), (k, WAVE[2])] {
        phase += TAU * periods / side * at as f64;
        factor -= 2.0 * ALPHA * (1.0 - (TAU * periods / side).cos());
    }
    *u = 0.7 + factor.powi(steps as i32) * phase.sin();
}

/// One step of the seven-point stencil. `u` has one more plane at each end than `next`.
#[kernel]
fn diffuse(t: Thread, u: View<f64, 3>, next: &mut f64) {
    let ([plane, j, k], [_, side, _]) = (t.coords(), u.shape());
    let before = |n: usize| if n == 0 { side - 1 } else { n - 1 };
    let after = |n: usize| if n + 1 == side { 0 } else { n + 1 };
    let i = plane + 1;
    let across =
        u[[i, before(j), k]] + u[[i, after(j), k]] + u[[i, j, before(k)]] + u[[i, j, after(k)]];
    *next =
        u[[i, j, k]] + ALPHA * (u[[i - 1, j, k]] + u[[i + 1, j, k]] + across - 6.0 * u[[i, j, k]]);
}

#[kernel]
fn distance(u: &f64, other: &mut f64) {
    *other = (u - *other).abs();
}

/// The sum of these over the cube depends on every bit of every cell.
#[kernel]
fn fingerprint(t: Thread, first_cell: usize, u: &f64) -> u64 {
    let mixed = (u.to_bits() ^ (first_cell + t.index()) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 29)
}

/// The time until some work has finished on every rank.
fn timed(
    cluster: &Cluster,
    work: impl FnOnce() -> anykern::Result<()>,
) -> anykern::Result<Duration> {
    let start = Instant::now();
    work()?;
    cluster.agree(cluster.device().sync()).map(|()| start.elapsed())
}

fn main() -> support::Result {
    let (cluster, side) = (Cluster::world()?, support::size(256, 8, 1)?);
    let (device, planes) = (cluster.device(), cluster.share(side));
    println!("rank {} has planes {planes:?}, on {device}", cluster.rank());

    let (shape, own) = ([1 + planes.len() + 1, side, side], 1..1 + planes.len());
    let (mut u, mut next) = (device.zeros::<f64, 3>(shape)?, device.zeros::<f64, 3>(shape)?);
    exact::run(planes.start, side as f64, 0, &mut u.slice_mut(own.clone())?)?;
    let (mut exchanging, mut computing) = (Vec::new(), Vec::new());
    for _ in 0..STEPS {
        exchanging.push(timed(&cluster, || cluster.exchange(&mut u, Halo::periodic(1)))?);
        computing.push(timed(&cluster, || diffuse::run(&u, &mut next.slice_mut(own.clone())?))?);
        std::mem::swap(&mut u, &mut next);
    }

    let (u, mut errors) = (u.slice(own.clone())?, next.slice_mut(own)?);
    exact::run(planes.start, side as f64, STEPS, &mut errors)?;
    distance::run(&u, &mut errors)?;
    let (heat, worst) = (cluster.sum(&u)?, cluster.max(&errors)?);
    let cells = cluster.sum(&[fingerprint::sum(planes.start * side * side, &u)?])?;
    if cluster.rank() != 0 {
        return Ok(());
    }

    println!("result: heat {heat:?}, fingerprint {cells:016x}");
    let [exchange, stencil] = [exchanging, computing].map(|mut times| {
        times.sort();
        times[STEPS / 2]
    });
    println!(
        "the median step spends {exchange:.1?} on the exchange, and {stencil:.1?} on the stencil"
    );
    support::verify("mean temperature", heat / side.pow(3) as f64, 0.7, 1e-12)?;
    support::verify("largest error", worst, 0.0, 1e-12)
}
