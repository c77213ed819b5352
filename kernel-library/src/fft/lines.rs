//! Where the points of a transform are, and what happens to them on their way in and out.
//!
//! A length is transformed in Stockham's order. Once the radices so far multiply to `done`, an axis
//! holds transforms of `done` points, side by side. A *trip* through memory takes one or more
//! further stages, whose radices multiply to `len`. It falls into *lines* of `len` points that need
//! nothing from each other, and leaves transforms of `done × len` points.

use crate::prelude::*;
use num_complex::Complex;

/// A row-major array, seen from one of its axes.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    /// The product of the axes before it.
    pub(super) outer: usize,
    pub(super) len: usize,
    /// The product of the axes after it.
    pub(super) inner: usize,
}

impl Axis {
    /// The shape must have elements.
    pub(super) fn of(shape: &[usize], axis: usize) -> Axis {
        let (outer, inner) = (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
        Axis { outer, len: shape[axis], inner }
    }

    pub(super) fn points(self) -> usize {
        self.outer * self.len * self.inner
    }

    /// The lines of a trip.
    pub(super) fn lines(self, done: usize, len: usize) -> Lines {
        [self.inner, done, self.len / (done * len), self.outer]
    }
}

/// How many lines there are in each of four directions, the fastest first: along the later axes,
/// within a transform that is done, among the transforms that later trips join, and along the
/// earlier axes.
pub(super) type Lines = [usize; 4];

/// The coordinates of a line, from its number.
#[device]
pub(super) fn coordinates(number: usize, lines: Lines) -> [usize; 4] {
    let second = number / lines[0];
    let third = second / lines[1];
    [number % lines[0], second % lines[1], third % lines[2], third / lines[2]]
}

/// The first point of a line and the step to the next, before its trip and after.
#[device]
pub(super) struct Line {
    pub(super) source: usize,
    pub(super) source_step: usize,
    pub(super) target: usize,
    pub(super) target_step: usize,
}

#[device]
impl Line {
    pub(super) fn at([i, k, j, o]: [usize; 4], [inner, done, later, _]: Lines, len: usize) -> Self {
        let (block, within) = (done * inner, k * inner + i);
        Line {
            source: (o * len * later + j) * block + within,
            source_step: later * block,
            target: (o * later + j) * len * block + within,
            target_step: block,
        }
    }
}

/// What a launch does beside its own work. The inverse transform is the forward one, with the real
/// and imaginary parts swapped before and after.
#[derive(Clone, Copy, Default, DeviceType)]
pub(super) struct Ends {
    /// Whether it reads the array that it writes.
    pub(super) in_place: bool,
    pub(super) swaps_first: bool,
    /// Whether it swaps last, and scales.
    pub(super) swaps_last: bool,
}

#[device]
impl Ends {
    pub(super) fn enter<T: Float>(self, z: Complex<T>) -> Complex<T> {
        if self.swaps_first { Complex::new(z.im, z.re) } else { z }
    }

    pub(super) fn leave<T: Float>(self, z: Complex<T>, scale: T) -> Complex<T> {
        if self.swaps_last { Complex::new(z.im, z.re).scale(scale) } else { z }
    }
}

/// An element's position in the axes before one of `len`, in that one, and in those after it.
/// Kernels that specialise on `is_last` need no division for the last axis.
#[device]
pub(super) fn locate(index: usize, len: usize, inner: usize, is_last: bool) -> Position {
    let inner = if is_last { 1 } else { inner };
    let row = index / inner;
    Position { outer: row / len, k: row % len, within: index % inner, inner }
}

#[device]
#[derive(Clone, Copy)]
pub(super) struct Position {
    outer: usize,
    pub(super) k: usize,
    within: usize,
    inner: usize,
}

#[device]
impl Position {
    /// The index of point `k` of the same transform, in an array whose axis has `len`.
    pub(super) fn moved(self, k: usize, len: usize) -> usize {
        (self.outer * len + k) * self.inner + self.within
    }
}
