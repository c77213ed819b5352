use anykern::prelude::*;

#[kernel]
fn collect(x: &mut f32) {
    let all: Vec<f32> = Vec::new();
    *x = all[0];
}

#[kernel]
fn repeat(x: &mut f32) {
    *x = vec![1.0; 3][0];
}

fn main() {}
