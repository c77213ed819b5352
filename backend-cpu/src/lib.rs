//! The CPU backend of anykern: threads in the lanes of SIMD registers, and groups on rayon's pool.
//!
//! A kernel becomes machine code at run time, so it is as fast in a debug build of the application.
//! `analysis` finds how values differ between lanes, `vectorise` writes code for a gang of them as a
//! `machine` graph, and `x86` or `aarch64` chooses and encodes the instructions.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

// Its tests are built everywhere. So is its code where no other is, though it cannot run.
#[cfg(any(not(target_arch = "x86_64"), test))]
#[cfg_attr(target_arch = "x86_64", allow(dead_code, unused_imports))]
mod aarch64;
mod analysis;
mod compile;
mod device;
mod executable;
mod host;
mod isa;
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
#[cfg(target_arch = "x86_64")]
mod x86;

pub use device::{CAPABILITIES, Cpu, listing, open, probe};
pub use memory::Memory;
pub use program::Program;
