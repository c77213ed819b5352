//! The machine graph: SSA in which one value is one register, for any instruction set.

mod allocate;
mod fold;
mod graph;
mod linear;
mod pool;
mod prune;
mod target;

pub(crate) use allocate::{Allocated, SLOT_BYTES, allocate};
pub(crate) use fold::{Folded, fold, holds, signed};
pub(crate) use graph::Graph;
pub(crate) use linear::Item;
pub(crate) use pool::Pool;
pub(crate) use target::{
    Frames, MaskOp, Operation, Place, Registers, Syntax, Target, Width, frame_header,
};

use anykern_core::ir::{Location, MemoryId, Statement, Value};
use regalloc2::{RegClass, VReg};
use smallvec::SmallVec;

// The allocator's three classes are only names.
pub(crate) const INTEGER: RegClass = RegClass::Int;
pub(crate) const VECTOR: RegClass = RegClass::Float;
#[cfg(target_arch = "x86_64")]
pub(crate) const PREDICATE: RegClass = RegClass::Vector;

/// An operand. Constants hold no register until the last moment, since the allocator would spill
/// them rather than make them again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Src {
    Reg(VReg),
    /// An integer, extended with zeros, or a mask that is [`Src::NO_LANES`] or [`Src::ALL_LANES`].
    Imm(u64),
    /// The vector or table at this offset of the [`Pool`].
    Pool(u32),
    /// The address of the gang's frame. It is only ever the base of a [`Place`].
    Frame,
}

impl Src {
    pub(crate) const NO_LANES: Src = Src::Imm(0);
    pub(crate) const ALL_LANES: Src = Src::Imm(u64::MAX);

    pub(crate) fn reg(self) -> Option<VReg> {
        if let Src::Reg(reg) = self { Some(reg) } else { None }
    }
}

pub(crate) type Srcs = SmallVec<[Src; 4]>;

/// What may be done with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freedom {
    /// It may be moved, repeated or removed.
    Pure,
    /// It may be removed if its result is unused.
    Pinned,
    /// It runs where it is.
    Effect,
}

#[derive(Clone, Debug)]
pub(crate) struct Inst<O> {
    pub(crate) op: O,
    pub(crate) def: Option<VReg>,
    pub(crate) srcs: Srcs,
    pub(crate) freedom: Freedom,
    pub(crate) source: Source,
}

/// The statement that an instruction was written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Source {
    pub(crate) at: Location,
    /// What it defines, if that is one value.
    pub(crate) value: Option<Value>,
    /// What it accesses.
    pub(crate) memory: Option<MemoryId>,
}

impl Source {
    pub(crate) fn of(Statement { inst, at }: &Statement) -> Source {
        let mut compound = false;
        inst.blocks(|_| compound = true);
        let value = inst.results().first().copied().filter(|_| !compound);
        Source { at: *at, value, memory: inst.address().map(|address| address.memory) }
    }
}

/// A line of assembly.
pub(crate) enum Line {
    Label(String),
    /// The start of the function at this position.
    Function(usize),
    Instruction {
        offset: usize,
        text: String,
        source: Source,
    },
}

impl<O> Inst<O> {
    fn uses(&self) -> impl Iterator<Item = VReg> {
        self.srcs.iter().filter_map(|src| src.reg())
    }
}

pub(crate) type BlockId = usize;

#[derive(Debug)]
pub(crate) enum Exit<O> {
    Jump(BlockId, Vec<Src>),
    /// Goes to the first block if the test holds. Neither block has another predecessor.
    Branch(Inst<O>, [BlockId; 2]),
    Return,
    /// Returns to the host from any depth of calls, and leaves the remaining groups undone.
    Abandon,
}

#[derive(Debug)]
pub(crate) struct Block<O> {
    pub(crate) params: Vec<VReg>,
    pub(crate) insts: Vec<Inst<O>>,
    pub(crate) exit: Exit<O>,
    /// If the block seldom runs, the outermost such block that dominates it.
    pub(crate) cold_root: Option<BlockId>,
    pub(crate) loop_header: bool,
}

impl<O> Block<O> {
    pub(crate) fn is_cold(&self) -> bool {
        self.cold_root.is_some()
    }
}

#[derive(Debug)]
pub(crate) struct Function<O> {
    pub(crate) blocks: Vec<Block<O>>,
    /// Loops are contiguous in this order, from which the allocator infers their depth.
    pub(crate) order: Vec<BlockId>,
    vregs: usize,
}

impl<O> Function<O> {
    fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.vregs += 1;
        VReg::new(self.vregs - 1, class)
    }
}
