//! The error function and its complement.

use super::Real;
use super::constants::{ERF_SATURATES, ERFC_VANISHES};
use super::exponential::{exp_of_pair, exp_unscaled};
use super::format::{power_of_two, scale};
use super::pair::Pair;
use super::polynomials::{erf_tail, ln_erfc, scaled_erfc_tail};
use anykern_macros::device;

/// The error function.
#[device]
pub fn erf(x: Real) -> Real {
    if x.abs() >= 1.0 {
        let (p, k) = exp_unscaled(ln_erfc(x.abs().min(ERF_SATURATES) - 1.0));
        p.mul_add(-power_of_two(k), 1.0).copysign(x)
    } else {
        erf_tail(x * x).mul_add(x, x)
    }
}

/// 1 − erf x, which keeps its precision where erf x is near 1.
#[device]
pub fn erfc(x: Real) -> Real {
    if x.abs() >= 0.5 {
        let size = x.abs().min(ERFC_VANISHES);
        let (gaussian, k) = exp_of_pair(Pair::product(size, -size));
        let scaled = Pair::ordered_sum(1.0, scaled_erfc_tail((size - 3.0) / (size + 3.0)));
        let tail = scale((gaussian * scaled / Pair::ordered_sum(size + size, 1.0)).rounded(), k);
        if x < 0.0 { 2.0 - tail } else { tail }
    } else {
        let start = Pair::ordered_sum(1.0, -x);
        start.hi + erf_tail(x * x).mul_add(-x, start.lo)
    }
}
