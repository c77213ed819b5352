//! What the public API cannot reach: backends that misbehave on purpose.

mod binaries;
mod kernels;
mod memory;
mod overlap;
mod policy;
mod sequences;
mod stand_in;
