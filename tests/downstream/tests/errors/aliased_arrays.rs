use anykern::prelude::*;

#[kernel]
fn copy(from: &f32, to: &mut f32) {
    *to = *from;
}

fn main() {
    let mut x = vec![0.0; 4];
    _ = copy::run(&x, &mut x);
}
