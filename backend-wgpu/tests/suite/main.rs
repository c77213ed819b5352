//! Tests of the wgpu backend, on each adapter that `ANYKERN_TEST_DEVICES` names.

#[cfg(target_os = "linux")]
mod broken_machines;
mod kernels;
mod sizes;

use anykern_core::{passes, testing};
use anykern_wgpu::Wgpu;

fn devices() -> impl Iterator<Item = Wgpu> {
    testing::ordinals("wgpu").into_iter().map(|ordinal| anykern_wgpu::open(ordinal).unwrap())
}

/// The same adapters, driven as those of Metal and Direct3D 12 are.
fn portable_devices() -> impl Iterator<Item = Wgpu> {
    let open = |ordinal| anykern_wgpu::open_portable(ordinal).unwrap();
    testing::ordinals("wgpu").into_iter().map(open)
}

#[test]
fn conforms() {
    devices().for_each(|device| testing::check_backend(&device));
}

#[test]
fn conforms_through_plain_wgsl() {
    portable_devices().for_each(|device| testing::check_backend(&device));
}

#[test]
fn random_modules() {
    devices().for_each(|device| testing::check_random(&device, 0..12));
}

#[test]
fn chains_of_operations() {
    devices().for_each(|device| testing::check_chains(&device, 0..1));
}

#[test]
fn optimised_random_modules() {
    let seeds = 1 << 32..(1 << 32) + 6;
    devices().for_each(|device| testing::check_random_with(&device, seeds.clone(), passes::finish));
}

#[test]
fn random_modules_through_plain_wgsl() {
    portable_devices().for_each(|device| testing::check_random(&device, 2 << 32..(2 << 32) + 6));
}

#[test]
fn random_modules_with_32_bit_types_alone() {
    for device in portable_devices() {
        testing::check_random(&device.without("int64,exact_division32"), 3 << 32..(3 << 32) + 3);
    }
}
