//! The elements of nalgebra's matrices and points.

use super::types::Element;
use crate::front::{Operand, Zero};
use anykern_macros::builtin;
use nalgebra::{Point, SMatrix, SVector};
use std::slice::{Iter, IterMut};

impl<T: Element, const R: usize, const C: usize> NalgebraMatrix<T, R, C> for SMatrix<T, R, C> {}
impl<T: Element, const D: usize> NalgebraVector<T> for SVector<T, D> {}
impl<T: Element, const D: usize> NalgebraPoint<T, D> for Point<T, D> {}

// A row or a column is a copy here, which nothing can tell from nalgebra's shared view.
#[builtin]
pub trait NalgebraMatrix<T, const R: usize, const C: usize>: Sized {
    fn nrows(&self) -> usize {
        self.0[0].len()
    }
    fn ncols(&self) -> usize {
        self.0.len()
    }
    fn shape(&self) -> (usize, usize) {
        (self.nrows(), self.ncols())
    }
    fn len(&self) -> usize {
        self.nrows() * self.ncols()
    }
    fn as_slice(&self) -> &[T] {
        flat(&self.0)
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        flat(&self.0)
    }
    fn iter(&self) -> Iter<'_, T> {
        flat(&self.0).iter()
    }
    fn iter_mut(&mut self) -> IterMut<'_, T> {
        flat(&self.0).iter()
    }
    fn column(&self, j: usize) -> SVector<T, R> {
        self.shaped(self.nrows(), 1, |i, _| self.at(i, j))
    }
    fn row(&self, i: usize) -> SMatrix<T, 1, C> {
        self.shaped(1, self.ncols(), |_, j| self.at(i, j))
    }
    fn into_owned(self) -> Self {
        self
    }
    fn clone_owned(&self) -> Self {
        self.filled(|i, j| self.at(i, j))
    }
    fn set_column(&mut self, j: usize, column: &SVector<T, R>) {
        self.0[j] = column.0[0];
    }
    fn fill(&mut self, x: T) {
        *self = self.filled(|_, _| x);
    }
    fn copy_from(&mut self, other: &Self) {
        *self = other.clone_owned();
    }
    fn transpose(&self) -> SMatrix<T, C, R> {
        self.shaped(self.ncols(), self.nrows(), |i, j| self.at(j, i))
    }
    fn map<U: Element, F: FnMut(T) -> U>(&self, mut f: F) -> SMatrix<U, R, C> {
        self.filled(|i, j| f(self.at(i, j)))
    }
    fn zip_map<U: Element, V: Element, F: FnMut(T, U) -> V>(
        &self,
        other: &SMatrix<U, R, C>,
        mut f: F,
    ) -> SMatrix<V, R, C> {
        self.filled(|i, j| f(self.at(i, j), other.at(i, j)))
    }
    fn cast<U: Element>(self, zero: Given<Zero<U>>) -> SMatrix<U, R, C> {
        map_numbers(self, |x| zero.of(x))
    }
}

#[builtin]
pub trait NalgebraVector<T>: Operand + Sized {
    fn x(zero: Given<Zero<Self>>) -> Self {
        zero.axis(0)
    }
    fn y(zero: Given<Zero<Self>>) -> Self {
        zero.axis(1)
    }
    fn z(zero: Given<Zero<Self>>) -> Self {
        zero.axis(2)
    }
    fn xy(&self) -> SVector<T, 2> {
        self.shaped(2, 1, |i, _| self.at(i, 0))
    }
    fn xyz(&self) -> SVector<T, 3> {
        self.shaped(3, 1, |i, _| self.at(i, 0))
    }
    fn lerp(&self, other: &Self, t: T) -> Self {
        let s = t.of(1) - t;
        zip_numbers(self, other, |a, b| if s == 0 { t * b } else { t * b + s * a })
    }
}

#[builtin]
impl Matrix {
    fn is_point(&self) {
        false
    }
    fn at(&self, i: usize, j: usize) {
        self.0[j][i]
    }
    fn index(&self, index: I) {
        if is_scalar(index) { &flat(&self.0)[index] } else { &self.0[index.1][index.0] }
    }
    fn shaped(&self, rows: usize, columns: usize, f: F) {
        like(self, |_| array_with(columns, |j| array_with(rows, |i| f(i, j))))
    }
    fn filled(&self, f: F) {
        self.shaped(self.nrows(), self.ncols(), f)
    }
    fn with_rows(&self, elements: E) {
        self.filled(|i, j| part(elements, i * self.ncols() + j))
    }
    fn axis(&self, position: usize) {
        self.filled(|i, j| self.at(i, j).of(i == position))
    }
    fn multiplicative_unit(&self) {
        self.filled(|i, j| self.at(i, j).of(i == j))
    }
    fn converted(&self, x: X) {
        if !is_foreign(x) {
            self.filled(|i, j| if is_scalar(part(x, 0)) { x[i + j] } else { x[j][i] })
        } else if x.is_point() {
            // Its homogeneous coordinates.
            self.filled(|i, _| if i < x.len() { x[i] } else { x[0].of(1) })
        } else {
            x
        }
    }
    fn converted_to(&self, zero: A) {
        if is_scalar(part(zero, 0)) { like(zero, |k| self[k]) } else { self.0 }
    }
}

#[builtin]
pub trait NalgebraPoint<T: Element, const D: usize>: Operand + Sized {
    fn origin(zero: Given<Zero<Self>>) -> Self {
        zero
    }
    fn len(&self) -> usize {
        self.coords.len()
    }
    fn lerp(&self, other: &Self, t: T) -> Self {
        like(self, |_| self.coords.lerp(other.coords, t))
    }
    fn inf(&self, other: &Self) -> Self {
        like(self, |_| self.coords.inf(other.coords))
    }
    fn sup(&self, other: &Self) -> Self {
        like(self, |_| self.coords.sup(other.coords))
    }
    fn map<U: Element, F: FnMut(T) -> U>(&self, f: F) -> Point<U, D> {
        like(self, |_| self.coords.map(f))
    }
    fn cast<U: Element>(self, zero: Given<Zero<U>>) -> Point<U, D> {
        map_numbers(self, |x| zero.of(x))
    }
}

#[builtin]
impl Point {
    fn is_point(&self) {
        true
    }
    fn index(&self, index: usize) {
        &self.coords[index]
    }
    fn with_rows(&self, elements: E) {
        like(self, |_| self.coords.with_rows(elements))
    }
    fn converted(&self, x: X) {
        if is_foreign(x) && x.is_point() { x } else { like(self, |_| self.coords.converted(x)) }
    }
    fn converted_to(&self, zero: A) {
        self.coords.converted_to(zero)
    }
    fn add(self, v: V) {
        like(self, |_| self.coords + v)
    }
    fn sub(self, w: W) {
        if w.is_point() { self.coords - w.coords } else { like(self, |_| self.coords - w) }
    }
}
