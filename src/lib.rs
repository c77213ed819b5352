//! Compute kernels in ordinary Rust, with the same bits on CUDA, OpenCL, wgpu and the CPU.

pub mod math;

pub use anykern_core::lang::{Atomic, AtomicInteger, AtomicNumber, Float, Shareable, Thread};
pub use anykern_core::types::DeviceType;
pub use anykern_macros::{DeviceType, device, kernel};
pub use anykern_runtime::{
    Array, ArrayMut, Buffer, BufferSlice, BufferSliceMut, Device, DeviceKind, Error,
    MissingBackend, Number, Result, Shape, ShapeOf, Summable, View, ViewMut,
};

/// What most programs need.
pub mod prelude {
    pub use crate::{Atomic, Buffer, Device, DeviceType, Thread, View, ViewMut, device, kernel};
}

/// What the macros' expansions refer to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::{Array, ArrayMut, Device, Number, Result, Shape, Summable};
    pub use anykern_core::__private::*;
    pub use anykern_runtime::{Argument, Launch};
}
