use anykern::prelude::*;

#[kernel]
fn first(x: &[f32]) -> f32 {
    unsafe { *x.get_unchecked(0) }
}

fn main() {}
