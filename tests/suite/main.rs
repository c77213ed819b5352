//! The conformance suite: each test runs on every backend, and compares bits with plain Rust.

mod bundles;
mod cases;
mod check;
mod command;
mod host;
mod language;
mod library;
mod loops;
mod mapping;
mod math;
#[cfg(all(feature = "mpi", unix))]
mod mpi;
mod optimiser;
mod runtime;

use anykern::Device;

/// The devices that this run asks for. One that is missing fails the test.
fn devices() -> Vec<Device> {
    let features = [
        ("cpu", cfg!(feature = "cpu")),
        ("opencl", cfg!(feature = "opencl")),
        ("wgpu", cfg!(feature = "wgpu")),
    ];
    let built_in: Vec<_> = features.iter().filter(|(_, on)| *on).map(|(name, _)| *name).collect();
    let open = |name: &String| Device::open(name).unwrap_or_else(|error| panic!("{error}"));
    anykern_core::testing::devices(&built_in).iter().map(open).collect()
}
