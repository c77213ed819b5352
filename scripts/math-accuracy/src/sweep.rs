//! Screens every `f32` on a device. The bits are the host's, unless the driver flushes subnormals.

use crate::sample::Format;
use anykern::device;

pub const BLOCKS: usize = 1 << 16;
const BLOCK_LEN: usize = 1 << 16;

/// Among consecutive floats, the one at which `single` is furthest from `double`.
#[device]
pub fn worst_of_block(
    block: usize,
    is_ln_gamma: bool,
    single: impl Fn(f32) -> f32,
    double: impl Fn(f64) -> f64,
) -> f32 {
    let (mut most, mut worst) = (-1.0, 0.0);
    for bits in block * BLOCK_LEN..(block + 1) * BLOCK_LEN {
        let x = f32::from_bits(bits as u32);
        let (found, near) = (f64::from(single(x)), double(f64::from(x)));
        let unit = Format::Single.ulp(scale(is_ln_gamma, f64::from(x), near));
        let error = Format::Single.special_error(found, near).unwrap_or((found - near).abs() / unit);
        if error > most {
            (most, worst) = (error, x);
        }
    }
    worst
}

/// The value whose ulp is the unit of error. Near its negative zeros, ln Γ has an absolute bound.
#[device]
pub fn scale(is_ln_gamma: bool, x: f64, result: f64) -> f64 {
    if is_ln_gamma && x < -2.0 { result.abs().max(0.5) } else { result }
}
