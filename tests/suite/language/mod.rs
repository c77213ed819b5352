//! The language: each kernel here also runs on the host, where rustc says what it means.
#![allow(clippy::all, reason = "the awkward ways of writing things are what is tested")]

/// Asserts that a kernel gives each element of `inputs` what a plain call gives it, on all devices.
/// Results are compared as text, which tells the zeros apart and takes all NaNs as one.
macro_rules! assert_agrees {
    ($kernel:ident $(::<$($generic:tt),*>)?, $inputs:expr $(, $extra:expr)*) => {
        assert_agrees!(on crate::devices(), $kernel$(::<$($generic),*>)?, $inputs $(, $extra)*)
    };
    (on $devices:expr, $kernel:ident $(::<$($generic:tt),*>)?, $inputs:expr $(, $extra:expr)*) => {{
        let inputs: Vec<_> = $inputs.into_iter().collect();
        for device in $devices {
            let launched = $kernel::on(&device).collect$(::<$($generic),*>)?(&inputs $(, $extra)*);
            let results = launched.unwrap_or_else(|error| panic!("on {device}: {error}"));
            assert_eq!(results.len(), inputs.len());
            for (input, found) in inputs.iter().zip(results) {
                let wanted = $kernel$(::<$($generic),*>)?(input $(, $extra)*);
                assert_eq!(format!("{found:?}"), format!("{wanted:?}"), "for {input:?} on {device}");
            }
        }
    }};
}

/// Declares tests that are each one kernel over the integers of [`seeds`].
macro_rules! cases {
    ($(fn $name:ident($x:ident) -> $result:ty $body:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn case(seed: &u32) -> $result {
                let $x = *seed;
                $body
            }
            assert_agrees!(case, super::seeds());
        }
    )*};
}

mod complex;
mod control;
mod everyday;
mod faults;
mod floats;
#[cfg(feature = "glam")]
mod glam_types;
#[cfg(feature = "half")]
mod halves;
mod hiding;
mod integers;
mod iterators;
#[cfg(feature = "nalgebra")]
mod nalgebra_types;
mod names;
mod options;
mod patterns;
mod references;
mod refusals;
mod round_trip;
mod size;
mod slices;
mod traits;
mod traps;

use anykern::prelude::*;

fn seeds() -> impl Iterator<Item = u32> {
    (0..24).chain([100, 255, 1000, 12_345])
}

fn pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect()
}

/// For large kernels that test only the lowering. Software drivers take seconds to compile each, so
/// they run them only if `ANYKERN_TEST_SCALE` is 2 or more.
#[cfg(any(feature = "glam", feature = "nalgebra"))]
fn quick_devices() -> impl Iterator<Item = Device> {
    let all = anykern_core::testing::seeds(0..1).count() > 1;
    let is_slow =
        |it: &Device| it.kind() == anykern::DeviceKind::Software && it.backend() != "check";
    crate::devices().into_iter().filter(move |device| all || !is_slow(device))
}

/// Lists of awkward numbers: most have all their bits in use, and some lists have special ones too.
#[cfg(any(feature = "glam", feature = "nalgebra"))]
fn awkward<const N: usize>() -> Vec<[f64; N]> {
    let special = [0.0, -0.0, 1.0, -0.5, 2.5, -0.25, f64::INFINITY, f64::NAN];
    let number = |list: u64, position: usize| {
        let hash =
            (list * 1000 + position as u64 + 1).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 8;
        match list % 4 {
            0 => special[(hash >> 40) as usize % [2, 6, 8][list as usize % 3]],
            1 if hash >> 53 == 0 => special[(hash >> 40) as usize % 8],
            _ => hash as f64 / 2_f64.powi(53) - 4.0,
        }
    };
    (0..120).map(|list| std::array::from_fn(|position| number(list, position))).collect()
}

/// Adds a number to a hash that depends on their order.
#[device]
fn mix(hash: u64, n: u64) -> u64 {
    hash.wrapping_mul(1_000_003).wrapping_add(n).wrapping_add(1)
}

/// Seven small numbers, with repeats.
#[device]
fn sample(x: u32) -> [u32; 7] {
    std::array::from_fn(|i| (x + 3) * (i as u32 * i as u32 + 5) % 11)
}

/// A hash of what an iterator gives.
#[device]
fn digest(items: impl Iterator<Item = u32>) -> u64 {
    items.fold(0, |hash, item| mix(hash, item.into()))
}

#[test]
fn each_method_in_the_manual_has_a_test() {
    let manual = include_str!("../../../docs/language.md");
    let table = manual.split("| On | Methods |").nth(1).unwrap().split("\n\n").next().unwrap();
    let tests = [
        include_str!("complex.rs"),
        include_str!("everyday.rs"),
        include_str!("floats.rs"),
        include_str!("integers.rs"),
        include_str!("iterators.rs"),
        include_str!("mod.rs"),
        include_str!("options.rs"),
        include_str!("slices.rs"),
    ]
    .concat();
    let lists = table.lines().filter_map(|row| row.split('|').nth(2));
    let names: Vec<_> = lists.flat_map(|list| list.split('`').skip(1).step_by(2)).collect();
    assert!(names.len() > 200);
    let is_called = |name: &&str| {
        [".", "::"].iter().any(|before| {
            ["(", "::<"].iter().any(|after| tests.contains(&format!("{before}{name}{after}")))
        })
    };
    assert_eq!(names.into_iter().filter(|name| !is_called(name)).collect::<Vec<_>>(), [""; 0]);
}
