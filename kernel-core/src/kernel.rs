//! A lowered kernel: its thread module, and what that module's inputs and outputs mean.

use crate::host::Failure;
use crate::ir::{FunctionId, Module};
use crate::printing;
use crate::types::{DataType, Primitive};
use anykern_syntax::{Format, Hole};

/// One instance of a `#[kernel]` function. Its `TypeId` is the key under which it is compiled.
///
/// # Safety
/// The kernel must keep the IR's rules, for any arguments that fit its signature: above all, each
/// access is in bounds and aligned, and only arguments that are marked as written are stored to.
pub unsafe trait KernelSource: 'static {
    /// The positions of the arguments for whose values it is compiled.
    const SPECIALISED: &'static [usize] = &[];

    /// Lowers the function and all that it calls. The module is not yet optimised.
    fn lower() -> Result<Kernel, Rejection>;

    /// The same kernel with the checks for overflow of a debug build, at sites of their own.
    fn lower_with_overflow_checks() -> Result<Kernel, Rejection> {
        Self::lower()
    }
}

/// Why no device accepts a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// The kernel's name.
    pub kernel: String,
    /// The source file.
    pub file: String,
    /// The line in it.
    pub line: u32,
    /// What is wrong, and what to do.
    pub message: String,
}

/// What the lowering makes of a `#[kernel]` function.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// A thread module. Argument `n`, if it is in memory, is the global memory with binding `n`.
    pub module: Module,
    /// How a launch calls it.
    pub signature: Signature,
    /// The ways in which it can fault, and what it can [print](crate::printing).
    pub sites: Vec<FaultSite>,
    /// The functions that stand for collectives, and the type of what they combine. Each takes the
    /// thread's [`Input::LocalIndex`] and a value, and returns one of that type. They get their
    /// bodies once the size of the group is known.
    pub collectives: Vec<(FunctionId, Collective, Primitive)>,
}

/// An operation over one value from each thread of a group, in an order that its size fixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    /// The sum, by a tree of adjacent pairs. Integers wrap.
    Sum,
    /// The least. Of `bool`s, whether all are true.
    Min,
    /// The greatest. Of `bool`s, whether any is true.
    Max,
    /// The sum over the threads up to and including this one.
    InclusiveScan,
    /// The sum over the threads before this one. The first gets zero.
    ExclusiveScan,
    /// The value of the first thread.
    Broadcast,
}

/// How a launch's arguments reach the entry function of a thread module.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// What a launch passes, in order. A `Thread` parameter is not among them.
    pub arguments: Vec<Parameter>,
    /// Where each parameter of the entry function comes from.
    pub inputs: Vec<Input>,
    /// What a thread returns. The entry function's results are its [`DataType::cells`].
    pub result: DataType,
    /// The number of axes that the kernel expects of its grid, if it asks for coordinates or extents
    /// of the grid or the group.
    pub grid_rank: Option<usize>,
}

impl Signature {
    /// Whether the kernel tells the axes of its group apart, so that the group needs the grid's.
    pub fn asks_about_group_axes(&self) -> bool {
        self.inputs.iter().any(|input| {
            matches!(
                input,
                Input::LocalCoordinate(_) | Input::GroupCoordinate(_) | Input::GroupExtent(_)
            )
        })
    }
}

/// One argument of a launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// The user's name for it.
    pub name: String,
    /// The type of the value, or of the array's elements.
    pub ty: DataType,
    /// How a thread sees it.
    pub passing: Passing,
}

/// How a thread sees an argument. Arrays are dense and row-major.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// `T`, through [`Input::Cell`].
    Value,
    /// A large `T`, which the launch copies to read-only memory.
    ValueInMemory,
    /// `&T` or `&mut T`. The thread uses the element at [`Input::Index`] with no check, so the
    /// array must have the grid's shape.
    Element {
        /// Whether it is `&mut`.
        written: bool,
    },
    /// `&[T]`, `&mut [T]` or `&[Atomic<T>]`: all elements, of an array of any shape.
    Slice {
        /// Whether it is `&mut`, or atomic.
        written: bool,
    },
    /// `View<T, N>` or `ViewMut<T, N>`: all elements, of an array with so many axes.
    View {
        /// Whether it is `ViewMut`, or atomic.
        written: bool,
        /// `N`.
        rank: usize,
    },
}

/// The source of one parameter of a thread module's entry function. All but `Cell` and `Total`
/// are `I64`.
///
/// A kernel *uses its group* if it has a barrier, shared memory or an input from `LocalIndex` to
/// `GroupExtent`. The mapping zeroes its shared memory, and refuses barriers that threads could skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The thread's row-major position in the grid. Every kernel takes it.
    Index,
    /// The thread's position along one axis of the grid. Axis 0 is the slowest.
    Coordinate(usize),
    /// The grid's size along one axis.
    GridExtent(usize),
    /// The thread's row-major position in its group.
    LocalIndex,
    /// The thread's position along one axis of its group.
    LocalCoordinate(usize),
    /// The group's row-major position among the groups.
    GroupIndex,
    /// The group's position along one axis of the groups.
    GroupCoordinate(usize),
    /// The number of threads in a group.
    GroupSize,
    /// A group's size along one axis.
    GroupExtent(usize),
    /// The number of elements in this argument.
    Len(usize),
    /// The size of a [`Passing::View`] along one axis.
    Extent {
        /// The argument's position.
        argument: usize,
        /// Axis 0 is the slowest.
        axis: usize,
    },
    /// One of the [`DataType::cells`] of an argument that is passed by value.
    Cell {
        /// The argument's position.
        argument: usize,
        /// The position among its cells.
        cell: usize,
    },
    /// One of the cells of a reduction's running total. Only the mapping adds these.
    Total(usize),
}

/// What to tell the user when one [`Check`](crate::ir::Inst::Check) fails, or a thread prints.
///
/// A site with one `u32` and no hole is that of a call of the host. Its text names the function, and
/// the value is the number of a [`Failure`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FaultSite {
    /// The source file.
    pub file: String,
    /// The line in it.
    pub line: u32,
    /// The text before, between and after the holes: one piece more than there are of those.
    pub text: Vec<String>,
    /// Which value each hole shows, and how.
    pub holes: Vec<Hole>,
    /// How to read each of the values. A check has at most [`FaultSite::MAX_VALUES`].
    pub values: Vec<Primitive>,
}

impl FaultSite {
    /// The most values that one check shows.
    pub const MAX_VALUES: usize = 8;

    /// The holes that show so many values in turn, as `{:?}` does.
    pub fn plain_holes(count: usize) -> Vec<Hole> {
        (0..count as u32).map(|value| Hole { value, format: Format::DEBUG }).collect()
    }

    /// The message, given the bits of the values.
    pub fn message(&self, values: &[u64]) -> String {
        if let ([name], [Primitive::U32]) = (&self.text[..], &self.values[..]) {
            return format!("{name} {}", Failure::text(values[0]));
        }
        let show = |hole: &Hole| {
            let at = hole.value as usize;
            Some(printing::number(*self.values.get(at)?, *values.get(at)?, hole.format, values))
        };
        let mut shown = self.holes.iter().map(show);
        let pieces = self.text.iter();
        pieces.map(|text| text.clone() + &shown.next().flatten().unwrap_or_default()).collect()
    }
}
