//! Calls of `#[host]` functions, through a [`Request`] in the gang's frame.

use super::{Layout, Vectoriser};
use crate::host::Request;
use crate::machine::{Src, Target};
use crate::task;
use anykern_core::ir::{Cell, HostId, Type, Value};
use std::mem::offset_of;

impl<T: Target> Vectoriser<'_, T> {
    pub(super) fn call_host(&mut self, function: HostId, args: &[Value], results: &[Value]) {
        let (request, lanes) = (self.layout.host_request(), self.gang.lanes);
        let row =
            |nth: usize| request.plus((size_of::<Request>() + nth * 4 * lanes as usize) as i32);
        for (nth, &arg) in args.iter().enumerate() {
            let val = self.get(arg);
            self.spill(row(nth), &val);
        }
        let fields = [
            (offset_of!(Request, function), Src::Imm(function.0.into())),
            (offset_of!(Request, lanes), Src::Imm(lanes.into())),
            (offset_of!(Request, active), self.active_bits()),
            (offset_of!(Request, failed), Layout::task_word(self.t, task::HOST + 1)),
        ];
        for (offset, value) in fields {
            self.t.store_scalar(Cell::I64, request.plus(offset as i32), value);
        }
        let entry = Layout::task_word(self.t, task::HOST);
        self.t.call_native(entry, request.offset);
        for (nth, &result) in results.iter().enumerate() {
            let val = self.reload(row(nth), Type::I32);
            self.set(result, val);
        }
    }
}
