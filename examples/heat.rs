//! Heat spreads from three hot spots on a plate, and is compared with the exact solution.
//!
//! `cargo run --release --example heat [side]` writes heat.png.

mod support;

use anykern::prelude::*;

/// The diffusivity, in cells² for each step. The scheme is stable up to 0.25.
const ALPHA: f64 = 0.2;
/// Each spot's row and column as a share of the side, and its height.
const SPOTS: [[f64; 3]; 3] = [[0.38, 0.36, 1.0], [0.42, 0.64, 0.7], [0.64, 0.5, 0.85]];

/// The temperature of an endless plate after some steps. A Gaussian stays one as it spreads.
#[device]
fn exact([row, column]: [usize; 2], side: f64, steps: f64) -> f64 {
    let start = side * side / 400.0;
    let variance = start + 2.0 * ALPHA * steps;
    let mut sum = 0.0;
    for [y, x, height] in SPOTS {
        let (dy, dx) = (row as f64 - y * side, column as f64 - x * side);
        sum += height * start / variance * (-(dx * dx + dy * dy) / (2.0 * variance)).exp();
    }
    sum
}

#[kernel]
fn start(t: Thread, side: f64, u: &mut f64) {
    *u = exact(t.coords(), side, 0.0);
}

/// One step of the five-point stencil. The edge stays at zero.
#[kernel]
fn diffuse(t: Thread, u: View<f64, 2>, next: &mut f64) {
    let ([i, j], [height, width]) = (t.coords(), u.shape());
    *next = if i == 0 || j == 0 || i == height - 1 || j == width - 1 {
        0.0
    } else {
        let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
        u[[i, j]] + ALPHA * (around - 4.0 * u[[i, j]])
    };
}

#[kernel]
fn error(t: Thread, side: f64, steps: f64, u: &f64) -> f64 {
    (u - exact(t.coords(), side, steps)).abs()
}

fn main() -> support::Result {
    let side = support::size(512, 64, 1)?;
    let (device, steps) = (Device::best()?, side * side / 100);
    println!("{steps} steps on {side} × {side} cells, on {device}");

    let mut u = device.zeros::<f64, 2>([side, side])?;
    let mut next = device.zeros::<f64, 2>([side, side])?;
    start::run(side as f64, &mut u)?;
    for step in 1..=steps {
        diffuse::run(&u, &mut next)?;
        std::mem::swap(&mut u, &mut next);
        support::progress(step, steps);
    }

    support::save_picture("heat.png", side, u.to_vec()?.iter().map(|&u| 2.5 * u as f32))?;
    support::verify("largest error", error::max(side as f64, steps as f64, &u)?, 0.0, 2e-3)
}
