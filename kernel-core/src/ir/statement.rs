//! Statements and structured control flow.

use super::{Address, AtomicOp, FunctionId, HostId, MemoryId, Op, SiteId, Value, index_type};

index_type! {
    /// Names one `Loop` or `Scope` of a function.
    Label
}

/// A line of the user's source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// An index into [`Module::files`](super::Module::files).
    pub file: u32,
    /// Counted from 1. Zero marks code that comes from no line, and `file` then means nothing.
    pub line: u32,
}

/// Statements, and the way out after the last of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// Run in order.
    pub statements: Vec<Statement>,
    /// Where control goes then.
    pub exit: Exit,
}

impl Block {
    /// A block that only leaves.
    pub fn new(exit: Exit) -> Self {
        Block { statements: Vec::new(), exit }
    }
}

/// An instruction, and the line that it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// What happens.
    pub inst: Inst,
    /// Where the user wrote it.
    pub at: Location,
}

/// What a statement does.
#[derive(Clone, Debug, PartialEq)]
pub enum Inst {
    /// Defines a value.
    Let(Value, Op),
    /// Reads one cell, or a run of 2 or 4 adjacent ones. A run is in global or shared memory, has
    /// 32- or 64-bit cells, and is aligned to its whole size.
    Load {
        /// The first cell.
        address: Address,
        /// One for each cell.
        results: Vec<Value>,
    },
    /// Writes one cell, or a run as `Load` reads it. It never touches a neighbouring byte.
    Store {
        /// The first cell.
        address: Address,
        /// One for each cell.
        values: Vec<Value>,
    },
    /// Reads and changes a cell in one step.
    Atomic {
        /// The change.
        op: AtomicOp,
        /// The cell.
        address: Address,
        /// Of the cell's type.
        operand: Value,
        /// What the cell held before.
        result: Value,
    },
    /// The contents of a private memory become unspecified. It marks where a variable is
    /// declared, so that passes need not carry it round outer loops. A backend ignores it.
    Forget(MemoryId),
    /// Waits for all threads of the group, and makes their writes to shared and global memory
    /// visible to each other. All of them reach it together. In a device module, only the entry
    /// function has barriers.
    Barrier,
    /// Unless the condition holds, the thread faults: it does nothing more, and the launch fails.
    Check {
        /// A `Bool`.
        condition: Value,
        /// What to tell the user.
        site: SiteId,
        /// What the site's message shows, of any types.
        values: Vec<Value>,
    },
    /// Runs another function.
    Call {
        /// Never the entry.
        function: FunctionId,
        /// One for each parameter.
        args: Vec<Value>,
        /// One for each result.
        results: Vec<Value>,
    },
    /// Calls a [function of the host](crate::host), exactly once. It touches no memory of the module,
    /// and its results may differ from call to call. Only the CPU and the interpreter have it.
    Host {
        /// The function.
        function: HostId,
        /// The `I32` words of its arguments.
        args: Vec<Value>,
        /// The `I32` words of its result, and then zero or the number of a failure. After a failure
        /// the thread must fault, and a backend may stop any other.
        results: Vec<Value>,
    },
    /// Runs one of two blocks.
    If {
        /// A `Bool`.
        condition: Value,
        /// Runs if it is true.
        then: Block,
        /// Runs if it is false.
        otherwise: Block,
        /// Set by an arm's [`Exit::Yield`].
        results: Vec<Value>,
    },
    /// Runs its body again at each [`Exit::Continue`].
    Loop {
        /// The target of `Continue` and `Break`.
        label: Label,
        /// Visible in the body. All change at once on `Continue`.
        params: Vec<Value>,
        /// What `params` hold the first time.
        initial: Vec<Value>,
        /// Never ends in `Yield`.
        body: Block,
        /// Set by [`Exit::Break`].
        results: Vec<Value>,
    },
    /// Runs its body once. It is there to be left early.
    Scope {
        /// The target of `Break`.
        label: Label,
        /// Never ends in `Yield`.
        body: Block,
        /// Set by [`Exit::Break`].
        results: Vec<Value>,
    },
}

/// The way out of a block.
#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    /// Ends an arm of an `If`, and goes on after it.
    Yield(Vec<Value>),
    /// Goes on after an enclosing `Loop` or `Scope`.
    Break(Label, Vec<Value>),
    /// Starts the body of an enclosing `Loop` again.
    Continue(Label, Vec<Value>),
    /// Leaves the function.
    Return(Vec<Value>),
    /// No thread gets here, because an earlier statement never ends or always faults.
    Unreachable,
}
