//! The methods of glam's square matrices, whose parts are their columns.

use super::vector::GlamVector;
use crate::front::{Operand, Zero};
use anykern_macros::builtin;

#[builtin]
pub trait GlamMatrix: Operand + Sized {
    type Column: GlamVector;
    type Array;

    fn from_diagonal(diagonal: Self::Column, zero: Given<Zero<Self>>) -> Self {
        like(zero, |k| part(zero, k).with_part(k, part(diagonal, k)))
    }
    fn from_cols_array(array: &Self::Array, zero: Given<Zero<Self>>) -> Self {
        like(zero, |j| like(zero.x_axis, |i| array[j * parts(zero) + i]))
    }
    fn col(&self, index: usize) -> Self::Column {
        let len = parts(self);
        assert!(index < len, "index out of bounds: the len is {len} but the index is {index}");
        accumulate(1, len, self.x_axis, |found, k| if index == k { part(self, k) } else { found })
    }
    fn row(&self, index: usize) -> Self::Column {
        self.transpose().col(index)
    }
    fn transpose(&self) -> Self {
        like(self, |j| like(self.x_axis, |i| part(part(self, i), j)))
    }
}

#[builtin]
pub trait GlamInvertible: GlamMatrix {
    fn determinant(&self) -> <Self::Column as GlamVector>::Element {
        if parts(self) == 2 {
            self.x_axis.perp_dot(self.y_axis)
        } else {
            self.x_axis.dot(self.y_axis.cross(self.z_axis))
        }
    }
    fn inverse(&self) -> Self {
        let (x, y) = (self.x_axis, self.y_axis);
        let adjugate = if parts(self) == 2 {
            self.with_columns((x.converted((y.y, -x.y)), x.converted((-y.x, x.x))))
        } else {
            self.with_columns((y.cross(self.z_axis), self.z_axis.cross(x), x.cross(y))).transpose()
        };
        adjugate * (1.0 / self.determinant())
    }
}

#[builtin]
pub trait GlamMatrix2: GlamMatrix {
    fn from_cols(x: Self::Column, y: Self::Column, zero: Given<Zero<Self>>) -> Self {
        zero.with_columns((x, y))
    }
    fn mul_vec2(&self, v: Self::Column) -> Self::Column {
        self * v
    }
}

#[builtin]
pub trait GlamMatrix3: GlamMatrix {
    fn from_cols(
        x: Self::Column,
        y: Self::Column,
        z: Self::Column,
        zero: Given<Zero<Self>>,
    ) -> Self {
        zero.with_columns((x, y, z))
    }
    fn mul_vec3(&self, v: Self::Column) -> Self::Column {
        self * v
    }
}

#[builtin]
pub trait GlamMatrix4: GlamMatrix {
    type Three;

    fn from_cols(
        x: Self::Column,
        y: Self::Column,
        z: Self::Column,
        w: Self::Column,
        zero: Given<Zero<Self>>,
    ) -> Self {
        zero.with_columns((x, y, z, w))
    }
    fn mul_vec4(&self, v: Self::Column) -> Self::Column {
        self * v
    }
    fn transform_vector3(&self, v: Self::Three) -> Self::Three {
        self * v
    }
    fn transform_point3(&self, point: Self::Three) -> Self::Three {
        self * point + point.converted(self.w_axis)
    }
}

#[builtin]
impl Matrix {
    fn with_columns(self, columns: C) {
        like(self, |k| part(columns, k))
    }
    // A shorter vector uses the upper left corner.
    fn mul(self, w: W) {
        if is_scalar(w) {
            like(self, |k| part(self, k) * w)
        } else if is_scalar(part(w, 0)) {
            let term = |k| part(self, k) * part(w, k);
            w.converted(accumulate(1, parts(w), term(0), |sum, k| sum + term(k)))
        } else {
            like(w, |k| self * part(w, k))
        }
    }
    fn multiplicative_unit(self) {
        like(self, |k| part(self, k).with_part(k, self.x_axis.x.of(1)))
    }
}
