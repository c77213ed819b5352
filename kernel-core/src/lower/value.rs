//! What expressions evaluate to while they are lowered.

use super::call::{Function, Instance};
use super::storage::NodeId;
use crate::front::Adt;
use crate::ir::{self, MemoryId};
use crate::types::{DataType, Primitive};
use anykern_syntax::Closure;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// A number or a `bool`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scalar {
    pub(super) ty: Primitive,
    pub(super) ir: ir::Value,
}

/// A value of Rust. Its *parts* are the values of the IR in it, and all else is its *shape*.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Scalar(Scalar),
    Record(Kind, Rc<[Value]>),
    /// The variant's position as `I32`, and the fields of each variant that it may be.
    Enum(&'static Adt, ir::Value, Rc<[Option<Rc<[Value]>>]>),
    /// The first element, and the length. Nothing writes those elements while the value lives.
    Array(Rc<Place>, u32),
    Ref(Rc<Place>),
}

/// What has fields but no variants.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Tuple,
    Struct(&'static Adt),
    /// A struct of [`lang`](crate::lang): its name, and those of its fields.
    Library(Rc<(String, Vec<String>)>),
    /// Its fields are what it captures.
    Closure(ById<Closure>, ById<Instance>),
    Function(Function),
    /// The message of an `expect`.
    Text(Rc<str>),
    /// The elements of a short array, on their way through a call.
    Elements,
}

/// Where a value is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// Nowhere: it never changes. As the first element of an array, it is every element.
    Value(Value),
    /// The instance of a node with this `I64` index.
    Local(NodeId, ir::Value),
    Global(Global),
    /// Elements, from this first one on.
    Run(Rc<Place>, Len),
    /// The place whose number this `I32` holds. None of them is a `OneOf`.
    OneOf(ir::Value, Rc<[(u32, Place)]>),
}

/// A value at byte `index × stride + offset` of an argument.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Global {
    pub(super) memory: MemoryId,
    pub(super) index: ir::Value,
    pub(super) stride: u32,
    pub(super) offset: u32,
    pub(super) ty: DataType,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Len {
    /// Of an array.
    Fixed(u32),
    /// Of a slice, as `I64`.
    Dynamic(ir::Value),
}

/// Equal only to its own clones.
pub(super) struct ById<T>(pub(super) Rc<T>);

impl<T> Clone for ById<T> {
    fn clone(&self) -> Self {
        ById(self.0.clone())
    }
}

impl<T> PartialEq for ById<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for ById<T> {}

impl<T> Hash for ById<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.0).hash(state);
    }
}

impl Kind {
    pub(super) fn library(name: &str, fields: &[&str]) -> Kind {
        let fields = fields.iter().map(|&field| field.to_owned()).collect();
        Kind::Library(Rc::new((name.to_owned(), fields)))
    }

    /// The position of a field.
    pub(super) fn position(&self, field: &str) -> Option<usize> {
        match self {
            Kind::Tuple => field.parse().ok(),
            Kind::Struct(adt) => adt.variants[0].fields.iter().position(|name| *name == field),
            Kind::Library(ty) => ty.1.iter().position(|name| name == field),
            _ => None,
        }
    }
}

type Replace<'a> = &'a mut dyn FnMut(ir::Value) -> ir::Value;

fn map_all(values: &[Value], f: Replace<'_>) -> Rc<[Value]> {
    values.iter().map(|value| value.map(f)).collect()
}

impl Value {
    pub(super) fn scalar(ty: Primitive, ir: ir::Value) -> Value {
        Value::Scalar(Scalar { ty, ir })
    }

    pub(super) fn bool(ir: ir::Value) -> Value {
        Value::scalar(Primitive::Bool, ir)
    }

    pub(super) fn usize(ir: ir::Value) -> Value {
        Value::scalar(Primitive::U64, ir)
    }

    pub(super) fn tuple(fields: impl Into<Rc<[Value]>>) -> Value {
        Value::Record(Kind::Tuple, fields.into())
    }

