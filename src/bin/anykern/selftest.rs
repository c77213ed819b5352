//! `anykern selftest`: a few kernels on each device, against the same Rust on the host.

use crate::{Failure, VERSION, devices};
use anykern::prelude::*;
use anykern::{Error, math};
use std::ffi::OsString;
use std::fmt::Debug;
use std::io::Write;
use std::time::Instant;

type Outcome = Result<(), Box<dyn std::error::Error>>;

type Test = fn(&Device) -> Outcome;

const TESTS: [(&str, Test); 7] = [
    ("copies", copies),
    ("integers", integers),
    ("floats", floats),
    ("math", functions),
    ("sums", sums),
    ("groups", groups),
    ("faults", faults),
];

const LEN: usize = 256;

/// Tests the devices with these names, or else all.
pub(crate) fn run(out: &mut dyn Write, names: &[&OsString]) -> Result<(), Failure> {
    let named = names.iter().map(|name| Device::open(&name.to_string_lossy()));
    let devices = if names.is_empty() { Device::all() } else { named.collect::<Result<_, _>>()? };
    // The status is the verdict, so the tests go on if nobody reads the report.
    let mut written = Ok(());
    let mut say = |line: String| {
        written = std::mem::replace(&mut written, Ok(())).and(writeln!(out, "{line}"))
    };
    say(format!("{VERSION} on {} {}", std::env::consts::OS, std::env::consts::ARCH));
    let mut failed = 0;
    for device in &devices {
        say(format!("\n{:9} {}", device.id(), devices::summary(device)));
        for (name, test) in TESTS {
            let (start, outcome) = (Instant::now(), test(device));
            failed += usize::from(outcome.is_err());
            say(match outcome {
                Ok(()) => format!("  {name:9} ok ({} ms)", start.elapsed().as_millis()),
                Err(error) => format!("  {name:9} FAILED: {error}"),
            });
        }
    }
    if names.is_empty() {
        Device::missing().iter().for_each(|backend| say(format!("\nnot tested: {backend}")));
    }
    let total = devices.len() * TESTS.len();
    say(format!("\n{} of {total} tests passed", total - failed));
    match failed {
        0 => Ok(written?),
        _ => Err(Failure::Failed(format!("{failed} of {total} tests failed"))),
    }
}

fn compare<T: PartialEq + Debug>(found: &[T], expected: impl IntoIterator<Item = T>) -> Outcome {
    let expected: Vec<T> = expected.into_iter().collect();
    let wrong = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at));
    wrong.map_or(Ok(()), |at| {
        let (found, expected) = (found.get(at), expected.get(at));
        Err(format!("element {at} is {found:x?}, and should be {expected:x?}").into())
    })
}

/// Bits with no pattern, and then the edges.
fn words() -> Vec<u64> {
    let scattered = (1..).map(|n: u64| n.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_pow(3));
    scattered.take(LEN - 4).chain([0, 1, 1 << 63, u64::MAX]).collect()
}

/// Numbers from 0.5 to 8.5 that use all their digits.
fn numbers() -> Vec<f64> {
    words().into_iter().map(|bits| 0.5 + bits as f64 / (1u64 << 61) as f64).collect()
}

fn copies(device: &Device) -> Outcome {
    let mut bytes: Vec<u8> = words().into_iter().map(|word| (word >> 56) as u8).collect();
    let mut buffer = device.upload(&bytes)?;
    buffer.slice_mut(3..6)?.copy_from(&[1, 2, 3])?;
    bytes[3..6].copy_from_slice(&[1, 2, 3]);
    compare(&buffer.to_vec()?, bytes)
}

#[kernel]
fn mix(x: &u64) -> (u64, i32, u8) {
    let (low, high) = (*x as u32, (*x >> 32) as i32);
    let wide = x.wrapping_mul(*x).rotate_left(low) ^ (*x / (u64::from(low) | 1));
    let steps = (0..low % 7).fold(high, |total, step| total.wrapping_mul(3) >> step);
    (wide, steps % 1000, (low as u8).wrapping_add(x.leading_zeros() as u8))
}

fn integers(device: &Device) -> Outcome {
    let x = words();
    compare(&mix::on(device).collect(&x)?, x.iter().map(mix))
}

#[kernel]
fn arithmetic(x: &f64) -> ([u64; 3], [u32; 3]) {
    let (a, b) = (*x, *x - 0.3);
    let (c, d) = (a as f32, b as f32);
    (
        [(a * b + 0.1).to_bits(), a.mul_add(b, -1.7).to_bits(), (a.sqrt() / b).to_bits()],
        [(c * d + 0.1).to_bits(), c.mul_add(d, -1.7).to_bits(), (c.sqrt() / d).to_bits()],
    )
}

fn floats(device: &Device) -> Outcome {
    let x = numbers();
    compare(&arithmetic::on(device).collect(&x)?, x.iter().map(arithmetic))
}

#[kernel]
fn elementary(x: &f64) -> (u64, u32) {
    (math::ln(*x).to_bits(), math::exp(*x as f32).to_bits())
}

fn functions(device: &Device) -> Outcome {
    let x = numbers();
    compare(&elementary::on(device).collect(&x)?, x.iter().map(elementary))
}

#[kernel]
fn narrowed(x: &f64) -> f32 {
    *x as f32
}

/// The order is fixed: each of 128 lanes adds its rows, and a tree of pairs adds the lanes.
fn sums(device: &Device) -> Outcome {
    let x = numbers();
    let lane = |first: usize| x[first..].iter().step_by(128).map(narrowed).sum::<f32>();
    let mut totals: Vec<f32> = (0..128).map(lane).collect();
    while totals.len() > 1 {
        totals = totals.chunks(2).map(|pair| pair[0] + pair[1]).collect();
    }
    compare(&[narrowed::on(device).sum(&x)?.to_bits()], [totals[0].to_bits()])
}

#[kernel]
fn reverse_and_count(t: Thread, x: &mut u32, odd: &[Atomic<u32>]) {
    let mut tile = t.shared::<[u32; 64]>();
    tile[t.local_index()] = *x;
    t.barrier();
    *x = tile[63 - t.local_index()];
    odd[0].fetch_add(*x & 1);
}

fn groups(device: &Device) -> Outcome {
    let before: Vec<u32> = words().into_iter().map(|word| (word >> 32) as u32).collect();
    let (mut after, mut odd) = (before.clone(), [0]);
    reverse_and_count::on(device).group(64).run(&mut after, &mut odd)?;
    compare(&odd, [before.iter().map(|x| x & 1).sum()])?;
    compare(&after, before.chunks(64).flat_map(|block| block.iter().rev().copied()))
}

#[kernel]
fn look_up(at: &u32, table: &[u32]) -> u32 {
    table[*at as usize]
}

fn faults(device: &Device) -> Outcome {
    match look_up::on(device).collect(&[0, 1, 2, 1], &[7, 8]) {
        Err(Error::Fault { thread: 2, message, .. }) if message.ends_with("the index is 2") => {}
        other => return Err(format!("an index out of bounds in thread 2 gave {other:?}").into()),
    }
    compare(&look_up::on(device).collect(&[1, 0, 1, 1], &[7, 8])?, [8, 7, 8, 8])
}
