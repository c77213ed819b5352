//! Compute kernels in ordinary Rust.
