//! nalgebra's static matrices, vectors and points.
//!
//! A matrix is a record whose one field is the array of its columns, and a point's is its `coords`.

mod construction;
mod matrix;
mod products;
mod types;

use super::elementwise::ELEMENTWISE;
use crate::lang::Table;

pub(super) mod stubs {
    pub use super::construction::stubs::*;
    pub use super::matrix::{NalgebraMatrix as _, NalgebraPoint as _, NalgebraVector as _};
    pub use super::products::{
        NalgebraArithmetic as _, NalgebraCross as _, NalgebraFloat as _, NalgebraInvertible as _,
        NalgebraPerp as _, NalgebraSquare as _,
    };
}

pub(super) fn tables(name: &str) -> Vec<Table> {
    use {construction::*, matrix::*, products::*};
    let own: &[Table] = match name {
        "OPoint" => &[NALGEBRA_POINT, POINT],
        _ => &[
            NALGEBRA_MATRIX,
            MATRIX,
            NALGEBRA_VECTOR,
            NALGEBRA_CONSTRUCTION,
            NALGEBRA_ARITHMETIC,
            PRODUCTS,
            NALGEBRA_FLOAT,
            NALGEBRA_SQUARE,
            NALGEBRA_INVERTIBLE,
            NALGEBRA_CROSS,
            NALGEBRA_PERP,
        ],
    };
    [own, &[ELEMENTWISE], NEW].concat()
}
