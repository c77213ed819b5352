//! Written by `scripts/math-coefficients.py`. Change that, not this.

#![allow(clippy::approx_constant, clippy::excessive_precision)]

use super::Real;
use super::pair::Pair;

/// ln 2.
pub(super) const LN_2: Pair = Pair { hi: 0.6931471805599453, lo: 2.3190468138462996e-17 };
/// log₂ e.
pub(super) const LOG2_E: Pair = Pair { hi: 1.4426950408889634, lo: 2.0355273740931033e-17 };
/// log₁₀ 2.
pub(super) const LOG10_2: Pair = Pair { hi: 0.3010299956639812, lo: -2.8037281277851704e-18 };
/// log₁₀ e.
pub(super) const LOG10_E: Pair = Pair { hi: 0.4342944819032518, lo: 1.098319650216765e-17 };
/// ⅔.
pub(super) const TWO_THIRDS: Pair = Pair { hi: 0.6666666666666666, lo: 3.700743415417188e-17 };
/// 1 / 12.
pub(super) const TWELFTH: Pair = Pair { hi: 0.08333333333333333, lo: 4.625929269271485e-18 };
/// (ln 2π − 1) / 2.
pub(super) const STIRLING_OFFSET: Pair =
    Pair { hi: 0.4189385332046727, lo: 1.6728209650585413e-17 };
/// ψ(1), the slope of ln Γ at 1.
pub(super) const DIGAMMA_1: Pair = Pair { hi: -0.5772156649015329, lo: 4.942915152430645e-18 };
/// ψ(2), the slope of ln Γ at 2.
pub(super) const DIGAMMA_2: Pair = Pair { hi: 0.42278433509846713, lo: 4.942915152430645e-18 };
/// π / 2.
pub(super) const HALF_PI: Pair = Pair { hi: 1.5707963267948966, lo: 6.123233995736766e-17 };
/// What [`HALF_PI`] lacks of π / 2.
pub(super) const HALF_PI_REST: Real = -1.4973849048591698e-33;
/// 2 / π.
pub(super) const TWO_OVER_PI: Real = 0.6366197723675814;
/// ∛2.
pub(super) const CBRT_2: Real = 1.2599210498948732;
/// From here on, erf rounds to 1.
pub(super) const ERF_SATURATES: Real = 6.0;
/// From here on, erfc rounds to 0.
pub(super) const ERFC_VANISHES: Real = 27.5;
/// The words of [`TWO_OVER_PI_WORDS`] that matter to one angle.
pub(super) const WINDOW_WORDS: u32 = 6;
/// 2 / π in base 2³², from its integer part on.
pub(super) const TWO_OVER_PI_WORDS: [u32; 38] = [
    0x0000_0000,
    0xa2f9_836e,
    0x4e44_1529,
    0xfc27_57d1,
    0xf534_ddc0,
    0xdb62_9599,
    0x3c43_9041,
    0xfe51_63ab,
    0xdebb_c561,
    0xb724_6e3a,
    0x424d_d2e0,
    0x0649_2eea,
    0x09d1_921c,
    0xfe1d_eb1c,
    0xb129_a73e,
    0xe882_35f5,
    0x2ebb_4484,
    0xe99c_7026,
    0xb45f_7e41,
    0x3991_d639,
    0x8353_39f4,
    0x9c84_5f8b,
    0xbdf9_283b,
    0x1ff8_97ff,
    0xde05_980f,
    0xef2f_118b,
    0x5a0a_6d1f,
    0x6d36_7ecf,
    0x27cb_09b7,
    0x4f46_3f66,
    0x9e5f_ea2d,
    0x7527_bac7,
    0xebe5_f17b,
    0x3d07_39f7,
    0x8a52_92ea,
    0x6bfb_5fb1,
    0x1f8d_5d08,
    0x5603_3046,
];
