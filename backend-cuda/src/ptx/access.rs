//! Loads, stores and atomics.

use super::function::FunctionEmitter;
use super::registers::Operand;
use anykern_core::ir::{
    Access, Address, AtomicOp, Binary, Cell, Convert, MemoryId, Op, Space, Type, Value,
};

/// An [`Address`] as `base + index × stride + displacement`, where the index has lost any constant
/// term, so that neighbouring accesses share one register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Row {
    pub(super) memory: MemoryId,
    pub(super) index: Value,
    pub(super) stride: u32,
}

impl<'a> FunctionEmitter<'a> {
    pub(super) fn load(&mut self, address: &Address, results: &[Value]) {
        let integer = address.cell.ty().is_integer();
        let space = match self.space(address.memory) {
            Space::Global { access: Access::Read, .. } | Space::Constant { .. } => "global.nc",
            Space::Global { access: Access::Racy, .. } if integer => "volatile.global",
            Space::Shared { .. } if integer => "volatile.shared",
            space => space_name(space),
        };
        let (place, shape) = (self.place(address), shape(address.cell, results.len()));
        let registers: Vec<_> = results.iter().map(|&result| self.operand(result)).collect();
        if address.cell == Cell::Bool {
            let word = self.compute(Type::I32, format_args!("ld.{space}.{shape}"), &[&place]);
            put!(self, "setp.ne.u32 {}, {word}, 0", registers[0]);
        } else {
            put!(self, "ld.{space}.{shape} {}, {place}", vector(&registers));
        }
    }

    pub(super) fn store(&mut self, address: &Address, values: &[Value]) {
        let space = space_name(self.space(address.memory));
        let (place, shape) = (self.place(address), shape(address.cell, values.len()));
        let registers: Vec<_> = values.iter().map(|&value| self.storable(value).1).collect();
        put!(self, "st.{space}.{shape} {place}, {}", vector(&registers));
    }

    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        address: &Address,
        operand: Value,
        result: Value,
    ) {
        let (space, bits) = (space_name(self.space(address.memory)), address.cell.size() * 8);
        let (place, operand, to) =
            (self.place(address), self.operand(operand), self.operand(result));
        let name = match op {
            AtomicOp::Load => return put!(self, "ld.volatile.{space}.b{bits} {to}, {place}"),
            AtomicOp::CompareExchange(expected) => {
                let expected = self.operand(expected);
                return put!(self, "atom.{space}.cas.b{bits} {to}, {place}, {expected}, {operand}");
            }
            AtomicOp::AddFloat => {
                // An immediate would be read as a number, not as a float's bits.
                let operand =
                    self.compute(address.cell.ty(), format_args!("mov.b{bits}"), &[&operand]);
                return put!(self, "atom.{space}.add.f{bits} {to}, {place}, {operand}");
            }
            AtomicOp::Swap => "exch.b",
            AtomicOp::Add => "add.u",
            AtomicOp::And => "and.b",
            AtomicOp::Or => "or.b",
            AtomicOp::Xor => "xor.b",
            AtomicOp::MinU => "min.u",
            AtomicOp::MinS => "min.s",
            AtomicOp::MaxU => "max.u",
            AtomicOp::MaxS => "max.s",
        };
        put!(self, "atom.{space}.{name}{bits} {to}, {place}, {operand}");
    }

    pub(super) fn space(&self, memory: MemoryId) -> &'a Space {
        &self.layout.module.memory(memory).space
    }

    /// The register with the start of a memory, or of the frame that holds it.
    pub(super) fn base(&self, memory: MemoryId) -> String {
        match self.space(memory) {
            Space::Private { .. } => "%frame".to_owned(),
            _ => format!("%{}", self.layout.memory_name(memory)),
        }
    }

    /// Computes an address, and gives it in brackets.
    fn place(&mut self, address: &Address) -> String {
        let (row, mut displacement) = self.split(address);
        let base = self.base(row.memory);
        let stride = row.stride.to_string();
        let register: Operand = if let Some(index) = self.function.as_constant(row.index) {
            displacement = displacement.wrapping_add(index.wrapping_mul(row.stride.into()) as i64);
            base.into()
        } else if matches!(self.space(row.memory), Space::Shared { .. }) {
            let index = self.low_word(row.index);
            self.compute(Type::I32, "mad.lo.u32", &[&index, &stride, &base])
        } else if let Some(stepped) = self.stepped_address(row) {
            stepped
        } else {
            let index = match self.definition(row.index) {
                Some(Op::Convert(Convert::ZeroExtend, narrow))
                    if self.function.ty(narrow) == Type::I32 =>
                {
                    narrow
                }
                _ => row.index,
            };
            let wide = self.function.ty(index) == Type::I64;
            let (name, index) =
                (if wide { "mad.lo.u64" } else { "mad.wide.u32" }, self.operand(index));
            self.compute(Type::I64, name, &[&index, &stride, &base])
        };
        match displacement {
            0 => format!("[{register}]"),
            _ if matches!(self.space(row.memory), Space::Shared { .. }) => {
                format!("[{register}+{}]", displacement as i32)
            }
            _ if i32::try_from(displacement).is_ok() => format!("[{register}+{displacement}]"),
            _ => {
                let far =
                    self.compute(Type::I64, "add.s64", &[&register, &displacement.to_string()]);
                format!("[{far}]")
            }
        }
    }

    /// Takes the constant term out of an address in global memory. Only a 64-bit index wraps as
    /// the address does.
    pub(super) fn split(&self, address: &Address) -> (Row, i64) {
        /// How far to look, so that long chains of sums cost linear time.
        const MAX_TERMS: usize = 8;

        let Address { memory, mut index, stride, .. } = *address;
        let mut elements = 0u64;
        if matches!(self.space(memory), Space::Global { .. })
            && self.function.ty(index) == Type::I64
        {
            for _ in 0..MAX_TERMS {
                let Some(Op::Binary(op, a, b)) = self.definition(index) else { break };
                (index, elements) =
                    match (op, self.function.as_constant(a), self.function.as_constant(b)) {
                        (Binary::Add, _, Some(term)) => (a, elements.wrapping_add(term)),
                        (Binary::Add, Some(term), _) => (b, elements.wrapping_add(term)),
                        (Binary::Sub, _, Some(term)) => (a, elements.wrapping_sub(term)),
                        _ => break,
                    };
            }
        }
        let offset = self.layout.frame_offsets[memory.index()] + u64::from(address.offset);
        let displacement = elements.wrapping_mul(stride.into()).wrapping_add(offset);
        (Row { memory, index, stride }, displacement as i64)
    }
}

fn space_name(space: &Space) -> &'static str {
    match space {
        Space::Global { .. } | Space::Constant { .. } => "global",
        Space::Shared { .. } => "shared",
        Space::Private { .. } => "local",
    }
}

/// The suffix of an access to `count` cells.
fn shape(cell: Cell, count: usize) -> String {
    let ty = match cell {
        Cell::U8 => "u8",
        Cell::U16 => "u16",
        Cell::Bool | Cell::I32 => "b32",
        Cell::I64 => "b64",
        Cell::F32 => "f32",
        Cell::F64 => "f64",
    };
    if count == 1 { ty.to_owned() } else { format!("v{count}.{ty}") }
}

fn vector(registers: &[Operand]) -> String {
    match registers {
        [one] => one.to_string(),
        many => format!("{{{}}}", many.join(", ")),
    }
}
