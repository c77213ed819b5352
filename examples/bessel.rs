//! A kernel that calls C for a function that kernels lack, and ordinary Rust to count the calls.
//!
//! `cargo run --release --example bessel [points]`

mod support;

use anykern::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

unsafe extern "C" {
    /// The Bessel function J₁ of the C library.
    #[cfg_attr(windows, link_name = "_j1")]
    safe fn j1(x: f64) -> f64;
}

static CALLS: AtomicUsize = AtomicUsize::new(0);

#[host]
fn bessel(x: f64) -> f64 {
    CALLS.fetch_add(1, Ordering::Relaxed);
    j1(x)
}

/// The first zero of J₁.
const DARK_RING: f64 = 3.831_705_970_207_512;

/// The share of a star's light that a telescope puts in one thin ring of its Airy disc.
#[kernel]
fn light(radius: &f64, width: f64) -> f64 {
    let amplitude = bessel(*radius);
    2.0 * amplitude * amplitude / radius * width
}

fn main() -> support::Result {
    let n = support::size(1 << 20, 100, 1)?;
    let width = DARK_RING / n as f64;
    let radii: Vec<f64> = (0..n).map(|i| (i as f64 + 0.5) * width).collect();
    // This picks the CPU, whatever else the machine has.
    let inside = light::sum(&radii, width)?;
    support::verify("calls", CALLS.load(Ordering::Relaxed) as f64, n as f64, 0.0)?;
    support::verify("light inside the first dark ring", inside, 0.837_785, 1e-4)
}
