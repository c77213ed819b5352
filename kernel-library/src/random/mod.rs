//! Random numbers that are the same on every device, on the host, and in every release.
//!
//! [`Rng`] is a generator for one thread, and [`fill_uniform`] and its siblings fill whole arrays.
//! All come from [`philox4x32`]. They are for simulation, and not for cryptography. The manual's
//! page "Random numbers" defines the streams.

mod fill;
mod generator;
mod normal;
mod philox;
mod range;

pub use fill::{fill_normal, fill_range, fill_uniform};
pub use generator::Rng;
pub use philox::philox4x32;
pub use range::{Integer, IntegerRange};
