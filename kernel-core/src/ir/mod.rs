//! The intermediate representation: the one meaning of a kernel. This page is its specification.
//!
//! # Values
//! Every value is a scalar of one of five [`Type`]s, and is defined once. Integers have no sign:
//! operations do. Aggregates have been split into their fields, and 8- and 16-bit integers live,
//! extended, in `I32`. A constant belongs to its function and is visible everywhere in it. Any
//! other value is visible from its definition to the end of the [`Block`] that holds it, so a
//! value leaves an `If`, a `Loop` or a `Scope` only as one of its results.
//!
//! # Order
//! A thread runs the statements of a block in order, then its [`Exit`]. An [`Op`] is pure, and may
//! move or vanish, except that an integer division stays behind the test that guards it. A thread
//! sees its own accesses in order. It sees those of other threads only through atomics, which are
//! relaxed, or across a [`Inst::Barrier`].
//!
//! # Memory
//! There are no pointers. An [`Address`] names a [`Memory`] of the module and a place in it. Every
//! access that runs is in bounds and aligned, because a check has come first, so an access may not
//! be moved above the test that guards it. Two memories never overlap if one of them is written.
//! Any function may use any memory. Calls form no cycle.
//!
//! # Levels
//! - In a *thread module*, which the lowering makes, the entry function is one kernel thread. All
//!   that it knows of the launch, its own index too, comes in as parameters, and its results are
//!   what the kernel returns. [`Kernel`](crate::kernel::Kernel) says what each of them means.
//! - In a *device module*, which a backend gets, the entry function is one hardware thread in a
//!   group of [`Module::group`] threads. Its parameters are the same for all threads, are never
//!   `Bool`, and it has no results. It finds its place by [`Op::GroupId`] and [`Op::LocalId`].
//!   Checks have become ordinary code, so there is no [`Inst::Check`] and no
//!   [`Exit::Unreachable`]. It uses only what the target's
//!   [`Capabilities`](crate::backend::Capabilities) allow.

mod builder;
mod encoding;
mod function;
mod memory;
mod op;
mod print;
mod statement;
mod walk;

pub use builder::Builder;
pub use function::{Function, Type, Value};
pub use memory::{Access, Address, AtomicOp, Cell, Memory, Space};
pub use op::{Binary, Compare, Convert, Op, Unary};
pub use statement::{Block, Exit, Inst, Label, Location, Statement};

/// Declares a typed index into one of the IR's tables.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in its table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index_type;

index_type! {
    /// An index into [`Module::functions`].
    FunctionId
}
index_type! {
    /// The number of a [`HostFunction`](crate::host::HostFunction) in this process.
    HostId
}
index_type! {
    /// An index into [`Module::memories`].
    MemoryId
}
index_type! {
    /// An index into [`Kernel::sites`](crate::kernel::Kernel::sites).
    SiteId
}

/// A kernel with all that it calls.
#[derive(Clone, Debug)]
pub struct Module {
    /// The kernel's name, as the user wrote it. An emitter must clean it.
    pub name: String,
    /// In no particular order. Some may be unreachable from the entry.
    pub functions: Vec<Function>,
    /// Where a thread starts.
    pub entry: FunctionId,
    /// Some may be unused.
    pub memories: Vec<Memory>,
    /// The source files that [`Location`]s refer to.
    pub files: Vec<String>,
    /// The threads of a group along each axis, the fastest first. All ones in a thread module.
    pub group: [u32; 3],
    /// Whether float operations may be fused, reordered and approximated.
    pub fast_math: bool,
    /// In a device module, the binding of the fault records. A thread that makes an atomic operation
    /// there has failed the launch: once it has made its stores there, a backend may stop any thread.
    pub fault_binding: Option<u32>,
}

impl Module {
    /// A module with no functions yet. The first one that is added is the entry.
    pub fn new(name: impl Into<String>) -> Self {
        Module {
            name: name.into(),
            functions: Vec::new(),
            entry: FunctionId(0),
            memories: Vec::new(),
            files: Vec::new(),
            group: [1; 3],
            fast_math: false,
            fault_binding: None,
        }
    }

    /// Adds a function.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }

    /// Adds a memory.
    pub fn add_memory(&mut self, name: impl Into<String>, space: Space) -> MemoryId {
        self.memories.push(Memory { name: name.into(), space });
        MemoryId(self.memories.len() as u32 - 1)
    }

    /// The function with this index.
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    /// The memory with this index.
    pub fn memory(&self, id: MemoryId) -> &Memory {
        &self.memories[id.index()]
    }

    /// The functions that the entry reaches, each after all that it calls. The entry is last.
    pub fn callees_first(&self) -> Vec<FunctionId> {
        let mut seen = vec![false; self.functions.len()];
        let mut order = Vec::new();
        self.visit_callees(self.entry, &mut seen, &mut order);
        order
    }

    fn visit_callees(&self, id: FunctionId, seen: &mut [bool], order: &mut Vec<FunctionId>) {
        if std::mem::replace(&mut seen[id.index()], true) {
            return;
        }
        self.function(id).body.walk(&mut |statement| {
            if let Inst::Call { function, .. } = statement.inst {
                self.visit_callees(function, seen, order);
            }
        });
        order.push(id);
    }

    /// The number of statements in the entry, with those of a callee counted at each call.
    pub fn inlined_size(&self) -> u64 {
        let mut sizes = vec![0_u64; self.functions.len()];
        for id in self.callees_first() {
            self.function(id).body.walk(&mut |statement| {
                let inner = match statement.inst {
                    Inst::Call { function, .. } => sizes[function.index()],
                    _ => 0,
                };
                sizes[id.index()] = sizes[id.index()].saturating_add(inner).saturating_add(1);
            });
        }
        sizes[self.entry.index()]
    }

    /// For each function, the memories that it or its callees access, in ascending order.
    /// Unreachable functions get none.
    pub fn memories_used(&self) -> Vec<Vec<MemoryId>> {
        let mut used: Vec<Vec<MemoryId>> = vec![Vec::new(); self.functions.len()];
        for id in self.callees_first() {
            let mut found = Vec::new();
            self.function(id).body.walk(&mut |statement| match &statement.inst {
                Inst::Call { function, .. } => found.extend(&used[function.index()]),
                inst => found.extend(inst.address().map(|address| address.memory)),
            });
            found.sort_unstable();
            found.dedup();
            used[id.index()] = found;
        }
        used
    }
}
