#![doc = include_str!("../docs/math.md")]

pub use anykern_core::math::generic::{
    acos, acosh, asin, asinh, atan, atan2, atanh, cbrt, cos, cosh, erf, erfc, exp, exp_m1, exp2,
    gamma, hypot, ln, ln_1p, ln_gamma, log, log2, log10, powf, powi, sin, sin_cos, sinh, tan, tanh,
};
