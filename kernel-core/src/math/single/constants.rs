//! Written by `scripts/math-coefficients.py`. Change that, not this.

#![allow(clippy::approx_constant, clippy::excessive_precision)]

use super::Real;
use super::pair::Pair;

/// ln 2.
pub(super) const LN_2: Pair = Pair { hi: 0.6931472, lo: -1.9046542e-09 };
/// log₂ e.
pub(super) const LOG2_E: Pair = Pair { hi: 1.442695, lo: 1.925963e-08 };
/// log₁₀ 2.
pub(super) const LOG10_2: Pair = Pair { hi: 0.30103, lo: -1.4320989e-08 };
/// log₁₀ e.
pub(super) const LOG10_E: Pair = Pair { hi: 0.4342945, lo: -1.010305e-08 };
/// ⅔.
pub(super) const TWO_THIRDS: Pair = Pair { hi: 0.6666667, lo: -1.9868216e-08 };
/// 1 / 12.
pub(super) const TWELFTH: Pair = Pair { hi: 0.083333336, lo: -2.483527e-09 };
/// (ln 2π − 1) / 2.
pub(super) const STIRLING_OFFSET: Pair = Pair { hi: 0.41893855, lo: -1.4168145e-08 };
/// ψ(1), the slope of ln Γ at 1.
pub(super) const DIGAMMA_1: Pair = Pair { hi: -0.5772157, lo: 6.637774e-09 };
/// ψ(2), the slope of ln Γ at 2.
pub(super) const DIGAMMA_2: Pair = Pair { hi: 0.42278433, lo: 6.637774e-09 };
/// π / 2.
pub(super) const HALF_PI: Pair = Pair { hi: 1.5707964, lo: -4.371139e-08 };
/// What [`HALF_PI`] lacks of π / 2.
pub(super) const HALF_PI_REST: Real = -1.7151245e-15;
/// 2 / π.
pub(super) const TWO_OVER_PI: Real = 0.63661975;
/// ∛2.
pub(super) const CBRT_2: Real = 1.2599211;
/// From here on, erf rounds to 1.
pub(super) const ERF_SATURATES: Real = 4.0;
/// From here on, erfc rounds to 0.
pub(super) const ERFC_VANISHES: Real = 10.5;
/// The words of [`TWO_OVER_PI_WORDS`] that matter to one angle.
pub(super) const WINDOW_WORDS: u32 = 3;
/// 2 / π in base 2³², from its integer part on.
pub(super) const TWO_OVER_PI_WORDS: [u32; 8] = [
    0x0000_0000,
    0xa2f9_836e,
    0x4e44_1529,
    0xfc27_57d1,
    0xf534_ddc0,
    0xdb62_9599,
    0x3c43_9041,
    0xfe51_63ab,
];
