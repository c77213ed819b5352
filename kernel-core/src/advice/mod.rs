//! What a profile says of a kernel beside its time: the bytes that it moves, and what slows it down.
//!
//! All of it is read from the thread module that a launch runs, so it is alike on every backend.

mod coalescing;
mod pressure;
mod traffic;
mod walker;

pub use traffic::Traffic;

use crate::backend::Capabilities;
use crate::ir::{Block, Inst, Location, Module, Op, Space, Statement, Type};
use crate::kernel::{FaultSite, Signature};
use crate::mapping::GroupShape;
use std::sync::LazyLock;

/// What a piece of advice is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Topic {
    /// An index is checked in every turn of a loop.
    BoundsCheck,
    /// Neighbouring threads read or write far apart.
    Uncoalesced,
    /// The same host array is copied again and again.
    RepeatedCopy,
    /// A thread's values do not fit its registers.
    SpilledRegisters,
    /// The device lacks `f64`, which is computed in software.
    SoftwareF64,
}

/// Something that the user can fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    /// What it is about.
    pub topic: Topic,
    /// A line of the user's own.
    pub at: Location,
    /// What is wrong, and what to do.
    pub message: String,
}

/// A launch, as far as advice depends on it.
#[derive(Clone, Copy, Debug)]
pub struct Launched<'a> {
    /// The optimised thread module that runs.
    pub module: &'a Module,
    /// The kernel's signature.
    pub signature: &'a Signature,
    /// The ways in which it can fault.
    pub sites: &'a [FaultSite],
    /// The device.
    pub capabilities: &'a Capabilities,
    /// Row-major, and not empty.
    pub grid: &'a [usize],
    /// The group, if the user chose one.
    pub group: Option<GroupShape>,
    /// The least and the greatest bits of each of the signature's inputs.
    pub inputs: &'a [(u64, u64)],
    /// [`Backend::spilled_bytes`](crate::backend::Backend::spilled_bytes).
    pub spilled_bytes: u64,
}

impl Launched<'_> {
    /// The advice, by topic and line. anykern's own kernels get none.
    pub fn hints(&self) -> Vec<Hint> {
        let mut hints = self.checks_in_loops();
        hints.extend(coalescing::hints(self));
        hints.extend(self.spills());
        hints.extend(self.software_f64());
        hints.retain(|hint| self.is_users(hint.at));
        let key = |hint: &Hint| (hint.topic, hint.at.file, hint.at.line);
        hints.sort_by_key(key);
        hints.dedup_by_key(|hint| key(hint));
        hints
    }

    fn is_users(&self, at: Location) -> bool {
        let file = self.module.files.get(at.file as usize);
        at.line != 0 && file.is_some_and(|file| is_users_file(file))
    }

    /// The statements on the user's lines, those of the entry first.
    fn statements(&self) -> Vec<&Statement> {
        let mut all = Vec::new();
        for id in self.module.callees_first().into_iter().rev() {
            self.module.function(id).body.walk(&mut |statement| all.push(statement));
        }
        all.retain(|statement| self.is_users(statement.at));
        all
    }

    fn checks_in_loops(&self) -> Vec<Hint> {
        fn repeated<'a>(block: &'a Block, in_loop: bool, found: &mut Vec<&'a Statement>) {
            for statement in &block.statements {
                found.extend(in_loop.then_some(statement));
                let in_loop = in_loop || matches!(statement.inst, Inst::Loop { .. });
                statement.inst.blocks(|inner| repeated(inner, in_loop, found));
            }
        }
        let (mut hints, mut called_in_loop) =
            (Vec::new(), vec![false; self.module.functions.len()]);
        for id in self.module.callees_first().into_iter().rev() {
            let mut found = Vec::new();
            repeated(&self.module.function(id).body, called_in_loop[id.index()], &mut found);
            for &Statement { ref inst, at } in found {
                match inst {
                    Inst::Call { function, .. } => called_in_loop[function.index()] = true,
                    Inst::Check { site, .. } if is_bounds_check(&self.sites[site.index()]) => {
                        let message = "a bounds check is left in a loop; iterate over a subslice, \
                                       or clamp the index with `min`";
                        hints.push(Hint { topic: Topic::BoundsCheck, at, message: message.into() });
                    }
                    _ => {}
                }
            }
        }
        hints
    }

    fn spills(&self) -> Option<Hint> {
        let bytes = Some(self.spilled_bytes).filter(|&bytes| bytes > 0)?;
        let (at, cause) = match self.largest_private_array() {
            Some((at, name, size)) if !self.capabilities.lanes && 4 * size >= bytes => {
                (at, format!("since `{name}` is indexed by a variable; make its indices constant"))
            }
            _ => (
                pressure::peak(self)?,
                "since too many values are live here; keep fewer, or split the kernel".into(),
            ),
        };
        let message = format!("registers are spilled to memory, {bytes} bytes a thread, {cause}");
        Some(Hint { topic: Topic::SpilledRegisters, at, message })
    }

    /// The last access to it by a variable, its name, and its bytes. Of equals it is the last, since
    /// a temporary comes before the variable that it is copied to.
    fn largest_private_array(&self) -> Option<(Location, &str, u64)> {
        let mut largest = None;
        for id in self.module.callees_first() {
            let function = self.module.function(id);
            function.body.walk(&mut |&Statement { ref inst, at }| {
                if let Some(address) = inst.address()
                    && let memory = self.module.memory(address.memory)
                    && let Space::Private { cell, len } = memory.space
                    && let size = u64::from(cell.size()) * u64::from(len)
                    && function.as_constant(address.index).is_none()
                    && self.is_users(at)
                    && largest.is_none_or(|(_, _, known)| size >= known)
                {
                    largest = Some((at, memory.name.as_str(), size));
                }
            });
        }
        largest
    }

    fn software_f64(&self) -> Option<Hint> {
        if self.capabilities.float64 && self.capabilities.int64 {
            return None;
        }
        let mut lines = Vec::new();
        for id in self.module.callees_first().into_iter().rev() {
            let function = self.module.function(id);
            function.body.walk(&mut |statement| match statement.inst {
                Inst::Let(_, Op::Select(..)) => {}
                Inst::Let(result, op) => {
                    let mut computes = function.ty(result) == Type::F64;
                    op.operands(|&operand| computes |= function.ty(operand) == Type::F64);
                    lines.extend(computes.then_some(statement.at));
                }
                _ => {}
            });
        }
        // All of it may be inside math functions, whose lines are not the user's.
        let at = lines.iter().copied().find(|&at| self.is_users(at));
        let at =
            at.or_else(|| lines.first().and(self.statements().first()).map(|first| first.at))?;
        let message = "this device lacks `f64`, so software f64 computes it, many times more \
                       slowly; use `f32` where it is precise enough";
        Some(Hint { topic: Topic::SoftwareF64, at, message: message.into() })
    }
}

fn is_bounds_check(site: &FaultSite) -> bool {
    site.text[0].starts_with("index out of bounds")
}

/// Whether a source file lies outside anykern's own crates.
pub fn is_users_file(path: &str) -> bool {
    // They are siblings, in a checkout as in a registry, and differ in one word.
    static OURS: LazyLock<[String; 3]> = LazyLock::new(|| {
        let folder = file!().rsplit_once("advice").map_or(file!(), |(folder, _)| folder);
        let (before, after) = folder.rsplit_once("core").unwrap_or((folder, ""));
        ["core", "library", "runtime"].map(|word| format!("{before}{word}{after}"))
    });
    !OURS.iter().any(|folder| path.starts_with(folder))
}
