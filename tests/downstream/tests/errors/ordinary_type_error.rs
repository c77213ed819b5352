use anykern::prelude::*;

#[kernel]
fn scale(x: &mut f32, n: u32) {
    *x = n;
}

fn main() {}
