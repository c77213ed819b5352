//! The arithmetic of nalgebra's matrices.

use super::types::Element;
use crate::front::{Operand, Zero};
use crate::lang::float::Twins;
use anykern_macros::builtin;
use nalgebra::{Matrix2, Matrix3, SMatrix, SVector, Vector2, Vector3};

impl<T: Element, const R: usize, const C: usize> NalgebraArithmetic<T> for SMatrix<T, R, C> {}
impl<T: Twins, const R: usize, const C: usize> NalgebraFloat<T> for SMatrix<T, R, C> {}
impl<T: Element, const D: usize> NalgebraSquare<T, D> for SMatrix<T, D, D> {}
impl<T: Twins> NalgebraInvertible<T> for Matrix2<T> {}
impl<T: Twins> NalgebraInvertible<T> for Matrix3<T> {}
impl<T: Element> NalgebraPerp<T> for Vector2<T> {}
impl<T: Element> NalgebraCross<T> for Vector3<T> {}

#[builtin]
pub trait NalgebraArithmetic<T>: Sized {
    fn dot(&self, other: &Self) -> T {
        if self.ncols() == 1 {
            self.dot_of_column(other, 0)
        } else {
            let zero = self.at(0, 0).of(0);
            accumulate(0, self.ncols(), zero, |sum, j| self.add_products(other, j, sum))
        }
    }
    fn component_mul(&self, other: &Self) -> Self {
        zip_numbers(self, other, debug_mul)
    }
    fn component_div(&self, other: &Self) -> Self {
        zip_numbers(self, other, |a, b| a / b)
    }
    fn add_scalar(&self, x: T) -> Self {
        zip_numbers(self, x, debug_add)
    }
    fn abs(&self) -> Self {
        map_numbers(self, |a| a.abs())
    }
    fn inf(&self, other: &Self) -> Self {
        zip_numbers(self, other, |a, b| if a <= b { a } else { b })
    }
    fn sup(&self, other: &Self) -> Self {
        zip_numbers(self, other, |a, b| if a >= b { a } else { b })
    }
    fn sum(&self) -> T {
        accumulate(0, self.len(), self[0].of(0), |sum, k| debug_add(sum, self[k]))
    }
    fn product(&self) -> T {
        reduce_parts(flat(&self.0), debug_mul)
    }
    fn min(&self) -> T {
        reduce_parts(flat(&self.0), |a, b| if a <= b { a } else { b })
    }
    fn max(&self) -> T {
        reduce_parts(flat(&self.0), |a, b| if a >= b { a } else { b })
    }
    fn amin(&self) -> T {
        self.abs().min()
    }
    fn amax(&self) -> T {
        self.abs().max()
    }
}

#[builtin]
pub trait NalgebraFloat<T>: Sized {
    fn norm_squared(&self) -> T {
        let square = |j| self.dot_of_column(self, j);
        accumulate(1, self.ncols(), square(0), |sum, j| sum + square(j))
    }
    fn norm(&self) -> T {
        self.norm_squared().sqrt()
    }
    fn magnitude_squared(&self) -> T {
        self.norm_squared()
    }
    fn magnitude(&self) -> T {
        self.norm()
    }
    fn metric_distance(&self, other: &Self) -> T {
        let squares = zip_numbers(self, other, |a, b| (a - b) * (a - b));
        reduce_parts(flat(&squares.0), |a, b| a + b).sqrt()
    }
    fn scale(&self, factor: T) -> Self {
        self * factor
    }
    fn unscale(&self, divisor: T) -> Self {
        self / divisor
    }
    fn normalize(&self) -> Self {
        self / self.norm()
    }
    fn normalize_mut(&mut self) -> T {
        let norm = self.norm();
        *self = self / norm;
        norm
    }
    fn try_normalize(&self, least: T) -> Option<Self> {
        let norm = self.norm();
        if norm <= least { None } else { Some(self / norm) }
    }
    fn cap_magnitude(&self, max: T) -> Self {
        let norm = self.norm();
        map_numbers(self, |a| if norm > max { a * (max / norm) } else { a })
    }
    fn mean(&self) -> T {
        let sum = self.sum();
        sum / sum.of(self.len())
    }
    fn angle(&self, other: &Self) -> T {
        let (a, b) = (self.norm(), other.norm());
        if (a == 0.0) | (b == 0.0) {
            a.of(0)
        } else {
            (self.dot(other) / (a * b)).clamp(a.of(-1.0), a.of(1)).acos()
        }
    }
}

