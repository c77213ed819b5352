//! Removes from a device module what its target lacks.
//!
//! Each pass takes away one thing, and brings in only what later passes can take away in turn.
//! They are chosen by a plain [`Capabilities`] value, so any of them can be tested on any device.

mod calls;
mod chains;
mod far_exits;
mod float_atomics;
mod mul_high;
mod narrow_cells;
mod pairs;
mod reduced;
mod retype;
mod rewrite;
mod routines;
mod runs;
#[cfg(test)]
mod tests;

pub use reduced::{reduced_for_tests, without};

use crate::backend::Capabilities;
use crate::ir::{Module, Type};
use std::borrow::Cow;

/// Rewrites a device module so that it uses only what `target` allows. Atomics on `I64` are the
/// exception: nothing can stand in for them.
///
/// Launch the result with [`parameters`].
pub fn legalise(module: &mut Module, target: &Capabilities) {
    float_atomics::remove(module, target.float_atomics && target.float64);
    routines::link(module, target);
    if !target.narrow_cells {
        narrow_cells::remove(module);
    }
    if !target.mul_high || !target.int64 {
        mul_high::remove(module, Type::I64, false);
    }
    if !target.int64 {
        pairs::split(module);
    }
    if !target.mul_high {
        mul_high::remove(module, Type::I32, target.int64);
    }
    runs::split(module, target.widest_run);
    calls::remove_beyond(module, target);
    if !target.far_exits {
        chains::flatten(module);
        far_exits::remove(module);
    }
}

/// The parameters of a legalised module, from those of the original. Without 64-bit integers,
/// each has become two: its low and its high 32 bits.
pub fn parameters<'a>(target: &Capabilities, params: &'a [u64]) -> Cow<'a, [u64]> {
    if target.int64 {
        return params.into();
    }
    params.iter().flat_map(|bits| [bits & Type::I32.mask(), bits >> 32]).collect()
}
