//! The functions, each with its oracle and the arguments that are worth trying.

use crate::sweep;
use anykern::{Thread, kernel, math};
use rug::Float;
use rug::ops::Pow;

/// A function of one argument ignores the second.
pub struct Function {
    pub name: &'static str,
    pub single: fn(f32, f32) -> f32,
    pub double: fn(f64, f64) -> f64,
    pub exact: fn(Float, Float) -> Float,
    /// The worst `f32` of each block. Only functions of one argument have any.
    pub suspects: fn() -> anykern::Result<Vec<f32>>,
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
    ($name:ident, $exact:expr) => {{
        const IS_LN_GAMMA: bool = matches!(stringify!($name).as_bytes(), b"ln_gamma");

        #[kernel]
        fn suspect(t: Thread) -> f32 {
            sweep::worst_of_block(t.index(), IS_LN_GAMMA, math::$name::<f32>, math::$name::<f64>)
        }

        Function {
            name: stringify!($name),
            single: |x, _| math::$name(x),
            double: |x, _| math::$name(x),
            exact: |x, _| $exact(x),
            suspects: || suspect::on(&anykern::Device::best()?).grid(sweep::BLOCKS).collect(),
            second: Second::None,
        }
    }};
}

macro_rules! binary {
    ($name:ident, $exact:expr, $second:ident) => {
        Function {
            name: stringify!($name),
            single: |x, y| math::$name(x, y as _),
            double: |x, y| math::$name(x, y as _),
            exact: $exact,
            suspects: || Ok(Vec::new()),
            second: Second::$second,
        }
    };
}

pub fn all() -> Vec<Function> {
    vec![
        unary!(exp, Float::exp),
        unary!(exp2, Float::exp2),
        unary!(exp_m1, Float::exp_m1),
        unary!(ln, Float::ln),
        unary!(ln_1p, Float::ln_1p),
        unary!(log2, Float::log2),
        unary!(log10, Float::log10),
        binary!(log, |x, base| x.ln() / base.ln(), Similar),
        binary!(powf, |x, y| x.pow(y), Exponent),
        binary!(powi, |x, n| x.pow(n), IntegerExponent),
        unary!(cbrt, Float::cbrt),
        binary!(hypot, |x, y| x.hypot(&y), Similar),
        unary!(sin, Float::sin),
        unary!(cos, Float::cos),
        unary!(tan, Float::tan),
        unary!(asin, Float::asin),
        unary!(acos, Float::acos),
        unary!(atan, Float::atan),
        binary!(atan2, |y, x| y.atan2(&x), Similar),
        unary!(sinh, Float::sinh),
        unary!(cosh, Float::cosh),
        unary!(tanh, Float::tanh),
        unary!(asinh, Float::asinh),
        unary!(acosh, Float::acosh),
        unary!(atanh, Float::atanh),
        unary!(erf, Float::erf),
        unary!(erfc, Float::erfc),
        unary!(gamma, Float::gamma),
        unary!(ln_gamma, |x: Float| x.ln_abs_gamma().0),
    ]
}
