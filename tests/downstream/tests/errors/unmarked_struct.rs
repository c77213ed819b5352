use anykern::prelude::*;

struct Pair(f32, f32);

#[kernel]
fn sum(x: &f32) -> f32 {
    let pair = Pair(*x, 1.0);
    pair.0 + pair.1
}

fn main() {}
