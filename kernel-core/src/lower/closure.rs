//! Closures: what they capture, and their calls.
//!
//! One without `move` borrows each variable here, where Rust may move it, or borrow only what a field
//! points to. That differs just when other code then assigns to what the closure uses, which Rust
//! forbids for a true borrow. So such an assignment is refused.

use super::place::Form;
use super::storage::{NodeId, Shape};
use super::value::{ById, Kind, Place, Value};
use super::{Frame, Lowered, Lowering, Stop};
use anykern_syntax::Closure;
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub(super) const NEEDS_MOVE: &str =
    "a closure uses a variable that is assigned while the closure exists; write `move` before it";

/// When each closure was last made, and when it was last made or called.
#[derive(Default)]
pub(super) struct Times(FxHashMap<*const Closure, (u32, u32)>);

impl Lowering {
    pub(super) fn closure(&mut self, closure: &Rc<Closure>) -> Lowered {
        let mut captured = Vec::new();
        for local in &closure.captures {
            let place =
                self.frame.locals.get(local).cloned().unwrap_or(Place::Value(Value::unit()));
            captured.push(if closure.by_move {
                self.load(&place)?
            } else if !closure.replaced.contains(local)
                && matches!(self.form(&place), Ok(Form::Ref))
            {
                // It may borrow only the referent, and then the variable is free to point elsewhere.
                Value::reference(Place::Value(self.load(&place)?))
            } else {
                Value::reference(place)
            });
        }
        let now = self.nodes.tick();
        self.closures.0.insert(Rc::as_ptr(closure), (now, now));
        let kind = Kind::Closure(ById(closure.clone()), ById(self.frame.instance.clone()));
        Ok(Value::Record(kind, captured.into()))
    }

    /// Calls the closure or the function in a place.
    pub(super) fn apply(&mut self, callee: Place, args: Vec<Value>) -> Lowered {
        let mut callee = self.strip(callee)?;
        let (closure, instance) = match self.form(&callee)? {
            Form::Record(Kind::Function(function), _) => return self.invoke(&function, args),
            Form::Record(Kind::Closure(closure, instance), _) => (closure.0, instance.0),
            _ => return self.mismatch("a function"),
        };
        // A closure that is called once may change what it owns, though it is not declared `mut`.
        if closure.by_move
            && closure.captures.iter().any(|&local| instance.tree.locals[local as usize].mutable)
        {
            callee = self.writable(callee)?;
        }
        let (mut frame, mut doubtful) = (Frame::new(instance), Vec::new());
        for (position, &local) in closure.captures.iter().enumerate() {
            let field = self.field(&callee, 0, position)?;
            let borrowed = if closure.by_move { None } else { self.referent(&field)? };
            if let Some(Place::Local(variable, _)) = borrowed
                && !frame.instance.is_library
            {
                doubtful.extend(self.doubtful_parts(variable));
            }
            frame.locals.insert(local, borrowed.unwrap_or(field));
        }
        self.watching(&closure, &doubtful, |this| {
            this.in_frame(frame, None, |this| {
                this.bind_arguments(&closure.params, args)?;
                this.expr(&closure.body)
            })
        })
    }

    /// The nodes that hold a variable's value, unless it is only numbers, which Rust does borrow.
    fn doubtful_parts(&self, variable: NodeId) -> Vec<NodeId> {
        let mut parts = self.nodes.tree(variable);
        let shape = |id: &NodeId| &self.nodes[*id].shape;
        let is_plain = |id| {
            matches!(
                shape(id),
                Shape::Scalar(..) | Shape::Array(..) | Shape::Record(Kind::Tuple, _)
            )
        };
        if parts.iter().all(is_plain) {
            return Vec::new();
        }
        parts.retain(|id| !matches!(shape(id), Shape::Array(..) | Shape::Record(..)));
        parts
    }

    /// Runs a call of a closure, and refuses it if it uses one of `parts` that others assign to.
    fn watching(
        &mut self,
        closure: &Rc<Closure>,
        parts: &[NodeId],
        call: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        if parts.is_empty() {
            return call(self);
        }
        let (made, last) = self.closures.0[&Rc::as_ptr(closure)];
        let assigned: Vec<bool> =
            parts.iter().map(|&id| self.nodes[id].written_at >= last).collect();
        parts.iter().for_each(|&id| self.nodes[id].lent_in = None);
        let start = self.nodes.tick();
        let result = call(self);
        for (&id, assigned) in parts.iter().zip(assigned) {
            if !self.nodes[id].is_used_since(start) {
                continue;
            }
            if assigned && !matches!(result, Err(Stop::Reject(..))) {
                return self.reject(NEEDS_MOVE);
            }
            // What the rest of a loop assigns comes before the next iteration's call.
            self.nodes[id].lent_in = self.nodes.first_loop_since(made);
        }
        let end = self.nodes.tick();
        self.closures.0.insert(Rc::as_ptr(closure), (made, end));
        result
    }
}
