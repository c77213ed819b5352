//! Loads, stores and atomics.

use super::arithmetic::signed_name;
use super::function::FunctionEmitter;
use super::routines::vector_name;
use super::type_name;
use anykern_core::ir::{Access, Address, AtomicOp, Cell, Space, Type, Value};

impl FunctionEmitter<'_> {
    pub(super) fn load(&mut self, address: &Address, results: &[Value]) {
        let space = self.space(address.memory);
        let volatile = address.cell.ty().is_integer()
            && matches!(space, Space::Global { access: Access::Racy, .. } | Space::Shared { .. });
        let place = self.place(address, results.len(), volatile);
        match (results, space) {
            (&[result], Space::Constant { cell, .. }) if cell.ty().is_float() => {
                self.define(result, format_args!("as_{}({place})", type_name(cell.ty())));
            }
            (&[result], _) => self.define(result, place),
            _ => {
                let (ty, run) = (vector_name(address.cell, results.len()), self.fresh("run"));
                self.out.line(format_args!("{ty} {run} = {place};"));
                for (position, &result) in results.iter().enumerate() {
                    self.define(result, format_args!("{run}.s{position}"));
                }
            }
        }
    }

    pub(super) fn store(&mut self, address: &Address, values: &[Value]) {
        let place = self.place(address, values.len(), false);
        let values: Vec<_> = values.iter().map(|&value| self.operand(value)).collect();
        let ty = vector_name(address.cell, values.len());
        match values.as_slice() {
            [value] if address.cell.size() < 4 => {
                self.out.line(format_args!("{place} = ({ty}){value};"))
            }
            [value] => self.out.line(format_args!("{place} = {value};")),
            _ => self.out.line(format_args!("{place} = ({ty})({});", values.join(", "))),
        }
    }

    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        address: &Address,
        operand: Value,
        result: Value,
    ) {
        let (ty, mut operand) = (address.cell.ty(), self.operand(operand));
        let name = match op {
            AtomicOp::Load if self.layout.dialect.volatile_is_atomic => {
                let place = self.place(address, 1, true);
                return self.define(result, place);
            }
            AtomicOp::Load => {
                operand = super::literal(ty, 0);
                "or"
            }
            AtomicOp::CompareExchange(expected) => {
                operand = format!("{}, {operand}", self.operand(expected));
                "cmpxchg"
            }
            AtomicOp::AddFloat => unreachable!("the capabilities leave it out"),
            AtomicOp::Swap => "xchg",
            AtomicOp::Add => "add",
            AtomicOp::And => "and",
            AtomicOp::Or => "or",
            AtomicOp::Xor => "xor",
            AtomicOp::MinU | AtomicOp::MinS => "min",
            AtomicOp::MaxU | AtomicOp::MaxS => "max",
        };
        let pointee = match op {
            AtomicOp::MinS | AtomicOp::MaxS => {
                operand = format!("as_{}({operand})", signed_name(ty));
                signed_name(ty)
            }
            _ => type_name(ty),
        };
        let family = if address.cell == Cell::I64 { "atom" } else { "atomic" };
        let pointer = self.pointer(address, pointee, true);
        self.define(result, format_args!("{family}_{name}({pointer}, {operand})"));
    }

    /// The lvalue of `count` cells.
    fn place(&mut self, address: &Address, count: usize, volatile: bool) -> String {
        if !matches!(self.space(address.memory), Space::Global { .. }) && count == 1 && !volatile {
            return format!("{}[{}]", self.layout.name(address.memory), self.position(address));
        }
        let pointee = if self.layout.mixed[address.memory.index()] {
            self.routines.aliasing(address.cell, count)
        } else {
            vector_name(address.cell, count)
        };
        format!("*{}", self.pointer(address, &pointee, volatile))
    }

    fn pointer(&mut self, address: &Address, pointee: &str, volatile: bool) -> String {
        let (qualifiers, position) = (self.qualifiers(address.memory), self.position(address));
        let (volatile, name) =
            (if volatile { "volatile " } else { "" }, self.layout.name(address.memory));
        format!("({volatile}{qualifiers} {pointee} *)({name} + {position})")
    }

    /// How far an address is into its memory: in bytes if that is global, and otherwise in cells.
    fn position(&mut self, address: &Address) -> String {
        let (ty, unit) = match self.space(address.memory) {
            Space::Global { .. } => (self.layout.dialect.offset_type(), 1),
            _ => (Type::I32, address.cell.size()),
        };
        let mut text = self.operand(address.index);
        if self.function.ty(address.index) != ty {
            text = format!("({}){text}", type_name(ty));
        }
        if address.stride != unit {
            text += &format!(" * {}u", address.stride / unit);
        }
        if address.offset != 0 {
            text += &format!(" + {}u", address.offset / unit);
        }
        text
    }
}
