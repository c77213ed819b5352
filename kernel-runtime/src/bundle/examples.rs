//! The launches that stand in for those to come.
//!
//! A fast form is made for one launch, and serves every other that meets its condition. A bundle is
//! compiled before there is any, so it imagines a few. No result depends on how well it guesses.

use crate::host::ElementType;
use crate::{Argument, Error, Result};
use anykern_core::backend::Capabilities;
use anykern_core::bundle::{Output, Suits};
use anykern_core::ir::Module;
use anykern_core::kernel::{Input, Kernel, Parameter, Passing};
use anykern_core::mapping::{self, GroupShape, Job, Plan, Profile};
use anykern_core::passes::{self, Condition};
use anykern_core::types::DataType;

/// A launch that the user has named.
#[derive(Clone, Debug)]
pub(super) struct Tuning {
    grid: Vec<usize>,
    arguments: Vec<Sample>,
}

#[derive(Clone, Debug)]
struct Sample {
    ty: DataType,
    shape: Vec<usize>,
    /// As a device stores it, unless it is an array.
    value: Option<Vec<u8>>,
}

impl Tuning {
    pub(super) fn new(grid: &[usize], arguments: &[Argument<'_>]) -> Tuning {
        let sample = |argument: &Argument<'_>| {
            let (ElementType { describe, .. }, shape, value) = argument.sample();
            Sample { ty: describe(), shape: shape.to_vec(), value }
        };
        Tuning { grid: grid.to_vec(), arguments: arguments.iter().map(sample).collect() }
    }

    pub(super) fn check(&self, Kernel { module, signature, .. }: &Kernel) -> Result<()> {
        let fits = |(sample, parameter): (&Sample, &Parameter)| {
            let is_value = matches!(parameter.passing, Passing::Value | Passing::ValueInMemory);
            let has_axes = match parameter.passing {
                Passing::View { rank, .. } => sample.shape.len() == rank,
                _ => true,
            };
            has_axes
                && is_value == sample.value.is_some()
                && sample.ty.is_stored_like(&parameter.ty)
        };
        let (name, grid, parameters) = (&module.name, &self.grid, &signature.arguments);
        if self.arguments.len() != parameters.len()
            || !self.arguments.iter().zip(parameters).all(fits)
        {
            let takes: Vec<_> = parameters.iter().map(ToString::to_string).collect();
            let message = format!(
                "kernel `{name}` takes ({}), and cannot be tuned for other arguments",
                takes.join(", ")
            );
            return Err(Error::Argument { message });
        }
        let has_axes =
            !grid.is_empty() && signature.grid_rank.is_none_or(|rank| rank == grid.len());
        if crate::shape::count(grid)? == 0 || !has_axes {
            let message = format!("kernel `{name}` cannot be tuned for the grid {grid:?}");
            return Err(Error::Shape { message });
        }
        Ok(())
    }
}

/// A thread module, and the launches that it is right for.
pub(super) struct Form {
    pub(super) module: Module,
    pub(super) profile: Profile,
    pub(super) guard: Option<Condition>,
}

/// A launch to choose a plan for.
#[derive(Clone)]
pub(super) struct Example {
    /// A position among the forms.
    pub(super) form: usize,
    grid: Vec<usize>,
    aligned: bool,
    /// Of each argument.
    bytes: Option<Vec<u64>>,
    /// Whether its plan must suit every launch and every device.
    is_last_resort: bool,
}

impl Example {
    /// Whether it is one of those that only add speed to the most general.
    pub(super) fn is_typical(&self) -> bool {
        self.aligned
    }
}

/// The forms of a kernel, the checked one first, and the launches to compile them for, the best first.
pub(super) struct Examples<'a> {
    pub(super) kernel: &'a Kernel,
    group: Option<GroupShape>,
    pub(super) forms: Vec<Form>,
    pub(super) launches: Vec<Example>,
}

/// The bounds of what comes from a launch's arguments.
type Given<'a> = &'a dyn Fn(Input) -> (u64, u64);

impl<'a> Examples<'a> {
    /// The kernel is optimised, and specialised for the group if it has one.
    pub(super) fn new(kernel: &'a Kernel, group: Option<GroupShape>) -> Self {
        let profile = Profile::of(&kernel.module, &kernel.signature);
        let checked = Form { module: kernel.module.clone(), profile, guard: None };
        Examples { kernel, group, forms: vec![checked], launches: Vec::new() }
    }

