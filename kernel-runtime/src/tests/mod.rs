//! What the public API cannot reach: kernels written in IR, and drivers that misbehave on purpose.

mod kernels;
mod launches;
mod policy;
mod stand_in;