    pub(super) fn unit() -> Value {
        Value::tuple([])
    }

    pub(super) fn reference(place: Place) -> Value {
        Value::Ref(Rc::new(place))
    }

    /// The same shape, with each part replaced in order.
    pub(super) fn map(&self, f: Replace<'_>) -> Value {
        match self {
            Value::Scalar(scalar) => Value::scalar(scalar.ty, f(scalar.ir)),
            Value::Record(kind, fields) => Value::Record(kind.clone(), map_all(fields, f)),
            Value::Enum(adt, tag, variants) => {
                let tag = f(*tag);
                let variants = variants.iter().map(|v| v.as_ref().map(|fields| map_all(fields, f)));
                Value::Enum(adt, tag, variants.collect())
            }
            Value::Array(first, len) => Value::Array(Rc::new(first.map(f)), *len),
            Value::Ref(place) => Value::reference(place.map(f)),
        }
    }

    /// The shape, with one placeholder for every part, and the parts.
    pub(super) fn split(&self) -> (Value, Vec<ir::Value>) {
        let mut parts = Vec::new();
        let shape = self.map(&mut |part| {
            parts.push(part);
            ir::Value(0)
        });
        (shape, parts)
    }

    /// This shape with these parts.
    pub(super) fn filled(&self, parts: &[ir::Value]) -> Value {
        let mut parts = parts.iter();
        self.map(&mut |_| *parts.next().expect("the parts come from this shape"))
    }

    /// The fields of a record, or of all variants.
    pub(super) fn fields(&self) -> Box<dyn Iterator<Item = &Value> + '_> {
        match self {
            Value::Record(_, fields) => Box::new(fields.iter()),
            Value::Enum(_, _, variants) => Box::new(variants.iter().flatten().flat_map(|f| &f[..])),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The same record or enum, with each of [`Value::fields`] replaced.
    pub(super) fn with_fields<E>(
        &self,
        mut f: impl FnMut(&Value) -> Result<Value, E>,
    ) -> Result<Value, E> {
        let mut all =
            |fields: &Rc<[Value]>| fields.iter().map(&mut f).collect::<Result<Rc<_>, E>>();
        Ok(match self {
            Value::Record(kind, fields) => Value::Record(kind.clone(), all(fields)?),
            Value::Enum(adt, tag, variants) => {
                let variants = variants.iter().map(|v| v.as_ref().map(&mut all).transpose());
                Value::Enum(adt, *tag, variants.collect::<Result<_, E>>()?)
            }
            other => other.clone(),
        })
    }

    /// Visits each node that the shape names.
    pub(super) fn nodes(&self, f: &mut dyn FnMut(NodeId)) {
        match self {
            Value::Array(place, _) | Value::Ref(place) => place.nodes(f),
            _ => self.fields().for_each(|field| field.nodes(f)),
        }
    }
}

impl Place {
    fn map(&self, f: Replace<'_>) -> Place {
        match self {
            Place::Value(value) => Place::Value(value.map(f)),
            Place::Local(node, index) => Place::Local(*node, f(*index)),
            Place::Global(global) => {
                Place::Global(Global { index: f(global.index), ..global.clone() })
            }
            Place::Run(first, Len::Dynamic(len)) => {
                Place::Run(Rc::new(first.map(f)), Len::Dynamic(f(*len)))
            }
            Place::Run(first, fixed) => Place::Run(Rc::new(first.map(f)), *fixed),
            Place::OneOf(selector, places) => Place::OneOf(
                f(*selector),
                places.iter().map(|(n, place)| (*n, place.map(f))).collect(),
            ),
        }
    }

    fn nodes(&self, f: &mut dyn FnMut(NodeId)) {
        match self {
            Place::Value(value) => value.nodes(f),
            Place::Local(node, _) => f(*node),
            Place::Global(_) => {}
            Place::Run(first, _) => first.nodes(f),
            Place::OneOf(_, places) => places.iter().for_each(|(_, place)| place.nodes(f)),
        }
    }
}