    /// Adds a user's launch, unless its grid cannot be made of the groups.
    pub(super) fn tuned(&mut self, Tuning { grid, arguments }: &Tuning) {
        let divides = |group: GroupShape| match group.rank() {
            1 => grid.iter().product::<usize>().is_multiple_of(group.size() as usize),
            rank => {
                let along = |axis: usize| grid[axis].is_multiple_of(group.extent(axis) as usize);
                rank == grid.len() && (0..rank).all(along)
            }
        };
        if !self.group.is_none_or(divides) {
            return;
        }
        let len = |sample: &Sample| sample.shape.iter().product::<usize>() as u64;
        let given = |input| {
            exactly(match input {
                Input::Len(argument) => len(&arguments[argument]),
                Input::Extent { argument, axis } => arguments[argument].shape[axis] as u64,
                Input::Cell { argument, cell } => {
                    let Sample { ty, value, .. } = &arguments[argument];
                    let at = ty.cells()[cell];
                    value.as_ref().map_or(0, |bytes| at.primitive.cell().read(&bytes[at.offset..]))
                }
                _ => unreachable!("`inputs` gives the others"),
            })
        };
        let bytes: Vec<_> = arguments.iter().map(|it| len(it) * it.ty.layout.size as u64).collect();
        let inputs = self.inputs(grid, &given);
        let pinned = passes::pinned_variant(&self.kernel.module, &inputs, &Capabilities::ALL);
        for form in [self.add_form(pinned), Some(self.fast_form(&inputs))].into_iter().flatten() {
            self.add(form, grid.clone(), true).bytes = Some(bytes.clone());
        }
    }

    /// Adds launches of the usual kinds.
    pub(super) fn usual(&mut self) {
        let (even, odd) = (self.square(64, true), self.square(63, true));
        let counters = vec![4096; self.kernel.signature.arguments.len()];
        self.add(even, self.grid_of(1 << 24), true).bytes = Some(counters);
        self.add(odd, self.grid_of(1 << 24), true);
        self.add(odd, self.grid_of(1 << 12), true);
        // Where those forms have dropped a check that must stay, indices can still be narrow.
        if self.forms[0].profile.can_fault {
            let narrow = self.square(63, false);
            self.add(narrow, self.grid_of(1 << 12), false);
        }
    }

    /// Adds a large launch of the checked form.
    pub(super) fn checked(&mut self) {
        self.add(0, self.grid_of(1 << 24), true);
    }

    pub(super) fn last_resort(&mut self) {
        self.add(0, self.grid_of(1), false).is_last_resort = true;
    }

    /// The plan for an example on a target, the launches that it is for, and what its module may use.
    pub(super) fn plan(
        &self,
        example: &Example,
        output: Output,
        mut target: Capabilities,
    ) -> (Plan, Suits, Capabilities) {
        if !example.aligned {
            target.widest_run = 0;
        }
        if example.is_last_resort {
            target.max_group_threads = 128;
        }
        let profile = &self.forms[example.form].profile;
        let size = (output == Output::Each).then_some(self.kernel.signature.result.layout.size);
        let plan_for = |grid: &[usize]| {
            let job = Job { profile, capabilities: &target, grid };
            match output {
                Output::Nothing | Output::Each if self.group.is_some() => {
                    Plan::for_run(job, self.group, size)
                }
                Output::Nothing if !example.is_last_resort => (example.bytes.as_ref())
                    .and_then(|bytes| Plan::for_tallies(job, |binding| bytes[binding as usize]))
                    .unwrap_or_else(|| Plan::for_run(job, None, None)),
                // Results may be collected in batches, which are ranges of threads.
                Output::Nothing | Output::Each => Plan::flat(job, size),
                _ => Plan::for_reduction(job, output.reduction()),
            }
        };
        let (plan, least) = match plan_for(&example.grid) {
            plan if example.is_last_resort => (plan.for_any_size(), [0; 3]),
            plan => (plan, least_grid(&example.grid, |grid| plan_for(grid) == plan)),
        };
        (plan, Suits { least, ..plan.suits(profile, example.aligned) }, target)
    }

    /// The number of threads below which a reduction had best collect its results first.
    pub(super) fn two_passes_below(&self) -> u64 {
        let profile = &self.forms[self.launches[0].form].profile;
        let in_one_pass = |&threads: &usize| {
            !Plan::should_stage(Job { profile, capabilities: &Capabilities::ALL, grid: &[threads] })
        };
        match (0..usize::BITS).map(|power| 1 << power).find(in_one_pass) {
            Some(1) => 0,
            threads => threads.map_or(u64::MAX, |threads| threads as u64),
        }
    }

    fn add(&mut self, form: usize, grid: Vec<usize>, aligned: bool) -> &mut Example {
        self.launches.push_mut(Example { form, grid, aligned, bytes: None, is_last_resort: false })
    }

    fn rank(&self) -> usize {
        self.kernel.signature.grid_rank.or(self.group.map(GroupShape::rank)).unwrap_or(1)
    }

