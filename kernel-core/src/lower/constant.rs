//! Literals and constants. A constant array is a table in constant memory.

use super::storage::{NodeId, Shape};
use super::value::{Kind, Place, Scalar, Value};
use super::{Lowered, Lowering};
use crate::front::{Adt, Datum};
use crate::ir::{Cell, MemoryId, Space, Type};
use crate::types::Primitive;
use anykern_syntax::Number;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The tables so far, both ways.
#[derive(Default)]
pub(super) struct Tables {
    nodes: FxHashMap<Rc<[Datum]>, NodeId>,
    contents: FxHashMap<NodeId, Rc<[Datum]>>,
}

fn fields(datum: &Datum) -> &[Datum] {
    match datum {
        Datum::Tuple(fields) | Datum::Adt(_, _, fields) | Datum::Array(fields) => fields,
        _ => &[],
    }
}

/// Whether a table can hold it.
fn is_plain(datum: &Datum) -> bool {
    !matches!(datum, Datum::Reference(_) | Datum::Opaque(_)) && fields(datum).iter().all(is_plain)
}

impl Lowering {
    pub(super) fn literal(&mut self, number: &Number, ty: Primitive) -> Lowered<Scalar> {
        let bits = match (number, ty) {
            (Number::Integer { value }, Primitive::F32) => Some((*value as f32).to_bits().into()),
            (Number::Integer { value }, Primitive::F64) => Some((*value as f64).to_bits()),
            (Number::Integer { value }, _) => Some(*value),
            (Number::Float { digits }, Primitive::F32) => {
                digits.parse::<f32>().ok().map(|x| x.to_bits().into())
            }
            (Number::Float { digits }, Primitive::F64) => digits.parse().ok().map(f64::to_bits),
            (Number::Float { .. }, _) => None,
        };
        let Some(bits) = bits else { return self.mismatch("an integer") };
        Ok(self.number(ty, bits))
    }

    /// A struct, or a variant of an enum.
    pub(super) fn variant(
        &mut self,
        adt: &'static Adt,
        position: usize,
        fields: Rc<[Value]>,
    ) -> Value {
        if !adt.is_enum {
            return Value::Record(Kind::Struct(adt), fields);
        }
        let variants = (0..adt.variants.len()).map(|v| (v == position).then(|| fields.clone()));
        Value::Enum(adt, self.b.constant(Type::I32, position as u64), variants.collect())
    }

    pub(super) fn datum(&mut self, datum: &Datum) -> Lowered {
        let all = |this: &mut Self| {
            fields(datum).iter().map(|field| this.datum(field)).collect::<Lowered<Rc<_>>>()
        };
        Ok(match datum {
            Datum::Primitive(ty, bits) => Value::Scalar(self.number(*ty, *bits)),
            Datum::Tuple(_) => Value::tuple(all(self)?),
            Datum::Adt(adt, position, _) => {
                let fields = all(self)?;
                self.variant(adt, *position, fields)
            }
            Datum::Reference(target) => Value::reference(Place::Value(self.datum(target)?)),
            Datum::Array(elements) if is_plain(datum) => self.table(elements)?,
            Datum::Array(elements) => self
                .array_of(self.array_len(elements.len())?, |this, i| {
                    this.datum(&elements[i as usize])
                })?,
            Datum::Opaque(name) => {
                return self.reject(format!("a `{name}` cannot be a constant in a kernel"));
            }
        })
    }

    /// The array with these elements.
    pub(super) fn array(&mut self, elements: &[Value]) -> Lowered {
        match elements.iter().map(|element| self.as_datum(element)).collect::<Option<Vec<_>>>() {
            Some(constants) => self.table(&constants),
            None => self
                .array_of(self.array_len(elements.len())?, |_, i| Ok(elements[i as usize].clone())),
        }
    }

    /// The elements of a short array.
    pub(super) fn elements(&mut self, array: &Value, len: u32) -> Lowered<Rc<[Value]>> {
        let array = Place::Value(array.clone());
        let element = |i: u32| {
            let index = self.index_constant(i.into());
            let place = self.element(&array, index)?;
            self.peek(&place)
        };
        (0..len).map(element).collect()
    }

