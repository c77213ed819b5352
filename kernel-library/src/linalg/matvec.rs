//! A dense matrix times a vector.
//!
//! Several threads share each element of the result, so that neighbours read neighbours and a
//! matrix with few rows still fills the device. Their number depends on the shape alone.

use super::{Form, Scalar, axes, check_vectors};
use crate::prelude::*;
use anykern_runtime::support::{Input, Output, device_for, home_of, scratch, shape_of};

/// The threads that keep a large GPU busy. The order of sums follows from this and from [`FOLD`].
const THREADS: usize = 1 << 18;
/// The most shares that one thread adds up.
const FOLD: usize = 32;

/// Overwrites `y` with `a × x`. The order of each sum depends on the shape of `a` alone.
///
/// # Errors
/// If `a` has shape `[m, n]`, `x` must have `[n]` and `y` `[m]`.
pub fn matvec<T: Scalar>(
    a: &(impl Array<T> + ?Sized),
    x: &(impl Array<T> + ?Sized),
    y: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    matvec_with(a, Form::Plain, x, y)
}

/// As [`matvec`], with `a` read in some [`Form`].
pub fn matvec_with<T: Scalar>(
    a: &(impl Array<T> + ?Sized),
    form: Form,
    x: &(impl Array<T> + ?Sized),
    y: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    const CALL: &str = "matvec";
    let shape = axes(CALL, "a", a)?;
    check_vectors(CALL, shape, form, [("x", shape_of(x)), ("y", shape_of(y))])?;
    let device = device_for(CALL, &[("a", home_of(a)), ("x", home_of(x)), ("y", home_of(y))])?;
    let (a, x) = (Input::read(&device, a)?, Input::read(&device, x)?);
    multiply(&device, &a, shape, form, &x, Output::overwrite(&device, y)?)
}

fn multiply<T: Scalar>(
    device: &Device,
    a: &Input<'_, T>,
    shape: [usize; 2],
    form: Form,
    x: &Input<'_, T>,
    mut y: Output<'_, T>,
) -> Result<()> {
    let (a, x, [len, terms]) = (a.shaped(shape), x.flat(), form.shape(shape));
    let least = if form == Form::Plain { FOLD } else { 1 };
    let wanted = (THREADS / len.max(1)).clamp(least, FOLD.pow(3));
    let mut count = 1 << wanted.min(terms / 4).max(1).ilog2();

    let mut shares = scratch::<T, 2>(device, [count, len])?;
    match form {
        Form::Plain => along_rows::on(device).grid([len, count]).run(&a, &x, &mut shares)?,
        _ => down_columns::run(&a, form == Form::Adjoint, &x, &mut shares)?,
    }
    while count > FOLD {
        count /= FOLD;
        let mut fewer = scratch(device, [count, len])?;
        add_shares::run(&shares, &mut fewer)?;
        shares = fewer;
    }
    add_shares::run(&shares, &mut y.shaped_mut([1, len]))?;
    y.finish()
}

/// Visits every `count`th position below `len`, from `first`. Threads loop alike, but for one test.
#[device]
fn visit_share(first: usize, count: usize, len: usize, mut visit: impl FnMut(usize)) {
    let turns = len / count;
    for turn in 0..turns {
        visit(turn * count + first);
    }
    if turns * count + first < len {
        visit(turns * count + first);
    }
}

#[kernel]
fn along_rows<T: Scalar>(t: Thread, a: View<T, 2>, x: &[T], mut shares: ViewMut<T, 2>) {
    let ([row, share], [_, count], mut sum) = (t.coords(), t.grid_shape(), T::NOUGHT);
    visit_share(share, count, x.len(), |k| sum = sum.plus_product(a[[row, k]], x[k]));
    shares[[share, row]] = sum;
}

#[kernel]
fn down_columns<T: Scalar>(t: Thread, a: View<T, 2>, conjugate: bool, x: &[T], share: &mut T) {
    let ([first, column], [count, _], mut sum) = (t.coords(), t.grid_shape(), T::NOUGHT);
    visit_share(first, count, x.len(), |k| {
        let element = a[[k, column]];
        sum = sum.plus_product(if conjugate { element.conjugated() } else { element }, x[k]);
    });
    *share = sum;
}

#[kernel]
fn add_shares<T: Scalar>(t: Thread, shares: View<T, 2>, total: &mut T) {
    let ([first, element], [count, _]) = (t.coords(), t.grid_shape());
    let mut sum = shares[[first, element]];
    for turn in 1..shares.shape()[0] / count {
        sum = sum.plus(shares[[turn * count + first, element]]);
    }
    *total = sum;
}
