//! Runs the programs of `generator/` as rustc compiled them and on each device, and compares.
//!
//! This package wraps on overflow, as kernels do. If it is built with overflow checks instead, it
//! tests that the device `check` reports exactly the overflows at which rustc's code panics.
#![cfg(test)]

mod compare;
mod subnormals;
#[allow(dead_code, reason = "a few programs may not need all of it")]
mod support;

use anykern::Device;
use compare::{Program, Tally};
use rayon::prelude::*;
use std::hint::black_box;

#[allow(warnings, clippy::all, arithmetic_overflow, overflowing_literals, unconditional_panic)]
mod programs {
    use crate::compare::{Program, compare};

    macro_rules! program {
        ($module:ident, $seed:expr, $functions:expr) => {
            Program {
                functions: $functions,
                path: concat!(env!("OUT_DIR"), "/p", $seed, ".rs"),
                compare: |device, flushes| {
                    use $module::{case, draw};
                    compare($seed, flushes, draw, case, |uniform, own, changed| {
                        case::on(device).collect(uniform, own, changed)
                    })
                },
            }
        };
    }

    include!(concat!(env!("OUT_DIR"), "/index.rs"));
}

#[test]
fn random_functions_give_what_rustc_gives() {
    compare::quieten_expected_panics();
    let built_in = [
        ("cpu", cfg!(feature = "cpu")),
        ("opencl", cfg!(feature = "opencl")),
        ("wgpu", cfg!(feature = "wgpu")),
    ];
    let built_in: Vec<&str> =
        built_in.iter().filter(|(_, on)| *on).map(|(name, _)| *name).collect();
    let mut names = anykern_core::testing::devices(&built_in);
    if compare::on_host(|| black_box(u8::MAX) + 1).is_ok() {
        // SAFETY: no device has started a thread yet, and the other test does not use the environment.
        unsafe { std::env::set_var("ANYKERN_CHECK", "no-overflow") };
    } else {
        names = vec!["check".into()];
    }

    let mut failures = 0;
    for name in names {
        let device = Device::open(&name).unwrap();
        let flushes = subnormals::are_flushed(&device);
        let run = |Program { path, compare, .. }: &Program| {
            compare(&device, flushes)
                .inspect_err(|wrong| println!("{path} on {name}: {wrong}"))
                .ok()
        };
        let passed: Vec<Tally> = programs::ALL.par_iter().filter_map(run).collect();
        let (results, panics) =
            passed.iter().fold((0, 0), |sum, tally| (sum.0 + tally.results, sum.1 + tally.panics));
        let functions: usize = programs::ALL.iter().map(|program| program.functions).sum();
        println!(
            "{device}: {} of {} programs pass ({functions} functions, {results} results, {panics} panics)",
            passed.len(),
            programs::ALL.len()
        );
        failures += programs::ALL.len() - passed.len();
    }
    assert_eq!(failures, 0);
}
