//! The cube root: an estimate, and one step of Newton's method with an exact residual.

use super::Real;
use super::constants::CBRT_2;
use super::format::{is_positive_finite, power_of_two, split};
use super::pair::Pair;
use super::polynomials::inverse_cbrt_estimate;
use anykern_macros::device;

const THIRD: Real = 1.0 / 3.0;

/// The cube root.
#[device]
pub fn cbrt(x: Real) -> Real {
    let (m, e) = split(x.abs());
    let k = (e * THIRD).round_ties_even();
    let left_over = k.mul_add(-3.0, e);
    let cube = m * power_of_two(left_over);
    let factor = if left_over < 0.0 {
        CBRT_2
    } else if left_over > 0.0 {
        0.5 * CBRT_2 * CBRT_2
    } else {
        1.0
    };
    let inverse = inverse_cbrt_estimate(m - 1.0) * factor;
    let inverse_square = inverse * inverse;
    let estimate = cube * inverse_square;
    let square = Pair::product(estimate, estimate);
    let residual = square.lo.mul_add(-estimate, square.hi.mul_add(-estimate, cube));
    let root = residual.mul_add(inverse_square * THIRD, estimate) * power_of_two(k);
    if is_positive_finite(x.abs()) { root.copysign(x) } else { x }
}
