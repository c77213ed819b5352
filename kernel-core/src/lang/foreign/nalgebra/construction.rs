//! The functions that make nalgebra's matrices.

use super::types::Element;
use crate::front::{Operand, Zero};
use crate::lang::Table;
use anykern_macros::builtin;
use nalgebra::{Point, SMatrix, SVector};

impl<T: Element, const R: usize, const C: usize> NalgebraConstruction<T, R> for SMatrix<T, R, C> {}

#[builtin]
pub trait NalgebraConstruction<T, const R: usize>: Operand + Sized {
    fn zeros(zero: Given<Zero<Self>>) -> Self {
        zero
    }
    fn identity(zero: Given<Zero<Self>>) -> Self {
        zero.multiplicative_unit()
    }
    fn repeat(x: T, zero: Given<Zero<Self>>) -> Self {
        zero.filled(|_, _| x)
    }
    fn from_element(x: T, zero: Given<Zero<Self>>) -> Self {
        zero.filled(|_, _| x)
    }
    fn from_diagonal_element(x: T, zero: Given<Zero<Self>>) -> Self {
        zero.filled(|i, j| if i == j { x } else { x.of(0) })
    }
    fn from_fn<F: FnMut(usize, usize) -> T>(mut f: F, zero: Given<Zero<Self>>) -> Self {
        zero.filled(|i, j| f(i, j))
    }
    fn from_row_slice(slice: &[T], zero: Given<Zero<Self>>) -> Self {
        let (len, wanted) = (slice.len(), zero.len());
        assert!(len == wanted, "the slice has {len} elements, and the matrix {wanted}");
        zero.filled(|i, j| slice[i * zero.ncols() + j])
    }
    fn from_column_slice(slice: &[T], zero: Given<Zero<Self>>) -> Self {
        zero.filled(|i, j| slice[j * zero.nrows() + i])
    }
    fn from_columns(columns: &[SVector<T, R>], zero: Given<Zero<Self>>) -> Self {
        let (len, wanted) = (columns.len(), zero.ncols());
        assert!(len == wanted, "the slice has {len} columns, and the matrix {wanted}");
        zero.filled(|i, j| columns[j].at(i, 0))
    }
}

/// `new` takes the elements row by row. The lowering picks the table by their number.
macro_rules! constructors {
    ($($name:ident $table:ident($($x:ident)*): $($rows:literal x $columns:literal),* $(or point $len:literal)?;)*) => {
        $(
            #[builtin]
            pub trait $name<T>: Operand + Sized {
                fn new($($x: T,)* zero: Given<Zero<Self>>) -> Self {
                    zero.with_rows(($($x,)*))
                }
            }

            $(impl<T: Element> $name<T> for SMatrix<T, $rows, $columns> {})*
            $(impl<T: Element> $name<T> for Point<T, $len> {})?
        )*

        pub(super) static NEW: &[Table] = &[$($table),*];

        pub(super) mod stubs {
            pub use super::{NalgebraConstruction as _, $($name as _),*};
        }
    };
}

constructors! {
    New1 NEW1(a): 1 x 1 or point 1;
    New2 NEW2(a b): 2 x 1, 1 x 2 or point 2;
    New3 NEW3(a b c): 3 x 1, 1 x 3 or point 3;
    New4 NEW4(a b c d): 4 x 1, 1 x 4, 2 x 2 or point 4;
    New5 NEW5(a b c d e): 5 x 1, 1 x 5 or point 5;
    New6 NEW6(a b c d e f): 6 x 1, 1 x 6, 2 x 3, 3 x 2 or point 6;
    New8 NEW8(a b c d e f g h): 2 x 4, 4 x 2;
    New9 NEW9(a b c d e f g h i): 3 x 3;
    New12 NEW12(a b c d e f g h i j k l): 3 x 4, 4 x 3;
    New16 NEW16(a b c d e f g h i j k l m n o p): 4 x 4;
}
