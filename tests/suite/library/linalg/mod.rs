//! Linear algebra, against `ndarray`, `sprs` and plain loops.

mod dense;
mod product;
mod solver;
mod sparse;

use anykern::Device;
use anykern_core::testing::Rng;
use std::fmt::Debug;

/// Numbers between −1 and 1, with all their bits in use.
fn numbers(seed: u64, len: usize) -> Vec<f64> {
    let mut rng = Rng::new(seed);
    (0..len).map(|_| rng.bits() as i64 as f64 / i64::MAX as f64).collect()
}

/// Unlike `==`, it tells the two zeros apart.
#[track_caller]
fn assert_same<T: Debug>(found: &[T], expected: &[T], context: impl Debug) {
    assert_eq!(found.len(), expected.len(), "{context:?}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "element {at} of {context:?}");
    }
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "element {at} is {found}, not {expected}");
    }
}

/// What every device computes, bit for bit.
#[track_caller]
fn agreed<T: Debug>(compute: impl Fn(&Device) -> anykern::Result<Vec<T>>) -> Vec<T> {
    let devices = crate::devices();
    let first = compute(&devices[0]).unwrap();
    devices[1..].iter().for_each(|device| assert_same(&compute(device).unwrap(), &first, device));
    first
}

#[track_caller]
fn assert_refused<T>(result: anykern::Result<T>, words: &str) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(message.contains(words), "{message}");
}
