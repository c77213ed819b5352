//! Atomic operations, one lane at a time. Memory that only this core uses needs no lock, and shared
//! memory is always such, since a group stays on one core.

use super::value::{FALSE, TRUE};
use super::{Val, Vectoriser};
use crate::machine::{INTEGER, Place, Src, Target, Width};
use anykern_core::ir::{Address, AtomicOp, Binary, Cell, Compare, Space, Type, Value};

/// The arithmetic of an operation that has any.
fn arithmetic(op: AtomicOp) -> Option<Binary> {
    Some(match op {
        AtomicOp::Load | AtomicOp::Swap | AtomicOp::CompareExchange(_) => return None,
        AtomicOp::Add => Binary::Add,
        AtomicOp::AddFloat => return None,
        AtomicOp::And => Binary::And,
        AtomicOp::Or => Binary::Or,
        AtomicOp::Xor => Binary::Xor,
        AtomicOp::MinU => Binary::MinU,
        AtomicOp::MinS => Binary::MinS,
        AtomicOp::MaxU => Binary::MaxU,
        AtomicOp::MaxS => Binary::MaxS,
    })
}

impl<T: Target> Vectoriser<'_, T> {
    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        address: &Address,
        operand: Value,
        result: Value,
    ) {
        let (cell, ty) = (address.cell, address.cell.ty());
        if op == AtomicOp::Load {
            // An aligned element of a vector is read in one piece.
            self.load(&[(*address, result)]);
            let val = self.get(result);
            let val = self.in_shape(val, self.shapes.get(result));
            return self.set(result, val);
        }
        if Some(address.memory) == self.fault_records {
            // The first exit after this ends the launch, so no other lane may be left half way.
            let lane = self.first_active_lane();
            self.mask = self.only(lane);
        }
        let (index, operand) = (self.get(address.index), self.get(operand));
        let expected = match op {
            AtomicOp::CompareExchange(expected) => self.get(expected),
            _ => Val::integer(ty, 0),
        };
        let operands = [&index, &operand, &expected];
        let alone = match self.module.memory(address.memory).space {
            Space::Global { .. } if self.t.graph().is_cold() => FALSE,
            Space::Global { .. } => self.layout.mode(self.t, address.memory),
            _ => TRUE,
        };
        let arms = self.branch(alone, [false; 2]);
        let unlocked = |v: &mut Self| {
            vec![v.map_lanes(&operands, ty, |v, x| {
                let place = v.place(address, x[0]);
                let old = v.t.load_scalar(cell, place);
                let new = v.changed(op, cell, old, [x[1], x[2]]);
                v.t.store_scalar(cell, place, new);
                old
            })]
        };
        let locked = |v: &mut Self| match (index.as_uniform(), arithmetic(op)) {
            (Some(index), Some(_)) => vec![v.at_one_cell(op, address, index, &operand)],
            _ => vec![v.map_lanes(&operands, ty, |v, x| {
                let place = v.place(address, x[0]);
                v.locked(op, cell, place, [x[1], x[2]])
            })],
        };
        let val = self.either(arms, unlocked, locked).remove(0);
        self.set(result, val);
    }

    /// Combines the lanes' operands first, so that their cell is locked once.
    fn at_one_cell(&mut self, op: AtomicOp, address: &Address, index: Src, operand: &Val) -> Val {
        let (cell, ty, total) = (address.cell, operand.ty(), self.layout.serial_slot(1));
        let arithmetic = arithmetic(op).expect("the operands can be combined");
        self.t.store_scalar(cell, total, Src::Imm(identity(arithmetic, ty.mask())));
        let before = self.map_lanes(&[operand], ty, |v, x| {
            let old = v.t.load_scalar(cell, total);
            let new = v.t.scalar_binary(arithmetic, ty, old, x[0]);
            v.t.store_scalar(cell, total, new);
            old
        });
        let (place, total) = (self.place(address, index), self.t.load_scalar(cell, total));
        let old = self.locked(op, cell, place, [total, Src::Imm(0)]);
        self.binary(arithmetic, &before, &Val::uniform(ty, old))
    }

    /// What an operation leaves in a cell that held `old`.
    fn changed(
        &mut self,
        op: AtomicOp,
        cell: Cell,
        old: Src,
        [operand, expected]: [Src; 2],
    ) -> Src {
        match (arithmetic(op), op) {
            (Some(op), _) => self.t.scalar_binary(op, cell.ty(), old, operand),
            (_, AtomicOp::Swap) => operand,
            (_, AtomicOp::AddFloat) => {
                let ty = Width::of(cell.ty()).choose(Type::F32, Type::F64);
                let [a, b] = [old, operand].map(|bits| self.of_bits(ty, bits));
                let sum = self.binary(Binary::Add, &a, &b);
                self.bits_of(ty, sum.srcs()[0])
            }
            _ => {
                let same = self.t.scalar_compare(Compare::Eq, cell.ty(), old, expected);
                self.t.scalar_select(same, operand, old)
            }
        }
    }

    fn locked(&mut self, op: AtomicOp, cell: Cell, place: Place, operands: [Src; 2]) -> Src {
        let (ty, width) = (cell.ty(), Width::of(cell.ty()));
        if matches!(op, AtomicOp::Add | AtomicOp::Swap) {
            return self.t.atomic(op, width, place, operands[0]);
        }
        let first = self.t.load_scalar(cell, place);
        let header = self.t.graph().open_loop(vec![first]);
        let old = self.t.graph().param(INTEGER);
        let new = self.changed(op, cell, old, operands);
        // An operation that changes nothing was complete when the cell was read.
        let differs = self.t.scalar_compare(Compare::Ne, ty, new, old);
        let arms = self.branch(differs, [false; 2]);
        let exchange =
            |v: &mut Self| vec![Val::uniform(ty, v.t.compare_exchange(width, place, old, new))];
        let found = self.either(arms, exchange, |_| vec![Val::uniform(ty, old)])[0].srcs()[0];
        let lost = self.t.scalar_compare(Compare::Ne, ty, found, old);
        self.repeat_if(lost, header, vec![found]);
        found
    }
}

/// The operand with which an operation changes nothing, among integers with these bits.
fn identity(op: Binary, ones: u64) -> u64 {
    match op {
        Binary::And | Binary::MinU => ones,
        Binary::MinS => ones / 2,
        Binary::MaxS => ones / 2 + 1,
        _ => 0,
    }
}
