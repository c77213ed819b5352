//! Maps kernel threads to hardware threads: turns a thread module into a device module.
//!
//! A launch [chooses](Plan) how to spread its grid from the kernel's [`Profile`], the grid and the
//! device. [`map`] wraps the thread function in an entry for that plan, and [`Plan::pieces`] splits
//! the grid into dispatches that the device accepts. No plan changes a result.
//!
//! A kernel that [uses its group](uses_group) is first [specialised](specialise) for the group's shape,
//! and one that is reduced with the user's function is first joined to that [`Merge`].
//!
//! The entry's bindings are the kernel's arguments, and then those of [`ExtraBinding`]. Its
//! parameters are described by [`Source`]s, so a launch needs no IR.

mod collectives;
mod entry;
mod faults;
mod flat;
mod group;
mod grouped;
mod merge;
mod neighbours;
mod operator;
mod partials;
#[cfg(test)]
mod patch_tests;
mod pieces;
mod plan;
mod profile;
mod reduce;
mod steering;
mod tally;
#[cfg(test)]
mod tests;
mod tiled;
mod uniformity;
mod votes;

pub use faults::FaultRecord;
pub use group::{check_barriers, specialise, uses_group};
pub use merge::Merge;
pub use neighbours::Neighbours;
pub use operator::Reduction;
pub use partials::{Partials, loading_kernel};
pub use pieces::Piece;
pub use plan::{GroupShape, Job, Plan};
pub use profile::Profile;
pub use reduce::BLOCK;
pub use steering::{Counted, Steering};
pub use tally::Tally;

use crate::ir::Module;
use crate::kernel::{Input, Signature};
use entry::Entry;

/// A device module that is not yet optimised or legalised, and how to call it.
#[derive(Clone, Debug)]
pub struct Mapped {
    /// The module.
    pub module: Module,
    /// Where each parameter of its entry comes from.
    pub params: Vec<Source>,
    /// The positions of the inputs that it expects in [`ExtraBinding::Scalars`], eight bytes each.
    pub scalars: Vec<usize>,
}

/// Where a parameter of a device module's entry comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The input at this position in the signature, which is the same for all threads.
    Input(usize),
    /// The grid's extent along one of its axes, as `I64`.
    Extent(usize),
    /// [`Piece::start`] along an axis, as `I64`.
    Start(u8),
    /// [`Piece::threads`] along an axis, as `I32`.
    Threads(u8),
    /// [`Piece::position`], as `I64`.
    Position,
    /// The multiplier of [`reciprocal`], for the grid's extent along an axis, as `I32`.
    Multiplier(usize),
    /// The shift that goes with it, as `I32`.
    Shift(usize),
    /// The position of the launch's record in [`ExtraBinding::Faults`], as `I32`.
    Record,
}

/// The bindings that follow a kernel's arguments, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtraBinding {
    /// What the threads return, or the [`Partials`] of it.
    Output,
    /// An array of [`FaultRecord`]s.
    Faults,
    /// Arguments passed by value, when there are too many for parameters.
    Scalars,
    /// What the threads [print](crate::printing).
    Log,
    /// The `u32` that a [`Counted`] launch has for its first extent.
    Count,
    /// The `u32` that lets a [gated](Steering::gated) launch run.
    Gate,
}

impl ExtraBinding {
    /// Its number, in a launch of a kernel with this signature.
    pub fn number(self, signature: &Signature) -> u32 {
        signature.arguments.len() as u32 + self as u32
    }
}

/// Wraps a thread module in the entry that a plan needs, and makes ordinary code of its checks.
pub fn map(thread: &Module, signature: &Signature, plan: Plan) -> Mapped {
    let profile = Profile::of(thread, signature);
    let mut module = thread.clone();
    let records = faults::lower(&mut module, signature);
    let mut entry = Entry::new(module, signature, &profile, records, plan);
    match plan {
        Plan::Flat { group, per_thread, interleaved: true, .. } => {
            flat::build_interleaved(&mut entry, group, per_thread);
        }
        Plan::Flat { group, per_thread, .. } => flat::build(&mut entry, group, per_thread),
        Plan::Tiled { group, per_thread, .. } => tiled::build(&mut entry, group, per_thread),
        Plan::Grouped { shape, per_thread, collect, .. } => {
            grouped::build(&mut entry, shape, per_thread, collect);
        }
        Plan::Tallied { group, turns, cells, which, .. } => {
            let chosen =
                profile.tallies.iter().enumerate().filter(|(nth, _)| which >> nth & 1 == 1);
            let chosen: Vec<_> = chosen.map(|(_, &tally)| tally).collect();
            tally::build(&mut entry, group, turns, cells, &chosen);
        }
        Plan::Reduce { group, rows, reduction, .. } => {
            reduce::build(&mut entry, group, rows, reduction);
        }
    }
    entry.finish()
}

/// The least and the greatest value of an input in a grid that is not empty, unless it comes from
/// elsewhere than the grid and the group.
pub fn bounds_in_grid(input: Input, grid: &[usize], group: GroupShape) -> Option<(u64, u64)> {
    let threads = || grid.iter().product::<usize>() as u64;
    let (size, extent) = (|| u64::from(group.size()), |axis| u64::from(group.extent(axis)));
    Some(match input {
        Input::Index => (0, threads() - 1),
        Input::Coordinate(axis) => (0, grid[axis] as u64 - 1),
        Input::GridExtent(axis) => (grid[axis] as u64, grid[axis] as u64),
        Input::LocalIndex => (0, size() - 1),
        Input::LocalCoordinate(axis) => (0, extent(axis) - 1),
        Input::GroupIndex => (0, threads() / size() - 1),
        Input::GroupCoordinate(axis) => (0, grid[axis] as u64 / extent(axis) - 1),
        Input::GroupSize => (size(), size()),
        Input::GroupExtent(axis) => (extent(axis), extent(axis)),
        Input::Len(_) | Input::Extent { .. } | Input::Cell { .. } | Input::Total(_) => return None,
    })
}

/// The multiplier `m` and shift `s` for which `n / divisor` is `((2n × m) >> 32) >> s`, where `n` is
/// below 2³¹, and the divisor is not zero and at most 2³¹.
pub fn reciprocal(divisor: u64) -> (u64, u64) {
    let shift = u64::from(divisor.next_power_of_two().ilog2());
    ((1u64 << (31 + shift)).div_ceil(divisor), shift)
}
