//! Functions, and the table of values that each one owns.

use super::{Block, Exit, Label, index_type};
use rustc_hash::FxHashMap;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// False or true. As bits, 0 or 1.
    Bool,
    /// 32 bits, with no sign of their own.
    I32,
    /// 64 bits, with no sign of their own.
    I64,
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
}

impl Type {
    /// The width in bits.
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
        }
    }

    /// The bits of a `u64` that a value of this type may set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Whether this is `I32` or `I64`.
    pub fn is_integer(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    /// Whether this is `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }
}

index_type! {
    /// A value of one function.
    Value
}

/// A function over scalars.
#[derive(Clone, Debug)]
pub struct Function {
    /// For people to read. It need not be unique, and an emitter must clean it.
    pub name: String,
    /// Defined on entry.
    pub params: Vec<Value>,
    /// The types of what [`Exit::Return`] carries.
    pub results: Vec<Type>,
    /// Never ends in [`Exit::Yield`].
    pub body: Block,
    /// The user's names for some values. They need not be unique, and an emitter must clean them.
    pub names: FxHashMap<Value, String>,
    values: Vec<(Type, Option<u64>)>,
    constants: FxHashMap<(Type, u64), Value>,
    labels: u32,
}

impl Function {
    /// A function that takes nothing and does nothing.
    pub fn new(name: impl Into<String>) -> Self {
        Function {
            name: name.into(),
            params: Vec::new(),
            results: Vec::new(),
            body: Block::new(Exit::Return(Vec::new())),
            names: FxHashMap::default(),
            values: Vec::new(),
            constants: FxHashMap::default(),
            labels: 0,
        }
    }

    /// A value that the caller has yet to define.
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.values.push((ty, None));
        Value(self.values.len() as u32 - 1)
    }

    /// A label that nothing carries yet.
    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// The constant with the low bits of `bits`. Equal constants are one value.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            self.values.push((ty, Some(bits)));
            Value(self.values.len() as u32 - 1)
        })
    }

    /// The bits of a constant, extended with zeros.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.values[value.index()].1
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].0
    }

    /// The size of a table indexed by value. Not every value in it is in use.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// The size of a table indexed by label.
    pub fn label_count(&self) -> usize {
        self.labels as usize
    }
}
