//! Loads and stores of whole values.

use super::storage::{NodeId, Shape};
use super::value::{Global, Kind, Len, Place, Scalar, Value};
use super::{Lowered, Lowering, UNREACHABLE};
use crate::ir::{self, Access, Address, Cell, Compare, MemoryId, Space, Type};
use crate::types::{Primitive, Structure};
use std::rc::Rc;

impl Global {
    pub(super) fn address(&self, ty: Primitive) -> Address {
        let Global { memory, index, stride, offset, .. } = *self;
        Address { memory, cell: ty.cell(), index, stride, offset }
    }
}

impl Lowering {
    /// The value in a place, as it is now.
    pub(super) fn load(&mut self, place: &Place) -> Lowered {
        if let Place::Value(value) = place {
            return Ok(value.clone());
        }
        let value = self.peek(place)?;
        self.snapshot(&value)
    }

    /// Copies the arrays in a value out of memory that may change.
    fn snapshot(&mut self, value: &Value) -> Lowered {
        let Value::Array(first, _) = value else {
            return value.with_fields(|field| self.snapshot(field));
        };
        let is_constant = match &**first {
            Place::Local(node, _) => self.nodes[*node].frozen,
            Place::Global(global) => {
                matches!(
                    self.module.memory(global.memory).space,
                    Space::Global { access: Access::Read, .. }
                )
            }
            _ => true,
        };
        if is_constant {
            return Ok(value.clone());
        }
        let node = self.nodes.variable("copy");
        self.initialise(node, |this, place| this.store(place, value))?;
        self.freeze(node)
    }

    /// The value in a place, whose arrays stay where they are. It must be used before any store.
    pub(super) fn peek(&mut self, place: &Place) -> Lowered {
        match place {
            Place::Value(value) => Ok(value.clone()),
            Place::Local(node, index) => self.peek_local(*node, *index),
            Place::Global(global) => self.peek_global(global),
            Place::Run(first, Len::Fixed(len)) => Ok(Value::Array(first.clone(), *len)),
            // A slice is no value. What takes one by value looks through references.
            Place::Run(..) => Ok(Value::reference(place.clone())),
            Place::OneOf(..) => self.each(place, &Self::peek),
        }
    }

    fn peek_array(&mut self, place: &Place) -> Lowered {
        match self.run(place)? {
            (first, Len::Fixed(len)) => Ok(Value::Array(Rc::new(first), len)),
            _ => self.mismatch("an array"),
        }
    }

    fn peek_local(&mut self, node: NodeId, index: ir::Value) -> Lowered {
        let all = |this: &mut Self, fields: &[NodeId]| -> Lowered<Rc<[Value]>> {
            fields.iter().map(|&field| this.peek_local(field, index)).collect()
        };
        Ok(match self.nodes.read(node) {
            Shape::Empty => return Err(UNREACHABLE),
            Shape::Scalar(ty, memory) => {
                Value::scalar(ty, self.read_column(memory, index, ty.ty()))
            }
            Shape::Record(kind, fields) => Value::Record(kind, all(self, &fields)?),
            Shape::Enum(adt, tag, variants) => {
                let tag = self.read_column(tag, index, Type::I32);
                let variants =
                    variants.iter().map(|v| v.as_ref().map(|fields| all(self, fields)).transpose());
                Value::Enum(adt, tag, variants.collect::<Lowered<_>>()?)
            }
            Shape::Array(..) => self.peek_array(&Place::Local(node, index))?,
            Shape::Ref(selector, referents) => {
                let mut places = Vec::new();
                for (number, (shape, columns)) in (0..).zip(&referents) {
                    let parts: Vec<_> = columns
                        .iter()
                        .map(|&(ty, memory)| self.read_column(memory, index, ty))
                        .collect();
                    let Value::Ref(place) = shape.filled(&parts) else {
                        unreachable!("the shape is a reference's")
                    };
                    places.push((number, Rc::unwrap_or_clone(place)));
                }
                Value::reference(match places.len() {
                    1 => places.remove(0).1,
                    _ => Place::OneOf(self.read_column(selector, index, Type::I32), places.into()),
                })
            }
        })
    }