    /// A grid of about so many threads, as square as its last three axes can be.
    fn grid_of(&self, threads: usize) -> Vec<usize> {
        let (rank, wide) = (self.rank(), self.rank().clamp(1, 3));
        let side: usize = 1 << (threads.ilog2() as usize / wide);
        let side = if rank > 1 && threads > 1 { side.max(64) } else { side };
        (0..rank).map(|axis| if axis + wide < rank { 1 } else { side }).collect()
    }

    /// The form for a launch in which every size is about `side`, as in most work on matrices and
    /// fields. If it has `room`, each slice is long enough for any sum of their products.
    fn square(&mut self, side: usize, room: bool) -> usize {
        let extents =
            self.group.iter().flat_map(|it| (0..it.rank()).map(move |axis| it.extent(axis)));
        let side = side.next_multiple_of(extents.product::<u32>() as usize);
        // With one axis, `index / width` must not seem to be always zero.
        let extent = if self.rank() == 1 { 4 * side } else { side };
        let least = |axis| self.group.map_or(1, |group| group.extent(axis) as usize);
        let along = |axis| if axis < 4 { extent } else { least(axis) };
        let grid: Vec<usize> = (0..self.rank()).map(along).collect();
        let (side, extent) = (side as u64, extent as u64);
        let len = (4 * side).saturating_mul(grid.iter().product::<usize>() as u64);
        let arguments = &self.kernel.signature.arguments;
        let given = |input| {
            let most = match input {
                Input::Len(argument) => match arguments[argument].passing {
                    Passing::View { rank, .. } => extent.saturating_pow(rank as u32),
                    _ => len.clamp(1 << 20, 1 << 30),
                },
                Input::Extent { .. } => extent,
                _ => side,
            };
            (if room { most } else { 0 }, most)
        };
        let inputs = self.inputs(&grid, &given);
        self.fast_form(&inputs)
    }

    /// The least and the greatest bits of each input.
    fn inputs(&self, grid: &[usize], given: Given<'_>) -> Vec<(u64, u64)> {
        let Kernel { module, signature, .. } = self.kernel;
        let (entry, group) = (module.function(module.entry), self.group);
        let group = group.unwrap_or_else(|| GroupShape::new(&[1]));
        let bounds = signature.inputs.iter().zip(&entry.params).map(|(&input, &param)| {
            let mask = entry.ty(param).mask();
            let (least, greatest) = match input {
                Input::Total(_) => (0, mask),
                _ => mapping::bounds_in_grid(input, grid, group).unwrap_or_else(|| given(input)),
            };
            (least.min(mask), greatest.min(mask))
        });
        bounds.collect()
    }

    fn fast_form(&mut self, inputs: &[(u64, u64)]) -> usize {
        let fast = passes::fast_variant(&self.kernel.module, inputs, &Capabilities::ALL);
        self.add_form(fast).unwrap_or(0)
    }

    fn add_form(&mut self, form: Option<(Module, Condition)>) -> Option<usize> {
        let signature = &self.kernel.signature;
        let (module, guard) = form.filter(|(module, _)| {
            self.group.is_none() || mapping::check_barriers(module, signature).is_ok()
        })?;
        let is_same = |form: &Form| form.guard.as_ref().is_some_and(|known| known.is_like(&guard));
        self.forms.iter().position(is_same).or_else(|| {
            let profile = Profile::of(&module, signature);
            self.forms.push(Form { module, profile, guard: Some(guard) });
            Some(self.forms.len() - 1)
        })
    }
}

fn exactly(bits: u64) -> (u64, u64) {
    (bits, bits)
}

/// How far each of a grid's [measures](Suits::measures) can be halved before its plan changes.
fn least_grid(grid: &[usize], keeps_plan: impl Fn(&[usize]) -> bool) -> [u64; 3] {
    let rank = grid.len();
    [0, 1, 2].map(|measure| {
        let mut grid = grid.to_vec();
        loop {
            let longest = (0..rank).max_by_key(|&axis| grid[axis]);
            // Where one axis is measured, another makes up for it.
            let (shrinks, grows) = match (measure, longest) {
                (0, Some(longest)) => (longest, None),
                (1, _) if rank > 1 => (rank - 1, Some(rank - 2)),
                (2, _) if rank > 1 => (rank - 2, Some(rank - 1)),
                _ => return 0,
            };
            if grid[shrinks] == 1 {
                return 0;
            }
            let before = Suits::measures(&grid)[measure];
            grid[shrinks] /= 2;
            grows.into_iter().for_each(|axis| grid[axis] *= 2);
            if !keeps_plan(&grid) {
                return before;
            }
        }
    })
}
