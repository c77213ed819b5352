//! Hand-written kernels, raw handles, and contexts and buffers that a program already owns.

#[cfg(all(feature = "cuda", feature = "opencl", feature = "wgpu"))]
mod kernels;
#[cfg(all(
    target_os = "linux",
    feature = "cpu",
    feature = "cuda",
    feature = "opencl",
    feature = "wgpu"
))]
mod stand_in;
#[cfg(feature = "cudarc")]
mod with_cudarc;
#[cfg(feature = "cust")]
mod with_cust;
#[cfg(feature = "opencl3")]
mod with_opencl3;
#[cfg(feature = "wgpu-31")]
mod with_wgpu;

/// The devices of this run that have one of these backends.
#[allow(dead_code, reason = "a build may have none of them")]
fn devices_of(backends: &[&str]) -> Vec<anykern::Device> {
    crate::devices().into_iter().filter(|device| backends.contains(&device.backend())).collect()
}
