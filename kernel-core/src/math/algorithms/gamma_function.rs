//! The gamma function and its logarithm, from Stirling's series in pairs.

use super::Real;
use super::constants::{DIGAMMA_1, DIGAMMA_2, STIRLING_OFFSET, TWELFTH};
use super::exponential::exp_of_pair;
use super::format::{is_odd, scale, split, times_sign};
use super::logarithm::{ln, ln_as_pair};
use super::pair::Pair;
use super::polynomials::{ln_gamma_tail_at_one, ln_gamma_tail_at_two, sinc_tail, stirling_tail};
use anykern_macros::device;

/// Stirling's series is used from here on.
const ASYMPTOTIC: Real = 6.0;
/// Below this, Γ(x) rounds as 1 / x does.
const NEAR_POLE: Real = Real::EPSILON / 16.0;
/// This near to its zeros at 1 and 2, ln Γ has series of its own.
const NEAR_ZERO: Real = 1.0 / 16.0;

/// Γ(x). It is NaN at the negative integers.
#[device]
pub fn gamma(x: Real) -> Real {
    if x.abs() < NEAR_POLE {
        return 1.0 / x;
    }
    if x.trunc() == x && x < 0.0 {
        return Real::NAN;
    }
    // Γ(200) overflows in both formats.
    let (logarithm, divisor) = factors(if x > 200.0 { 200.0 } else { x });
    let (p, k) = exp_of_pair(logarithm);
    let (m, e) = split((p / divisor).rounded().abs());
    if x.is_nan() { x } else { times_sign(scale(m, k + e), divisor.hi) }
}

/// ln |Γ(x)|. It is +∞ at zero and the negative integers.
#[device]
pub fn ln_gamma(x: Real) -> Real {
    if x.abs() < NEAR_POLE {
        return -ln(x.abs());
    }
    if (x - 1.0).abs() < NEAR_ZERO {
        return beside_zero(x - 1.0, DIGAMMA_1, ln_gamma_tail_at_one(x - 1.0));
    }
    if (x - 2.0).abs() < NEAR_ZERO {
        return beside_zero(x - 2.0, DIGAMMA_2, ln_gamma_tail_at_two(x - 2.0));
    }
    if x.trunc() == x && x < 0.0 {
        return Real::INFINITY;
    }
    let (logarithm, divisor) = factors(x);
    let result = (logarithm + -ln_as_pair(divisor.hi.abs()).nudged(divisor.lo / divisor.hi)).hi;
    // An overflow inside a pair leaves NaN.
    if result.is_nan() && x > 0.0 { Real::INFINITY } else { result }
}

/// The l and d with Γ(x) = eˡ / d, away from the poles.
#[device]
fn factors(x: Real) -> (Pair, Pair) {
    let reflected = x <= -ASYMPTOTIC;
    let mut argument = Pair::of(if reflected { -x } else { x });
    // Γ(x) Γ(−x) = −π / (x sin πx).
    let mut divisor = if reflected { sin_pi_over_pi(x).times(-x) } else { Pair::of(1.0) };
    // Γ(x) = Γ(x + 1) / x.
    let mut steps = 0.0;
    while argument.hi < ASYMPTOTIC {
        divisor = divisor * argument;
        steps += 1.0;
        argument = Pair::sum(x, steps);
    }
    let logarithm = stirling(argument);
    (if reflected { -logarithm } else { logarithm }, divisor)
}

/// ln Γ(x) = (x − ½)(ln x − 1) + (ln 2π − 1) / 2 + 1 / 12x − …
#[device]
fn stirling(x: Pair) -> Pair {
    let inverse = Pair::of(1.0) / x;
    let z = inverse.hi * inverse.hi;
    let series = inverse * Pair::product_plus(z, stirling_tail(z), TWELFTH.hi).nudged(TWELFTH.lo);
    let ln = ln_as_pair(x.hi).nudged(x.lo * inverse.hi);
    let main = Pair::ordered_sum(x.hi, -0.5).nudged(x.lo) * (ln + Pair::of(-1.0));
    main + (STIRLING_OFFSET + series)
}

/// sin πx / π.
#[device]
fn sin_pi_over_pi(x: Real) -> Pair {
    let n = x.round_ties_even();
    let r = x - n;
    let z = r * r;
    let sinc = Pair::product_plus(r, -r, 1.0) * Pair::product_plus(z, sinc_tail(z), 1.0);
    sinc.times(if is_odd(n) { -r } else { r })
}

/// t × (slope + t × tail), and +0 where t is zero.
#[device]
fn beside_zero(t: Real, slope: Pair, tail: Real) -> Real {
    t.mul_add(slope.hi, t * t.mul_add(tail, slope.lo)) + 0.0
}
