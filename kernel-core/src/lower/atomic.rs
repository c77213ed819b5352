//! Atomics, in arguments and in shared memory. Those of floats work on the bits.

use super::storage::Shape;
use super::value::{Place, Scalar, Value};
use super::{Lowered, Lowering};
use crate::ir::{self, Address, AtomicOp, Cell, Compare, Convert, Space, Type};
use crate::types::{Primitive, Structure};

/// The cell that holds the bits of an atomic.
pub(super) fn cell(ty: Primitive) -> Cell {
    if ty.bits() == 64 { Cell::I64 } else { Cell::I32 }
}

impl Lowering {
    pub(super) fn atomic_method(&mut self, name: &str, atomic: &Place, args: &[Value]) -> Lowered {
        self.each(atomic, &|this, atomic| this.on_one_atomic(name, atomic, args))
    }

    fn on_one_atomic(&mut self, name: &str, atomic: &Place, args: &[Value]) -> Lowered {
        let (ty, address) = self.atomic_address(atomic)?;
        let mut operands = Vec::new();
        for arg in args {
            let number = self.scalar(arg)?;
            operands.push(self.reinterpreted(number.ir, address.cell.ty()));
        }
        let op = match (name, ty.is_float(), ty.is_signed()) {
            ("load", ..) => AtomicOp::Load,
            ("swap", ..) => AtomicOp::Swap,
            ("try_swap", ..) => AtomicOp::CompareExchange(operands[0]),
            ("fetch_add", true, _) => AtomicOp::AddFloat,
            ("fetch_add", false, _) => AtomicOp::Add,
            ("fetch_min" | "fetch_max", true, _) => {
                let args = [&[Value::reference(atomic.clone())], args].concat();
                return self.builtin_method(&name.replace("fetch", "float"), args);
            }
            ("fetch_min", false, true) => AtomicOp::MinS,
            ("fetch_min", false, false) => AtomicOp::MinU,
            ("fetch_max", false, true) => AtomicOp::MaxS,
            ("fetch_max", false, false) => AtomicOp::MaxU,
            ("fetch_and", false, _) => AtomicOp::And,
            ("fetch_or", false, _) => AtomicOp::Or,
            ("fetch_xor", false, _) => AtomicOp::Xor,
            _ => return self.reject(format!("kernels do not have `{name}` for this atomic")),
        };
        let operand = operands.pop().unwrap_or_else(|| self.b.constant(address.cell.ty(), 0));
        let bits = self.b.atomic(op, address, operand);
        let before = Value::Scalar(Scalar { ty, ir: self.reinterpreted(bits, ty.ty()) });
        Ok(match op {
            AtomicOp::CompareExchange(expected) => {
                Value::tuple([before, Value::bool(self.compare(Compare::Eq, bits, expected))])
            }
            _ => before,
        })
    }

    fn reinterpreted(&mut self, value: ir::Value, ty: Type) -> ir::Value {
        if self.b.ty(value) == ty { value } else { self.convert(Convert::Bitcast, value, ty) }
    }

    fn atomic_address(&mut self, atomic: &Place) -> Lowered<(Primitive, Address)> {
        match self.field(atomic, 0, 0)? {
            Place::Global(global) if let Structure::Primitive(ty) = global.ty.structure => {
                Ok((ty, Address { cell: cell(ty), ..global.address(ty) }))
            }
            Place::Local(node, index)
                if let Shape::Scalar(ty, memory) = self.nodes[node].shape
                    && let Space::Shared { .. } = self.module.memory(memory).space =>
            {
                Ok((ty, Address::element(memory, cell(ty), index)))
            }
            _ => {
                self.reject("this `Atomic` has been moved out of shared memory; borrow it instead")
            }
        }
    }
}
