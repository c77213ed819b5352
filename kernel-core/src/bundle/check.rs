//! Checks that the parts of a bundle agree, so that nothing in it refers to what is not there.
//!
//! What its code does cannot be checked.

use super::{Contents, Cover, Entry, Output, Part, Program, Role};
use crate::ir::{Module, Space, Type};
use crate::kernel::{FaultSite, Input, Passing, Signature};
use crate::mapping::{ExtraBinding, GroupShape, Source};
use crate::target::Features;
use crate::validate;
use anykern_syntax::{Count, Hole};
use rustc_hash::FxHashSet;

type Verdict = Result<(), String>;

fn require(holds: bool, problem: &str) -> Verdict {
    if holds { Ok(()) } else { Err(problem.into()) }
}

impl Contents {
    pub(super) fn check(&self) -> Verdict {
        let mut names = FxHashSet::default();
        for Entry { name, outputs, part } in &self.kernels {
            require(Entry::is_good_name(name), "a kernel has no proper name")?;
            require(names.insert(name), "two kernels have one name")?;
            let merges = outputs.contains(&Output::Merged);
            require(!outputs.is_empty(), "it cannot be launched")
                .and_then(|()| {
                    require(merges == part.with_role(&Role::Merge).is_some(), "it lacks its merge")
                })
                .and_then(|()| self.check_part(part, false))
                .map_err(|problem| format!("in kernel `{name}`, {problem}"))?;
        }
        Ok(())
    }

    fn check_part(&self, part: &Part, in_group: bool) -> Verdict {
        let Part { signature, input_types, .. } = part;
        let inputs = signature.inputs.len();
        require(input_types.len() == inputs, "the inputs and their types differ")?;
        require(part.overwrites.len() == signature.arguments.len(), "an argument is left out")?;
        check_inputs(signature, in_group || part.groups().next().is_some())?;
        require(part.sites.iter().all(is_whole), "a fault's message is broken")?;
        let mut guarded = part.guards.iter().flat_map(|guard| guard.inputs());
        require(guarded.all(|input| input < inputs), "a guard has an unknown input")?;
        if let Some(ir) = &part.ir {
            check_ir(&Module::decode(ir).ok_or("the IR cannot be read")?, part)?;
        }
        for program in &part.programs {
            require(program.code < self.code.len(), "a program has no code")?;
            check_program(program, part, in_group)?;
        }
        for (role, derived) in &part.derived {
            match role {
                Role::Group(shape) => {
                    let axes = (1..=GroupShape::MAX_RANK).contains(&shape.len());
                    let extents = shape.iter().map(|&extent| extent as u64);
                    require(axes && is_a_group(extents), "a group has an impossible shape")?;
                }
                Role::Folder(_, fan_in) => {
                    require(fan_in.is_power_of_two() && *fan_in > 1, "a fold makes no progress")?;
                }
                Role::Merge | Role::Merging | Role::Loader => {}
            }
            self.check_part(derived, matches!(role, Role::Group(_)))?;
        }
        Ok(())
    }
}

impl Entry {
    /// The most bytes in a name.
    pub const MAX_NAME_BYTES: usize = 256;

    /// Whether a kernel may be called so. Names are printed, so they hold no control characters.
    pub fn is_good_name(name: &str) -> bool {
        (1..=Entry::MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control)
    }
}

/// Whether each hole of a message has text on both sides, and values to show.
fn is_whole(site: &FaultSite) -> bool {
    let given = |count| if let Some(Count::Given { value }) = count { Some(value) } else { None };
    let mut used = site.holes.iter().flat_map(|&Hole { value, format }| {
        [Some(value), given(format.width), given(format.precision)].into_iter().flatten()
    });
    site.text.len() == site.holes.len() + 1
        && used.all(|value| (value as usize) < site.values.len())
}

fn is_a_group(mut extents: impl Iterator<Item = u64>) -> bool {
    let threads = extents.try_fold(1, u64::checked_mul);
    threads.is_some_and(|threads| (1..=u64::from(GroupShape::MAX_THREADS)).contains(&threads))
}

