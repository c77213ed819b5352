//! `println!` and its kind, as ordinary code that appends records to the [log](crate::printing).

use super::message::Draft;
use super::value::{Scalar, Value};
use super::{Lowered, Lowering};
use crate::ir::{
    self, Access, Address, AtomicOp, Binary, Cell, Compare, Convert, Exit, MemoryId, Space, Type,
    Unary,
};
use crate::kernel::{Input, Parameter};
use crate::mapping::ExtraBinding;
use crate::printing::{self, CAPACITY, FIRST_TIER_BITS, Stream, TIER_WORDS, TIERS};
use crate::types::Primitive;
use anykern_syntax::Message;

#[derive(Default)]
pub(super) struct Log {
    binding: u32,
    /// A kernel that does not print has none.
    memory: Option<MemoryId>,
}

impl Log {
    /// Places it after these arguments.
    pub(super) fn follow(&mut self, arguments: &[Parameter]) {
        self.binding = arguments.len() as u32 + ExtraBinding::Log as u32;
    }
}

impl Lowering {
    pub(super) fn print(&mut self, to_stderr: bool, message: &Message) -> Lowered {
        let stream = if to_stderr { Stream::Err } else { Stream::Out };
        let mut draft = self.draft(message, Some(stream))?;
        self.flush(&mut draft);
        Ok(Value::unit())
    }

    /// Prints what a draft has so far.
    pub(super) fn flush(&mut self, draft: &mut Draft) {
        let Some(stream) = draft.stream.filter(|_| draft.text != [""]) else { return };
        let draft = std::mem::replace(draft, Draft::new(Some(stream)));
        let thread = Scalar { ty: Primitive::U64, ir: self.input(Input::Index, Type::I64) };
        let numbers = [&[thread], &draft.values[..]].concat();
        let mark = printing::mark(self.site_of(draft), stream);
        let mut words = vec![self.b.constant(Type::I32, mark.into())];
        for number in numbers {
            let cell = self.encode_cell(number);
            words.extend(self.words(cell));
        }
        let tier = self.tier(thread.ir);
        self.append(tier, &words);
    }

    /// The bits of a cell, the low word first.
    pub(super) fn words(&mut self, cell: ir::Value) -> Vec<ir::Value> {
        let bits = match self.b.ty(cell) {
            Type::F32 => self.convert(Convert::Bitcast, cell, Type::I32),
            Type::F64 => self.convert(Convert::Bitcast, cell, Type::I64),
            _ => cell,
        };
        if self.b.ty(bits) == Type::I32 {
            return vec![bits];
        }
        let high = self.binary_with(Binary::ShrU, bits, 32);
        [bits, high].map(|half| self.convert(Convert::Truncate, half, Type::I32)).into()
    }

    /// What [`printing::tier`] gives, as `I32`.
    fn tier(&mut self, thread: ir::Value) -> ir::Value {
        let high = self.binary_with(Binary::ShrU, thread, FIRST_TIER_BITS.into());
        let most = self.index_constant(1 << (TIERS - 2));
        let is_below = self.compare(Compare::LtU, high, most);
        let high = self.b.select(is_below, high, most);
        let high = self.convert(Convert::Truncate, high, Type::I32);
        let (width, zeros) =
            (self.b.constant(Type::I32, 32), self.unary(Unary::LeadingZeros, high));
        self.binary(Binary::Sub, width, zeros)
    }

    fn append(&mut self, tier: ir::Value, words: &[ir::Value]) {
        let space = Space::Global { binding: self.log.binding, access: Access::Racy };
        let memory = *self.log.memory.get_or_insert_with(|| self.module.add_memory("log", space));
        let (b, len) = (&mut self.b, words.len() as u64);
        let counter = Address::element(memory, Cell::I32, tier);
        let (zero, size) = (b.constant(Type::I32, 0), b.constant(Type::I32, len));
        // Threads only look at a counter that has passed the end, so it never wraps.
        let seen = b.atomic(AtomicOp::Load, counter, zero);
        let is_open = b.compare_with(Compare::LeU, seen, CAPACITY.into());
        b.if_then(is_open, |b| {
            let used = b.atomic(AtomicOp::Add, counter, size);
            let start = b.binary_with(Binary::Mul, tier, TIER_WORDS.into());
            let index = b.binary(Binary::Add, start, used);
            let word = |nth| Address { index, offset: 4 * (TIERS + nth), ..counter };
            let fits = b.compare_with(Compare::LeU, used, u64::from(CAPACITY) - len);
            let write = |b: &mut ir::Builder| {
                (0..).zip(words).for_each(|(nth, &value)| b.store(word(nth), value));
                Exit::Yield(Vec::new())
            };
            b.if_else(fits, &[], write, |b| {
                let is_first = b.compare_with(Compare::LeU, used, CAPACITY.into());
                b.if_then(is_first, |b| {
                    b.store(word(0), zero);
                    Exit::Yield(Vec::new())
                });
                Exit::Yield(Vec::new())
            });
            Exit::Yield(Vec::new())
        });
    }
}
