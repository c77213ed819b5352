//! The types of other crates: the steps that their trees are made of, their fields and their text.

use super::message::{Draft, Manner};
use super::place::Form;
use super::value::{Kind, Len, Place, Value};
use super::{Lowered, Lowering};
use crate::front::{Adt, BuiltinMethod, Datum, Given};
use crate::lang::{self, MATRIX, POINT};
use crate::types::Primitive;
use anykern_syntax::Format;
use std::rc::Rc;

/// A longer fold is a loop.
const MAX_UNROLLED: u32 = 16;

impl Lowering {
    /// The function with no receiver that belongs to the type of the given zero.
    pub(super) fn foreign_function(
        &mut self,
        given: &Given,
        name: &str,
        arguments: usize,
    ) -> Option<&'static BuiltinMethod> {
        let Given::Datum(Datum::Adt(adt, ..)) = given else { return None };
        let mut rows = lang::functions_of(adt.name).filter(|row| row.name == name);
        rows.find(|row| self.callees.of_library(row).tree.params.len() == arguments)
    }

    /// One of the steps that [`lang`]'s module `foreign` lists.
    pub(super) fn step_on_parts(&mut self, name: &str, args: &[Value]) -> Lowered<Option<Value>> {
        Ok(Some(match (name, args) {
            ("is_foreign", [value]) => {
                let is = matches!(value, Value::Record(Kind::Struct(adt), _) if adt.is_foreign());
                Value::bool(self.truth(is))
            }
            ("parts", [whole]) => {
                let (_, count) = self.kind_and_parts(whole)?;
                Value::usize(self.index_constant(count.into()))
            }
            ("part", [whole, position]) => {
                let whole = self.strip(Place::Value(whole.clone()))?;
                let part = if let Form::Elements = self.form(&whole)? {
                    let index = self.scalar(position)?.ir;
                    self.element(&whole, index)?
                } else {
                    let position = self.known_len(position)?;
                    self.field(&whole, 0, position as usize)?
                };
                self.peek(&part)?
            }
            ("like", [model, f]) => match self.kind_and_parts(model)? {
                (Some(kind), count) => {
                    let fields = (0..count).map(|k| self.call_with_position(f, None, k));
                    Value::Record(kind, fields.collect::<Lowered<_>>()?)
                }
                (None, len) => self.array_from(len, Place::Value(f.clone()))?,
            },
            ("array_with", [len, f]) => {
                let len = self.known_len(len)?;
                self.array_from(len, Place::Value(f.clone()))?
            }
            ("accumulate", [start, end, first, f]) => {
                let (start, end) = (self.known_len(start)?, self.known_len(end)?);
                self.accumulate(start, end, first, f)?
            }
            ("flat", [Value::Ref(columns)]) => Value::reference(self.flat(columns)?),
            _ => return Ok(None),
        }))
    }

    /// An array has no kind.
    fn kind_and_parts(&mut self, whole: &Value) -> Lowered<(Option<Kind>, u32)> {
        let whole = self.strip(Place::Value(whole.clone()))?;
        if let Form::Record(kind, count) = self.form(&whole)? {
            return Ok((Some(kind), count as u32));
        }
        let len = Value::usize(self.len(&whole)?);
        Ok((None, self.known_len(&len)?))
    }

    fn call_with_position(&mut self, f: &Value, before: Option<Value>, position: u32) -> Lowered {
        let position = Value::usize(self.index_constant(position.into()));
        self.apply(Place::Value(f.clone()), before.into_iter().chain([position]).collect())
    }

    fn accumulate(&mut self, start: u32, end: u32, first: &Value, f: &Value) -> Lowered {
        if end - start <= MAX_UNROLLED {
            return (start..end)
                .try_fold(first.clone(), |so_far, k| self.call_with_position(f, Some(so_far), k));
        }
        let total = self.variable("total", first)?;
        let [start, end] = [start, end].map(|bound| self.number(Primitive::U64, bound.into()));
        self.counted(super::control::Way::Internal, start, end, |this, k| {
            let so_far = this.load(&total)?;
            let next = this.apply(Place::Value(f.clone()), vec![so_far, Value::Scalar(k)])?;
            this.store(&total, &next)
        })?;
        self.load(&total)
    }

    /// The elements of a matrix, which follow one another wherever it is.
    fn flat(&mut self, columns: &Place) -> Lowered<Place> {
        self.project(columns, |this, columns| {
            let (column, count) = this.run(columns)?;
            match (this.run(&column)?, count) {
                ((first, Len::Fixed(rows)), Len::Fixed(count)) => {
                    Ok(Place::Run(Rc::new(first), Len::Fixed(rows * count)))
                }
                _ => this.mismatch("a matrix"),
            }
        })
    }

    /// A field that nalgebra gives through `Deref`, such as `x` or `m23`.
    pub(super) fn coordinate(&mut self, adt: &Adt, place: Place, name: &str) -> Lowered<Place> {
        let inner = self.field(&place, 0, 0)?;
        let mut at = |place: &Place, index: usize| {
            let index = self.index_constant(index as u64);
            self.element(place, index)
        };
        match (adt.name, name.as_bytes()) {
            (POINT, _) => self.named_field(inner, name),
            // The storage, whose one field is the matrix's here.
            (MATRIX, b"data") => Ok(place),
            (MATRIX, &[b'm', row @ b'1'..=b'6', column @ b'1'..=b'6']) => {
                let column = at(&inner, (column - b'1').into())?;
                at(&column, (row - b'1').into())
            }
            (MATRIX, &[_]) if let Some(position) = "xyzwab".find(name) => {
                let (all, index) = (self.flat(&inner)?, self.index_constant(position as u64));
                self.element(&all, index)
            }
            _ => self.mismatch(&format!("a value with the field `{name}`")),
        }
    }

    /// What its crate's `Debug` or `Display` writes.
    pub(super) fn show_foreign(
        &mut self,
        adt: &Adt,
        place: &Place,
        manner: Manner,
        draft: &mut Draft,
    ) -> Lowered<()> {
        let (name, fields) = (adt.own_name(), adt.variants[0].fields);
        let first = self.field(place, 0, 0)?;
        match (adt.name, manner.is_debug()) {
            ("half::f16" | "half::bf16", _) => {
                let wide = self.builtin_method("to_f32", vec![Value::reference(place.clone())])?;
                self.show(Place::Value(wide), manner, draft)
            }
            (MATRIX, true) => self.show(first, manner, draft),
            (MATRIX, false) => self.reject("in a kernel, show a matrix with `{:?}`"),
            (POINT, is_debug) => {
                let all = self.field(&first, 0, 0).and_then(|columns| self.flat(&columns))?;
                if is_debug {
                    return self.show(all, manner, draft);
                }
                self.show_list(["{", "}"], &all, manner, draft)
            }
            (_, true) if name.starts_with('B') => self.reject("in a kernel, show a mask with `{}`"),
            (_, true) if name.contains("Mat") => self.show_variant(adt, 0, place, manner, draft),
            (_, true) => {
                draft.write(&format!("{name}("));
                self.show_fields(place, 0, &vec![""; fields.len()], manner, draft)?;
                draft.write(")");
                Ok(())
            }
            (_, false) => {
                // glam passes on nothing but the precision, and that only to floats.
                let Format { precision, .. } = manner.format;
                let (format, counts) =
                    (Format { precision, ..Format::DISPLAY }, [None, manner.counts[1]]);
                self.show_list(["[", "]"], place, Manner { format, counts, ..manner }, draft)
            }
        }
    }

    fn show_list(
        &mut self,
        [open, close]: [&str; 2],
        whole: &Place,
        manner: Manner,
        draft: &mut Draft,
    ) -> Lowered<()> {
        let whole = Value::reference(whole.clone());
        for position in 0..self.kind_and_parts(&whole)?.1 {
            draft.write(if position == 0 { open } else { ", " });
            let position = Value::usize(self.index_constant(position.into()));
            let part = self.library_function("part", vec![whole.clone(), position])?;
            self.show(Place::Value(part), manner, draft)?;
        }
        draft.write(close);
        Ok(())
    }
}
