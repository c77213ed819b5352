//! The two-dimensional Ising model by Metropolis' method, against Onsager's magnetisation.
//!
//! `cargo run --release --example ising [side]` writes ising.png, of the critical point. Every device
//! gives the same digits and the same picture.

mod support;

use anykern::prelude::*;
use anykern::random::Rng;

const SWEEPS: usize = 600;

/// Tries to flip the spins on the black squares, or on the white. None of those are neighbours, so
/// they can all be done at once and in place.
#[kernel]
fn flip(t: Thread, step: usize, temperature: f32, mut spins: ViewMut<i32, 2>) {
    let ([i, pair], [n, _]) = (t.coords(), spins.shape());
    let j = 2 * pair + (i + step) % 2;
    let before = |k: usize| if k == 0 { n - 1 } else { k - 1 };
    let after = |k: usize| if k == n - 1 { 0 } else { k + 1 };
    let field =
        spins[[before(i), j]] + spins[[after(i), j]] + spins[[i, before(j)]] + spins[[i, after(j)]];
    let cost = (2 * spins[[i, j]] * field) as f32;
    if Rng::new(step as u64, t.index()).uniform::<f32>() < (-cost / temperature).exp() {
        spins[[i, j]] *= -1;
    }
}

#[kernel]
fn spin(spin: &i32) -> i64 {
    i64::from(*spin)
}

/// The last lattice, and the mean magnetisation once it has settled.
fn simulate(device: &Device, n: usize, temperature: f32) -> anykern::Result<(Vec<i32>, f64)> {
    let (mut spins, mut total) = (device.full([n, n], 1)?, 0);
    let launch = flip::on(device).grid([n, n / 2]);
    for sweep in 1..=SWEEPS {
        launch.run(2 * sweep, temperature, &mut spins)?;
        launch.run(2 * sweep + 1, temperature, &mut spins)?;
        if sweep > SWEEPS / 2 {
            total += spin::sum(&spins)?.abs();
        }
        support::progress(sweep, SWEEPS);
    }
    Ok((spins.to_vec()?, total as f64 / (SWEEPS / 2 * n * n) as f64))
}

fn main() -> support::Result {
    let (n, device) = (support::size(512, 32, 2)?, Device::best()?);
    println!("{n} × {n} spins, on {device}");
    for temperature in [1.5, 1.8, 2.0, 2.1] {
        let onsager = (1.0 - (2.0 / f64::from(temperature)).sinh().powi(-4)).powf(0.125);
        let (_, found) = simulate(&device, n, temperature)?;
        support::verify(
            &format!("magnetisation at T = {temperature:.1}"),
            found,
            onsager,
            2.0 / n as f64,
        )?;
    }
    let (spins, _) = simulate(&device, n, 2.269)?;
    support::save_picture("ising.png", n, spins.into_iter().map(|spin| 0.35 - 0.3 * spin as f32))
}
