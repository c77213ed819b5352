//! Compute kernels in ordinary Rust, with the same bits on CUDA, OpenCL, wgpu and the CPU.
//!
//! ```
//! use anykern::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &f32, y: &mut f32) {
//!     *y += a * x;
//! }
//!
//! let mut y = vec![2.0; 1000];
//! saxpy::run(3.0, &[1.0; 1000], &mut y)?; // On the best device of this machine.
//! assert_eq!(y[0], 5.0);
//! # Ok::<(), anykern::Error>(())
//! ```
//!
//! A [`kernel`] is the work of one thread, and stays a plain function. Drivers are loaded at run time,
//! so a program needs no SDK to build, and starts on a machine without a GPU.
//!
//! **Start with the [tutorial](manual::tutorial)**, or with the table
//! [from CUDA and OpenCL](manual::from_cuda). The whole [`manual`] is here too.
//!
//! | To | Use | Manual |
//! | --- | --- | --- |
//! | Write a kernel, its helpers and its types | [`kernel`], [`device`], [`DeviceType`](trait@DeviceType), [`Float`] | [The language](manual::language) |
//! | Run a loop of host code on a device | [`parallel!`] | [Parallel loops](manual::loops) |
//! | Call any Rust or C from a kernel on the CPU | [`host`] | [Host functions](manual::host_functions) |
//! | Keep data on a device, and give it a shape | [`Buffer`], [`View`], [`ViewMut`] | [Launching](manual::launching) |
//! | Let threads cooperate | [`Thread`], [`Atomic`] | [Groups](manual::groups) |
//! | Choose a device | [`Device`], or the variable `ANYKERN_DEVICE` | [Devices](manual::devices) |
//! | Sort, solve, transform and draw | [`algo`], [`linalg`], [`fft`], [`random`], [`math`] | [Algorithms](manual::algo), [Linear algebra](manual::linalg) |
//! | Use your own kernels, libraries, contexts and buffers | [`native`] | [Embedding](manual::embedding) |
//! | Find a mistake | [`Error`], the device `check` | [Checking](manual::checking), [Debugging](manual::debugging) |
//! | Find the time | [`profile`] | [Profiling](manual::profiling) |
//! | Share memory between host and device | [`UnifiedBuffer`] | [Unified buffers](manual::unified) |
//! | Repeat work, with no round trips | [`Recording`] | [Work that the device decides](manual::steering) |
//! | Compile ahead of time | [`Bundle`] | [Bundles](manual::bundles) |
//!
//! # Features
//!
//! | Feature | Adds | By default |
//! | --- | --- | --- |
//! | `cpu`, `cuda`, `opencl`, `wgpu` | That backend. Any subset builds. | On |
//! | `ndarray` | That crate's [arrays](manual::arrays), in any launch | Off |
//! | `nalgebra`, `glam`, `half` | Those crates' small types, in kernels | Off |
//! | `cudarc`, `cust`, `opencl3`, `wgpu-31` | Those crates' contexts and buffers, in [`native`] | Off |
//! | `mpi` | [Work on several machines](manual::clusters) | Off |
//!
//! It needs Rust 1.95 or later. Hidden items, and the crates `anykern-*`, are internal: they may
//! change in any release.

pub mod math;
#[cfg(feature = "mpi")]
pub mod mpi;
pub mod native;
pub mod profile;

pub use anykern_core::lang::{Atomic, AtomicInteger, AtomicNumber, Float, Shareable, Thread};
pub use anykern_core::types::DeviceType;
pub use anykern_library::{algo, fft, linalg, random};
pub use anykern_macros::{DeviceType, device, host, kernel, parallel};
pub use anykern_runtime::{Arguments, Bundle, BundleBuilder, BundledKernel, Source, Target};
pub use anykern_runtime::{
    Array, ArrayMut, Buffer, BufferSlice, BufferSliceMut, Device, DeviceKind, Error,
    MissingBackend, Number, Recording, Repeats, Result, Shape, ShapeOf, Summable, UnifiedBuffer,
    UnifiedSlice, UnifiedSliceMut, View, ViewMut,
};

/// What most programs need.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Atomic, Buffer, Device, DeviceType, Thread, View, ViewMut, device, host, kernel,
    };
}

/// What the macros' expansions refer to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::{Array, ArrayMut, Device, Number, Result, Shape, Source, Summable};
    pub use anykern_core::__private::*;
    pub use anykern_runtime::{Argument, Launch, parallel};
}

/// The manual, which is also the folder `docs` of the source. Start at the [`tutorial`](manual::tutorial).
#[cfg(all(doc, not(doctest)))]
#[allow(rustdoc::broken_intra_doc_links, reason = "brackets in its formulas are no links")]
pub mod manual {
    anykern_macros::manual!();
}

/// The examples in the manual are tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal),*) => {$(
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }

    pages! {
        tutorial: "../docs/tutorial.md", from_cuda: "../docs/from-cuda.md",
        debugging: "../docs/debugging.md", loops: "../docs/loops.md", random: "../docs/random.md",
        bundles: "../docs/bundles.md", host_functions: "../docs/host-functions.md",
        embedding: "../docs/embedding.md", arrays: "../docs/arrays.md",
        readme: "../README.md", checking: "../docs/checking.md", devices: "../docs/devices.md",
        groups: "../docs/groups.md", language: "../docs/language.md", launching: "../docs/launching.md",
        algo: "../docs/algo.md", linalg: "../docs/linalg.md", fft: "../docs/fft.md",
        steering: "../docs/steering.md", unified: "../docs/unified.md",
        math: "../docs/math.md", profiling: "../docs/profiling.md"
    }
    #[cfg(feature = "mpi")]
    pages! { clusters: "../docs/clusters.md" }
}
