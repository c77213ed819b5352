//! Blurs part of an ndarray image that is stored as `f16`, through a transposed and reversed view.
//!
//! `cargo run --example arrays --features ndarray,half`

use anykern::prelude::*;
use half::f16;
use ndarray::{Array2, s};

/// Computes in `f32`, and stores half as many bytes.
#[kernel]
fn blur(t: Thread, image: View<f16, 2>, blurred: &mut f16) {
    let [i, j] = t.coords();
    let total: f32 = (0..3).map(|k| image[[i, j + k]].to_f32()).sum();
    *blurred = f16::from_f32(total / 3.0);
}

fn main() -> anykern::Result<()> {
    let image = Array2::from_shape_fn((42, 60), |(i, j)| f16::from_f64(((i * j) as f64).sin()));
    let mut canvas = Array2::from_elem((60, 80), f16::ZERO);

    // The kernel sees each view by its own indices, whatever the order in memory.
    let turned = image.slice(s![.., ..;-1]).reversed_axes();
    blur::run(&turned, &mut canvas.slice_mut(s![.., ..;2]))?;

    for ((i, j), &found) in canvas.slice(s![.., ..;2]).indexed_iter() {
        let total: f32 = turned.slice(s![i, j..j + 3]).iter().map(|x| x.to_f32()).sum();
        assert_eq!(found, f16::from_f32(total / 3.0));
    }
    assert!(canvas.slice(s![.., 1..;2]).iter().all(|&x| x == f16::ZERO));
    println!("blurred {:?} halves into every other column on {}", turned.shape(), Device::best()?);
    Ok(())
}
