//! What a dry run found, in the user's terms.

use super::Argument;
use super::place::{Shape, unflatten};
use crate::interpret::{Race, Touch, TouchKind};
use crate::ir::Space;
use crate::kernel::{FaultSite, Kernel, Passing};

/// The first mistake in a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// An overflow, or a new NaN.
    FailedCheck {
        /// The source file.
        file: String,
        /// The line in it.
        line: u32,
        /// The thread's row-major index.
        thread: u64,
        /// What happened, with the values.
        message: String,
    },
    /// The element, both accesses, and the cure.
    Race(String),
    /// The lowered kernel did what the IR forbids.
    Bug(String),
}

impl Finding {
    pub(super) fn failed_check(site: &FaultSite, values: &[u64], thread: u64) -> Finding {
        let (file, line) = (site.file.clone(), site.line);
        Finding::FailedCheck { file, line, thread, message: site.message(values) }
    }

    pub(super) fn race(
        kernel: &Kernel,
        race: &Race,
        shape: &Shape,
        arguments: &[Argument],
    ) -> Finding {
        let places = race.accesses.map(|access| shape.place(access.thread));
        let memory = kernel.module.memory(race.memory);
        let element = match memory.space {
            Space::Global { binding, .. } => {
                let parameter = &kernel.signature.arguments[binding as usize];
                let index = (race.byte / parameter.ty.layout.size) as u64;
                let index = match parameter.passing {
                    Passing::View { .. } => position(index, &arguments[binding as usize].shape),
                    _ => index.to_string(),
                };
                format!("element {index} of `{}`", parameter.name)
            }
            Space::Shared { cell, .. } => {
                let (index, group) = (race.byte / cell.size() as usize, places[0].group_index);
                format!("element {index} of the shared `{}` of group {group}", memory.name)
            }
            _ => unreachable!("threads share no other memory that they can write"),
        };
        let [first, second] = [0, 1].map(|i| {
            let Touch { kind, at, .. } = race.accesses[i];
            let verb = match kind {
                TouchKind::Write => "writes it",
                TouchKind::Read => "reads it",
                TouchKind::Atomic => "uses it atomically",
            };
            let file = kernel.module.files.get(at.file as usize).filter(|_| at.line != 0);
            let line = file.map(|file| format!(" at {file}:{}", at.line)).unwrap_or_default();
            format!("thread {} {verb}{line}", position(places[i].index, &shape.grid))
        });
        let cure = match places[0].group_index == places[1].group_index {
            true => "put `t.barrier()` between them, or use atomics",
            false => "write to another array than the one that is read, or use atomics",
        };
        Finding::Race(format!("{element}: {first}, and {second}; {cure}"))
    }
}

/// A row-major position, as a number if there is one axis and else as coordinates.
fn position(index: u64, shape: &[usize]) -> String {
    let mut coordinates = Vec::new();
    unflatten(index, shape, &mut coordinates);
    if shape.len() > 1 { format!("{coordinates:?}") } else { index.to_string() }
}
