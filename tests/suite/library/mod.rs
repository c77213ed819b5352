//! The library, against independent crates and published values.

mod algo;
mod fft;
mod random;
