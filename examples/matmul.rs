//! A matrix product, through tiles that the threads of a group share.
//!
//! `cargo run --release --example matmul [side]`

mod support;

use anykern::prelude::*;
use std::time::Instant;

const TILE: usize = 16;

/// Each thread fetches one element of each tile, and uses a whole row and column of them.
#[kernel]
fn multiply(t: Thread, a: View<f32, 2>, b: View<f32, 2>, c: &mut f32) {
    let mut tile_a = t.shared::<[[f32; TILE]; TILE]>();
    let mut tile_b = t.shared::<[[f32; TILE]; TILE]>();
    let ([i, j], [y, x]) = (t.coords(), t.local_coords());
    let mut sum = 0.0;
    for tile in 0..a.shape()[1] / TILE {
        tile_a[y][x] = a[[i, tile * TILE + x]];
        tile_b[y][x] = b[[tile * TILE + y, j]];
        t.barrier();
        for k in 0..TILE {
            sum += tile_a[y][k] * tile_b[k][x];
        }
        t.barrier();
    }
    *c = sum;
}

/// The Hartley transform. It is its own inverse, so its square is the identity.
#[kernel]
fn hartley(t: Thread, h: &mut f32) {
    let ([i, j], [n, _]) = (t.coords(), t.grid_shape());
    let angle = std::f32::consts::TAU * (i * j % n) as f32 / n as f32;
    *h = (angle.cos() + angle.sin()) / (n as f32).sqrt();
}

#[kernel]
fn off_identity(t: Thread, c: &f32) -> f32 {
    let [i, j] = t.coords();
    (c - if i == j { 1.0 } else { 0.0 }).abs()
}

fn main() -> support::Result {
    let (n, device) = (support::size(1024, TILE, TILE)?, Device::best()?);
    let mut h = device.zeros::<f32, 2>([n, n])?;
    let mut c = device.zeros::<f32, 2>([n, n])?;
    hartley::run(&mut h)?;

    // The first launch compiles the kernel, so the second is timed.
    let launch = multiply::on(&device).group([TILE, TILE]);
    launch.run(&h, &h, &mut c)?;
    device.sync()?;
    let start = Instant::now();
    launch.run(&h, &h, &mut c)?;
    device.sync()?;
    let speed = 2.0 * (n as f64).powi(3) / start.elapsed().as_secs_f64() / 1e9;
    println!("{n} × {n} at {speed:.1} GFLOP/s, on {device}");
    support::verify("largest error", off_identity::max(&c)?.into(), 0.0, 1e-4)
}
