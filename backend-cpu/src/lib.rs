//! The CPU backend of anykern: threads in the lanes of SIMD registers, and groups on rayon's pool.
//!
//! A kernel becomes machine code at run time, so it is as fast in a debug build of the application.
//! `analysis` finds how values differ between lanes, `vectorise` writes code for a gang of them as a
//! `machine` graph, and `x86` chooses and encodes the instructions.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

mod analysis;
mod compile;
mod device;
mod host;
mod listing;
mod machine;
mod memory;
mod perf;
mod program;
mod schedule;
mod sums;
mod task;
#[cfg(test)]
mod tests;
mod vectorise;
mod x86;

pub use device::{CAPABILITIES, Cpu, listing, open, probe};
pub use memory::Memory;
pub use program::Program;
