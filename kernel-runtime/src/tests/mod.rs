//! What the public API cannot reach: backends that misbehave on purpose.

mod kernels;
mod policy;
mod stand_in;
