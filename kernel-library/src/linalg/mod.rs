//! Dense and sparse linear algebra, on real and complex numbers.
//!
//! Each function takes the same arrays as a launch, runs where a launch would, and gives the same
//! bits on every device. Matrices are row-major.
//!
//! | For | Use |
//! | --- | --- |
//! | Vectors | [`dot`], [`axpy`], [`norm`] |
//! | Dense matrices | [`matmul`], [`matmul_with`], [`matmul_batched`], [`matvec`], [`matvec_with`], [`transpose`] |
//! | Sparse matrices | [`Csr`], [`spmv`], [`ConjugateGradients`] |

#![allow(clippy::needless_range_loop, reason = "a counter places an element in several arrays")]

mod form;
mod matvec;
mod product;
mod scalar;
mod solver;
mod sparse;
mod vector;

pub use form::{Form, transpose};
pub use matvec::{matvec, matvec_with};
pub use product::{matmul, matmul_batched, matmul_with};
pub use scalar::Scalar;
pub use solver::{ConjugateGradients, Convergence, Outcome};
pub use sparse::{Csr, spmv};
pub use vector::{axpy, dot, norm};

use crate::prelude::*;
use anykern_runtime::support::{shape_error, shape_of};

/// The shape of an array that must have `N` axes.
fn axes<T, const N: usize>(
    call: &str,
    name: &str,
    array: &(impl Array<T> + ?Sized),
) -> Result<[usize; N]> {
    shape_of(array).try_into().map_err(|shape| {
        let axes = if N == 1 { "axis" } else { "axes; `View::new` or `reshape` gives it those" };
        shape_error(call, format_args!("`{name}` has shape {shape:?}, but needs {N} {axes}"))
    })
}

/// Refuses the vectors of `matrix × x = y` unless they fit.
fn check_vectors(
    call: &str,
    [rows, columns]: [usize; 2],
    form: Form,
    vectors: [(&str, Vec<usize>); 2],
) -> Result<()> {
    let [outputs, inputs] = form.shape([rows, columns]);
    for ((name, shape), len) in vectors.into_iter().zip([inputs, outputs]) {
        if shape != [len] {
            let problem = format_args!(
                "`a` has shape [{rows}, {columns}]{}, so `{name}` needs shape [{len}], but has {shape:?}",
                form.remark()
            );
            return Err(shape_error(call, problem));
        }
    }
    Ok(())
}
