//! Transposes: as a way to read a matrix, and as a copy.

use super::axes;
use crate::prelude::*;
use anykern_runtime::support::{device_for, home_of, shape_error, shape_of};

/// How a product reads a matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// As it is.
    #[default]
    Plain,
    /// With rows and columns exchanged.
    Transposed,
    /// Transposed and conjugated.
    Adjoint,
}

impl Form {
    /// The shape that a matrix has when it is read so.
    pub(super) fn shape(self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        if self == Form::Plain { [rows, columns] } else { [columns, rows] }
    }

    /// What follows a shape in a message.
    pub(super) fn remark(self) -> &'static str {
        if self == Form::Plain { "" } else { " and is transposed" }
    }
}

/// Overwrites `b` with the transpose of `a`.
///
/// # Errors
/// If `a` has shape `[m, n]`, `b` must have `[n, m]`.
pub fn transpose<T: DeviceType>(
    a: &(impl Array<T> + ?Sized),
    b: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    const CALL: &str = "transpose";
    let ([m, n], found) = (axes(CALL, "a", a)?, shape_of(b));
    if found != [n, m] {
        let problem =
            format_args!("`a` has shape [{m}, {n}], so `b` needs [{n}, {m}], but has {found:?}");
        return Err(shape_error(CALL, problem));
    }
    transposed::on(&device_for(CALL, &[("a", home_of(a)), ("b", home_of(b))])?).run(a, b)
}

#[kernel]
fn transposed<T: DeviceType>(t: Thread, a: View<T, 2>, b: &mut T) {
    let [row, column] = t.coords();
    *b = a[[column, row]];
}
