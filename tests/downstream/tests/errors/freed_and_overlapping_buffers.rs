use anykern::prelude::*;

#[kernel]
fn copy(from: &f32, to: &mut f32) {
    *to = *from;
}

fn freed(x: Buffer<f32>, y: &mut Buffer<f32>) -> anykern::Result<()> {
    let part = x.slice(..2)?;
    drop(x);
    copy::run(&part, y)
}

fn overlapping(x: &mut Buffer<f32>) -> anykern::Result<()> {
    copy::run(&x.slice(..2)?, &mut x.slice_mut(1..3)?)
}

fn main() {
    _ = (freed, overlapping);
}
