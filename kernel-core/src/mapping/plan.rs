//! The ways to spread a grid over a device, and the choice among them.

use super::profile::threads_to_fill_runs;
use super::reduce::{BLOCK, LANES};
use super::{Neighbours, Profile, Reduction};
use crate::backend::Capabilities;

/// How kernel threads map to hardware threads. Each plan of a kernel is compiled on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Plan {
    /// The grid as one row.
    Flat {
        /// The hardware threads in a group.
        group: u32,
        /// The kernel threads that each of them runs.
        per_thread: u32,
        /// Whether those are a group's width apart, and not consecutive.
        interleaved: bool,
        /// Whether coordinates need a division of 64 bits.
        huge: bool,
        /// Whether each thread's result goes to the output.
        collect: bool,
    },
    /// The grid's last axis along the device's first, the one before it along the second, and all
    /// others along the third.
    Tiled {
        /// The threads in a group, along the device's axes.
        group: [u32; 3],
        /// The columns and rows of kernel threads that each of them runs.
        per_thread: [u32; 2],
        /// Whether each thread's result goes to the output.
        collect: bool,
    },
    /// The groups that the launch asks for, of a kernel that uses them.
    Grouped {
        /// It has one axis, or as many as the grid.
        shape: GroupShape,
        /// The kernel threads that each hardware thread runs.
        per_thread: u32,
        /// Whether coordinates need a division of 64 bits.
        huge: bool,
        /// Whether each thread's result goes to the output.
        collect: bool,
    },
    /// The grid as one row. Each group counts in its own copy of some of [`Profile::tallies`].
    Tallied {
        /// The hardware threads in a group.
        group: u32,
        /// The kernel threads that each of them runs, one after another.
        turns: u32,
        /// The cells in each copy, which are at least those of its array.
        cells: u32,
        /// A bit for each of the tallies.
        which: u32,
        /// Whether coordinates need a division of 64 bits.
        huge: bool,
    },
    /// Each group runs a [`BLOCK`] of kernel threads, and writes their partial result.
    Reduce {
        /// The hardware threads in a group. They share the block's lanes evenly.
        group: u32,
        /// The rows in one step of the loop over a full block, which has no guard. With zero, all
        /// blocks take the guarded loop.
        rows: u32,
        /// Whether a row of the block that lies in one row of the grid gets its own copy of the
        /// code, in which only the last coordinate varies.
        whole_rows: bool,
        /// Whether coordinates need a division of 64 bits.
        huge: bool,
        /// How results combine. With none, the kernel [merges](super::Merge) them itself, and each
        /// lane writes its total.
        reduction: Option<Reduction>,
    },
}

/// The row-major shape of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupShape {
    extents: [u16; GroupShape::MAX_RANK],
    rank: usize,
}

impl GroupShape {
    /// The most axes.
    pub const MAX_RANK: usize = 8;
    /// The most threads, on any device.
    pub const MAX_THREADS: u32 = 1024;

    /// The shape must keep to both limits, and have at least one axis.
    pub fn new(shape: &[usize]) -> GroupShape {
        let extents = std::array::from_fn(|axis| shape.get(axis).map_or(1, |&n| n as u16));
        GroupShape { extents, rank: shape.len() }
    }

    /// The number of axes.
    pub fn rank(self) -> usize {
        self.rank
    }

    /// The size along an axis.
    pub fn extent(self, axis: usize) -> u32 {
        self.extents[axis].into()
    }

    /// The number of threads.
    pub fn size(self) -> u32 {
        self.extents.iter().map(|&extent| u32::from(extent)).product()
    }

    /// The shape along the device's three axes.
    pub(super) fn folded(self) -> [u32; 3] {
        fold_axes(&self.extents.map(usize::from)[..self.rank]).map(|extent| extent as u32)
    }

    /// The same threads along two axes, since devices allow few along the third.
    fn in_two_axes(self) -> [u32; 3] {
        let [x, y, z] = self.folded();
        [x, y * z, 1]
    }

    /// The slower of those two axes, unless the shape has one.
    pub(super) fn outer_axis(self) -> usize {
        usize::from(self.rank > 1)
    }
}

/// What a plan is chosen for.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// The kernel.
    pub profile: &'a Profile,
    /// The device. It allows no runs unless every span of the launch is aligned for them.
    pub capabilities: &'a Capabilities,
    /// Row-major, and not empty.
    pub grid: &'a [usize],
}

/// The largest body that is copied freely.
const TINY: u32 = 48;
/// The largest body that is copied for other reasons than wide accesses.
const SMALL: u32 = 200;
/// The largest body that is copied at all.
const MEDIUM: u32 = 400;
/// The hardware threads that keep a large GPU busy.
const FULL_DEVICE: u64 = 1 << 18;

