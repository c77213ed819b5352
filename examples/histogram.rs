//! Counts samples into bins with atomics: first within each group, then across them.
//!
//! `cargo run --release --example histogram [samples]`

mod support;

use anykern::prelude::*;

const BINS: usize = 16;
const GROUP: usize = 256;

#[kernel]
fn count(t: Thread, sample: &f64, bins: &[Atomic<u32>]) {
    // Atomics are much quicker in shared memory, which starts as zeros.
    let ours = t.shared::<[Atomic<u32>; BINS]>();
    ours[(sample * BINS as f64) as usize].fetch_add(1);
    t.barrier();
    if t.local_index() < BINS {
        bins[t.local_index()].fetch_add(ours[t.local_index()].load());
    }
}

/// The roots of evenly spaced numbers, in a scattered order. A share x² of them is below x.
#[kernel]
fn draw(t: Thread, sample: &mut f64) {
    let [n] = t.grid_shape();
    *sample = (((t.index() * 2_147_483_647 % n) as f64 + 0.5) / n as f64).sqrt();
}

fn main() -> support::Result {
    let (n, device) = (support::size(1 << 24, GROUP, GROUP)?, Device::best()?);
    println!("{n} samples, on {device}");
    let mut samples = device.zeros::<f64, 1>(n)?;
    draw::run(&mut samples)?;
    let mut bins = [0; BINS];
    count::on(&device).group(GROUP).run(&samples, &mut bins)?;

    let mut wrong = 0;
    for (bin, count) in bins.into_iter().enumerate() {
        println!("{count:9} {}", "#".repeat(count as usize * 512 / n));
        wrong += (count as usize).abs_diff((2 * bin + 1) * n / (BINS * BINS));
    }
    support::verify("samples in the wrong bin", wrong as f64, 0.0, 0.0)
}
