//! The math functions, as ordinary `#[device]` Rust: the lowering calls them for float methods,
//! so no emitter knows `sin`, and every device and the host give the same bits.
//!
//! Each algorithm is written once, in `algorithms/`, over a type named `Real`. [`single`] and
//! [`double`] each compile those files with their own `Real`, constants and polynomials.
//!
//! The code keeps to rules that make it fast and portable:
//! - It uses only operations that round one way: arithmetic, `sqrt`, `mul_add` and bit operations.
//! - The `f32` functions use no `f64`. Where they need more precision, they use pairs.
//! - The usual arguments take a path with no table, and branches only set rare ones aside.
//! - Rounding is spelt `round_ties_even`, never as a sum that a `fast_math` driver would simplify.

#![expect(clippy::duplicate_mod, reason = "both formats compile the same algorithms")]

pub mod double;
pub mod generic;
pub mod single;
#[cfg(test)]
mod tests;

/// Whether a source file, as `file!` names it, is one of this module's.
pub(crate) fn owns_file(file: &str) -> bool {
    file.starts_with(file!().trim_end_matches("mod.rs"))
}