impl Plan {
    /// The plan for a launch that keeps no results, or collects those of `result_size` bytes each.
    /// A `group` has as many axes as the grid, or one, and the device allows its size.
    pub fn for_run(job: Job<'_>, group: Option<GroupShape>, result_size: Option<usize>) -> Plan {
        let (collect, huge) = (result_size.is_some(), job.huge());
        let tiles = job.profile.coordinates;
        match group {
            Some(shape) if job.profile.uses_group => {
                Plan::Grouped { shape, per_thread: job.fellows(shape), huge, collect }
            }
            Some(shape) if tiles && shape.rank() > 1 => {
                Plan::Tiled { group: shape.in_two_axes(), per_thread: [1; 2], collect }
            }
            Some(shape) => {
                Plan::Flat { group: shape.size(), per_thread: 1, interleaved: false, huge, collect }
            }
            None if tiles && let Some(group) = job.tile() => {
                Plan::Tiled { group, per_thread: job.patch(group), collect }
            }
            None => Plan::flat(job, result_size),
        }
    }

    /// Like [`for_run`](Plan::for_run), but it can run any range that starts at a [`BLOCK`].
    pub fn flat(job: Job<'_>, result_size: Option<usize>) -> Plan {
        let Job { profile, capabilities, .. } = job;
        let largest = if job.spare() >= 4 { MEDIUM } else { TINY };
        let coarsens =
            !capabilities.lanes && capabilities.widest_run >= 16 && profile.size <= largest;
        let for_results = result_size.map_or(1, |size| threads_to_fill_runs(size as u32));
        let per_thread = profile.threads_per_run.filter(|_| coarsens);
        let consecutive = per_thread.map_or(1, |threads| threads.max(for_results).min(4));
        let apart = if per_thread.is_some() {
            1
        } else {
            job.copies(profile.neighbours[0]).min(job.spare())
        };
        Plan::Flat {
            group: job.group(),
            per_thread: consecutive * apart,
            interleaved: apart > 1,
            huge: job.huge(),
            collect: result_size.is_some(),
        }
    }

    /// A better plan than [`for_run`](Plan::for_run)'s, for a launch with no group and no results, if
    /// its threads crowd on few cells. `bytes` gives the size of a binding.
    pub fn for_tallies(job: Job<'_>, bytes: impl Fn(u32) -> u64) -> Option<Plan> {
        let Job { profile, capabilities, .. } = job;
        if profile.tallies.is_empty() || capabilities.lanes || job.threads() < FULL_DEVICE {
            return None;
        }
        let (group, turns) = (job.limit_group(256), job.spare().min(64));
        // Handing in must cost little beside the counting, and several groups must fit a core.
        let room = capabilities.max_shared_bytes.min(32 << 10) / profile.tallies.len() as u32;
        let most = power_of_two_below((room / 4).min(group * turns / 4).into());
        let (mut cells, mut which) = (group.min(most), 0);
        for (nth, tally) in profile.tallies.iter().enumerate() {
            if let len = bytes(tally.binding) / 4
                && len <= most.into()
            {
                (cells, which) = (cells.max((len as u32).next_power_of_two()), which | 1 << nth);
            }
        }
        (which != 0).then(|| Plan::Tallied { group, turns, cells, which, huge: job.huge() })
    }

    /// The plan that reduces results in the same pass.
    pub fn for_reduction(job: Job<'_>, reduction: Option<Reduction>) -> Plan {
        let Job { profile, capabilities, .. } = job;
        let cells = profile.result_cells;
        let small = !profile.loops && profile.size <= SMALL && cells <= 16;
        let tiny = small && profile.size <= TINY && cells <= 2 && !profile.coordinates;
        // A core streams best if it finishes each row before the next, so one gang takes all lanes.
        // A GPU needs many loads in flight, so a thread takes several rows at once.
        let (group, rows) = match (capabilities.lanes, tiny) {
            (true, true) => (16, 1),
            (false, true) => (LANES, 8),
            (_, false) => (LANES, u32::from(small)),
        };
        Plan::Reduce {
            group: job.limit_group(group),
            rows,
            whole_rows: capabilities.lanes && small && profile.coordinates,
            huge: job.huge(),
            reduction,
        }
    }

    /// Whether a reduction should collect its results first, and reduce them in a second pass.
    ///
    /// In one pass, a hardware thread runs 32 kernel threads in turn. That starves the device if
    /// threads are few, and then an extra store and load cost little beside a heavy thread. A kernel
    /// that uses its group cannot run in turns at all.
    pub fn should_stage(job: Job<'_>) -> bool {
        let blocks_to_fill_device = if job.capabilities.lanes { 512 } else { 8192 };
        let heavy = job.profile.loops || job.profile.size > SMALL;
        job.profile.uses_group
            || (heavy && job.threads() < blocks_to_fill_device * u64::from(BLOCK))
    }

    /// The hardware threads of a group, along each of the device's axes.
    pub fn group(self) -> [u32; 3] {
        match self {
            Plan::Flat { group, .. } | Plan::Tallied { group, .. } | Plan::Reduce { group, .. } => {
                [group, 1, 1]
            }
            Plan::Tiled { group, .. } => group,
            Plan::Grouped { shape, per_thread, .. } => {
                let mut group = shape.in_two_axes();
                group[shape.outer_axis()] /= per_thread;
                group
            }
        }
    }
}

