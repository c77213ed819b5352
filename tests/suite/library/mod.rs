//! The library, against independent crates and published values.
mod fft;
mod random;
