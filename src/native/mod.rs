//! Kernels, libraries, contexts and buffers that a program already has.
//!
//! - [`Kernel`] launches hand-written PTX, OpenCL C or WGSL on anykern's arrays.
//! - Each module's `lend` gives a library the raw handles of a device and its arrays.
//! - Each module's `device` and `buffer` wrap a program's own, with no copy.
//!
//! `cuda` and `opencl` come with their backends, and take raw handles. `cudarc`, `cust`, `opencl3`
//! and `wgpu_31` take those crates' types, and each has a cargo feature. The manual's page is
//! [Embedding](crate::manual::embedding).

#[cfg(feature = "cudarc")]
pub mod cudarc;
#[cfg(feature = "cust")]
pub mod cust;
#[cfg(feature = "opencl3")]
pub mod opencl3;

#[cfg(feature = "cuda")]
pub use anykern_runtime::native::cuda;
#[cfg(feature = "opencl")]
pub use anykern_runtime::native::opencl;
#[cfg(feature = "wgpu-31")]
pub use anykern_runtime::native::wgpu as wgpu_31;
pub use anykern_runtime::native::{Kernel, Launch, Part};

/// A typed buffer of another crate has the host's layout, and that crate reads it unchecked.
#[cfg(any(feature = "cudarc", feature = "cust", feature = "opencl3"))]
const fn assert_plain<T: crate::DeviceType>() {
    assert!(T::LAYOUT.host, "only numbers, and arrays, tuples and structs of them, can be wrapped");
}
