//! Draws the Mandelbrot set, and measures its area by counting pixels.
//!
//! `cargo run --release --example mandelbrot [side]` writes mandelbrot.png.

mod support;

use anykern::prelude::*;

const MOST_STEPS: u32 = 2000;
/// The side of the square that is drawn.
const SPAN: f64 = 2.6;

/// The steps that z → z² + c takes to leave the circle of radius 2.
#[kernel]
fn escape(t: Thread, steps: &mut u32) {
    let ([row, column], [side, _]) = (t.coords(), t.grid_shape());
    let at = |pixel: usize| ((pixel as f64 + 0.5) / side as f64 - 0.5) * SPAN;
    let (re, im) = (at(column) - 0.75, at(row));
    let (mut x, mut y, mut taken) = (0.0, 0.0, 0);
    while taken < MOST_STEPS && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        taken += 1;
    }
    *steps = taken;
}

#[kernel]
fn inside(steps: &u32) -> u64 {
    u64::from(*steps == MOST_STEPS)
}

fn main() -> support::Result {
    let (side, device) = (support::size(1024, 100, 1)?, Device::best()?);
    println!("{side} × {side} pixels, on {device}");
    let mut steps = device.zeros::<u32, 2>([side, side])?;
    escape::run(&mut steps)?;

    let level =
        |steps: u32| if steps == MOST_STEPS { 0.0 } else { (steps as f32 / 80.0).powf(0.8) };
    support::save_picture("mandelbrot.png", side, steps.to_vec()?.into_iter().map(level))?;
    let area = inside::sum(&steps)? as f64 * (SPAN / side as f64).powi(2);
    support::verify("area", area, 1.5066, 0.02)
}
