//! A launch whose arguments are known to fit its kernel, and the course of one that does not reduce.

use super::argument::Role;
use super::log::Log;
use super::pass::{Pass, Values};
use super::staging::Staging;
use super::{Argument, Launch};
use crate::array::Place;
use crate::device::{Queue, Staged, Taint};
use crate::host::{ElementType, HostSlice};
use crate::kernel::Prepared;
use crate::recording::tape;
use crate::shape::{self, Extents};
use crate::{Device, Error, Result, lock};
use anykern_core::kernel::{Parameter, Passing};
use anykern_core::mapping::GroupShape;
use anykern_core::types::DataType;
use std::panic::Location;

pub(super) struct Call {
    pub(super) kernel: &'static Prepared,
    /// On the device `check`, the kernel as the user wrote it.
    pub(super) inspected: Option<&'static Prepared>,
    /// Where the user launched it.
    pub(super) caller: &'static Location<'static>,
    pub(super) device: Device,
    pub(super) grid: Extents,
    pub(super) threads: usize,
    pub(super) group: Option<GroupShape>,
    pub(super) log: Option<Log>,
    /// Whether a count has cut the grid short, so that arrays have elements of no thread.
    pub(super) partial: bool,
}

impl Call {
    /// Checks all that the kernel takes on trust. Nothing is written before this.
    #[track_caller]
    pub(super) fn new(
        launch: &Launch,
        kernel: &'static Prepared,
        arguments: &[Argument<'_>],
        result: Option<&ElementType>,
    ) -> Result<Self> {
        check_types(kernel, arguments, result)?;
        let grid = choose_grid(kernel, launch.grid.as_deref(), arguments)?;
        let threads = shape::count(&grid)?;
        let device = choose_device(kernel, launch.device.as_ref(), arguments)?;
        let group = choose_group(kernel, launch.group.as_deref(), &device, &grid)?;
        let mut values = Values::default();
        let fixed =
            kernel.for_values(|argument, cell| values.cell(kernel, arguments, argument, cell))?;
        let specialised = match group {
            Some(shape) if kernel.needs_group => fixed.for_group(shape)?,
            _ => fixed,
        };
        if specialised.prints {
            tape::refuse(format_args!("the printing of kernel `{}`", kernel.name()))?;
        }
        let log = Log::new(specialised, &device, threads)?;
        let inspected = (device.is_checker() && kernel.has_source()).then_some(kernel);
        let caller = Location::caller();
        let (kernel, partial) = (specialised, false);
        let mut call =
            Call { kernel, caller, inspected, device, grid, threads, group, log, partial };
        match &launch.count {
            None => call.inspect(arguments.iter().map(|argument| &argument.place))?,
            Some(count) => call.follow(count, arguments, result.is_some())?,
        }
        Ok(call)
    }

    /// Runs the kernel, and collects what its threads return if there is room for that.
    pub(super) fn run(
        &self,
        arguments: &mut [Argument<'_>],
        mut results: Option<HostSlice<'_>>,
    ) -> Result<()> {
        let on_host = |argument: &Argument<'_>| matches!(argument.place, Place::Host(_));
        let mut arrays =
            arguments.iter().filter(|argument| argument.role != Role::Value).peekable();
        let queued = results.is_none() && arrays.peek().is_some() && !arrays.any(on_host);
        if !queued {
            let name = self.kernel.name();
            tape::refuse(format_args!("a launch of kernel `{name}` that is not on buffers alone"))?;
        } else if tape::is_on() {
            return self.record(arguments, None);
        }
        if self.threads == 0 {
            return if queued {
                self.track(arguments, None, &|_| Ok(())).map(drop)
            } else {
                self.verify_inputs(arguments)
            };
        }

        let mut staging = Staging::default();
        staging.prepare(self, arguments)?;
        let output = results.as_ref().map(|to| Staged::room_for(&self.device, to)).transpose()?;
        let mut pass = Pass::blank(&self.device, self.kernel, &self.grid);
        pass.fill_in(self, arguments, &staging)?;
        if let Some(output) = &output {
            pass.bind_output(output.span(), output.is_aligned());
        }
        let result_size = results.as_ref().map(|results| results.element().layout.size);
        let variant = pass.compile(pass.plan(self.group, result_size))?;
        if !queued
            && !self.partial
            && let collected = results.as_ref().zip(output.as_ref())
            && let Some(streamed) = self.overlap(arguments, &staging, collected, &pass, variant)?
        {
            drop(pass);
            return staging.copy_back(arguments, |position| streamed.contains(&position));
        }
        staging.upload(arguments, |at| pass.form.profile.overwrites[at] && !self.partial)?;
        let taint = self.track(arguments, pass.faults(), &|record| {
            pass.queue(variant, 0..self.threads as u64, record)
        })?;
        if queued {
            return Ok(());
        }
        drop(pass);

        self.device.verify(taint)?;
        staging.copy_back(arguments, |_| false)?;
        output.zip(results.as_mut()).map_or(Ok(()), |(output, results)| output.copy_back(results))
    }

    /// The error that the buffers among the arguments carry.
    pub(super) fn verify_inputs(&self, arguments: &[Argument<'_>]) -> Result<()> {
        self.device.verify(self.track(arguments, None, &|_| Ok(()))?)
    }

    /// Queues work on the arguments, and marks the buffers that it writes with its taint.
    pub(super) fn track(
        &self,
        arguments: &[Argument<'_>],
        faults: Option<&'static Prepared>,
        queue: Queue<'_>,
    ) -> Result<Taint> {
        let buffers = arguments.iter().filter_map(|argument| match &argument.place {
            Place::Device(region) => Some((&region.allocation.taint, argument.role)),
            Place::Host(_) => None,
        });
        let inputs = buffers.clone().map(|(taint, _)| taint);
        let tracked = self.device.track(faults, inputs, queue);
        let taint = tracked.clone().unwrap_or_else(|error| Taint::interrupted(&error));
        if !matches!(taint, Taint::Clean) {
            let written = buffers.filter(|&(_, role)| role == Role::Write);
            written.for_each(|(output, _)| *lock(output) = taint.clone());
        }
        tracked
    }
}

fn check_types(
    kernel: &Prepared,
    arguments: &[Argument<'_>],
    result: Option<&ElementType>,
) -> Result<()> {
    let name = kernel.name();
    let parameters = &kernel.signature().arguments;
    if arguments.len() != parameters.len() {
        let (takes, given) = (parameters.len(), arguments.len());
        let message = format!("kernel `{name}` takes {takes} arguments, but was given {given}");
        return Err(Error::Argument { message });
    }
    // Describing a type allocates, so it is done only for a type that has not fitted before.
    let fits = |position: usize, given: &ElementType, expected: &DataType| {
        let accepted = &kernel.accepted_types[position];
        accepted.get() == Some(&given.id)
            || ((given.describe)().is_stored_like(expected)
                && (accepted.get_or_init(|| given.id), true).1)
    };
    for (position, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
        let role = match parameter.passing {
            Passing::Value | Passing::ValueInMemory => Role::Value,
            Passing::Element { written }
            | Passing::Slice { written }
            | Passing::View { written, .. } => {
                if written {
                    Role::Write
                } else {
                    Role::Read
                }
            }
        };
        let element = argument.place.element();
        if argument.role != role || !fits(position, element, &parameter.ty) {
            let given = match argument.role {
                Role::Value => "a value",
                Role::Read => "an array",
                Role::Write => "a mutable array",
            };
            let (argument, ty) = (&parameter.name, (element.name)());
            let message = format!(
                "`{argument}` of kernel `{name}` cannot be {given} of `{ty}`: it is `{parameter}`"
            );
            return Err(Error::Argument { message });
        }
        if let Passing::View { rank, .. } = parameter.passing
            && let shape = argument.place.shape()
            && shape.len() != rank
        {
            let problem = format_args!(
                "`{}` is a view with {rank} axes, but the array has shape {shape:?}",
                parameter.name
            );
            return Err(shape_error(kernel, problem));
        }
    }
    match result {
        Some(result) if !fits(parameters.len(), result, &kernel.signature().result) => {
            let message = format!(
                "kernel `{name}` does not return `{}`, but `{}`",
                (result.name)(),
                kernel.signature().result
            );
            Err(Error::Argument { message })
        }
        _ => Ok(()),
    }
}

fn shape_error(kernel: &Prepared, problem: std::fmt::Arguments<'_>) -> Error {
    Error::Shape { message: format!("kernel `{}`: {problem}", kernel.name()) }
}

fn choose_grid(
    kernel: &Prepared,
    given: Option<&[usize]>,
    arguments: &[Argument<'_>],
) -> Result<Extents> {
    let mut own_elements = (kernel.signature().arguments.iter().zip(arguments))
        .filter(|(parameter, _)| matches!(parameter.passing, Passing::Element { .. }))
        .map(|(Parameter { name, .. }, argument)| (name, argument.place.shape()));
    let first = own_elements.next();
    if let Some((name, shape)) = first {
        if let Some((other, differs)) = own_elements.find(|(_, other)| *other != shape) {
            let problem = format_args!(
                "`{name}` has shape {shape:?} and `{other}` has shape {differs:?}, but each thread \
                 takes one element of both"
            );
            return Err(shape_error(kernel, problem));
        }
        if let Some(grid) = given.filter(|grid| !shape::compatible(grid, shape)) {
            let problem = format_args!(
                "the grid is {grid:?} and `{name}` has shape {shape:?}, but each thread takes one \
                 element of it"
            );
            return Err(shape_error(kernel, problem));
        }
    }
    let Some(grid) = given.or(first.map(|(_, shape)| shape)) else {
        let problem = format_args!(
            "no `&T` or `&mut T` parameter gives the number of threads; set it with \
             `{}::on(&device).grid(n)`",
            kernel.name()
        );
        return Err(shape_error(kernel, problem));
    };
    match kernel.signature().grid_rank {
        Some(rank) if rank != grid.len() => {
            let problem = format_args!("it needs a grid of {rank} axes, but the grid is {grid:?}");
            Err(shape_error(kernel, problem))
        }
        _ => Ok(Extents::from_slice(grid)),
    }
}

fn choose_group(
    kernel: &Prepared,
    given: Option<&[usize]>,
    device: &Device,
    grid: &[usize],
) -> Result<Option<GroupShape>> {
    let Some(group) = given else {
        if !kernel.needs_group {
            return Ok(None);
        }
        let problem = format_args!(
            "it uses its group, so its result may depend on the group's size; set that with \
             `{}::on(&device).group(n)`",
            kernel.name()
        );
        return Err(shape_error(kernel, problem));
    };
    let by_axis = kernel.signature().asks_about_group_axes();
    if group.is_empty() || (group.len() != grid.len() && (by_axis || group.len() != 1)) {
        let problem =
            format_args!("the group {group:?} must have as many axes as the grid {grid:?}");
        return Err(shape_error(kernel, problem));
    }
    let threads = shape::count(group)?;
    let divides = match group {
        _ if threads == 0 => false,
        [_] => shape::count(grid)?.is_multiple_of(threads),
        _ => grid.iter().zip(group).all(|(extent, &size)| extent.is_multiple_of(size)),
    };
    if !divides {
        let problem = format_args!("the grid {grid:?} is not a multiple of the group {group:?}");
        return Err(shape_error(kernel, problem));
    }
    let limit = device.capabilities(true).max_group_threads.min(GroupShape::MAX_THREADS);
    Error::check_limit("threads in a group", threads as u64, limit.into())?;
    Error::check_limit("axes in a group", group.len() as u64, GroupShape::MAX_RANK as u64)?;
    Ok(Some(GroupShape::new(group)))
}

fn choose_device(
    kernel: &Prepared,
    given: Option<&Device>,
    arguments: &[Argument<'_>],
) -> Result<Device> {
    let mut chosen = given;
    for (parameter, argument) in kernel.signature().arguments.iter().zip(arguments) {
        let Place::Device(region) = &argument.place else { continue };
        let (device, home) = (*chosen.get_or_insert(region.device()), region.device());
        if home != device {
            let (kernel, name) = (kernel.name(), &parameter.name);
            let message = format!("kernel `{kernel}` runs on {device}, but `{name}` is on {home}");
            return Err(Error::Argument { message });
        }
    }
    let device = chosen.cloned().map_or_else(|| kernel.best_device(), Ok)?;
    kernel.admit(&device).map(|()| device)
}
