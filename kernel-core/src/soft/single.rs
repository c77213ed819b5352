//! Correctly rounded `/`, `sqrt` and `mul_add` of f32.
//!
//! With a fused `mul_add`, the hardware's estimate and its exact residual give a correction that
//! is good to far more places than the result has. It is applied twice, once a little too weakly
//! and once a little too strongly. The true value lies between the two, so if they round alike,
//! it does too. They differ a few times in a million, and integers then decide.

use super::format::{Finite, SINGLE};
use anykern_macros::device;

/// Covers an estimate that is 16 ulp off. WGSL and OpenCL allow less than 6.
const MARGIN: f32 = 1.0 / (1 << 18) as f32;

/// From here up, a residual or a correction that underflows is too small to matter.
const SAFE: f32 = 1.0 / (1u128 << 90) as f32;

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = f32::INFINITY.to_bits();
const NAN: u32 = f32::NAN.to_bits();

/// Here and in the next two, the hardware's own `/` and `sqrt` are the estimates.
#[device]
pub(crate) fn div_by_fma(x: f32, y: f32) -> f32 {
    refine_quotient(x, y, 1.0 / y)
}

#[device]
pub(crate) fn sqrt_by_fma(x: f32) -> f32 {
    refine_root(x, 1.0 / x.sqrt())
}

/// `1.0 / x.sqrt()`, rounded twice. One estimate serves both steps.
#[device]
pub(crate) fn inverse_sqrt_by_fma(x: f32) -> f32 {
    refine_inverse_root(x, 1.0 / x.sqrt())
}

#[device]
pub(super) fn refine_quotient(x: f32, y: f32, inverse: f32) -> f32 {
    let (quotient, sure) = bracket_quotient(x, y, inverse);
    if sure & (x.abs() >= SAFE) & (quotient.abs() >= SAFE) & (inverse.abs() >= SAFE) {
        return quotient;
    }
    f32::from_bits(div(x.to_bits(), y.to_bits()))
}

#[device]
pub(super) fn refine_root(x: f32, inverse_root: f32) -> f32 {
    let (root, sure) = bracket_root(x, inverse_root);
    if sure { root } else { f32::from_bits(sqrt(x.to_bits())) }
}

#[device]
pub(super) fn refine_inverse_root(x: f32, inverse_root: f32) -> f32 {
    let (root, root_sure) = bracket_root(x, inverse_root);
    let (inverse, sure) = bracket_quotient(1.0, root, inverse_root);
    if root_sure & sure { inverse } else { f32::from_bits(div(1f32.to_bits(), sqrt(x.to_bits()))) }
}

/// Overflow, infinity and NaN all end in NaN, which is never sure.
#[device]
fn bracket_quotient(x: f32, y: f32, inverse: f32) -> (f32, bool) {
    let estimate = x * inverse;
    let correction = (-y).mul_add(estimate, x) * inverse;
    let weak = correction.mul_add(1.0 - MARGIN, estimate);
    (weak, weak == correction.mul_add(1.0 + MARGIN, estimate))
}

#[device]
fn bracket_root(x: f32, inverse_root: f32) -> (f32, bool) {
    let estimate = x * inverse_root;
    let correction = (-estimate).mul_add(estimate, x) * inverse_root;
    let weak = correction.mul_add(0.5 - 0.5 * MARGIN, estimate);
    (weak, (weak == correction.mul_add(0.5 + 0.5 * MARGIN, estimate)) & (x >= SAFE))
}

/// This and `sqrt` are short rather than fast, since a driver copies them to every use.
#[device]
pub(crate) fn div(x: u32, y: u32) -> u32 {
    let (sign, x, y) = ((x ^ y) & SIGN, x & !SIGN, y & !SIGN);
    if x.min(y) == 0 || x.max(y) >= INFINITY {
        let size = if x > y { INFINITY } else { 0 };
        return if x == y || x.max(y) > INFINITY { NAN } else { sign | size };
    }
    let ((dividend, x_field), (divisor, y_field)) = (unpack(x), unpack(y));
    let doubled = (dividend < divisor) as u32;
    let field = x_field - y_field + 127 - doubled as i32;
    let (mut quotient, mut rest) = (1, (dividend << doubled) - divisor);
    for _ in 0..3 {
        let digit = (rest << 8) / divisor;
        quotient = quotient << 8 | digit;
        rest = (rest << 8) - digit * divisor;
    }
    let underflow = (1 - field).clamp(0, 26) as u32;
    let kept = quotient >> underflow;
    let sticky = (rest != 0 || kept << underflow != quotient) as u32;
    let rounded = (kept >> 1) + (kept & (sticky | kept >> 1) & 1);
    sign | if field > 254 { INFINITY } else { (((field.max(1) - 1) as u32) << 23) + rounded }
}

#[device]
pub(crate) fn sqrt(x: u32) -> u32 {
    if x == 0 || x >= INFINITY {
        return if x > SIGN { NAN } else { x };
    }
    let (significand, field) = unpack(x);
    let doubled_field = (field + 127) as u32;
    let (mut root, mut rest, mut bit) = (0u32, significand << (1 + (doubled_field & 1)), 1 << 24);
    // One bit at a time. Each round doubles the rest, which so keeps to 32 bits.
    while bit > 0 {
        if rest >= 2 * root + bit {
            rest -= 2 * root + bit;
            root += bit;
        }
        rest <<= 1;
        bit >>= 1;
    }
    // No root is a tie.
    (((doubled_field >> 1) - 1) << 23) + ((root + 1) >> 1)
}

/// The 24-bit significand of a positive finite float, and its exponent field, which is less than
/// one for a subnormal.
#[device]
fn unpack(x: u32) -> (u32, i32) {
    let shift = x.leading_zeros().max(8) - 8;
    ((x << shift) & 0x7f_ffff | 0x80_0000, (x >> 23).max(1) as i32 - shift as i32)
}

/// The product is exact in f64. The sum is rounded to odd, which the second rounding cannot spoil.
#[device]
pub(crate) fn mul_add_by_f64(x: f32, y: f32, z: f32) -> f32 {
    let (product, addend) = (x as f64 * y as f64, z as f64);
    let sum = product + addend;
    let added = sum - product;
    let error = (product - (sum - added)) + (addend - added);
    let bits = sum.to_bits();
    let toward_zero = bits.wrapping_sub((bits ^ error.to_bits()) >> 63);
    f64::from_bits(if error.abs() > 0.0 { toward_zero | 1 } else { bits }) as f32
}

#[device]
pub(crate) fn mul_add(x: u32, y: u32, z: u32) -> u32 {
    if (x & !SIGN).max(y & !SIGN).max(z & !SIGN) >= INFINITY {
        return SINGLE.special_mul_add(x as u64, y as u64, z as u64) as u32;
    }
    let (x, y) = (SINGLE.unpack(x as u64), SINGLE.unpack(y as u64));
    let product = Finite {
        negative: x.negative != y.negative,
        exponent: x.exponent + y.exponent + 80,
        significand: (x.significand >> 40) * (y.significand >> 40),
    };
    let (a, b) = (product.normalised(), SINGLE.unpack(z as u64).normalised());
    let ordered =
        a.exponent > b.exponent || a.exponent == b.exponent && a.significand >= b.significand;
    let (larger, smaller) = if ordered { (a, b) } else { (b, a) };
    SINGLE.round(larger.plus_smaller(smaller)) as u32
}
