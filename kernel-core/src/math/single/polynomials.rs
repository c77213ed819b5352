//! Written by `scripts/math-coefficients.py`. Change that, not this.

#![allow(clippy::approx_constant, clippy::excessive_precision)]

use super::Real;
use anykern_macros::device;

/// (eˣ − 1 − x) / x², from −0.347 to 0.347.
#[device]
pub(super) fn exp_tail(x: Real) -> Real {
    x.mul_add(0.0013864554, 0.008366539)
        .mul_add(x, 0.041667502)
        .mul_add(x, 0.16666543)
        .mul_add(x, 0.49999997)
}

/// (2ˣ − 1) / x, from −0.5 to 0.5.
#[device]
pub(super) fn exp2_tail(x: Real) -> Real {
    x.mul_add(0.00015197098, 0.0013391305)
        .mul_add(x, 0.009619001)
        .mul_add(x, 0.05550359)
        .mul_add(x, 0.24022643)
        .mul_add(x, 0.6931472)
}

/// (sinh x − x) / x³, of x², from 0 to 0.12.
#[device]
pub(super) fn sinh_tail(x: Real) -> Real {
    x.mul_add(0.0001995932, 0.008333191).mul_add(x, 0.16666667)
}

/// (cosh x − 1) / x², of x², from 0 to 0.12.
#[device]
pub(super) fn cosh_tail(x: Real) -> Real {
    x.mul_add(0.0013935763, 0.041666456).mul_add(x, 0.5)
}

/// (tanh x − x) / x³, of x², from 0 to 0.391.
#[device]
pub(super) fn tanh_tail(x: Real) -> Real {
    x.mul_add(-0.005700092, 0.020634118)
        .mul_add(x, -0.05373794)
        .mul_add(x, 0.13331416)
        .mul_add(x, -0.3333328)
}

/// (ln(1 + x) − x) / x², from −0.293 to 0.414.
#[device]
pub(super) fn ln_tail(x: Real) -> Real {
    x.mul_add(-0.07623542, 0.12909186)
        .mul_add(x, -0.13244765)
        .mul_add(x, 0.14181152)
        .mul_add(x, -0.16608754)
        .mul_add(x, 0.20002002)
        .mul_add(x, -0.250016)
        .mul_add(x, 0.33333325)
        .mul_add(x, -0.49999988)
}

/// (2 atanh x − 2x − ⅔x³) / x⁵, of x², from 0 to 0.0294.
#[device]
pub(super) fn ln_ratio_fine_tail(x: Real) -> Real {
    x.mul_add(0.2341939, 0.28547096).mul_add(x, 0.40000153)
}

/// 1 / ∛(1 + x), to half the precision, from −0.293 to 0.414.
#[device]
pub(super) fn inverse_cbrt_estimate(x: Real) -> Real {
    x.mul_add(-0.10803491, 0.16041303)
        .mul_add(x, -0.17582418)
        .mul_add(x, 0.22160608)
        .mul_add(x, -0.3332608)
        .mul_add(x, 1.0000038)
}

/// (sin x − x) / x³, of x², from 0 to 0.642.
#[device]
pub(super) fn sin_tail(x: Real) -> Real {
    x.mul_add(-0.00019505147, 0.008332093).mul_add(x, -0.16666654)
}

/// (cos x − 1) / x², of x², from 0 to 0.642.
#[device]
pub(super) fn cos_tail(x: Real) -> Real {
    x.mul_add(2.4413832e-05, -0.001388714).mul_add(x, 0.04166664).mul_add(x, -0.5)
}

/// (asin x − x) / x³, of x², from 0 to 0.25.
#[device]
pub(super) fn asin_tail(x: Real) -> Real {
    x.mul_add(0.042157013, 0.024185503)
        .mul_add(x, 0.04546902)
        .mul_add(x, 0.0749531)
        .mul_add(x, 0.16666752)
}

/// (atan x − x) / x³, of x², from 0 to 0.25.
#[device]
pub(super) fn atan_tail(x: Real) -> Real {
    x.mul_add(-0.051295005, 0.101580136)
        .mul_add(x, -0.14174555)
        .mul_add(x, 0.19994184)
        .mul_add(x, -0.33333233)
}

/// erf x / x − 1, of x², from 0 to 1.
#[device]
pub(super) fn erf_tail(x: Real) -> Real {
    x.mul_add(7.846108e-05, -0.0008007878)
        .mul_add(x, 0.005188074)
        .mul_add(x, -0.026853692)
        .mul_add(x, 0.11283583)
        .mul_add(x, -0.37612626)
        .mul_add(x, 0.12837917)
}

/// ln erfc(1 + x), as closely as erf needs it, from 0 to 3.
#[device]
pub(super) fn ln_erfc(x: Real) -> Real {
    x.mul_add(0.00016379979, -0.0017457629)
        .mul_add(x, 0.009784216)
        .mul_add(x, -0.041437753)
        .mul_add(x, -0.8431349)
        .mul_add(x, -2.6389651)
        .mul_add(x, -1.8496056)
}

/// (1 + 2x) exp(x²) erfc x − 1, of (x − 3) / (x + 3), from −0.714 to 0.556.
#[device]
pub(super) fn scaled_erfc_tail(x: Real) -> Real {
    x.mul_add(-0.0005106656, 0.0018503426)
        .mul_add(x, 0.0023769066)
        .mul_add(x, -0.023775864)
        .mul_add(x, 0.06834149)
        .mul_add(x, -0.1192703)
        .mul_add(x, 0.12964232)
        .mul_add(x, -0.047562655)
        .mul_add(x, -0.13562104)
        .mul_add(x, 0.25300807)
}

/// x³ times what Stirling's series lacks of ln Γ(x) after 1 / 12x, of 1 / x², from 0 to 0.0278.
#[device]
pub(super) fn stirling_tail(x: Real) -> Real {
    x.mul_add(0.00077011704, -0.0027775553)
}

/// (sin πx / (πx (1 − x²)) − 1) / x², of x², from 0 to 0.25.
#[device]
pub(super) fn sinc_tail(x: Real) -> Real {
    x.mul_add(0.0021270874, -0.02392958).mul_add(x, 0.1668075).mul_add(x, -0.64493406)
}

/// (ln Γ(1 + x) − ψ(1) x) / x², from −0.0625 to 0.0625.
#[device]
pub(super) fn ln_gamma_tail_at_one(x: Real) -> Real {
    x.mul_add(0.16951998, -0.20817128)
        .mul_add(x, 0.27058378)
        .mul_add(x, -0.40068468)
        .mul_add(x, 0.822467)
}

/// (ln Γ(2 + x) − ψ(2) x) / x², from −0.0625 to 0.0625.
#[device]
pub(super) fn ln_gamma_tail_at_two(x: Real) -> Real {
    x.mul_add(-0.0074224016, 0.020592038).mul_add(x, -0.06735219).mul_add(x, 0.32246703)
}
