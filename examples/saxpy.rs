//! y ← a·x + y, on the best device of this machine.

use anykern::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y += a * x;
}

fn main() -> anykern::Result<()> {
    let x = vec![1.0; 1_000_000];
    let mut y = vec![2.0; 1_000_000];
    saxpy::run(3.0, &x, &mut y)?;
    assert!(y.iter().all(|&y| y == 5.0));
    println!("3 × 1 + 2 = {}, a million times, on {}", y[0], Device::best()?);
    Ok(())
}
