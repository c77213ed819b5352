//! Powers. An error in ln x grows by the size of y ln x, so the logarithm is a pair.

use super::Real;
use super::exponential::exp_of_pair;
use super::format::{is_odd, is_positive_finite, scale, split, times_sign};
use super::logarithm::{ln_as_pair, or_limit};
use super::pair::Pair;
use anykern_macros::device;

/// The greatest exponent that `powi` reaches by multiplying.
const MULTIPLIED: u32 = 64;

/// x to the power y.
#[device]
pub fn powf(x: Real, y: Real) -> Real {
    let size = x.abs();
    let ln = ln_as_pair(size);
    let (p, k) = exp_of_pair(Pair { hi: or_limit(size, ln.hi), lo: ln.lo }.times(y));
    let power = scale(p.hi, k);
    let whole = y.trunc() == y;
    if (y == 0.0) | (x == 1.0) | (x == -1.0) & (y.abs() == Real::INFINITY) {
        1.0
    } else if whole & is_odd(y) {
        times_sign(power, x)
    } else if !whole & is_positive_finite(-x) {
        Real::NAN
    } else {
        power
    }
}

/// x to the power n. For a constant n from −2 to 4, it is just the multiplications.
#[device]
pub fn powi(x: Real, n: i32) -> Real {
    match n {
        -2 => (1.0 / x) * (1.0 / x),
        -1 => 1.0 / x,
        0 => 1.0,
        1 => x,
        2 => x * x,
        3 => x * x * x,
        4 => (x * x) * (x * x),
        _ if n & 1 == 0 => power_of_size(x.abs(), n),
        _ => times_sign(power_of_size(x.abs(), n), x),
    }
}

#[device]
fn power_of_size(size: Real, n: i32) -> Real {
    if !is_positive_finite(size) {
        return if n > 0 { size } else { 1.0 / size };
    }
    let count = n.unsigned_abs();
    if count > MULTIPLIED {
        let exponent = Pair::ordered_sum((n & !0xff) as Real, (n & 0xff) as Real);
        let (p, k) = exp_of_pair(ln_as_pair(size) * exponent);
        return scale(p.hi, k);
    }
    // Powers of the mantissa alone stay far from overflow.
    let (m, e) = split(size);
    let mut power = Pair::of(m);
    let mut bit = 1 << 30 >> count.leading_zeros();
    while bit != 0 {
        power = power * power;
        if count & bit != 0 {
            power = power.times(m);
        }
        bit >>= 1;
    }
    let p = if n > 0 { power } else { Pair::of(1.0) / power };
    scale(p.rounded(), e * n as Real)
}
