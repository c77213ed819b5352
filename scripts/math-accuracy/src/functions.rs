//! The functions, each with its oracles and the arguments that are worth trying.

use anykern_core::math::{double, single};
use rug::Float;
use rug::ops::Pow;

/// A function of one argument ignores the second.
pub struct Function {
    pub name: &'static str,
    pub single: fn(f32, f32) -> f32,
    pub double: fn(f64, f64) -> f64,
    pub exact: fn(Float, Float) -> Float,
    /// Good enough to judge an `f32` by. Only functions of one argument have it.
    pub near: fn(f64) -> f64,
    pub second: Second,
}

/// How the second argument is chosen.
#[derive(Clone, Copy, PartialEq)]
pub enum Second {
    None,
    /// Often of about the first one's size.
    Similar,
    /// Often such that the first to this power is in range.
    Exponent,
    IntegerExponent,
}

impl Function {
    pub fn has_one_argument(&self) -> bool {
        self.second == Second::None
    }
}

macro_rules! unary {
    ($name:ident, $exact:expr, $near:expr) => {
        Function {
            name: stringify!($name),
            single: |x, _| single::$name(x),
            double: |x, _| double::$name(x),
            exact: |x, _| $exact(x),
            near: $near,
            second: Second::None,
        }
    };
}

macro_rules! binary {
    ($name:ident, $exact:expr, $second:ident) => {
        Function {
            name: stringify!($name),
            single: |x, y| single::$name(x, y as _),
            double: |x, y| double::$name(x, y as _),
            exact: $exact,
            near: |_| f64::NAN,
            second: Second::$second,
        }
    };
}

pub fn all() -> Vec<Function> {
    vec![
        unary!(exp, Float::exp, f64::exp),
        unary!(exp2, Float::exp2, f64::exp2),
        unary!(exp_m1, Float::exp_m1, f64::exp_m1),
        unary!(ln, Float::ln, f64::ln),
        unary!(ln_1p, Float::ln_1p, f64::ln_1p),
        unary!(log2, Float::log2, f64::log2),
        unary!(log10, Float::log10, f64::log10),
        binary!(log, |x, base| x.ln() / base.ln(), Similar),
        binary!(powf, |x, y| x.pow(y), Exponent),
        binary!(powi, |x, n| x.pow(n), IntegerExponent),
        unary!(cbrt, Float::cbrt, f64::cbrt),
        binary!(hypot, |x, y| x.hypot(&y), Similar),
        unary!(sin, Float::sin, f64::sin),
        unary!(cos, Float::cos, f64::cos),
        unary!(tan, Float::tan, f64::tan),
        unary!(asin, Float::asin, f64::asin),
        unary!(acos, Float::acos, f64::acos),
        unary!(atan, Float::atan, f64::atan),
        binary!(atan2, |y, x| y.atan2(&x), Similar),
        unary!(sinh, Float::sinh, f64::sinh),
        unary!(cosh, Float::cosh, f64::cosh),
        unary!(tanh, Float::tanh, f64::tanh),
        unary!(asinh, Float::asinh, libm::asinh),
        unary!(acosh, Float::acosh, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
        unary!(atanh, Float::atanh, libm::atanh),
        unary!(erf, Float::erf, libm::erf),
        unary!(erfc, Float::erfc, libm::erfc),
        unary!(gamma, Float::gamma, libm::tgamma),
        unary!(ln_gamma, |x: Float| x.ln_abs_gamma().0, libm::lgamma),
    ]
}
