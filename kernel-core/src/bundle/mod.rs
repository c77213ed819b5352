//! What a bundle holds, and its encoding. `docs/bundle-format.md` is the specification.
//!
//! Every later release must run what is stored in this form. So it names no pass and no plan: a
//! [`Program`] says what it needs of a device and of a launch, and how it is called.

mod check;
mod encoding;
mod guard;
mod plans;
mod strip;
#[cfg(test)]
mod tests;
mod types;

pub use plans::{Cover, Output, Suits};
pub use strip::{strip_module, strip_part};

use crate::backend::BindingUse;
use crate::ir::Type;
use crate::kernel::{FaultSite, Signature};
use crate::mapping::{ExtraBinding, Source};
use crate::passes::Condition;
use crate::target::{Features, Language};

/// All that a bundle holds.
#[derive(Debug, Default)]
pub struct Contents {
    /// The release that wrote it, for people to read.
    pub producer: String,
    /// Whether its names and messages were left out.
    pub stripped: bool,
    /// Their names differ.
    pub kernels: Vec<Entry>,
    /// The text or machine code that [`Program::code`] refers to. None is empty.
    pub code: Vec<Vec<u8>>,
}

/// A kernel that programs find by name.
#[derive(Debug)]
pub struct Entry {
    /// Never empty.
    pub name: String,
    /// The ways in which it can be launched.
    pub outputs: Vec<Output>,
    /// If it uses its group, only its [`Role::Group`]s have code.
    pub part: Part,
}

/// A kernel, or one that is derived from it.
#[derive(Debug)]
pub struct Part {
    /// How a launch calls it.
    pub signature: Signature,
    /// The type of each of the signature's inputs.
    pub input_types: Vec<Type>,
    /// What its fault records refer to.
    pub sites: Vec<FaultSite>,
    /// Its optimised thread module, encoded, for the CPU.
    pub ir: Option<Vec<u8>>,
    /// For each argument, whether every thread sets all of its own element without reading it.
    pub overwrites: Vec<bool>,
    /// About how many statements a thread runs, unless it loops.
    pub statements: Option<u32>,
    /// A reduction of fewer threads collects their results first, for its [`Role::Loader`].
    pub two_passes_below: u64,
    /// What [`Program::guard`] refers to.
    pub guards: Vec<Condition>,
    /// Of those that suit a launch, the first is the fastest.
    pub programs: Vec<Program>,
    /// The kernels that are made from it.
    pub derived: Vec<(Role, Part)>,
}

/// What a derived kernel is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// The kernel for groups of this shape.
    Group(Vec<usize>),
    /// The function that [`Output::Merged`] merges with.
    Merge,
    /// The kernel that merges each result into a running total with that.
    Merging,
    /// The kernel that returns its own element of the collected results.
    Loader,
    /// The kernel that makes one partial result of so many.
    Folder(Output, u64),
}

/// Code for a GPU's driver, when to use it, and how to call it.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// What the code is.
    pub language: Language,
    /// What the device must have.
    pub needs: Features,
    /// The bytes of shared memory in a group.
    pub shared_bytes: u64,
    /// The bytes of private arrays in a group.
    pub private_bytes: u64,
    /// What becomes of the threads' results.
    pub output: Output,
    /// What the inputs must satisfy, as a position in [`Part::guards`].
    pub guard: Option<usize>,
    /// What else a launch must satisfy.
    pub suits: Suits,
    /// The kernel threads that one group runs.
    pub cover: Cover,
    /// Where each parameter comes from. It can fault if [`Source::Record`] is among them.
    pub sources: Vec<Source>,
    /// The positions of the inputs that it expects in memory.
    pub scalars: Vec<usize>,
    /// A position in [`Contents::code`]. This and the rest are a [`Code`](crate::backend::Code).
    pub code: usize,
    /// The name of the entry point.
    pub entry: String,
    /// The hardware threads of a group.
    pub group: [u32; 3],
    /// The types of the entry point's parameters.
    pub params: Vec<Type>,
    /// The bindings that the code uses, in its own order.
    pub bindings: Vec<BindingUse>,
    /// The bytes of working memory for each group.
    pub scratch: u64,
}

impl Part {
    /// The derived kernel with this role.
    pub fn with_role(&self, role: &Role) -> Option<&Part> {
        self.derived.iter().find(|(own, _)| own == role).map(|(_, part)| part)
    }

    /// The shapes of group that it was compiled for. There are none unless it uses its group.
    pub fn groups(&self) -> impl Iterator<Item = &[usize]> {
        self.derived.iter().filter_map(|(role, _)| match role {
            Role::Group(shape) => Some(&shape[..]),
            _ => None,
        })
    }

    /// Whether a program of its family writes to a log.
    pub fn has_printing_programs(&self) -> bool {
        self.family().into_iter().any(|part| {
            let log = ExtraBinding::Log.number(&part.signature);
            part.programs.iter().flat_map(|it| &it.bindings).any(|used| used.binding == log)
        })
    }

    /// This part, and all that are derived from it.
    pub fn family(&self) -> Vec<&Part> {
        let derived = self.derived.iter().flat_map(|(_, part)| part.family());
        std::iter::once(self).chain(derived).collect()
    }
}