    fn as_datum(&self, value: &Value) -> Option<Datum> {
        let all = |fields: &[Value]| {
            fields.iter().map(|field| self.as_datum(field)).collect::<Option<Vec<_>>>()
        };
        let constant = |part| self.b.function.as_constant(part);
        match value {
            Value::Scalar(scalar) => {
                Some(Datum::Primitive(scalar.ty, scalar.ty.extend(constant(scalar.ir)?)))
            }
            Value::Record(Kind::Tuple, fields) => all(fields).map(Datum::Tuple),
            Value::Record(Kind::Struct(adt), fields) => Some(Datum::Adt(adt, 0, all(fields)?)),
            Value::Enum(adt, tag, variants) => {
                let position = constant(*tag)? as usize;
                Some(Datum::Adt(adt, position, all(variants.get(position)?.as_ref()?)?))
            }
            Value::Array(first, len) => match &**first {
                Place::Local(node, start) => {
                    let rest = self.tables.contents.get(node)?.get(constant(*start)? as usize..)?;
                    Some(Datum::Array(rest.get(..*len as usize)?.to_vec()))
                }
                Place::Value(element) if *len <= 64 => {
                    Some(Datum::Array(vec![self.as_datum(element)?; *len as usize]))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn table(&mut self, elements: &[Datum]) -> Lowered {
        let len = self.array_len(elements.len())?;
        let node = self.tables.nodes.get(elements).copied().unwrap_or_else(|| {
            let (node, elements) =
                (self.columns(&elements.iter().collect::<Vec<_>>()), Rc::<[Datum]>::from(elements));
            self.tables.nodes.insert(elements.clone(), node);
            self.tables.contents.insert(node, elements);
            node
        });
        Ok(Value::Array(Rc::new(self.whole(node)), len))
    }

    /// A node whose instances are these values of one type.
    fn columns(&mut self, rows: &[&Datum]) -> NodeId {
        let by_field = |this: &mut Self, rows: &[&Datum]| -> Rc<[NodeId]> {
            let column =
                |i| this.columns(&rows.iter().map(|row| &fields(row)[i]).collect::<Vec<_>>());
            (0..fields(rows[0]).len()).map(column).collect()
        };
        let number = |row: &Datum| match *row {
            Datum::Primitive(ty, bits) => ty.extend(bits),
            Datum::Adt(_, position, _) => position as u64,
            _ => 0,
        };
        let shape = match rows.first() {
            Some(Datum::Primitive(ty, _)) => Shape::Scalar(
                *ty,
                self.constant_column(ty.cell().ty(), rows.iter().map(|row| number(row))),
            ),
            Some(Datum::Tuple(_)) => Shape::Record(Kind::Tuple, by_field(self, rows)),
            Some(Datum::Adt(adt, ..)) if !adt.is_enum => {
                Shape::Record(Kind::Struct(adt), by_field(self, rows))
            }
            Some(Datum::Adt(adt, ..)) => {
                let tags = self.constant_column(Type::I32, rows.iter().map(|row| number(row)));
                let variant = |position: u64| {
                    // Rows of other variants repeat one of this variant.
                    let filler = rows.iter().find(|row| number(row) == position)?;
                    let rows: Vec<_> = rows
                        .iter()
                        .map(|row| *if number(row) == position { row } else { filler })
                        .collect();
                    Some(by_field(self, &rows))
                };
                Shape::Enum(adt, tags, (0..adt.variants.len() as u64).map(variant).collect())
            }
            Some(Datum::Array(first)) => Shape::Array(
                self.columns(&rows.iter().flat_map(|row| fields(row)).collect::<Vec<_>>()),
                first.len() as u32,
            ),
            _ => Shape::Empty,
        };
        self.nodes.constant(shape)
    }

    fn constant_column(&mut self, ty: Type, values: impl Iterator<Item = u64>) -> MemoryId {
        let values = values.map(|bits| bits & ty.mask()).collect();
        self.module.add_memory("table", Space::Constant { cell: Cell::of(ty), values })
    }
}
