//! Rust's scalar types, and how the IR holds each.

use crate::ir::{Cell, Type};

/// A scalar type of Rust. `usize` and `isize` are `U64` and `I64`.
///
/// In the IR an integer of under 32 bits is an `I32`, extended according to its sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant is Rust's type of that name")]
pub enum Primitive {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Primitive {
    /// The IR's type for a value of this type.
    pub fn ty(self) -> Type {
        if self == Primitive::Bool { Type::Bool } else { self.cell().ty() }
    }

    /// How it is stored in an array. A `bool` is a byte that holds 0 or 1.
    pub fn cell(self) -> Cell {
        match self {
            Primitive::Bool | Primitive::U8 | Primitive::I8 => Cell::U8,
            Primitive::U16 | Primitive::I16 => Cell::U16,
            Primitive::U32 | Primitive::I32 => Cell::I32,
            Primitive::U64 | Primitive::I64 => Cell::I64,
            Primitive::F32 => Cell::F32,
            Primitive::F64 => Cell::F64,
        }
    }

    /// The width in bits, as stored.
    pub fn bits(self) -> u32 {
        self.cell().size() * 8
    }

    /// Whether this is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Primitive::I8 | Primitive::I16 | Primitive::I32 | Primitive::I64)
    }

    /// Whether this is `f32` or `f64`.
    pub fn is_float(self) -> bool {
        self.ty().is_float()
    }

    /// Whether this is an integer.
    pub fn is_integer(self) -> bool {
        self.ty().is_integer()
    }

    /// The low bits of `bits`, extended to 64 according to this type's sign.
    pub fn extend(self, bits: u64) -> u64 {
        let spare = 64 - self.bits();
        if self.is_signed() {
            ((bits << spare) as i64 >> spare) as u64
        } else {
            bits << spare >> spare
        }
    }
}
