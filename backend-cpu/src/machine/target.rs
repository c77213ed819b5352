//! What the vectoriser asks of an instruction set.

use super::{Allocated, BlockId, Graph, Inst, Line, Src, Srcs};
use anykern_core::backend::DriverError;
use anykern_core::ir::{AtomicOp, Binary, Cell, Compare, Convert, Type, Unary};
use regalloc2::{Operand, PRegSet, RegClass, VReg};
use std::fmt::Debug;
use std::hash::Hash;

/// The size of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Width {
    /// 32 bits.
    Narrow,
    /// 64 bits.
    Wide,
}

impl Width {
    pub(crate) fn of(ty: Type) -> Width {
        if ty.bits() == 64 { Width::Wide } else { Width::Narrow }
    }

    pub(crate) fn bytes(self) -> usize {
        self.choose(4, 8)
    }

    pub(crate) fn integer(self) -> Type {
        self.choose(Type::I32, Type::I64)
    }

    pub(crate) fn choose<T>(self, narrow: T, wide: T) -> T {
        if self == Width::Narrow { narrow } else { wide }
    }
}

/// The address `base + index × scale + offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) base: Src,
    /// A 64-bit integer, or zero.
    pub(crate) index: Src,
    /// 1, 2, 4 or 8.
    pub(crate) scale: u8,
    pub(crate) offset: i32,
}

impl Place {
    pub(crate) fn at(base: Src, offset: i32) -> Place {
        Place { base, index: Src::Imm(0), scale: 1, offset }
    }

