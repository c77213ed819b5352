//! The two halves of the Box–Muller transform.
//!
//! They have series of their own, since the streams must outlive any correction of a math function.

use super::generator::is_single;
use crate::prelude::*;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

/// The coefficients of atanh(s) / s in powers of s².
const ATANH: [f64; 10] = {
    let (mut terms, mut k) = ([1.0; 10], 1);
    while k < 10 {
        terms[k] = 1.0 / (2 * k + 1) as f64;
        k += 1;
    }
    terms
};
/// Those of cos(x) in powers of x².
const COS: [f64; 10] = alternating(0);
/// Those of sin(x) / x.
const SIN: [f64; 10] = alternating(1);

/// (−1)ᵏ / (2k + odd)!
const fn alternating(odd: i64) -> [f64; 10] {
    let (mut terms, mut factorial, mut k) = ([1.0; 10], 1, 1);
    while k < 10 {
        factorial *= -(2 * k + odd) * (2 * k + odd - 1);
        terms[k as usize] = 1.0 / factorial as f64;
        k += 1;
    }
    terms
}

/// Five terms in `f32` and ten in `f64`, by Horner's rule.
#[device]
fn series<T: Float>(terms: [f64; 10], x: T) -> T {
    let [a, b, c, d, e, f, g, h, i, j] = terms;
    let step = |term: f64, rest: T| T::from_f64(term) + x * rest;
    let tail = match is_single::<T>() {
        true => T::from_f64(e),
        false => step(e, step(f, step(g, step(h, step(i, T::from_f64(j)))))),
    };
    step(a, step(b, step(c, step(d, tail))))
}

/// √(−2 ln u), where u is `fraction` / 2^`zeros`, and the fraction is from ½ to below 1.
#[device]
pub(super) fn radius<T: Float>(fraction: T, zeros: u32) -> T {
    let is_low = fraction < T::from_f64(FRAC_1_SQRT_2);
    let (m, halvings) = if is_low { (fraction + fraction, zeros + 1) } else { (fraction, zeros) };
    let s = (m - T::ONE) / (m + T::ONE);
    let ln_m = (s + s) * series(ATANH, s * s);
    let half = T::from_usize(halvings as usize) * T::from_f64(LN_2) - ln_m;
    (half + half).sqrt()
}

/// The cosine and the sine of 2π · `turn` − π/4, where the turn is from 0 to below 1.
#[device]
pub(super) fn direction<T: Float>(turn: T) -> [T; 2] {
    let quarters = turn * T::from_f64(4.0);
    let quadrant = quarters.floor();
    let x = (quarters - quadrant - T::from_f64(0.5)) * T::from_f64(FRAC_PI_2);
    let (cos, sin) = (series(COS, x * x), x * series(SIN, x * x));
    let is_odd = quadrant == T::ONE || quadrant == T::from_f64(3.0);
    let (cos, sin) = if is_odd { (-sin, cos) } else { (cos, sin) };
    if quadrant > T::ONE { [-cos, -sin] } else { [cos, sin] }
}
