//! The types of other crates that kernels have, each crate behind its feature.
//!
//! Every body follows its crate's order of operations, so that the bits are the host's. A stub
//! exists only where the crate has that method, with the same kind of receiver. A function that has
//! no receiver is given a zero, whose type says in which tables it is.
//!
//! A value's *parts* are its fields or elements. `lower/foreign.rs` has the steps on them:
//!
//! | Step | Result |
//! | --- | --- |
//! | `parts(x)`, `part(x, k)` | Their number, and one of them. For a record, `k` is a constant. |
//! | `like(x, f)`, `array_with(len, f)` | A value of that kind, whose part `k` is `f(k)` |
//! | `accumulate(start, end, first, f)` | A fold over constant bounds |
//! | `flat(&columns)` | An array of arrays as one slice |

#[cfg(any(feature = "glam", feature = "half", feature = "nalgebra"))]
#[macro_use]
mod twin;

#[cfg(any(feature = "glam", feature = "nalgebra"))]
mod elementwise;
#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "half")]
mod half;
#[cfg(feature = "nalgebra")]
mod nalgebra;

use super::Table;
use anykern_macros::builtin;

/// The traits that every witness imports. They have no names there, so they hide none of the user's.
pub(super) mod stubs {
    #[cfg(feature = "glam")]
    pub use super::glam::stubs::*;
    #[cfg(feature = "half")]
    pub use super::half::HalfMethods as _;
    #[cfg(feature = "nalgebra")]
    pub use super::nalgebra::stubs::*;
}

/// The tables of the type with this name. The first match wins.
pub(super) fn tables(owner: &str) -> Vec<Table> {
    match owner.split_once("::") {
        #[cfg(feature = "glam")]
        Some(("glam", name)) => glam::tables(name),
        #[cfg(feature = "half")]
        Some(("half", name)) => half::tables(name),
        #[cfg(feature = "nalgebra")]
        Some(("nalgebra", name)) => nalgebra::tables(name),
        _ => Vec::new(),
    }
}

/// The only type that has methods which take `&mut self`.
pub(crate) const MATRIX: &str = "nalgebra::Matrix";
pub(crate) const POINT: &str = "nalgebra::OPoint";

#[builtin]
impl PartHelpers {
    // `b` has the shape of `a`, or is one number for all of it.
    fn zip_numbers(a: A, b: B, f: F) {
        if is_scalar(a) {
            f(a, b)
        } else {
            like(a, |k| zip_numbers(part(a, k), if is_scalar(b) { b } else { part(b, k) }, f))
        }
    }
    fn map_numbers(a: A, f: F) {
        if is_scalar(a) { f(a) } else { like(a, |k| map_numbers(part(a, k), f)) }
    }
    fn reduce_parts(a: A, f: F) {
        accumulate(1, parts(a), part(a, 0), |so_far, k| f(so_far, part(a, k)))
    }
    fn debug_sub(a: A, b: B) {
        if checks_overflow(a) {
            assert!(!a.overflowing_sub(b).1, "attempt to subtract with overflow: {a} - {b}");
        }
        a - b
    }
}
