//! What a bundle keeps of a [`Plan`]. Plans come and go; these terms stay.

use crate::mapping::{Plan, Profile, Reduction};

/// What becomes of the results of a launch's threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Output {
    /// They are dropped.
    Nothing,
    /// They are collected.
    Each,
    /// Each block leaves its partial sum.
    Sum,
    /// Each block leaves its least.
    Min,
    /// Each block leaves its greatest.
    Max,
    /// Each lane of a block leaves what the user's function makes of them.
    Merged,
}

impl Output {
    /// For a reduction, or for none, which stands for the user's function.
    pub fn of(reduction: Option<Reduction>) -> Output {
        match reduction {
            Some(Reduction::Sum) => Output::Sum,
            Some(Reduction::Min) => Output::Min,
            Some(Reduction::Max) => Output::Max,
            None => Output::Merged,
        }
    }

    /// The reduction, if it is one of ours.
    pub fn reduction(self) -> Option<Reduction> {
        let all = [Reduction::Sum, Reduction::Min, Reduction::Max];
        all.into_iter().find(|&reduction| Output::of(Some(reduction)) == self)
    }

    /// The function that launches with it.
    pub fn verb(self) -> &'static str {
        match self {
            Output::Nothing => "run",
            Output::Each => "collect",
            Output::Sum => "sum",
            Output::Min => "min",
            Output::Max => "max",
            Output::Merged => "reduce",
        }
    }
}

/// The kernel threads that one group of a program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cover {
    /// So many, of the grid seen as one row.
    Row(u32),
    /// So many along the grid's last axis, the one before it, and all others.
    Tile([u32; 3]),
    /// The group of a kernel that uses it.
    Group,
}

impl Cover {
    /// A plan whose [pieces](Plan::pieces) are those of a program with so many hardware threads in
    /// a group. `asked` is the plan that the launch would have if its kernel were compiled now.
    pub fn plan(self, group: [u32; 3], asked: Plan) -> Plan {
        let (interleaved, huge, collect) = (false, false, false);
        match self {
            Cover::Row(threads) => {
                let hardware = group.iter().product();
                let group = if threads.is_multiple_of(hardware) { hardware } else { threads };
                Plan::Flat { group, per_thread: threads / group, interleaved, huge, collect }
            }
            Cover::Tile(group) => Plan::Tiled { group, per_thread: [1; 2], collect },
            Cover::Group => asked,
        }
    }
}

/// The launches that a program is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suits {
    /// Whether every span must start at a multiple of 16 bytes.
    pub aligned: bool,
    /// The fewest threads in all, along the grid's last axis, and along the one before it.
    pub least: [u64; 3],
    /// The most threads.
    pub most_threads: u64,
    /// The most bytes in some bindings.
    pub most_bytes: Vec<(u32, u64)>,
}

impl Suits {
    /// The measures of a grid that [`least`](Suits::least) bounds.
    pub fn measures(grid: &[usize]) -> [u64; 3] {
        let from_end = |nth| grid.iter().rev().nth(nth).map_or(1, |&extent| extent as u64);
        [grid.iter().map(|&extent| extent as u64).product(), from_end(0), from_end(1)]
    }

    /// Whether a launch is one of them, where `bytes` gives the size of a binding.
    pub fn launch(&self, grid: &[usize], aligned: bool, bytes: impl Fn(u32) -> u64) -> bool {
        let measures = Suits::measures(grid);
        (aligned || !self.aligned)
            && measures.iter().zip(&self.least).all(|(measure, least)| measure >= least)
            && measures[0] <= self.most_threads
            && self.most_bytes.iter().all(|&(binding, most)| bytes(binding) <= most)
    }
}

impl Plan {
    /// What it does with results.
    pub fn output(self) -> Output {
        match self {
            Plan::Flat { collect, .. }
            | Plan::Tiled { collect, .. }
            | Plan::Grouped { collect, .. } => {
                if collect {
                    Output::Each
                } else {
                    Output::Nothing
                }
            }
            Plan::Tallied { .. } => Output::Nothing,
            Plan::Reduce { reduction, .. } => Output::of(reduction),
        }
    }

    /// How it spreads a grid.
    pub fn cover(self) -> Cover {
        match self {
            Plan::Flat { .. } | Plan::Tallied { .. } | Plan::Reduce { .. } => {
                Cover::Row(self.threads_per_group()[0])
            }
            Plan::Tiled { .. } => Cover::Tile(self.threads_per_group()),
            Plan::Grouped { .. } => Cover::Group,
        }
    }

    /// All the launches for which it is right, of a kernel with this profile.
    pub fn suits(self, profile: &Profile, aligned: bool) -> Suits {
        let any_size = !profile.coordinates || self == self.for_any_size();
        let most_bytes = match self {
            Plan::Tallied { cells, which, .. } => (profile.tallies.iter().enumerate())
                .filter(|(nth, _)| which >> nth & 1 == 1)
                .map(|(_, tally)| (tally.binding, 4 * u64::from(cells)))
                .collect(),
            Plan::Flat { .. } | Plan::Tiled { .. } | Plan::Grouped { .. } | Plan::Reduce { .. } => {
                Vec::new()
            }
        };
        let most_threads = if any_size { u64::MAX } else { 1 << 31 };
        Suits { aligned, least: [0; 3], most_threads, most_bytes }
    }

    /// The same plan, but right for any number of threads.
    pub fn for_any_size(mut self) -> Plan {
        match &mut self {
            Plan::Flat { huge, .. }
            | Plan::Grouped { huge, .. }
            | Plan::Tallied { huge, .. }
            | Plan::Reduce { huge, .. } => *huge = true,
            Plan::Tiled { .. } => {}
        }
        self
    }
}
