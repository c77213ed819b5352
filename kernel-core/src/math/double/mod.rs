//! The math functions of `f64`.

#[path = "../algorithms/mod.rs"]
mod algorithms;
mod constants;
mod polynomials;

pub use algorithms::*;
use anykern_macros::device;

type Real = f64;
type Bits = u64;

/// Below this, three floats of π / 2 are enough to reduce an angle. It is 2⁴⁰.
const ANGLE_LIMIT: f64 = 1_099_511_627_776.0;

/// ln(1 + f) − f, for 1 + f between √½ and √2.
#[device]
fn ln_1p_excess(f: f64) -> f64 {
    // ln(1 + f) = 2 atanh s, and 2s = f − sf. The division saves fourteen terms.
    let s = f / (2.0 + f);
    let z = s * s;
    s * z.mul_add(polynomials::ln_ratio_tail(z), -f)
}
