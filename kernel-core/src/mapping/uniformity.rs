//! Finds where all threads of a group run together.
//!
//! A value is *uniform* if it comes from arguments passed by value, shapes, the group's position,
//! read-only memory at uniform indices, or a collective. Threads *part* at an `If` on any other
//! value. They meet again after it, or after the furthest target of an exit that they take while
//! apart. A failed check parts nobody, since [`votes`](super::votes) ends the whole group.

use super::collectives::SCRATCH;
use crate::host::{self, HostCall};
use crate::ir::{
    Access, Block, Exit, FunctionId, Inst, Label, Location, MemoryId, Module, Space, Value,
};
use crate::kernel::{Input, Signature};
use rustc_hash::{FxHashMap, FxHashSet};

/// What is known of the entry of a thread module.
#[derive(Default)]
pub(super) struct Uniformity {
    /// The first barrier that some threads could skip, and the condition that parts them.
    pub(super) skippable_barrier: Option<(Location, Location)>,
    /// The loops and scopes after which threads may be apart.
    pub(super) apart_after: FxHashSet<Label>,
    /// The loops that threads may leave in different iterations, and the condition that parts them.
    pub(super) left_apart: FxHashMap<Label, Location>,
    /// The values that may differ between threads.
    varying: Vec<bool>,
}

impl Uniformity {
    pub(super) fn of(module: &Module, signature: &Signature) -> Uniformity {
        let entry = module.function(module.entry);
        let mut varying = vec![false; entry.value_count()];
        for (param, input) in entry.params.iter().zip(&signature.inputs) {
            varying[param.index()] = matches!(
                input,
                Input::Index
                    | Input::Coordinate(_)
                    | Input::LocalIndex
                    | Input::LocalCoordinate(_)
                    | Input::Total(_)
            );
        }
        let varying_memory = module.memories.iter().map(|memory| match memory.space {
            Space::Global { access, .. } => access != Access::Read,
            Space::Shared { .. } => memory.name != SCRATCH,
            Space::Constant { .. } | Space::Private { .. } => false,
        });
        let mut walk = Walk {
            module,
            used: module.memories_used(),
            host_calls: host::first_calls(module),
            found: Uniformity { varying, ..Uniformity::default() },
            varying_memory: varying_memory.collect(),
            targets: Vec::new(),
            changed: true,
        };
        while std::mem::take(&mut walk.changed) {
            walk.block(&entry.body, None);
        }
        walk.found
    }

    pub(super) fn varies(&self, value: Value) -> bool {
        self.varying[value.index()]
    }
}

/// That threads are apart.
#[derive(Clone, Copy)]
struct Apart {
    /// The condition that parted them.
    cause: Location,
    /// They meet at the end of the target at this depth, counted from 1. Zero is the function.
    until: usize,
}

fn furthest(a: Option<Apart>, b: Option<Apart>) -> Option<Apart> {
    a.into_iter().chain(b).min_by_key(|apart| apart.until)
}

/// What arrives at the end of an `If`, a `Loop` or a `Scope`, or at the start of a `Loop`.
#[derive(Default)]
struct Join<'a> {
    arrivals: Vec<&'a [Value]>,
    apart: bool,
}

/// An enclosing `If`, `Loop` or `Scope`.
#[derive(Default)]
struct Target<'a> {
    label: Option<Label>,
    start: Join<'a>,
    end: Join<'a>,
    /// The furthest that threads go which leave it while apart.
    left: Option<Apart>,
}

struct Walk<'a> {
    module: &'a Module,
    used: Vec<Vec<MemoryId>>,
    host_calls: Vec<Option<HostCall>>,
    found: Uniformity,
    varying_memory: Vec<bool>,
    targets: Vec<Target<'a>>,
    changed: bool,
}

impl<'a> Walk<'a> {
    fn block(&mut self, block: &'a Block, mut apart: Option<Apart>) {
        for statement in &block.statements {
            let mut varies = apart.is_some();
            statement.inst.operands(|&value| varies |= self.found.varies(value));
            match &statement.inst {
                Inst::If { .. } | Inst::Loop { .. } | Inst::Scope { .. } => {
                    apart = self.compound(&statement.inst, statement.at, apart);
                    continue;
                }
                Inst::Barrier if let Some(Apart { cause, .. }) = apart => {
                    self.found.skippable_barrier.get_or_insert((statement.at, cause));
                }
                Inst::Load { address, .. } | Inst::Atomic { address, .. } => {
                    varies |= self.varying_memory[address.memory.index()];
                }
                Inst::Store { address, .. } if varies => self.spoil(address.memory),
                Inst::Host { .. } => varies = true,
                &Inst::Call { function, .. } => varies = self.call(function, varies),
                _ => {}
            }
            statement.inst.results().iter().for_each(|&result| self.mark(result, varies));
        }
        self.exit(&block.exit, apart);
    }

