//! The math functions of `f32`.

#[path = "../algorithms/mod.rs"]
mod algorithms;
mod constants;
mod polynomials;

pub use algorithms::*;
use anykern_macros::device;

type Real = f32;
type Bits = u32;

/// Below this, three floats of π / 2 are enough to reduce an angle.
const ANGLE_LIMIT: f32 = 65_536.0;

/// ln(1 + f) − f, for 1 + f between √½ and √2.
#[device]
fn ln_1p_excess(f: f32) -> f32 {
    f * polynomials::ln_tail(f) * f
}
