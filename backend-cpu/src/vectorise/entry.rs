//! What surrounds the body of a function: the loops over groups and gangs, barriers, and calls.
//!
//! Without barriers, a group's gangs run one after another in one frame. With them, each has a
//! frame of its own and runs all the groups, and at each barrier it lets the others catch up.

use super::{Ids, Layout, Val, Vectoriser};
use crate::analysis::{Goal, Shape};
use crate::machine::{Exit, INTEGER, Place, Src, Target, frame_header};
use crate::task;
use anykern_core::ir::{Binary, Compare, FunctionId, Type, Value};

const ZERO: Src = Src::Imm(0);
const ONE: Src = Src::Imm(1);

impl<T: Target> Vectoriser<'_, T> {
    /// Runs the task's groups, in row-major order.
    pub(super) fn entry(&mut self) {
        for (position, &param) in self.function.params.iter().enumerate() {
            let bits = Layout::task_word(self.t, task::PARAMS + position);
            let val = self.of_bits(self.function.ty(param), bits);
            self.set(param, val);
        }
        let words = [task::FIRST, task::FIRST + 1, task::FIRST + 2, task::COUNT];
        let start = words.map(|word| Layout::task_word(self.t, word));
        let header = self.t.graph().open_loop(start.into());
        let [x, y, z, left] = start.map(|_| self.t.graph().param(INTEGER));
        if !self.group([x, y, z]) {
            return;
        }

        let (mut next, mut carry) = (vec![x, y, z, left], ONE);
        for (axis, id) in next.iter_mut().enumerate().take(3) {
            *id = self.t.scalar_binary(Binary::Add, Type::I32, *id, carry);
            if axis < 2 {
                let extent = Layout::task_word(self.t, task::EXTENT + axis);
                carry = self.t.scalar_compare(Compare::Eq, Type::I32, *id, extent);
                *id = self.t.scalar_select(carry, ZERO, *id);
            }
        }
        next[3] = self.t.scalar_binary(Binary::Sub, Type::I64, left, ONE);
        let more = self.t.scalar_compare(Compare::Ne, Type::I64, next[3], ZERO);
        self.repeat_if(more, header, next);
    }

    /// This and the next tell whether the code can get to their end.
    fn group(&mut self, group: [Src; 3]) -> bool {
        let count = self.gang.per_group();
        if self.takes_turns {
            let gang = self.t.load_fixed(Place::at(Src::Frame, frame_header::GANG));
            // The next group will use the same shared memory.
            return self.gang(group, gang) && (self.barrier(), true).1;
        }
        if count == 1 {
            return self.gang(group, ZERO);
        }
        let header = self.t.graph().open_loop(vec![ZERO]);
        let gang = self.t.graph().param(INTEGER);
        let ends = self.gang(group, gang);
        if ends {
            let next = self.t.scalar_binary(Binary::Add, Type::I32, gang, ONE);
            let more = self.t.scalar_compare(Compare::LtU, Type::I32, next, Src::Imm(count.into()));
            self.repeat_if(more, header, vec![next]);
        }
        ends
    }

    fn gang(&mut self, group: [Src; 3], gang: Src) -> bool {
        let (shape, per_row) = (self.gang.group, self.gang.per_row());
        let gang = Val::uniform(Type::I32, gang);
        let (mut rest, column) = match per_row == self.gang.per_group() {
            true => (Val::integer(Type::I32, 0), gang),
            false => self.split(&gang, per_row),
        };
        let first = self.binary_with(Binary::Mul, &column, self.gang.lanes.into()).srcs()[0];
        let position = Val::Affine(Type::I32, first, 1);
        if !self.gang.row().is_multiple_of(self.gang.lanes) {
            let inside = self.compare(
                Compare::LtU,
                &position,
                &Val::integer(Type::I32, self.gang.row().into()),
            );
            self.mask = self.as_mask(&inside);
        }
        let mut x = position;
        if self.gang.packed {
            (rest, x) = self.split(&x, shape[0]);
        }
        let (z, y) = self.split(&rest, shape[1]);
        let mut local = [x, y, z];
        for axis in (0..3).filter(|&axis| shape[axis] == 1) {
            local[axis] = Val::integer(Type::I32, 0);
        }
        self.ids = Ids { group, local };
        self.body().is_some()
    }

    /// The quotient and the remainder.
    fn split(&mut self, val: &Val, divisor: u32) -> (Val, Val) {
        [Binary::DivU, Binary::RemU].map(|op| self.binary_with(op, val, divisor.into())).into()
    }

    fn body(&mut self) -> Option<Vec<Val>> {
        let (function, entered) = (self.function, self.mask.clone());
        self.open(
            Some(Goal::Return),
            function.results.iter().map(|&ty| (ty, Shape::Varying)).collect(),
        );
        self.block(&function.body, Goal::Return);
        self.close(Some(entered))
    }

    pub(super) fn barrier(&mut self) {
        if self.takes_turns {
            self.t.take_turns();
            self.copies.clear();
        }
    }

    pub(super) fn callee(&mut self, id: FunctionId) {
        let mask = self.reload(self.layout.mailbox(id, 0), Type::Bool);
        self.mask = self.as_mask(&mask);
        self.receive(id, &self.function.params);
        if let Some(results) = self.body() {
            self.send(id, &results);
            self.t.graph().exit(Exit::Return);
        }
    }

    pub(super) fn call(&mut self, id: FunctionId, args: &[Value], results: &[Value]) {
        self.spill(self.layout.mailbox(id, 0), &Val::Mask(self.mask.clone()));
        let args = self.get_all(args);
        self.send(id, &args);
        let position = self.functions.iter().position(|&function| function == id);
        self.t.call(position.expect("every callee is listed"));
        self.receive(id, results);
    }

    fn send(&mut self, id: FunctionId, vals: &[Val]) {
        (1..).zip(vals).for_each(|(slot, val)| self.spill(self.layout.mailbox(id, slot), val));
    }

    fn receive(&mut self, id: FunctionId, values: &[Value]) {
        for (slot, &value) in (1..).zip(values) {
            let val = self.reload(self.layout.mailbox(id, slot), self.function.ty(value));
            self.set(value, val);
        }
    }
}
