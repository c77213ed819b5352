//! Shared memory, barriers and collectives.

use super::call::Resolved;
use super::expr::Use;
use super::storage::{MAX_ELEMENTS, NodeId, Shape};
use super::value::{Kind, Scalar, Value};
use super::{Lowered, Lowering, atomic};
use crate::front::Given;
use crate::ir::{Builder, Cell, Inst, MemoryId, Space, Type};
use crate::kernel::{Collective, Input};
use crate::lang::ATOMIC;
use crate::types::{DataType, Field, Primitive, Structure};
use anykern_syntax::{Expr, ExprKind, Pattern};
use std::rc::Rc;

pub(super) const SHARED_NEEDS_A_LET: &str =
    "shared memory needs a variable of its own: write `let name = t.shared::<T>();`";

impl Lowering {
    /// Lowers `let name = t.shared();`, and says whether it was that.
    pub(super) fn declare_shared(&mut self, pattern: &Pattern, init: &Expr) -> Lowered<bool> {
        let ExprKind::Method { name, receiver, site, .. } = &init.kind else { return Ok(false) };
        let (Pattern::Bind { local, by_ref: None, inner: None }, "shared") = (pattern, &name[..])
        else {
            return Ok(false);
        };
        let Resolved::Builtin(Given::Shared(ty)) = self.resolve(&self.function(name, *site)) else {
            return Ok(false);
        };
        self.on_line(init.at, |this| {
            if !this.callees.is_outermost() || this.nodes.is_in_loop() {
                return this.reject(
                    "`shared` must stand in the kernel's own body, outside loops and closures; \
                     declare it there, and pass a reference",
                );
            }
            this.place(receiver, Use::Read)?;
            let name = this.frame.instance.tree.locals[*local as usize].name.clone();
            let node = this.shared_node(&name, &ty, 1)?;
            let place = this.whole(node);
            this.frame.locals.insert(*local, place);
            Ok(true)
        })
    }

    /// A node with `count` instances of a type.
    fn shared_node(&mut self, name: &str, ty: &DataType, count: u32) -> Lowered<NodeId> {
        let all = |this: &mut Self, fields: &[Field]| -> Lowered<Rc<[NodeId]>> {
            fields.iter().map(|field| this.shared_node(name, &field.ty, count)).collect()
        };
        let shape = match &ty.structure {
            &Structure::Primitive(ty) => {
                Shape::Scalar(ty, self.shared_column(name, Cell::of(ty.cell().ty()), count))
            }
            Structure::Record(Some(adt), fields)
                if **adt == ATOMIC
                    && let Structure::Primitive(ty) = fields[0].ty.structure =>
            {
                let bits = Shape::Scalar(ty, self.shared_column(name, atomic::cell(ty), count));
                Shape::Record(Kind::Struct(adt), Rc::new([self.nodes.shared(bits)]))
            }
            Structure::Record(adt, fields) => {
                Shape::Record(adt.map_or(Kind::Tuple, Kind::Struct), all(self, fields)?)
            }
            Structure::Enum(adt, variants) => {
                let variants = variants.iter().map(|fields| all(self, fields).map(Some));
                let variants = variants.collect::<Lowered<_>>()?;
                Shape::Enum(adt, self.shared_column(name, Cell::I32, count), variants)
            }
            Structure::Array(element, len) => {
                let len = self.array_len(*len)?;
                let count = self.array_len(count.saturating_mul(len).min(MAX_ELEMENTS + 1) as _)?;
                Shape::Array(self.shared_node(name, element, count)?, len)
            }
        };
        Ok(self.nodes.shared(shape))
    }

    fn shared_column(&mut self, name: &str, cell: Cell, count: u32) -> MemoryId {
        self.module.add_memory(name, Space::Shared { cell, len: count.max(1) })
    }

    pub(super) fn group_method(&mut self, name: &str, args: &[Value]) -> Lowered<Option<Value>> {
        let (collective, value) = match (name, args) {
            ("barrier", []) => {
                self.b.push(Inst::Barrier);
                return Ok(Some(Value::unit()));
            }
            ("sum", [value]) => (Collective::Sum, value),
            ("min" | "all", [value]) => (Collective::Min, value),
            ("max" | "any", [value]) => (Collective::Max, value),
            ("inclusive_scan", [value]) => (Collective::InclusiveScan, value),
            ("exclusive_scan", [value]) => (Collective::ExclusiveScan, value),
            ("broadcast", [value]) => (Collective::Broadcast, value),
            _ => return Ok(None),
        };
        self.collective(collective, value).map(Some)
    }

    /// Combines a value scalar by scalar.
    fn collective(&mut self, how: Collective, value: &Value) -> Lowered {
        let adds = !matches!(how, Collective::Min | Collective::Max | Collective::Broadcast);
        match *value {
            Value::Scalar(scalar) if !adds || scalar.ty != Primitive::Bool => {
                Ok(Value::Scalar(self.call_collective(how, scalar)))
            }
            Value::Record(..) => value.with_fields(|field| self.collective(how, field)),
            Value::Array(_, len) => {
                let elements = self.elements(value, len)?;
                self.array_of(len, |this, i| this.collective(how, &elements[i as usize]))
            }
            Value::Enum(adt, tag, _) if how == Collective::Broadcast => {
                let tag = self.call_collective(how, Scalar { ty: Primitive::U32, ir: tag }).ir;
                match value.with_fields(|field| self.collective(how, field))? {
                    Value::Enum(_, _, variants) => Ok(Value::Enum(adt, tag, variants)),
                    _ => unreachable!("only the fields were replaced"),
                }
            }
            _ => self.reject("a group combines numbers, and arrays, tuples and structs of them"),
        }
    }

    fn call_collective(&mut self, how: Collective, Scalar { ty, ir }: Scalar) -> Scalar {
        let known = self.collectives.iter().find(|known| (known.1, known.2) == (how, ty));
        let id = known.map(|known| known.0).unwrap_or_else(|| {
            // The mapping replaces this body.
            let mut b = Builder::new(format!("{how:?}"));
            let (_, value) = (b.param(Type::I64), b.param(ty.ty()));
            let id = self.module.add_function(b.finish_returning(vec![value]));
            self.collectives.push((id, how, ty));
            id
        });
        let local = self.input(Input::LocalIndex, Type::I64);
        Scalar { ty, ir: self.b.call(id, vec![local, ir], &[ty.ty()])[0] }
    }
}