    fn peek_global(&mut self, global: &Global) -> Lowered {
        let place = &Place::Global(global.clone());
        let all = |this: &mut Self, variant: usize, count: usize| -> Lowered<Rc<[Value]>> {
            (0..count)
                .map(|i| this.field(place, variant, i).and_then(|field| this.peek(&field)))
                .collect()
        };
        Ok(match &global.ty.structure {
            Structure::Primitive(ty) => Value::Scalar(self.read_global(global, *ty)),
            Structure::Array(..) => self.peek_array(place)?,
            Structure::Record(adt, fields) => {
                Value::Record(adt.map_or(Kind::Tuple, Kind::Struct), all(self, 0, fields.len())?)
            }
            Structure::Enum(adt, variants) => {
                let tag = self.read_global(global, Primitive::U32).ir;
                let variants = variants
                    .iter()
                    .enumerate()
                    .map(|(v, fields)| all(self, v, fields.len()).map(Some));
                Value::Enum(adt, tag, variants.collect::<Lowered<_>>()?)
            }
        })
    }

    pub(super) fn read_global(&mut self, global: &Global, ty: Primitive) -> Scalar {
        let cell = self.b.load(global.address(ty));
        self.decode_cell(ty, cell)
    }

    fn column_cell(&self, memory: MemoryId) -> Cell {
        match self.module.memory(memory).space {
            Space::Constant { cell, .. }
            | Space::Shared { cell, .. }
            | Space::Private { cell, .. } => cell,
            Space::Global { .. } => unreachable!("no node is in global memory"),
        }
    }

    pub(super) fn read_column(
        &mut self,
        memory: MemoryId,
        index: ir::Value,
        ty: Type,
    ) -> ir::Value {
        if let Space::Constant { values, .. } = &self.module.memory(memory).space
            && let Some(&bits) =
                self.b.function.as_constant(index).and_then(|i| values.get(i as usize))
        {
            return self.b.constant(ty, bits);
        }
        let cell = self.column_cell(memory);
        let value = self.b.load(Address::element(memory, cell, index));
        if cell.ty() == ty { value } else { self.decode_cell(Primitive::Bool, value).ir }
    }

    fn write_column(&mut self, memory: MemoryId, index: ir::Value, value: ir::Value) {
        let cell = self.column_cell(memory);
        let value = if cell.ty() == self.b.ty(value) {
            value
        } else {
            self.encode_cell(Scalar { ty: Primitive::Bool, ir: value })
        };
        self.b.store(Address::element(memory, cell, index), value);
    }

    pub(super) fn store(&mut self, place: &Place, value: &Value) -> Lowered<()> {
        match (place, value) {
            (Place::Local(node, index), _) => self.store_local(*node, *index, value),
            (Place::Global(_) | Place::Run(..), Value::Array(first, len)) => {
                self.copy(place, first, *len)
            }
            (Place::Global(global), _) => self.store_global(global, value),
            (Place::OneOf(..), _) => self
                .each(place, &|this, place| this.store(place, value).map(|()| Value::unit()))
                .map(drop),
            _ => self.reject("kernels cannot assign to this; make it a `let mut` of its own"),
        }
    }

    fn copy(&mut self, array: &Place, first: &Place, len: u32) -> Lowered<()> {
        let source = Place::Run(Rc::new(first.clone()), Len::Fixed(len));
        self.repeat(len, |this, i| {
            let (from, to) = (this.element(&source, i)?, this.element(array, i)?);
            let value = this.peek(&from)?;
            this.store(&to, &value)
        })
    }

    fn store_global(&mut self, global: &Global, value: &Value) -> Lowered<()> {
        let place = &Place::Global(global.clone());
        let all = |this: &mut Self, variant: usize, fields: &[Value]| {
            for (i, value) in fields.iter().enumerate() {
                let field = this.field(place, variant, i)?;
                this.store(&field, value)?;
            }
            Ok(Value::unit())
        };
        match (&global.ty.structure, value) {
            (Structure::Primitive(ty), Value::Scalar(scalar)) if *ty == scalar.ty => {
                let cell = self.encode_cell(*scalar);
                self.b.store(global.address(*ty), cell);
            }
            (Structure::Record(..), Value::Record(_, fields)) => _ = all(self, 0, fields)?,
            (Structure::Enum(..), Value::Enum(_, tag, variants)) => {
                self.b.store(global.address(Primitive::U32), *tag);
                for (variant, fields) in variants.iter().enumerate() {
                    let Some(fields) = fields.as_ref().filter(|fields| !fields.is_empty()) else {
                        continue;
                    };
                    let position = self.b.constant(Type::I32, variant as u64);
                    let is_it = self.compare(Compare::Eq, *tag, position);
                    self.branch(is_it, |this| all(this, variant, fields), |_| Ok(Value::unit()))?;
                }
            }
            _ => return self.mismatch("a value of the array's type"),
        }
        Ok(())
    }

