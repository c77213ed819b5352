use anykern::prelude::*;

fn square(x: f32) -> f32 {
    x * x
}

#[kernel]
fn squares(x: &mut f32) {
    *x = square(*x);
}

fn main() {}
