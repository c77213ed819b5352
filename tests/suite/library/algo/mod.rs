//! `anykern::algo` against std's iterators and sorts.

mod indices;
mod reductions;
mod scans;
mod sorts;

use crate::devices;
use anykern::Device;
use anykern_core::testing::{Rng, seeds};

/// Whether `ANYKERN_TEST_SCALE` asks for more than usual.
fn is_thorough() -> bool {
    seeds(0..1).count() > 1
}

/// The devices for further types of a kernel that all devices have run. Software drivers compile slowly.
fn quick_devices() -> Vec<Device> {
    let is_quick = |device: &Device| matches!(device.backend(), "check" | "cpu" | "cuda");
    devices().into_iter().filter(|device| is_thorough() || is_quick(device)).collect()
}

/// The given lengths, less those that would take an interpreter long, and perhaps some large ones.
fn lengths(device: &Device, usual: &[usize]) -> Vec<usize> {
    let large = [1_100_017].into_iter().filter(|_| is_thorough());
    let interprets = device.backend() == "check" || device.name().contains("Oclgrind");
    let fits = |&len: &usize| !interprets || len < 2100;
    usual.iter().copied().chain(large).filter(fits).collect()
}

fn random<T>(len: usize, mut element: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::new(seeds(0..1).start + len as u64);
    (0..len).map(|_| element(&mut rng)).collect()
}

/// Names the first difference, where `assert_eq!` would print all.
#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T], device: &Device) {
    assert_eq!(found.len(), expected.len(), "{device}");
    if let Some(i) = found.iter().zip(expected).position(|(a, b)| a != b) {
        panic!("{device}: element {i} of {} is {:?}, not {:?}", found.len(), found[i], expected[i]);
    }
}
