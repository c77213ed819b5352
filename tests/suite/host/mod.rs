//! Kernels that call `#[host]` functions.

mod calls;
mod devices;
mod panics;
mod values;

use anykern::Device;

/// The devices of this run that can call the host, and always the interpreter.
fn hosts() -> Vec<Device> {
    let cpu = crate::devices().into_iter().filter(|device| device.backend() == "cpu");
    cpu.chain([Device::open("check").unwrap()]).collect()
}

#[track_caller]
fn assert_says<T>(outcome: anykern::Result<T>, parts: &[&str]) {
    let text = outcome.map(drop).unwrap_err().to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} are in: {text}");
}
