//! What the choice of a plan needs to know about a thread module.

use super::neighbours::can_keep_in_step;
use super::{Neighbours, Tally};
use crate::ir::{Address, Block, Convert, Exit, Function, Inst, Module, Op, Space, Value};
use crate::kernel::{Input, Parameter, Passing, Signature};
use rustc_hash::FxHashSet;

/// A summary of an optimised thread module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// The number of statements, with those of a callee counted at each call.
    pub size: u32,
    /// The number of cells that it returns.
    pub result_cells: usize,
    /// The size of its private memories.
    pub private_bytes: u64,
    /// Whether it has a loop or calls the host, so that a thread may take any time.
    pub loops: bool,
    /// Whether it calls the host.
    pub calls_host: bool,
    /// Whether it has a check.
    pub can_fault: bool,
    /// Whether it is [specialised](super::specialise) for a shape of group.
    pub uses_group: bool,
    /// Whether it is, and one hardware thread can still run several of its threads.
    pub keeps_in_step: bool,
    /// The arrays that it only counts in.
    pub tallies: Vec<Tally>,
    /// Whether it reads each of the signature's inputs.
    pub reads_input: Vec<bool>,
    /// Whether it needs coordinates that differ from the index.
    pub coordinates: bool,
    /// If it only streams, touching global memory at its own index alone: the fewest consecutive
    /// threads whose elements fill whole runs of 16 bytes.
    pub threads_per_run: Option<u32>,
    /// The bytes in the largest of a thread's own elements.
    pub largest_element: usize,
    /// Along the grid's last axis, and along the one before it.
    pub neighbours: [Neighbours; 2],
    /// For each argument, whether every thread sets all of its own element without reading it.
    pub overwrites: Vec<bool>,
}

impl Profile {
    /// Sums up a module.
    pub fn of(module: &Module, signature: &Signature) -> Profile {
        let (mut loops, mut calls_host, mut can_fault) = (false, false, false);
        for id in module.callees_first() {
            module.function(id).body.walk(&mut |statement| {
                loops |= matches!(statement.inst, Inst::Loop { .. } | Inst::Host { .. });
                calls_host |= matches!(statement.inst, Inst::Host { .. });
                can_fault |= matches!(statement.inst, Inst::Check { .. });
            });
        }

        let entry = module.function(module.entry);
        let mut read = vec![false; entry.value_count()];
        mark_read(&entry.body, &mut read);
        let reads_input: Vec<bool> = entry.params.iter().map(|param| read[param.index()]).collect();
        let mut inputs = signature.inputs.iter().zip(&reads_input);
        let coordinates = signature.grid_rank.is_some_and(|rank| rank > 1)
            && inputs.any(|(input, &read)| read && matches!(input, Input::Coordinate(_)));
        let threads_per_run = match loops || can_fault || coordinates {
            true => None,
            false => threads_per_run(module, entry, signature),
        };
        let size = u32::try_from(module.inlined_size()).unwrap_or(u32::MAX);
        let overwrites = overwrites(module, signature);
        let uses_group = signature.inputs.contains(&Input::LocalIndex);
        let used = module.memories_used().swap_remove(module.entry.index());
        let private_bytes = used.into_iter().map(|id| match module.memory(id).space {
            Space::Private { cell, len } => u64::from(cell.size()) * u64::from(len),
            _ => 0,
        });
        let elements =
            signature.arguments.iter().filter(|it| matches!(it.passing, Passing::Element { .. }));
        Profile {
            private_bytes: private_bytes.sum(),
            size,
            result_cells: entry.results.len(),
            loops,
            calls_host,
            can_fault,
            uses_group,
            keeps_in_step: uses_group && !can_fault && can_keep_in_step(module, signature),
            tallies: Tally::all(module),
            reads_input,
            coordinates,
            threads_per_run,
            largest_element: elements.map(|it| it.ty.layout.size).max().unwrap_or(0),
            neighbours: [0, 1].map(|axis| Neighbours::along(module, signature, axis)),
            overwrites,
        }
    }
}

fn mark_read(block: &Block, read: &mut [bool]) {
    for statement in &block.statements {
        statement.inst.operands(|value| read[value.index()] = true);
        statement.inst.blocks(|inner| mark_read(inner, read));
    }
    block.exit.values().iter().for_each(|value| read[value.index()] = true);
}

fn overwrites(module: &Module, signature: &Signature) -> Vec<bool> {
    let binding = |address: &Address| match module.memory(address.memory).space {
        Space::Global { binding, .. } => Some(binding as usize),
        _ => None,
    };
    let mut loaded = FxHashSet::default();
    for id in module.callees_first() {
        module.function(id).body.walk(&mut |statement| {
            if let Inst::Load { address, .. } | Inst::Atomic { address, .. } = &statement.inst {
                loaded.extend(binding(address));
            }
        });
    }
    let mut stored = FxHashSet::default();
    for statement in &module.function(module.entry).body.statements {
        match &statement.inst {
            Inst::Store { address, .. } => {
                stored
                    .extend(binding(address).map(|n| (n, address.offset as usize, address.stride)));
            }
            inst if may_return(inst) => break,
            _ => {}
        }
    }
    let overwritten = |(n, Parameter { ty, passing, .. }): (usize, &Parameter)| {
        *passing == Passing::Element { written: true }
            && !loaded.contains(&n)
            && ty.cells().iter().all(|at| stored.contains(&(n, at.offset, ty.layout.size as u32)))
    };
    signature.arguments.iter().enumerate().map(overwritten).collect()
}

fn may_return(inst: &Inst) -> bool {
    let mut found = false;
    inst.blocks(|block| {
        found |= matches!(block.exit, Exit::Return(_))
            || block.statements.iter().any(|statement| may_return(&statement.inst));
    });
    found
}

fn threads_per_run(module: &Module, entry: &Function, signature: &Signature) -> Option<u32> {
    let inputs = entry.params.iter().zip(&signature.inputs);
    let mut own: FxHashSet<Value> = inputs
        .filter(|(_, input)| matches!(input, Input::Index | Input::Coordinate(_)))
        .map(|(&param, _)| param)
        .collect();
    let (mut streams, mut threads) = (true, 1);
    entry.body.walk(&mut |statement| match &statement.inst {
        Inst::Let(result, Op::Convert(Convert::Truncate | Convert::ZeroExtend, value))
            if own.contains(value) =>
        {
            own.insert(*result);
        }
        Inst::Call { .. } | Inst::Atomic { .. } => streams = false,
        Inst::Load { address, .. } | Inst::Store { address, .. } => {
            match module.memory(address.memory).space {
                Space::Global { .. } if own.contains(&address.index) => {
                    threads = threads.max(threads_to_fill_runs(address.stride));
                }
                Space::Global { .. } if entry.as_constant(address.index).is_some() => {}
                Space::Constant { .. } => {}
                _ => streams = false,
            }
        }
        _ => {}
    });
    streams.then_some(threads)
}

/// The fewest elements of this size that fill whole runs. Large elements gain nothing from it.
pub(super) fn threads_to_fill_runs(element_size: u32) -> u32 {
    if element_size > 32 { 1 } else { 16 >> element_size.trailing_zeros().min(4) }
}
