//! From one place to another: fields, variants, elements, and what references point to.

use super::storage::Shape;
use super::value::{Global, Kind, Len, Place, Value};
use super::{Lowered, Lowering, Stop, UNREACHABLE};
use crate::front::Adt;
use crate::ir::{self, Binary, Compare, Type};
use crate::types::{Field, Primitive, Structure};
use std::rc::Rc;

/// The outermost layer of a type.
pub(super) enum Form {
    Scalar(Primitive),
    /// With the number of fields.
    Record(Kind, usize),
    Enum(&'static Adt),
    /// An array or a slice.
    Elements,
    Ref,
}

impl Global {
    fn field(&self, field: &Field) -> Place {
        Place::Global(Global {
            offset: self.offset + field.offset as u32,
            ty: field.ty.clone(),
            ..*self
        })
    }
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Lowering {
    pub(super) fn form(&mut self, place: &Place) -> Lowered<Form> {
        Ok(match place {
            Place::Value(Value::Scalar(scalar)) => Form::Scalar(scalar.ty),
            Place::Value(Value::Record(kind, fields)) => Form::Record(kind.clone(), fields.len()),
            Place::Value(Value::Enum(adt, ..)) => Form::Enum(adt),
            Place::Value(Value::Array(..)) | Place::Run(..) => Form::Elements,
            Place::Value(Value::Ref(_)) => Form::Ref,
            Place::Local(node, _) => match &self.nodes[*node].shape {
                Shape::Empty => {
                    self.nodes.read(*node);
                    return Err(UNREACHABLE);
                }
                Shape::Scalar(ty, _) => Form::Scalar(*ty),
                Shape::Record(kind, fields) => Form::Record(kind.clone(), fields.len()),
                Shape::Enum(adt, ..) => Form::Enum(adt),
                Shape::Array(..) => Form::Elements,
                Shape::Ref(..) => Form::Ref,
            },
            Place::Global(global) => match &global.ty.structure {
                Structure::Primitive(ty) => Form::Scalar(*ty),
                Structure::Record(adt, fields) => {
                    Form::Record(adt.map_or(Kind::Tuple, Kind::Struct), fields.len())
                }
                Structure::Enum(adt, _) => Form::Enum(adt),
                Structure::Array(..) => Form::Elements,
            },
            Place::OneOf(_, places) => {
                return places
                    .iter()
                    .find_map(|(_, place)| self.form(place).ok())
                    .ok_or(UNREACHABLE);
            }
        })
    }

    /// Applies a step that runs no code to each place that this one may be.
    pub(super) fn project(
        &mut self,
        place: &Place,
        mut step: impl FnMut(&mut Self, &Place) -> Lowered<Place>,
    ) -> Lowered<Place> {
        let Place::OneOf(selector, places) = place else { return step(self, place) };
        let mut found = Vec::new();
        for (number, place) in &places[..] {
            match step(self, place) {
                Ok(place) => found.push((*number, place)),
                Err(Stop::Exit(_)) => {}
                Err(rejection) => return Err(rejection),
            }
        }
        match found.len() {
            0 => Err(UNREACHABLE),
            1 => Ok(found.remove(0).1),
            _ => Ok(Place::OneOf(*selector, found.into())),
        }
    }

    /// Runs code for whichever place this one is.
    pub(super) fn each(
        &mut self,
        place: &Place,
        run: &dyn Fn(&mut Self, &Place) -> Lowered,
    ) -> Lowered {
        let Place::OneOf(selector, places) = place else { return run(self, place) };
        let (number, first) = &places[0];
        if places.len() == 1 {
            return run(self, first);
        }
        let number = self.b.constant(Type::I32, (*number).into());
        let chosen = self.compare(Compare::Eq, *selector, number);
        let rest = Place::OneOf(*selector, places[1..].into());
        self.branch(chosen, |this| run(this, first), |this| this.each(&rest, run))
    }

    /// A field of a record, or of an enum that is known to be this variant.
    pub(super) fn field(
        &mut self,
        place: &Place,
        variant: usize,
        position: usize,
    ) -> Lowered<Place> {
        self.project(place, |this, place| {
            let field = match place {
                Place::Value(Value::Record(_, fields)) => {
                    fields.get(position).cloned().map(Place::Value)
                }
                Place::Value(Value::Enum(_, _, variants)) => variants[variant]
                    .as_ref()
                    .ok_or(UNREACHABLE)?
                    .get(position)
                    .cloned()
                    .map(Place::Value),
                Place::Local(node, index) => {
                    let fields = match this.nodes.read(*node) {
                        Shape::Empty => return Err(UNREACHABLE),
                        Shape::Record(_, fields) => fields,
                        Shape::Enum(_, _, mut variants) => {
                            variants.swap_remove(variant).ok_or(UNREACHABLE)?
                        }
                        _ => Rc::default(),
                    };
                    fields.get(position).map(|&field| Place::Local(field, *index))
                }
                Place::Global(global) => match &global.ty.structure {
                    Structure::Record(_, fields) => {
                        fields.get(position).map(|field| global.field(field))
                    }
                    Structure::Enum(_, variants) => {
                        variants[variant].get(position).map(|field| global.field(field))
                    }
                    _ => None,
                },
                _ => None,
            };
            field.map_or_else(|| this.mismatch("a value with this field"), Ok)
        })
    }

    /// A field by its name, through any references.
    pub(super) fn named_field(&mut self, place: Place, name: &str) -> Lowered<Place> {
        let place = self.strip(place)?;
        match self.form(&place)? {
            Form::Record(kind, _) if let Some(position) = kind.position(name) => {
                self.field(&place, 0, position)
            }
            Form::Record(Kind::Struct(adt), _) if adt.is_foreign() => {
                self.coordinate(adt, place, name)
            }
            _ => self.mismatch(&format!("a value with the field `{name}`")),
        }
    }

    /// Whether an enum is this variant.
    pub(super) fn is_variant(&mut self, place: &Place, variant: usize) -> Lowered<ir::Value> {
        let found = self.each(place, &|this, place| {
            let (possible, tag): (Vec<bool>, _) = match place {
                Place::Value(Value::Enum(_, tag, variants)) => {
                    (variants.iter().map(Option::is_some).collect(), *tag)
                }
                Place::Local(node, index) => match this.nodes.read(*node) {
                    Shape::Enum(_, tag, variants) => (
                        variants.iter().map(Option::is_some).collect(),
                        this.read_column(tag, *index, Type::I32),
                    ),
                    _ => return Err(UNREACHABLE),
                },
                Place::Global(global)
                    if let Structure::Enum(_, variants) = &global.ty.structure =>
                {
                    (vec![true; variants.len()], this.read_global(global, Primitive::U32).ir)
                }
                _ => return this.mismatch("an enum"),
            };
            Ok(Value::bool(
                if !possible[variant] || possible.iter().filter(|&&is| is).count() == 1 {
                    this.truth(possible[variant])
                } else {
                    let wanted = this.b.constant(Type::I32, variant as u64);
                    this.compare(Compare::Eq, tag, wanted)
                },
            ))
        })?;
        Ok(self.scalar(&found)?.ir)
    }

    /// The first element and the length, of a place that is no `OneOf`.
    pub(super) fn run(&mut self, place: &Place) -> Lowered<(Place, Len)> {
        Ok(match place {
            Place::Value(Value::Array(first, len)) => ((**first).clone(), Len::Fixed(*len)),
            Place::Run(first, len) => ((**first).clone(), *len),
            Place::Local(node, index) => match self.nodes.read(*node) {
                Shape::Array(element, len) => {
                    let factor = self.index_constant(len.into());
                    (
                        Place::Local(element, self.binary(Binary::Mul, *index, factor)),
                        Len::Fixed(len),
                    )
                }
                Shape::Empty => return Err(UNREACHABLE),
                _ => return self.mismatch("an array or a slice"),
            },
            Place::Global(global) if let Structure::Array(element, len) = &global.ty.structure => {
                let first = Global { ty: (**element).clone(), ..*global };
                (Place::Global(first), Len::Fixed(self.array_len(*len)?))
            }
            _ => return self.mismatch("an array or a slice"),
        })
    }

    /// The element so many after this one.
    pub(super) fn advance(&mut self, first: &Place, count: ir::Value) -> Place {
        match first {
            Place::Local(node, index) => {
                Place::Local(*node, self.binary(Binary::Add, *index, count))
            }
            Place::Global(global) if global.ty.layout.size > 0 => {
                let size = global.ty.layout.size as u32;
                let stride = gcd(global.stride, size);
                let [base, step] =
                    [(global.index, global.stride), (count, size)].map(|(n, bytes)| {
                        let factor = self.index_constant((bytes / stride).into());
                        self.binary(Binary::Mul, n, factor)
                    });
                Place::Global(Global {
                    index: self.binary(Binary::Add, base, step),
                    stride,
                    ..global.clone()
                })
            }
            same => same.clone(),
        }
    }

    /// An element whose index is known to be in bounds.
    pub(super) fn element(&mut self, place: &Place, index: ir::Value) -> Lowered<Place> {
        self.project(place, |this, place| {
            Ok(match (this.run(place)?, this.b.function.as_constant(index)) {
                // As an offset, it shows the passes that neighbouring accesses belong together.
                ((Place::Global(first), Len::Fixed(len)), Some(index)) if index < len.into() => {
                    Place::Global(Global {
                        offset: first.offset + (index as usize * first.ty.layout.size) as u32,
                        ..first
                    })
                }
                ((first, _), _) => this.advance(&first, index),
            })
        })
    }

    /// Elements that are known to be in bounds.
    pub(super) fn part(&mut self, place: &Place, start: ir::Value, len: Len) -> Lowered<Place> {
        self.project(place, |this, place| {
            let (first, _) = this.run(place)?;
            Ok(Place::Run(Rc::new(this.advance(&first, start)), len))
        })
    }

    pub(super) fn len(&mut self, place: &Place) -> Lowered<ir::Value> {
        let len = self.each(place, &|this, place| {
            Ok(Value::usize(match this.run(place)?.1 {
                Len::Fixed(len) => this.index_constant(len.into()),
                Len::Dynamic(len) => len,
            }))
        })?;
        Ok(self.scalar(&len)?.ir)
    }

    /// What the reference in this place points to, if it holds one.
    pub(super) fn referent(&mut self, place: &Place) -> Lowered<Option<Place>> {
        if !matches!(self.form(place)?, Form::Ref) {
            return Ok(None);
        }
        match self.peek(place)? {
            Value::Ref(target) => Ok(Some(Rc::unwrap_or_clone(target))),
            _ => self.mismatch("a reference"),
        }
    }

    /// What is behind all references.
    pub(super) fn strip(&mut self, mut place: Place) -> Lowered<Place> {
        while let Some(target) = self.referent(&place)? {
            place = target;
        }
        Ok(place)
    }

    /// The value behind all references.
    pub(super) fn stripped(&mut self, value: &Value) -> Lowered {
        let Value::Ref(place) = value else { return Ok(value.clone()) };
        let place = self.strip((**place).clone())?;
        self.load(&place)
    }
}
