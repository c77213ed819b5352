//! The library, against independent crates and published values.

mod algo;
mod fft;
mod linalg;
mod random;
