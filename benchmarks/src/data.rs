//! Inputs that are the same in every run.

use rayon::prelude::*;

/// A number in [0, 1) that looks random. It has 24 bits, so that an `f32` holds it.
pub(crate) fn unit(seed: u64, index: usize) -> f32 {
    let mut bits = (seed << 40 | index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (bits >> 40) as f32 / (1 << 24) as f32
}

pub(crate) fn tabulate<T: Send>(len: usize, element: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    (0..len).into_par_iter().map(element).collect()
}

pub(crate) fn units<T: From<f32> + Send>(seed: u64, len: usize) -> Vec<T> {
    tabulate(len, |index| unit(seed, index).into())
}
