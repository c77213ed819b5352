//! Operations on vectors. An array of any shape counts as one.

use super::Scalar;
use super::scalar::inner;
use crate::prelude::*;
use anykern_runtime::support::{Input, device_for, home_of, shape_error, shape_of};

/// The sum of `x[i] × y[i]`, in the order of a launch's `sum`. A complex `x` is conjugated.
///
/// # Errors
/// The shapes must be equal.
pub fn dot<T: Scalar>(x: &(impl Array<T> + ?Sized), y: &(impl Array<T> + ?Sized)) -> Result<T> {
    dot_term::on(&device_for_pair("dot", x, y)?).sum(x, y)
}

/// Adds `a × x` to `y`, with `mul_add`.
///
/// # Errors
/// The shapes must be equal.
pub fn axpy<T: Scalar>(
    a: T,
    x: &(impl Array<T> + ?Sized),
    y: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    axpy_term::on(&device_for_pair("axpy", x, y)?).run(a, x, y)
}

/// The Euclidean length of a vector, or the Frobenius norm of a matrix.
///
/// It overflows or underflows only if the result itself does.
pub fn norm<T: Scalar>(x: &(impl Array<T> + ?Sized)) -> Result<T::Real> {
    let x = Input::read(&device_for("norm", &[("x", home_of(x))])?, x)?;
    length(|scale| scaled_square::sum::<T>(scale, &x.flat()))
}

/// The root of a sum of squares, which is taken again at another scale if it left the safe range.
fn length<R: Float>(squares: impl Fn(R) -> Result<R>) -> Result<R> {
    // Once scaled, the squares of all that matters are normal numbers, with room for their sum.
    let power_of_two = |exponent: u64| R::from_f64(f64::from_bits((1023 + exponent) << 52));
    let large = power_of_two(if size_of::<R>() == 4 { 90 } else { 600 });
    let scale = match squares(R::ONE)? {
        sum if sum.is_infinite() => large.recip(),
        sum if sum < R::min_positive_value().sqrt() => large,
        sum => return Ok(sum.sqrt()),
    };
    Ok(squares(scale)?.sqrt() / scale)
}

fn device_for_pair<T>(
    call: &str,
    x: &(impl Array<T> + ?Sized),
    y: &(impl Array<T> + ?Sized),
) -> Result<Device> {
    let (of_x, of_y) = (shape_of(x), shape_of(y));
    if of_x != of_y {
        return Err(shape_error(
            call,
            format_args!("`x` has shape {of_x:?}, but `y` has {of_y:?}"),
        ));
    }
    device_for(call, &[("x", home_of(x)), ("y", home_of(y))])
}

#[kernel]
fn dot_term<T: Scalar>(x: &T, y: &T) -> T {
    x.conjugated().times(*y)
}

#[kernel]
fn axpy_term<T: Scalar>(a: T, x: &T, y: &mut T) {
    *y = y.plus_product(a, *x);
}

#[kernel]
fn scaled_square<T: Scalar>(scale: T::Real, x: &T) -> T::Real {
    let scaled = x.times_real(scale);
    inner(scaled, scaled)
}
