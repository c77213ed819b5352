//! The functions, for whichever format the parent module describes.

mod cube_root;
mod error_function;
mod exponential;
mod format;
mod gamma_function;
mod hyperbolic;
mod hypotenuse;
mod inverse_trig;
mod logarithm;
pub(super) mod pair;
mod pow;
mod quadrant;
mod rounding;
mod trig;

use super::{ANGLE_LIMIT, Bits, Real, constants, ln_1p_excess, polynomials};

pub use cube_root::cbrt;
pub use error_function::{erf, erfc};
pub use exponential::{exp, exp_m1, exp2};
pub use gamma_function::{gamma, ln_gamma};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use hypotenuse::hypot;
pub use inverse_trig::{acos, asin, atan, atan2};
pub use logarithm::{ln, ln_1p, log, log2, log10};
pub use pow::{powf, powi};
pub use rounding::{rem, round};
pub use trig::{cos, sin, sin_cos, tan};