    /// Gives whether threads are apart after it.
    fn compound(&mut self, inst: &'a Inst, at: Location, before: Option<Apart>) -> Option<Apart> {
        let until = self.targets.len() + 1;
        let (label, cause) = match *inst {
            Inst::If { condition, .. } => (None, self.found.varies(condition).then_some(at)),
            Inst::Loop { label, .. } => (Some(label), self.found.left_apart.get(&label).copied()),
            Inst::Scope { label, .. } => (Some(label), None),
            _ => (None, None),
        };
        // The nearest condition is the one to name, but threads stay apart as long as they were.
        let inside = cause.map(|cause| Apart { cause, until }).or(before);
        self.targets.push(Target { label, ..Target::default() });
        inst.blocks(|block| self.block(block, inside));
        let mut target = self.targets.pop().expect("it was pushed above");

        if let Inst::Loop { label, params, initial, .. } = inst {
            self.join(params, &target.start);
            params
                .iter()
                .zip(initial)
                .for_each(|(&p, &value)| self.mark(p, self.found.varies(value)));
            if let Some(Apart { cause, .. }) = target.left.filter(|_| cause.is_none()) {
                self.found.left_apart.insert(*label, cause);
                self.changed = true;
            }
        }
        target.end.apart |= inside.is_some();
        self.join(inst.results(), &target.end);
        let after = furthest(before, target.left.filter(|left| left.until < until));
        self.found.apart_after.extend(label.filter(|_| after.is_some()));
        after
    }

    fn exit(&mut self, exit: &'a Exit, apart: Option<Apart>) {
        let until = match *exit {
            Exit::Unreachable => return,
            Exit::Return(_) => 0,
            Exit::Yield(_) => self.targets.len(),
            Exit::Break(label, _) | Exit::Continue(label, _) => self
                .targets
                .iter()
                .rposition(|target| target.label == Some(label))
                .map_or(0, |i| i + 1),
        };
        let continues = matches!(exit, Exit::Continue(..));
        if let Some(target) = until.checked_sub(1).map(|position| &mut self.targets[position]) {
            let join = if continues { &mut target.start } else { &mut target.end };
            join.arrivals.push(exit.values());
            join.apart |= apart.is_some();
        }
        let Some(Apart { cause, .. }) = apart else { return };
        let first_left = if continues { until } else { until.saturating_sub(1) };
        for target in &mut self.targets[first_left..] {
            target.left = furthest(target.left, Some(Apart { cause, until }));
        }
    }

    /// Threads that arrive apart still agree on a value that all of them bring.
    fn join(&mut self, results: &[Value], join: &Join<'_>) {
        for (position, &result) in results.iter().enumerate() {
            let mut values = join.arrivals.iter().map(|values| values[position]);
            let first = values.clone().next();
            let varies = values
                .any(|value| self.found.varies(value) || (join.apart && Some(value) != first));
            self.mark(result, varies);
        }
    }

    /// Whether what a call computes may vary, given whether its arguments do.
    fn call(&mut self, function: FunctionId, mut varies: bool) -> bool {
        let used = self.used[function.index()].clone();
        varies |= used.iter().any(|memory| self.varying_memory[memory.index()]);
        varies |= self.host_calls[function.index()].is_some();
        if varies {
            used.into_iter().for_each(|memory| self.spoil(memory));
        }
        varies
    }

    /// Notes that threads may leave different contents in a private memory.
    fn spoil(&mut self, memory: MemoryId) {
        if let Space::Private { .. } = self.module.memory(memory).space {
            self.changed |= !std::mem::replace(&mut self.varying_memory[memory.index()], true);
        }
    }

    fn mark(&mut self, value: Value, varies: bool) {
        if varies {
            self.changed |= !std::mem::replace(&mut self.found.varying[value.index()], true);
        }
    }
}
