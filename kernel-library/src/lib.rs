//! The library of anykern, written as ordinary kernels.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

#![allow(clippy::needless_range_loop, reason = "kernels count, so that arrays become registers")]

pub mod algo;
pub mod fft;
pub mod linalg;
pub mod random;

extern crate self as anykern;

/// What the expansions of this crate's kernels refer to.
#[allow(unused_imports)]
mod __private {
    pub(crate) use anykern_core::__private::*;
    pub(crate) use anykern_runtime::{
        Argument, Array, ArrayMut, Device, Launch, Number, Result, Shape, Source, Summable,
    };
}

/// What a user's kernels have from `anykern`.
#[allow(unused_imports)]
mod prelude {
    pub(crate) use anykern_core::lang::{Atomic, Float, Thread};
    pub(crate) use anykern_core::types::DeviceType;
    pub(crate) use anykern_macros::{DeviceType, device, kernel};
    pub(crate) use anykern_runtime::{Array, ArrayMut, Buffer, Device, Result, View, ViewMut};
}