#[builtin]
pub trait NalgebraSquare<T, const D: usize>: Operand + Sized {
    fn from_diagonal(diagonal: &SVector<T, D>, zero: Given<Zero<Self>>) -> Self {
        zero.filled(|i, j| if i == j { diagonal[i] } else { diagonal[i].of(0) })
    }
    fn diagonal(&self) -> SVector<T, D> {
        self.shaped(self.nrows(), 1, |i, _| self.at(i, i))
    }
    fn trace(&self) -> T {
        self.diagonal().sum()
    }
}

// nalgebra takes larger matrices apart with pivots.
#[builtin]
pub trait NalgebraInvertible<T>: Sized {
    fn determinant(&self) -> T {
        if self.nrows() == 2 {
            self.minor((0, 1), (0, 1))
        } else {
            self.at(0, 0) * self.minor((1, 2), (1, 2)) - self.at(0, 1) * self.minor((1, 2), (0, 2))
                + self.at(0, 2) * self.minor((1, 2), (0, 1))
        }
    }
    fn try_inverse(self) -> Option<Self> {
        let adjugate = if self.nrows() == 2 {
            self.with_rows((self.at(1, 1), -self.at(0, 1), -self.at(1, 0), self.at(0, 0)))
        } else {
            self.with_rows((
                self.minor((1, 2), (1, 2)),
                self.minor((0, 2), (2, 1)),
                self.minor((0, 1), (1, 2)),
                -self.minor((1, 2), (0, 2)),
                self.minor((0, 2), (0, 2)),
                self.minor((0, 1), (2, 0)),
                self.minor((1, 2), (0, 1)),
                self.minor((0, 2), (1, 0)),
                self.minor((0, 1), (0, 1)),
            ))
        };
        let determinant = self.determinant();
        if determinant == 0.0 { None } else { Some(adjugate / determinant) }
    }
}

#[builtin]
pub trait NalgebraPerp<T>: Sized {
    fn perp(&self, other: &Self) -> T {
        self.wedge(other, 0, 1)
    }
}

#[builtin]
pub trait NalgebraCross<T>: Sized {
    fn cross(&self, other: &Self) -> Self {
        self.with_rows((self.wedge(other, 1, 2), self.wedge(other, 2, 0), self.wedge(other, 0, 1)))
    }
    fn cross_matrix(&self) -> Matrix3<T> {
        let (x, y, z, zero) = (self[0], self[1], self[2], self[0].of(0));
        self.shaped(3, 3, |i, j| part((zero, -z, y, z, zero, -x, -y, x, zero), 3 * i + j))
    }
}

#[builtin]
impl Products {
    fn mul(self, w: W) {
        if is_scalar(w) {
            zip_numbers(self, w, debug_mul)
        } else if w.is_point() {
            like(w, |_| self * w.coords)
        } else {
            self.shaped(self.nrows(), w.ncols(), |i, j| {
                let term = |k| debug_mul(self.at(i, k), w.at(k, j));
                accumulate(1, self.ncols(), term(0), |sum, k| debug_add(sum, term(k)))
            })
        }
    }
    fn wedge(&self, other: M, i: usize, j: usize) {
        debug_sub(debug_mul(self[i], other[j]), debug_mul(self[j], other[i]))
    }
    fn minor(&self, (i, k): P, (j, l): P) {
        self.at(i, j) * self.at(k, l) - self.at(k, j) * self.at(i, l)
    }
    fn dot_of_column(&self, other: M, j: usize) {
        let (rows, term) = (self.nrows(), |i| debug_mul(self.at(i, j), other.at(i, j)));
        if rows == 4 {
            debug_add(debug_add(term(0), term(2)), debug_add(term(1), term(3)))
        } else if rows == 2 || rows == 3 {
            accumulate(1, rows, term(0), |sum, i| debug_add(sum, term(i)))
        } else {
            self.add_products(other, j, self.at(0, 0).of(0))
        }
    }
    // Each whole block of eight rows goes to eight running sums.
    fn add_products(&self, other: M, j: usize, sum: T) {
        let (blocks, term) = (self.nrows() >> 3, |i| debug_mul(self.at(i, j), other.at(i, j)));
        let lane = |i| accumulate(0, blocks, sum.of(0), |sum, k| sum + term(8 * k + i));
        let pairs = if blocks == 0 { 0 } else { 4 };
        let sum = accumulate(0, pairs, sum, |sum, i| sum + (lane(i) + lane(i + 4)));
        accumulate(8 * blocks, self.nrows(), sum, |sum, i| debug_add(sum, term(i)))
    }
}
