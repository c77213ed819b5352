//! Memories, and places in them.

use super::{MemoryId, Type, Value};
use std::sync::Arc;

/// A run of bytes that a kernel can address.
#[derive(Clone, Debug)]
pub struct Memory {
    /// For people to read. It need not be unique, and an emitter must clean it.
    pub name: String,
    /// Where it lives.
    pub space: Space,
}

/// Where a memory lives. All but `Global` are arrays of one [`Cell`], and are accessed only as
/// that cell, which is never `U8` or `U16`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Space {
    /// Device memory that the launch supplies. Accesses may mix cells.
    Global {
        /// The position among the launch's bindings. Numbers may be skipped, never repeated.
        binding: u32,
        /// Who writes it.
        access: Access,
    },
    /// A read-only table.
    Constant {
        /// Never `Bool`.
        cell: Cell,
        /// The bits of each element. Never empty.
        values: Arc<[u64]>,
    },
    /// One array for each group. Its contents start unspecified.
    Shared {
        /// Never `Bool`.
        cell: Cell,
        /// The number of cells, at least one.
        len: u32,
    },
    /// One array for each thread. Its contents start unspecified: a load may read them, but no
    /// result depends on what it finds.
    Private {
        /// The element.
        cell: Cell,
        /// The number of cells, at least one.
        len: u32,
    },
}

/// Who writes a global memory while a kernel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Nobody.
    Read,
    /// Each byte is used by one thread alone. Where an index is `element × len + n`, with constants
    /// `n < len`, that arithmetic does not wrap.
    Own,
    /// Any thread. A load of an integer from here, or from shared memory, must happen once and
    /// not be repeated by the driver, or a race could change an index after its check.
    Racy,
}

/// The unit of an access: how a value is stored. All are little-endian and aligned to their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// A `Bool` in private memory. It counts as four bytes.
    Bool,
    /// The low byte of an `I32`. A load extends with zeros.
    U8,
    /// The low two bytes of an `I32`. A load extends with zeros.
    U16,
    /// An `I32`.
    I32,
    /// An `I64`.
    I64,
    /// An `F32`.
    F32,
    /// An `F64`.
    F64,
}

impl Cell {
    /// The cell that holds a whole value of this type.
    pub fn of(ty: Type) -> Cell {
        match ty {
            Type::Bool => Cell::Bool,
            Type::I32 => Cell::I32,
            Type::I64 => Cell::I64,
            Type::F32 => Cell::F32,
            Type::F64 => Cell::F64,
        }
    }

    /// The type of the value that is loaded or stored.
    pub fn ty(self) -> Type {
        match self {
            Cell::Bool => Type::Bool,
            Cell::U8 | Cell::U16 | Cell::I32 => Type::I32,
            Cell::I64 => Type::I64,
            Cell::F32 => Type::F32,
            Cell::F64 => Type::F64,
        }
    }

    /// The size in bytes.
    pub fn size(self) -> u32 {
        match self {
            Cell::U8 => 1,
            Cell::U16 => 2,
            Cell::Bool | Cell::I32 | Cell::F32 => 4,
            Cell::I64 | Cell::F64 => 8,
        }
    }

    /// The bits of the cell at the start of `bytes`, extended with zeros.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> u64 {
        match bytes[..self.size() as usize] {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            ref narrow => narrow.iter().rfold(0, |high, &low| high << 8 | u64::from(low)),
        }
    }
}

/// The cell at byte `index × stride + offset` of a memory, computed without wrapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The memory.
    pub memory: MemoryId,
    /// How the value is stored.
    pub cell: Cell,
    /// An unsigned `I32` or `I64`.
    pub index: Value,
    /// In bytes: a multiple of the cell's size, and not zero.
    pub stride: u32,
    /// In bytes: a multiple of the cell's size.
    pub offset: u32,
}

impl Address {
    /// Element `index` of a memory seen as an array of `cell`.
    pub fn element(memory: MemoryId, cell: Cell, index: Value) -> Self {
        Address { memory, cell, index, stride: cell.size(), offset: 0 }
    }
}

/// A relaxed atomic operation on an `I32` or `I64` cell of racy global or of shared memory.
/// Each gives the value that was there before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Changes nothing, and ignores the operand.
    Load,
    /// Writes the operand.
    Swap,
    /// Writes the operand if the cell holds this value. It never fails spuriously.
    CompareExchange(Value),
    /// Wraps.
    Add,
    /// Adds the floats that have these bits. If no result of them is used, and the module does
    /// nothing else with the memory, such additions may be grouped in any way.
    AddFloat,
    /// Bitwise.
    And,
    /// Bitwise.
    Or,
    /// Bitwise.
    Xor,
    /// The smaller, as unsigned.
    MinU,
    /// The smaller, as signed.
    MinS,
    /// The larger, as unsigned.
    MaxU,
    /// The larger, as signed.
    MaxS,
}
