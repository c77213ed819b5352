//! A thread's place in the launch.

use crate::front::{Count, Data, Datum};
use anykern_macros::builtin;

/// The most axes that a [`Thread`] made on the host can have.
const MAX_RANK: usize = 8;

/// Where a thread is in its launch. A kernel declares a parameter of this type, and the launch
/// passes nothing for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    rank: usize,
    coords: [usize; MAX_RANK],
    grid: [usize; MAX_RANK],
}

impl Thread {
    /// The thread at these coordinates of this grid, for calling a kernel as a plain function.
    ///
    /// # Panics
    /// If the coordinates are outside the grid.
    pub fn at<const N: usize>(coords: [usize; N], grid: [usize; N]) -> Thread {
        const { assert!(N <= MAX_RANK, "a thread has at most 8 coordinates") };
        let inside = coords.iter().zip(grid).all(|(&coord, extent)| coord < extent);
        assert!(inside, "the coordinates {coords:?} are outside the grid {grid:?}");
        let padded = |axes: [usize; N]| std::array::from_fn(|i| axes.get(i).copied().unwrap_or(0));
        Thread { rank: N, coords: padded(coords), grid: padded(grid) }
    }

    /// The thread's row-major position in the grid.
    pub fn index(&self) -> usize {
        (0..self.rank).fold(0, |index, axis| index * self.grid[axis] + self.coords[axis])
    }

    /// The thread's position along each axis. The last axis is the fastest.
    ///
    /// # Panics
    /// If the grid has not `N` axes. A launch gives an error.
    pub fn coords<const N: usize>(&self) -> [usize; N] {
        self.axes(&self.coords)
    }

    /// The grid's size along each axis.
    ///
    /// # Panics
    /// If the grid has not `N` axes. A launch gives an error.
    pub fn grid_shape<const N: usize>(&self) -> [usize; N] {
        self.axes(&self.grid)
    }

    fn axes<const N: usize>(&self, values: &[usize]) -> [usize; N] {
        assert!(N == self.rank, "the grid has {} axes, and {N} were asked for", self.rank);
        std::array::from_fn(|axis| values[axis])
    }
}

impl Data for Thread {
    fn __datum(&self) -> Datum {
        Datum::Opaque("Thread")
    }
}

impl ThreadMethods for Thread {}

#[builtin]
pub trait ThreadMethods {
    fn index(&self) -> usize;
    fn coords<const N: usize>(&self, rank: Given<Count<N>>) -> [usize; N];
    fn grid_shape<const N: usize>(&self, rank: Given<Count<N>>) -> [usize; N];
}
