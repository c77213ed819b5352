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
//! A [`kernel`] is the work of one thread. It may use any item marked [`device`], and any
//! [`DeviceType`](trait@DeviceType). Its arrays are the host's, or [`Buffer`]s that stay on a [`Device`].
//! The manual is the folder `docs` of this crate, and starts at `language.md`.

pub mod math;
pub mod profile;

pub use anykern_core::lang::{Atomic, AtomicInteger, AtomicNumber, Float, Shareable, Thread};
pub use anykern_core::types::DeviceType;
pub use anykern_library::{algo, fft, linalg, random};
pub use anykern_macros::{DeviceType, device, kernel, parallel};
pub use anykern_runtime::{Arguments, Bundle, BundleBuilder, BundledKernel, Source, Target};
pub use anykern_runtime::{
    Array, ArrayMut, Buffer, BufferSlice, BufferSliceMut, Device, DeviceKind, Error,
    MissingBackend, Number, Recording, Result, Shape, ShapeOf, Summable, View, ViewMut,
};

/// What most programs need.
pub mod prelude {
    pub use crate::{Atomic, Buffer, Device, DeviceType, Thread, View, ViewMut, device, kernel};
}

/// What the macros' expansions refer to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::{Array, ArrayMut, Device, Number, Result, Shape, Source, Summable};
    pub use anykern_core::__private::*;
    pub use anykern_runtime::{Argument, Launch, parallel};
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
        debugging: "../docs/debugging.md", loops: "../docs/loops.md", random: "../docs/random.md",
        bundles: "../docs/bundles.md",
        readme: "../README.md", checking: "../docs/checking.md", devices: "../docs/devices.md",
        groups: "../docs/groups.md", language: "../docs/language.md", launching: "../docs/launching.md",
        algo: "../docs/algo.md", linalg: "../docs/linalg.md", fft: "../docs/fft.md",
        math: "../docs/math.md", profiling: "../docs/profiling.md"
    }
}