    /// Gives an empty node the outermost layer of a value's shape.
    fn shape_like(&mut self, node: NodeId, value: &Value) -> Lowered<()> {
        self.nodes[node].shape = match value {
            Value::Scalar(scalar) => Shape::Scalar(scalar.ty, self.column(node, scalar.ty.ty())),
            Value::Record(kind, fields) => {
                Shape::Record(kind.clone(), self.nodes.fields(node, fields.len()))
            }
            Value::Enum(adt, _, variants) => {
                Shape::Enum(adt, self.column(node, Type::I32), vec![None; variants.len()])
            }
            Value::Ref(_) => Shape::Ref(self.column(node, Type::I32), Vec::new()),
            Value::Array(_, len) => return self.shape_as_array(node, *len),
        };
        Ok(())
    }

    fn store_local(&mut self, node: NodeId, index: ir::Value, value: &Value) -> Lowered<()> {
        if self.nodes[node].frozen {
            return self.reject("kernels cannot assign to this; make it a `let mut` of its own");
        }
        if self.nodes.write(node) {
            return self.reject(super::closure::NEEDS_MOVE);
        }
        if let Shape::Empty = self.nodes[node].shape {
            self.shape_like(node, value)?;
            self.nodes.widened(node, 0);
        }
        let all = |this: &mut Self, nodes: &[NodeId], values: &[Value]| {
            nodes
                .iter()
                .zip(values)
                .try_for_each(|(&node, value)| this.store_local(node, index, value))
        };
        match (self.nodes[node].shape.clone(), value) {
            (Shape::Scalar(ty, memory), Value::Scalar(scalar)) if ty == scalar.ty => {
                self.write_column(memory, index, scalar.ir)
            }
            (Shape::Record(kind, nodes), Value::Record(other, fields))
                if kind == *other && nodes.len() == fields.len() =>
            {
                all(self, &nodes, fields)?;
            }
            (Shape::Array(_, len), Value::Array(first, other)) if len == *other => {
                self.copy(&Place::Local(node, index), first, len)?
            }
            (Shape::Enum(adt, memory, mut known), Value::Enum(other, tag, variants))
                if adt == *other =>
            {
                self.write_column(memory, index, *tag);
                for (variant, fields) in variants.iter().enumerate() {
                    let Some(fields) = fields else { continue };
                    if known[variant].is_none() {
                        known[variant] = Some(self.nodes.fields(node, fields.len()));
                        self.nodes[node].shape = Shape::Enum(adt, memory, known.clone());
                        self.nodes.widened(node, 0);
                    }
                    all(self, known[variant].as_deref().unwrap_or_default(), fields)?;
                }
            }
            (Shape::Ref(..), Value::Ref(place)) => {
                self.each(place, &|this, place| Ok(this.store_reference(node, index, place)))?;
            }
            (Shape::Record(Kind::Closure(..) | Kind::Function(_), _), _) => {
                return self.reject("kernels cannot choose between functions at run time; call each in its own branch");
            }
            _ => return self.mismatch("values of one type"),
        }
        Ok(())
    }

    fn store_reference(&mut self, node: NodeId, index: ir::Value, place: &Place) -> Value {
        let (shape, parts) = Value::reference(place.clone()).split();
        let Shape::Ref(selector, mut referents) = self.nodes[node].shape.clone() else {
            unreachable!("the caller looked")
        };
        let number = referents.iter().position(|(known, _)| *known == shape).unwrap_or_else(|| {
            // A reference to a variable of a loop cannot reach that loop's next iteration.
            let mut since = 0;
            shape.nodes(&mut |referent| since = since.max(self.nodes[referent].born));
            let types: Vec<_> = parts.iter().map(|&part| self.b.ty(part)).collect();
            referents
                .push((shape, types.into_iter().map(|ty| (ty, self.column(node, ty))).collect()));
            self.nodes[node].shape = Shape::Ref(selector, referents.clone());
            self.nodes.widened(node, since);
            referents.len() - 1
        });
        for (&(_, memory), part) in referents[number].1.iter().zip(parts) {
            self.write_column(memory, index, part);
        }
        let number = self.b.constant(Type::I32, number as u64);
        self.write_column(selector, index, number);
        Value::unit()
    }
}