    pub(crate) fn plus(self, bytes: i32) -> Place {
        Place { offset: self.offset + bytes, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MaskOp {
    And,
    Or,
    Xor,
}

/// The registers that the allocator may hand out.
pub(crate) struct Registers {
    pub(crate) by_class: [PRegSet; 3],
    pub(crate) vector_bytes: usize,
    /// Where masks live.
    pub(crate) mask_class: RegClass,
}

/// The words just below a gang's frame pointer, which a kernel's prologue fills.
pub(crate) mod frame_header {
    /// The address of the scratch memory, which starts with the task.
    pub(crate) const SCRATCH: i32 = -8;
    /// The frame's position among the frames.
    pub(crate) const GANG: i32 = -16;
    /// The next frame, in a ring.
    pub(crate) const NEXT: i32 = -24;
    /// Where the gang goes on when its turn comes.
    pub(crate) const RESUME: i32 = -32;
    /// The stack pointer of the entry function.
    pub(crate) const STACK: i32 = -40;
    /// Where the lanes outside a mask may store.
    #[cfg(any(not(target_arch = "x86_64"), test))]
    pub(crate) const DISCARDED: i32 = -48;
    pub(crate) const BYTES: usize = 64;
}

/// Where the frames lie in a worker's scratch memory. Spill slots follow each frame pointer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frames {
    pub(crate) first: i32,
    pub(crate) stride: i32,
    pub(crate) count: i32,
}

/// What the GNU assembler needs around the lines of a listing.
pub(crate) struct Syntax {
    pub(crate) comment: &'static str,
    pub(crate) preamble: &'static str,
}

/// One machine instruction, or a fixed run of them, without its operands.
pub(crate) trait Operation: Copy + Debug + Eq + Hash {
    /// The operation that puts its one operand, a constant, in a register.
    fn constant(class: RegClass) -> Self;

    /// The register that a constant needs as this operand, unless it can be encoded.
    fn needs_register(&self, position: usize, constant: Src) -> Option<RegClass>;

    /// Appends where the result, the operands that are registers and the temporaries may be.
    fn constrain(inst: &Inst<Self>, new: &mut impl FnMut(RegClass) -> VReg, to: &mut Vec<Operand>);

    /// The other registers that it overwrites.
    fn clobbers(&self, registers: &Registers) -> PRegSet;
}

/// Selects and encodes the instructions of one instruction set. Every operation means what the IR
/// says, for all inputs, and on vectors none faults.
///
/// - A *scalar* is an integer in a general register, extended with zeros. A `Bool` is 0 or 1.
/// - A *vector* is one full register.
/// - A *mask* selects among the lanes of one vector, so it belongs to a [`Width`].
pub(crate) trait Target {
    type Op: Operation;

    const SYNTAX: Syntax;

    fn graph(&mut self) -> &mut Graph<Self::Op>;
    fn registers(&self) -> Registers;

    fn scalar_unary(&mut self, op: Unary, ty: Type, a: Src) -> Src;
    /// A division that could fault stays where it is.
    fn scalar_binary(&mut self, op: Binary, ty: Type, a: Src, b: Src) -> Src;
    fn scalar_compare(&mut self, op: Compare, ty: Type, a: Src, b: Src) -> Src;
    fn scalar_select(&mut self, condition: Src, yes: Src, no: Src) -> Src;
    fn sign_extend(&mut self, a: Src) -> Src;
    fn truncate(&mut self, a: Src) -> Src;
    /// An `I32` as the wrapping sum of another and a constant, which is zero if none is known.
    fn split_sum(&self, a: Src) -> (Src, i16);
    /// The same scalar in a register of its own, made here.
    fn copy(&mut self, a: Src) -> Src;

    fn splat(&mut self, width: Width, scalar: Src) -> Src;
    fn first_lane(&mut self, width: Width, vector: Src) -> Src;
    fn unary(&mut self, op: Unary, ty: Type, a: Src) -> Src;
    /// Never an integer division.
    fn binary(&mut self, op: Binary, ty: Type, a: Src, b: Src) -> Src;
    fn fma(&mut self, width: Width, operands: [Src; 3]) -> Src;
    /// 1 / √a of `F32`, to about 22 bits.
    fn approximate_inverse_root(&mut self, a: Src) -> Src;
    fn compare(&mut self, op: Compare, ty: Type, a: Src, b: Src) -> Src;
    fn blend(&mut self, width: Width, mask: Src, yes: Src, no: Src) -> Src;
    /// Converts numbers. Between widths, one vector of narrow lanes matches two of wide ones.
    fn convert(&mut self, op: Convert, from: Type, to: Type, vectors: &[Src]) -> Srcs;
    /// Takes each lane from its position in the two vectors laid end to end, if it has one.
    fn shuffle(&mut self, width: Width, vectors: [Src; 2], lanes: &[Option<usize>]) -> Src;

    fn mask_not(&mut self, a: Src) -> Src;
    fn mask_binary(&mut self, op: MaskOp, a: Src, b: Src) -> Src;
    /// All lanes or none, of either width, as a scalar `Bool` says.
    fn mask_splat(&mut self, condition: Src) -> Src;
    fn mask_widen(&mut self, narrow: Src) -> [Src; 2];
    fn mask_narrow(&mut self, wide: [Src; 2]) -> Src;
    /// A scalar with one bit for each lane.
    fn mask_bits(&mut self, width: Width, mask: Src) -> Src;

    /// Ends the block. Its first successor is for when the scalar is true.
    fn branch(&mut self, condition: Src, cold: [bool; 2]) -> [BlockId; 2];
    /// Ends the block. Its first successor is for when some lane of some mask is set.
    fn branch_on_any(&mut self, width: Width, masks: &[Src], cold: [bool; 2]) -> [BlockId; 2];
    /// Calls the function at this position among the kernel's. No register survives.
    fn call(&mut self, function: usize);
    /// Calls the C function at this address, with the address `offset` bytes from the frame pointer
    /// as its one argument. No register survives.
    fn call_native(&mut self, function: Src, offset: i32);
    /// Lets the gangs of all other frames run until they do the same. No register survives.
    fn take_turns(&mut self);

    /// The address of a table in the pool.
    fn table_address(&mut self, table: Src) -> Src;
    /// Reads a 64-bit scalar that never changes.
    fn load_fixed(&mut self, place: Place) -> Src;
    /// Reads the cell's bits.
    fn load_scalar(&mut self, cell: Cell, place: Place) -> Src;
    fn store_scalar(&mut self, cell: Cell, place: Place, value: Src);
    fn load_splat(&mut self, width: Width, place: Place) -> Src;
    /// Only `Swap` and `Add`.
    fn atomic(&mut self, op: AtomicOp, width: Width, place: Place, operand: Src) -> Src;
    fn compare_exchange(&mut self, width: Width, place: Place, expected: Src, new: Src) -> Src;

    /// Whether masks cost loads and stores nothing, and work on cells of any size.
    fn has_cheap_masks(&self) -> bool;
    /// Reads adjacent cells. Lanes outside the mask touch no memory.
    fn load(&mut self, cell: Cell, place: Place, mask: Src) -> Src;
    fn store(&mut self, cell: Cell, place: Place, value: Src, mask: Src);
    /// Stores a vector round the caches, at a multiple of 16 bytes. Other cores may not see it
    /// until the entry function has returned.
    fn stream(&mut self, place: Place, value: Src);
    /// The mask with these lanes.
    fn mask_constant(&mut self, width: Width, bits: u64) -> Src;
    /// Reads one vector, with signed lanes of `indices` in place of the index. Those are one vector
    /// of the same width, or two of wide lanes.
    fn gather(&mut self, width: Width, place: Place, indices: &[Src], mask: Src) -> Src;
    fn has_scatter(&self) -> bool;
    /// The reverse of [`gather`](Target::gather).
    fn scatter(&mut self, width: Width, place: Place, indices: &[Src], value: Src, mask: Src);

    /// Appends the code to `image`, in which the pool starts at `pool`. The first function is the
    /// entry, which takes the address of its scratch memory. `spills` has the offset of each
    /// function's slots from the frame pointer. A `listing` gets the same code as text.
    fn encode(
        &self,
        image: Vec<u8>,
        pool: usize,
        functions: &[Allocated<Self::Op>],
        spills: &[usize],
        frames: Frames,
        listing: Option<&mut Vec<Line>>,
    ) -> Result<Vec<u8>, DriverError>;
}
