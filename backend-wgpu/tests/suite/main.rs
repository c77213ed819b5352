//! Tests of the wgpu backend, on each adapter that `ANYKERN_TEST_DEVICES` names.

#[cfg(target_os = "linux")]
mod broken_machines;
mod kernels;
mod sizes;

use anykern_core::testing;
use anykern_wgpu::Wgpu;

fn devices() -> impl Iterator<Item = Wgpu> {
    testing::ordinals("wgpu").into_iter().map(|ordinal| anykern_wgpu::open(ordinal).unwrap())
}

/// The same adapters, driven as those of Metal and Direct3D 12 are.
fn portable_devices() -> impl Iterator<Item = Wgpu> {
    let open = |ordinal| anykern_wgpu::open_portable(ordinal).unwrap();
    testing::ordinals("wgpu").into_iter().map(open)
}
