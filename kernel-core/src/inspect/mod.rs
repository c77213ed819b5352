//! The dry run behind the device `check`, which looks for mistakes that other devices let pass.
//!
//! It interprets the kernel as it was lowered, so no optimisation hides an access or moves it to
//! another line. Overflow and NaN are found by extra checks in the code, and races by the interpreter.
//! A fault that every device reports ends the run with no finding, and is left to the real launch.

mod nan;
mod place;
mod report;
#[cfg(test)]
mod tests;

pub use report::Finding;

use crate::interpret::{Grid, Program, Stop};
use crate::ir::{Access, Space};
use crate::kernel::{FaultSite, Input, Kernel};
use crate::mapping::{self, ExtraBinding, GroupShape};
use crate::printing;
use place::{Place, Shape};

/// What to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Unordered accesses of two threads to one element.
    pub races: bool,
    /// Integer overflow that would panic in a debug build.
    pub overflow: bool,
    /// An operation that makes a NaN of numbers.
    pub nan: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { races: true, overflow: true, nan: false }
    }
}

impl Options {
    /// The default, changed by a list such as `nan,no-overflow`. The error is the unknown word.
    pub fn parse(list: &str) -> Result<Options, &str> {
        let mut options = Options::default();
        for word in list.split([',', ' ']).filter(|word| !word.is_empty()) {
            let lower = word.to_ascii_lowercase();
            let option = match lower.trim_start_matches("no-") {
                "races" => &mut options.races,
                "overflow" => &mut options.overflow,
                "nan" => &mut options.nan,
                _ => return Err(word),
            };
            *option = !lower.starts_with("no-");
        }
        Ok(options)
    }
}

/// A copy of one argument of a launch.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The value or the elements, as a device stores them.
    pub bytes: Vec<u8>,
    /// Row-major.
    pub shape: Vec<usize>,
}

/// A kernel that is ready for dry runs with one shape of group.
#[derive(Debug)]
pub struct Inspection {
    kernel: Kernel,
    program: Program,
    group: GroupShape,
    /// For each site, whether only a dry run has it.
    added: Vec<bool>,
    find_races: bool,
}

impl Inspection {
    /// `kernel` is as it was lowered, with checks for overflow if the options ask for them. Its
    /// sites that are not `ordinary` are those checks. There is a `group` if it uses one.
    pub fn new(
        mut kernel: Kernel,
        ordinary: &[FaultSite],
        group: Option<GroupShape>,
        options: Options,
    ) -> Inspection {
        if options.nan {
            nan::add_checks(&mut kernel);
        }
        if let Some(shape) = group {
            kernel = mapping::specialise(&kernel, shape);
        }
        let shares = kernel.module.memories.iter().any(|memory| {
            matches!(
                memory.space,
                Space::Shared { .. } | Space::Global { access: Access::Racy, .. }
            )
        });
        let ordinary: rustc_hash::FxHashSet<&FaultSite> = ordinary.iter().collect();
        Inspection {
            program: Program::new(&kernel.module).for_dry_runs(),
            group: group.unwrap_or(GroupShape::new(&[1])),
            added: kernel.sites.iter().map(|site| !ordinary.contains(site)).collect(),
            find_races: options.races && shares,
            kernel,
        }
    }

    /// Whether a run could find anything.
    pub fn is_worthwhile(&self) -> bool {
        self.find_races || self.added.contains(&true)
    }

    /// The first finding in a launch whose grid and arguments fit the kernel and the group.
    pub fn run(&self, grid: &[usize], mut arguments: Vec<Argument>) -> Option<Finding> {
        let shape = Shape::new(grid, self.group);
        let inputs = &self.kernel.signature.inputs;
        let uniform = self.uniform_inputs(grid, &arguments);
        let mut place = Place::default();
        let params = |thread, params: &mut [u64]| {
            shape.locate(thread, &mut place);
            for ((param, &input), uniform) in params.iter_mut().zip(inputs).zip(&uniform) {
                *param = uniform.unwrap_or_else(|| place.input(input));
            }
        };
        let mut bindings: Vec<_> =
            arguments.iter_mut().map(|argument| std::mem::take(&mut argument.bytes)).collect();
        if printing::prints(&self.kernel) {
            bindings.resize(ExtraBinding::Log.number(&self.kernel.signature) as usize, Vec::new());
            bindings.push(printing::full_log());
        }
        let group_size = self.group.size() as usize;
        let groups = (grid.iter().product::<usize>() / group_size) as u64;
        let threads = Grid { groups, group_size, find_races: self.find_races };
        match self.program.run_grid(threads, &mut bindings, params).err()? {
            (thread, Stop::Fault(fault)) => self.added[fault.site.index()].then(|| {
                let site = &self.kernel.sites[fault.site.index()];
                Finding::failed_check(site, &fault.values, shape.place(thread).index)
            }),
            (_, Stop::Race(race)) => Some(Finding::race(&self.kernel, &race, &shape, &arguments)),
            (_, stop) => Some(Finding::Bug(stop.to_string())),
        }
    }

    /// The bits of each input that is the same for all threads.
    fn uniform_inputs(&self, grid: &[usize], arguments: &[Argument]) -> Vec<Option<u64>> {
        let signature = &self.kernel.signature;
        let mut cells = vec![None; arguments.len()];
        let bits = |&input: &Input| match input {
            Input::GridExtent(axis) => Some(grid[axis] as u64),
            Input::GroupSize => Some(self.group.size().into()),
            Input::GroupExtent(axis) => Some(self.group.extent(axis).into()),
            Input::Len(argument) => {
                Some(arguments[argument].shape.iter().product::<usize>() as u64)
            }
            Input::Extent { argument, axis } => Some(arguments[argument].shape[axis] as u64),
            Input::Cell { argument, cell } => {
                let all = || signature.arguments[argument].ty.cells();
                let at = cells[argument].get_or_insert_with(all)[cell];
                Some(at.primitive.cell().read(&arguments[argument].bytes[at.offset..]))
            }
            _ => None,
        };
        signature.inputs.iter().map(bits).collect()
    }
}