/// A row-major shape along the device's three axes.
pub(super) fn fold_axes(shape: &[usize]) -> [u64; 3] {
    let mut fastest_first = shape.iter().rev().map(|&extent| extent as u64);
    let (x, y) = (fastest_first.next().unwrap_or(1), fastest_first.next().unwrap_or(1));
    [x, y, fastest_first.product()]
}

/// Rounds down to a power of two, but not below one.
fn power_of_two_below(count: u64) -> u32 {
    1 << count.clamp(1, 1 << 31).ilog2()
}

impl Job<'_> {
    fn threads(self) -> u64 {
        self.grid.iter().map(|&extent| extent as u64).product()
    }

    fn huge(self) -> bool {
        self.profile.coordinates && self.threads() > 1 << 31
    }

    /// Threads that loop may be few and uneven, and small groups spread them better.
    /// Where they are many, large groups do better, since neighbours share what is in the cache.
    fn group(self) -> u32 {
        // A core makes its calls of the host one after another, and each may take seconds.
        if self.profile.calls_host && self.threads() < 1 << 13 {
            return if self.threads() < 1 << 10 { 1 } else { 8 };
        }
        let many = self.threads() >= FULL_DEVICE / 2 && self.profile.size <= SMALL;
        self.limit_group(match (self.capabilities.lanes, self.profile.loops) {
            (_, false) => 256,
            (true, true) => 64,
            (false, true) if many => 512,
            (false, true) => 128,
        })
    }

    /// A driver for CPUs keeps the private arrays of a whole group on one stack.
    fn limit_group(self, threads: u32) -> u32 {
        let fit = power_of_two_below((1 << 20) / self.profile.private_bytes.max(1));
        threads.min(fit.max(16)).min(1 << self.capabilities.max_group_threads.ilog2())
    }

    /// A group of several axes, unless most of its threads would fall outside the grid.
    fn tile(self) -> Option<[u32; 3]> {
        let [width, height, _] = fold_axes(self.grid);
        if self.capabilities.lanes {
            let group = if width > 128 { self.group() } else { self.group().min(64) };
            return (width >= 8).then_some([group, 1, 1]);
        }
        // A squarer group takes more from each line that it reads down a column, and its threads
        // lie closer, so that they agree more often on when to leave a loop.
        let columns = match self.profile.neighbours[0] {
            Neighbours { diverge: true, .. } => 8,
            Neighbours { stride: true, .. } => 16,
            _ => 32,
        };
        let threads = self.limit_group(256);
        let rows = threads.div_ceil(columns);
        (width >= 24 && height >= u64::from(rows)).then_some([threads / rows, rows, 1])
    }

    /// The columns and rows of kernel threads for each hardware thread of a tile.
    fn patch(self, group: [u32; 3]) -> [u32; 2] {
        let ([across, down], extents) = (self.profile.neighbours, fold_axes(self.grid));
        // A grid that is only a few patches wide would be mostly edge.
        let room = |axis: usize| power_of_two_below(extents[axis] / u64::from(4 * group[axis]));
        let rows = self.copies(down).min(room(1)).min(self.spare());
        let columns = if across.share_loads { self.copies(across) } else { 1 };
        [columns.min(room(0)).min(self.spare() / rows), rows]
    }

    /// How many such neighbours a GPU's thread had best run. Short ones alone cannot keep enough
    /// loads in flight. Those that loop gain only by what they share.
    fn copies(self, neighbours: Neighbours) -> u32 {
        let Job { profile, capabilities, .. } = self;
        match profile.size {
            _ if capabilities.lanes || (profile.loops && !neighbours.share_loads) => 1,
            size if size > SMALL || (profile.largest_element > 16 && !profile.loops) => 1,
            size if size > TINY && profile.loops => 2,
            _ => 4,
        }
    }

    /// How many threads of such a group a hardware thread had best run, for the same reasons.
    fn fellows(self, shape: GroupShape) -> u32 {
        let (Job { profile, capabilities, .. }, axis) = (self, shape.outer_axis());
        let gains = !profile.loops || profile.neighbours[axis].share_loads;
        let largest = if capabilities.lanes { MEDIUM } else { SMALL };
        if !profile.keeps_in_step || profile.size > largest || !gains {
            return 1;
        }
        let whole = 1 << shape.in_two_axes()[axis].trailing_zeros();
        if capabilities.lanes {
            // A core's lanes lie along one row. A short one gives it too little to overlap, and too
            // little to do between barriers, unless it takes several. Shorter ones share a vector.
            let width = shape.in_two_axes()[0];
            let pays = axis == 1 && width >= 8 && self.threads() >= FULL_DEVICE / 4;
            let rows = power_of_two_below((64 / width).into()).min(4);
            return if pays { rows.min(whole) } else { 1 };
        }
        // What is left must be two whole warps or more.
        let warps = 1 << shape.size().trailing_zeros().saturating_sub(5);
        let most = power_of_two_below((shape.size() / 64).into()).min(4);
        self.spare().min(whole).min(warps).min(most)
    }

    /// How many kernel threads each hardware thread can take, and still leave the device full.
    fn spare(self) -> u32 {
        power_of_two_below(self.threads() / FULL_DEVICE)
    }
}
