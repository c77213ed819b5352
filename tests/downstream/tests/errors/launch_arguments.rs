use anykern::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y += a * x;
}

fn main() {
    let (wide, mut y) = (vec![0.0_f64; 4], vec![0.0_f32; 4]);
    _ = saxpy::run(1.0, &wide, &mut y);
    _ = saxpy::run(1.0, &[0.0; 4], &y);
}
