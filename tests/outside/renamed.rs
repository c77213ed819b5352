//! For `scripts/test-packages`: a program that calls anykern `compute`, and uses each of its macros.
//! `library` is the crate in `tests/downstream`, which does not rename it.

use compute::prelude::*;
use library::{Point, shift};

#[derive(Clone, Copy, DeviceType)]
struct Scale(f32);

#[device]
fn scaled(point: &Point<f32>, scale: Scale) -> f32 {
    compute::math::exp2(scale.0) * point.length()
}

#[host]
fn digits(n: u32) -> usize {
    n.to_string().len()
}

#[kernel]
fn length(point: &Point<f32>, scale: Scale) -> f32 {
    scaled(point, scale)
}

fn main() -> compute::Result<()> {
    let mut points = [Point { x: 2.0, y: 4.0 }; 3];
    shift::run(&mut points, Point { x: 1.0, y: 0.0 })?;
    assert_eq!(length::sum(&points, Scale(1.0))?, 30.0);
    assert_eq!(compute::parallel!(max for point in &points { scaled(point, Scale(2.0)) })?, 20.0);
    assert_eq!(compute::parallel!(sum for n in 0..100_u32 { digits(n) })?, 190);
    println!("the renamed dependency works");
    Ok(())
}
