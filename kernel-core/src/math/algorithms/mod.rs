//! The functions, for whichever format the parent module describes.

mod cbrt;
mod erf;
mod exp;
mod format;
mod gamma;
mod hyperbolic;
mod hypot;
mod inverse_trig;
mod ln;
pub(super) mod pair;
mod pow;
mod quadrant;
mod rounding;
mod trig;

use super::{ANGLE_LIMIT, Bits, Real, constants, ln_1p_excess, polynomials};

pub use cbrt::cbrt;
pub use erf::{erf, erfc};
pub use exp::{exp, exp_m1, exp2};
pub use gamma::{gamma, ln_gamma};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use hypot::hypot;
pub use inverse_trig::{acos, asin, atan, atan2};
pub use ln::{ln, ln_1p, log, log2, log10};
pub use pow::{powf, powi};
pub use rounding::{rem, round};
pub use trig::{cos, sin, sin_cos, tan};
