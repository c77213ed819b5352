//! The plain interpreter: the oracle for passes and emitters, and the device `check`.
//!
//! It runs modules of both levels. Threads take turns on the caller's thread, each running to its
//! next barrier. What the IR forbids at run time is reported, and memory whose contents are
//! unspecified is filled with junk, so that code which relies on them gives wrong answers here.

mod code;
mod device;
pub mod evaluate;
mod program;
mod races;
#[cfg(test)]
mod tests;
mod thread;

pub use device::{Allocation, Interpreter};
pub use evaluate::evaluate;
pub use program::{Grid, Program};
pub use races::{Race, Touch, TouchKind};

use crate::ir::SiteId;
use std::cell::Cell;
use std::fmt;

/// Why a run did not reach its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// A [`Check`](crate::ir::Inst::Check) failed: the program's own fault, which the IR defines.
    Fault(Fault),
    /// The module did what the IR forbids, such as an access out of bounds or a division by zero.
    /// Whatever made or launched the module is at fault.
    Undefined(String),
    /// Threads race. Only [`Program::run_grid`] looks for this.
    Race(Box<Race>),
    /// A thread passed the [limit](Program::with_iteration_limit) on iterations.
    IterationLimit,
}

/// A failed check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The check's site.
    pub site: SiteId,
    /// The bits of its values.
    pub values: Vec<u64>,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Fault(Fault { site, values }) => {
                write!(f, "the check of site{} failed, with {values:x?}", site.0)
            }
            Stop::Undefined(what) => write!(f, "undefined behaviour: {what}"),
            Stop::Race(race) => write!(f, "{race:?}"),
            Stop::IterationLimit => f.write_str("a thread passed the limit on iterations"),
        }
    }
}

impl std::error::Error for Stop {}

/// The bytes of one memory. Several may be parts of one allocation.
#[derive(Clone, Copy)]
struct Bytes<'a> {
    cells: &'a [Cell<u8>],
    /// Where they start in their allocation, which decides what is aligned.
    offset: usize,
}

impl<'a> Bytes<'a> {
    /// What memory holds while its contents are unspecified.
    const JUNK: u8 = 0xa5;

    fn new(bytes: &'a mut [u8]) -> Self {
        Bytes { cells: Cell::from_mut(bytes).as_slice_of_cells(), offset: 0 }
    }

    fn of_each(allocations: &'a mut [Vec<u8>]) -> Vec<Self> {
        allocations.iter_mut().map(|bytes| Bytes::new(bytes)).collect()
    }

    fn forget(self) {
        self.cells.iter().for_each(|byte| byte.set(Bytes::JUNK));
    }
}