fn check_inputs(signature: &Signature, has_group: bool) -> Verdict {
    let cells: Vec<_> = signature.arguments.iter().map(|it| it.ty.cell_count()).collect();
    let (rank, results) = (signature.grid_rank.unwrap_or(0), signature.result.cell_count());
    let passing = |argument: usize| signature.arguments.get(argument).map(|it| it.passing);
    let exists = |input: &Input| match *input {
        Input::Index => true,
        Input::Coordinate(axis) | Input::GridExtent(axis) => axis < rank,
        Input::LocalIndex | Input::GroupIndex | Input::GroupSize => has_group,
        Input::LocalCoordinate(axis) | Input::GroupCoordinate(axis) | Input::GroupExtent(axis) => {
            has_group && axis < rank.min(GroupShape::MAX_RANK)
        }
        Input::Len(argument) => passing(argument).is_some(),
        Input::Extent { argument, axis } => {
            matches!(passing(argument), Some(Passing::View { rank, .. }) if axis < rank)
        }
        Input::Cell { argument, cell } => {
            passing(argument) == Some(Passing::Value) && cell < cells[argument]
        }
        Input::Total(cell) => cell < results,
    };
    let inputs = &signature.inputs;
    require(inputs.contains(&Input::Index) && inputs.iter().all(exists), "an input does not exist")
}

fn check_ir(module: &Module, Part { signature, input_types, .. }: &Part) -> Verdict {
    validate::thread_module(module).map_err(|_| "the IR breaks its rules")?;
    require(crate::host::first_call(module).is_none(), "the IR calls the host")?;
    let entry = module.function(module.entry);
    let params: Vec<Type> = entry.params.iter().map(|&param| entry.ty(param)).collect();
    let is_bound = |space: &Space| match *space {
        Space::Global { binding, .. } => {
            (binding as usize) < signature.arguments.len()
                || binding == ExtraBinding::Log.number(signature)
        }
        _ => true,
    };
    let fits = params == *input_types
        && entry.results.len() == signature.result.cell_count()
        && module.memories.iter().all(|memory| is_bound(&memory.space));
    require(fits, "the IR does not fit the signature")
}

fn check_program(program: &Program, part: &Part, in_group: bool) -> Verdict {
    let Program { sources, scalars, bindings, suits, .. } = program;
    let (inputs, rank) = (part.signature.inputs.len(), part.signature.grid_rank.unwrap_or(0));
    let exists = |source: &Source| match *source {
        Source::Input(position) => position < inputs,
        // A group of several axes has a grid of as many.
        Source::Extent(axis) => axis < if in_group { GroupShape::MAX_RANK.max(rank) } else { rank },
        Source::Multiplier(axis) | Source::Shift(axis) => axis < rank,
        Source::Start(axis) | Source::Threads(axis) => axis < 3,
        Source::Position | Source::Record => true,
    };
    let words = sources.len() * if program.needs.has(Features::INT64) { 1 } else { 2 };
    let has_scratch = program.scratch > 0;
    let sound = sources.iter().all(exists)
        && scalars.iter().all(|&position| position < inputs)
        && program.params.len() == words + if has_scratch { 3 } else { 0 }
        && program.guard.is_none_or(|guard| guard < part.guards.len());
    require(sound, "a program has a parameter that does not exist")?;

    let supplied = bindings.len().checked_sub(has_scratch.into()).ok_or("scratch is not bound")?;
    let log = ExtraBinding::Log.number(&part.signature);
    let numbers =
        bindings[..supplied].iter().map(|used| used.binding).filter(|&number| number != log);
    let mut numbers = numbers.chain(suits.most_bytes.iter().map(|&(binding, _)| binding));
    let last = ExtraBinding::Scalars.number(&part.signature);
    require(numbers.all(|number| number <= last), "a program has a binding that does not exist")?;

    let covers = match program.cover {
        Cover::Row(threads) => !in_group && (1..=1 << 24).contains(&threads),
        Cover::Tile(threads) => {
            let is_small = threads.iter().all(|along| (1..=1 << 16).contains(along));
            !in_group && is_small && program.output == Output::Nothing
        }
        Cover::Group => in_group,
    };
    require(covers && is_a_group(program.group.map(u64::from).into_iter()), "a group is impossible")
}
