//! Reaches 8- and 16-bit cells through the 32-bit word that holds them.
//!
//! The rest of that word may belong to other threads, so a store is an atomic, and its memory
//! becomes [`Access::Racy`].

use super::rewrite;
use crate::ir::{
    Access, Address, AtomicOp, Binary, Builder, Cell, Compare, Convert, Exit, Inst, Module, Space,
    Type, Value,
};

/// Leaves no `U8` or `U16` cell.
pub(super) fn remove(module: &mut Module) {
    let mut stored = vec![false; module.memories.len()];
    rewrite::any(module, |_, inst| {
        if let Inst::Store { address, .. } = inst {
            stored[address.memory.index()] |= address.cell.size() < 4;
        }
        false
    });
    let mut owned = vec![false; stored.len()];
    for (n, memory) in module.memories.iter_mut().enumerate() {
        if let (true, Space::Global { access, .. }) = (stored[n], &mut memory.space) {
            owned[n] = std::mem::replace(access, Access::Racy) == Access::Own;
        }
    }

    rewrite::expand(module, |b, inst| {
        let address = *inst.address().filter(|address| address.cell.size() < 4)?;
        let memory = address.memory.index();
        let field = Field::locate(b, address);
        let word = if stored[memory] {
            let ignored = b.constant(Type::I32, 0);
            b.atomic(AtomicOp::Load, field.word, ignored)
        } else {
            b.load(field.word)
        };
        let Inst::Store { values, .. } = inst else { return Some(vec![field.extract(b, word)]) };
        if owned[memory] {
            // Nobody else changes these bits, so what was seen of them still holds.
            let flips = field.flips(b, word, values[0]);
            b.atomic(AtomicOp::Xor, field.word, flips);
        } else {
            field.exchange(b, word, values[0]);
        }
        Some(Vec::new())
    });
}

/// Some bits of a word.
struct Field {
    word: Address,
    shift: Value,
    mask: u64,
}

impl Field {
    fn locate(b: &mut Builder, address: Address) -> Field {
        let mask = (1 << (8 * address.cell.size())) - 1;
        if address.stride.is_multiple_of(4) {
            let word = Address { cell: Cell::I32, offset: address.offset & !3, ..address };
            let shift = b.constant(Type::I32, u64::from(address.offset % 4 * 8));
            return Field { word, shift, mask };
        }
        let mut byte = address.index;
        if address.stride > 1 {
            byte = b.binary_with(Binary::Mul, byte, address.stride.into());
        }
        if address.offset > 0 {
            byte = b.binary_with(Binary::Add, byte, address.offset.into());
        }
        let index = b.binary_with(Binary::ShrU, byte, 2);
        if b.ty(byte) == Type::I64 {
            byte = b.convert(Convert::Truncate, byte, Type::I32);
        }
        // A shift takes its amount modulo 32, which drops the word's own position.
        let shift = b.binary_with(Binary::Shl, byte, 3);
        Field { word: Address::element(address.memory, Cell::I32, index), shift, mask }
    }

    fn extract(&self, b: &mut Builder, word: Value) -> Value {
        let shifted = b.binary(Binary::ShrU, word, self.shift);
        b.binary_with(Binary::And, shifted, self.mask)
    }

    /// The bits of `word` that must change for the field to hold `value`.
    fn flips(&self, b: &mut Builder, word: Value, value: Value) -> Value {
        let shifted = b.binary(Binary::ShrU, word, self.shift);
        let difference = b.binary(Binary::Xor, shifted, value);
        let difference = b.binary_with(Binary::And, difference, self.mask);
        b.binary(Binary::Shl, difference, self.shift)
    }

    /// Stores in one step, so that of two racing values one survives whole.
    fn exchange(&self, b: &mut Builder, seen: Value, value: Value) {
        b.repeat(vec![seen], &[], |b, label, params| {
            let flips = self.flips(b, params[0], value);
            let wanted = b.binary(Binary::Xor, params[0], flips);
            let found = b.atomic(AtomicOp::CompareExchange(params[0]), self.word, wanted);
            let done = b.compare(Compare::Eq, found, params[0]);
            b.if_then(done, |_| Exit::Break(label, Vec::new()));
            Exit::Continue(label, vec![found])
        });
    }
}
