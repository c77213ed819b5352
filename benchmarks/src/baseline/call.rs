//! A launch of a baseline, described once for all tools.

use bytemuck::{Pod, bytes_of, cast_slice};

/// A reduction runs as at most this many groups or parts, each of which writes one result.
pub(crate) const MAX_PARTIALS: usize = 1024;

const ROWS: &[[usize; 2]] = &[[64, 1], [128, 1], [256, 1], [512, 1], [1024, 1]];
const TILES: &[[usize; 2]] =
    &[[8, 32], [16, 16], [32, 4], [32, 8], [32, 16], [64, 4], [128, 1], [128, 4], [256, 1]];

/// What the baseline's compiler may do to floats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    /// Nothing is fused, and division and roots are correctly rounded.
    Exact,
    /// Whatever its fast-math option allows.
    Fast,
}

pub(super) enum Argument<'a> {
    Input(&'a [u8]),
    /// The bits of a number, and how many bytes it has.
    Scalar(u64, usize),
}

/// The kernel's first argument is the output, and is not listed.
pub(crate) struct Call<'a> {
    pub(crate) arithmetic: Arithmetic,
    /// For a reduction, the size of one partial result.
    pub(crate) partial_bytes: Option<usize>,
    pub(super) kernel: &'static str,
    /// Row-major.
    pub(super) grid: Vec<usize>,
    pub(super) arguments: Vec<Argument<'a>>,
    /// The width and height of each group to try.
    groups: &'static [[usize; 2]],
}

/// The threads of a group, and the number of groups, along a GPU's axes.
pub(super) struct Dispatch {
    pub(super) group: [usize; 3],
    pub(super) groups: [usize; 3],
}

impl<'a> Call<'a> {
    /// The baselines are unchecked. Each workload gives its own the types and the sizes that it
    /// expects for this grid, and all `unsafe` code in this crate relies on that.
    pub(crate) fn new(kernel: &'static str, grid: &[usize]) -> Self {
        Call {
            arithmetic: Arithmetic::Exact,
            partial_bytes: None,
            kernel,
            grid: grid.to_vec(),
            arguments: Vec::new(),
            groups: if grid.len() == 1 { ROWS } else { TILES },
        }
    }

    pub(crate) fn input<T: Pod>(mut self, array: &'a [T]) -> Self {
        self.arguments.push(Argument::Input(cast_slice(array)));
        self
    }

    pub(crate) fn scalar<T: Pod>(mut self, value: T) -> Self {
        let mut bytes = [0; 8];
        bytes[..size_of::<T>()].copy_from_slice(bytes_of(&value));
        self.arguments.push(Argument::Scalar(u64::from_ne_bytes(bytes), size_of::<T>()));
        self
    }

    /// Adds a count, as an `int`.
    pub(crate) fn count(self, count: usize) -> Self {
        self.scalar(i32::try_from(count).expect("the baselines count in 32 bits"))
    }

    pub(crate) fn only_groups(self, groups: &'static [[usize; 2]]) -> Self {
        Call { groups, ..self }
    }

    /// The fewest rows that the kernel can do at a time.
    pub(super) fn least_height(&self) -> usize {
        self.groups.iter().map(|&[_, height]| height).min().unwrap_or(1)
    }

    /// The ways to run on a GPU that allows this kernel so many threads in a group.
    pub(super) fn dispatches(&self, max_threads: usize) -> Vec<Dispatch> {
        let extent = |axis: usize| self.grid.iter().rev().nth(axis).copied().unwrap_or(1);
        let most = if self.partial_bytes.is_some() { MAX_PARTIALS } else { usize::MAX };
        let allowed = self.groups.iter().filter(|[width, height]| width * height <= max_threads);
        allowed
            .map(|&[width, height]| {
                let group = [width, height, 1];
                let groups = [0, 1, 2].map(|axis| extent(axis).div_ceil(group[axis]).min(most));
                Dispatch { group, groups }
            })
            .collect()
    }
}

impl Dispatch {
    pub(super) fn name(&self) -> String {
        match self.group {
            [width, 1, _] => format!("group {width}"),
            [width, height, _] => format!("group {height}×{width}"),
        }
    }
}
