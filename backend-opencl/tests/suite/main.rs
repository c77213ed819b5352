//! Tests of the OpenCL backend, on each OpenCL device that `ANYKERN_TEST_DEVICES` names.

mod source;

use anykern_core::{passes, testing};
use anykern_opencl::OpenCl;

fn devices() -> impl Iterator<Item = OpenCl> {
    testing::ordinals("opencl").into_iter().map(|ordinal| anykern_opencl::open(ordinal).unwrap())
}

#[test]
fn conforms() {
    devices().for_each(|device| testing::check_backend(&device));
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
fn random_modules_as_lesser_devices_need_them() {
    for mut device in devices() {
        let dialect = device.dialect_mut();
        dialect.wide_offsets = false;
        dialect.fuses_regardless = true;
        dialect.volatile_is_atomic = false;
        dialect.max_group[1..].fill(1);
        testing::check_random(&device, 2 << 32..(2 << 32) + 6);
    }
}
