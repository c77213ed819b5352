//! A pond that a kernel smooths while the host drops stones into it and measures it, all in the same
//! memory, with no copy in the program.
//!
//! `cargo run --release --example unified [side]`

mod support;

use anykern::prelude::*;

/// Each cell takes the mean of itself and its neighbours, which keeps the total.
#[kernel]
fn spread(t: Thread, now: View<f64, 2>, next: &mut f64) {
    let ([y, x], [height, width]) = (t.coords(), now.shape());
    let across = now[[y, (x + 1) % width]] + now[[y, (x + width - 1) % width]];
    let down = now[[(y + 1) % height, x]] + now[[(y + height - 1) % height, x]];
    *next = (now[[y, x]] + across + down) / 5.0;
}

fn main() -> support::Result {
    let (side, device) = (support::size(512, 4, 1)?, Device::best()?);
    let mut pond = device.unified::<f64, 2>([side, side])?;
    let mut spare = device.zeros::<f64, 2>([side, side])?;
    let how = if pond.is_in_place() { "in place" } else { "through a copy" };
    println!("{side} × {side} cells, shared {how} with {device}");

    let stones = 5;
    for stone in 0..stones {
        pond.write()?[stone * 7919 % (side * side)] += 1.0;
        for _ in 0..10 {
            spread::run(&pond, &mut spare)?;
            spread::run(&spare, &mut pond)?;
        }
        // This waits for the launches.
        let highest = pond.read()?.iter().copied().fold(0.0, f64::max);
        println!("after stone {}, the highest cell is at {highest:.6}", stone + 1);
    }
    let total = pond.read()?.iter().sum();
    support::verify("water added", total, stones as f64, 1e-9)
}
