//! Ripples on a pond that is cut into strips, one for each device of this machine. After each step,
//! neighbours copy their edges to each other. The result has the same bits as on one device.
//!
//! `cargo run --release --example all_devices [side]` writes ripples.png.

mod support;

use anykern::prelude::*;
use anykern::{DeviceKind, Result};
use std::ops::Range;

/// Two drops, as shares of the side.
const DROPS: [[f64; 2]; 2] = [[0.3, 0.35], [0.6, 0.7]];

#[kernel]
fn drop_stones(t: Thread, first_row: usize, side: f64, height: &mut f64) {
    let [i, j] = t.coords();
    *height = 0.0;
    for [y, x] in DROPS {
        let (dy, dx) = ((first_row + i) as f64 / side - y, j as f64 / side - x);
        let bump = (1.0 - 900.0 * (dx * dx + dy * dy)).max(0.0);
        *height += bump * bump;
    }
}

/// One step of the wave equation. `other` holds the last heights, and gets the next.
#[kernel]
fn ripple(t: Thread, now: View<f64, 2>, other: &mut f64) {
    let ([row, j], [_, width]) = (t.coords(), now.shape());
    let (i, left, right) = (row + 1, j.max(1) - 1, (j + 1).min(width - 1));
    let around = now[[i - 1, j]] + now[[i + 1, j]] + now[[i, left]] + now[[i, right]];
    *other = 2.0 * now[[i, j]] - *other + 0.3 * (around - 4.0 * now[[i, j]]);
}

/// Some rows of the pond, between one row of each neighbour's.
struct Strip {
    rows: Range<usize>,
    now: Buffer<f64, 2>,
    other: Buffer<f64, 2>,
}

impl Strip {
    fn new(device: &Device, rows: Range<usize>, side: usize) -> Result<Strip> {
        let start = || -> Result<_> {
            let mut heights = device.zeros::<f64, 2>([rows.len() + 2, side])?;
            drop_stones::run(rows.start, side as f64, &mut heights.slice_mut(1..=rows.len())?)?;
            Ok(heights)
        };
        Ok(Strip { now: start()?, other: start()?, rows })
    }

    fn meet(&mut self, below: &mut Strip) -> Result<()> {
        let last = self.rows.len();
        below.now.slice_mut(..1)?.copy_from(&self.now.slice(last..=last)?)?;
        self.now.slice_mut(last + 1..)?.copy_from(&below.now.slice(1..2)?)
    }

    fn step(&mut self) -> Result<()> {
        ripple::run(&self.now, &mut self.other.slice_mut(1..=self.rows.len())?)?;
        std::mem::swap(&mut self.now, &mut self.other);
        Ok(())
    }
}

/// A guess at a device's speed. It sets the share of the work, and changes no result.
fn weight(device: &Device) -> usize {
    match device.kind() {
        DeviceKind::DiscreteGpu => 400,
        DeviceKind::IntegratedGpu | DeviceKind::Cpu => 100,
        _ if device.backend() == "check" => 0,
        _ => 30,
    }
}

fn simulate(devices: &[Device], side: usize) -> Result<Vec<f64>> {
    let total = |n: usize| devices[..n].iter().map(weight).sum::<usize>();
    // Each device gets one row, and its share of the rest.
    let cut = |n: usize| match side - devices.len() {
        _ if n == devices.len() => side,
        rest => n + rest * total(n) / total(devices.len()).max(1),
    };
    let mut strips = Vec::new();
    for (n, device) in devices.iter().enumerate() {
        println!("rows {:?} on {device}", cut(n)..cut(n + 1));
        strips.push(Strip::new(device, cut(n)..cut(n + 1), side)?);
    }

    for _ in 0..side / 2 {
        for n in 1..strips.len() {
            let (above, below) = strips.split_at_mut(n);
            above[n - 1].meet(&mut below[0])?;
        }
        // A GPU's launch is only queued, and the GPUs come first, so the devices work at once.
        strips.iter_mut().try_for_each(Strip::step)?;
    }

    let mut pond = vec![0.0; side * side];
    for Strip { rows, now, .. } in &strips {
        now.slice(1..=rows.len())?.copy_to(&mut pond[rows.start * side..rows.end * side])?;
    }
    Ok(pond)
}

fn main() -> support::Result {
    let devices = Device::all();
    let side = support::size(512, devices.len().max(64), 1)?;
    let (alone, together) = (simulate(&[Device::best()?], side)?, simulate(&devices, side)?);

    support::save_picture("ripples.png", side, together.iter().map(|&u| 0.3 + 3.0 * u as f32))?;
    match alone.iter().zip(&together).position(|(a, b)| a.to_bits() != b.to_bits()) {
        Some(at) => Err(format!("cell {at} is {}, and {} alone", together[at], alone[at]).into()),
        None => {
            println!("{} devices gave the same bits as one", devices.len());
            Ok(())
        }
    }
}
