//! Formatting, up to the numbers: what `Debug` would write around them is known from the types.

use super::control::Way;
use super::place::Form;
use super::value::{Kind, Place, Scalar, Value};
use super::{Lowered, Lowering};
use crate::front::Adt;
use crate::kernel::FaultSite;
use crate::lang::ATOMIC;
use crate::printing::{self, Stream};
use crate::types::Primitive;
use anykern_syntax::{BinaryOp, Count, Format, Hole, Message, Style};

/// The most numbers in one printed record.
const MAX_PRINTED: usize = 64;
/// A longer array is printed by a loop.
const MAX_UNROLLED: u64 = 16;

/// A message that is being put together.
pub(super) struct Draft {
    /// One piece more than there are holes.
    pub(super) text: Vec<String>,
    pub(super) holes: Vec<Hole>,
    pub(super) values: Vec<Scalar>,
    /// What is printed can go out in parts. A fault has one, and `..` stands for what does not fit.
    pub(super) stream: Option<Stream>,
}

impl Draft {
    pub(super) fn new(stream: Option<Stream>) -> Self {
        Draft { text: vec![String::new()], holes: Vec::new(), values: Vec::new(), stream }
    }

    pub(super) fn write(&mut self, text: &str) {
        self.text.last_mut().into_iter().for_each(|piece| piece.push_str(text));
    }

    fn room(&self) -> usize {
        self.stream.map_or(FaultSite::MAX_VALUES, |_| MAX_PRINTED) - self.values.len()
    }

    fn position(&mut self, value: Scalar) -> u32 {
        self.values.push(value);
        self.values.len() as u32 - 1
    }
}

/// How one part of a value is to be shown.
#[derive(Clone, Copy)]
pub(super) struct Manner {
    pub(super) format: Format,
    /// The width and the precision, where they are given by values.
    pub(super) counts: [Option<Scalar>; 2],
    /// How many brackets are open.
    pub(super) depth: usize,
}

impl Manner {
    pub(super) fn is_debug(&self) -> bool {
        matches!(self.format.style, Style::Debug | Style::DebugLowerHex | Style::DebugUpperHex)
    }

    fn inner(self) -> Self {
        Manner { depth: self.depth + 1, ..self }
    }

    /// What stands in a list before its first part, between two, and after its last.
    fn separators(&self, padding: &str) -> [String; 3] {
        if !self.format.alternate {
            return [padding.into(), ", ".into(), padding.into()];
        }
        let [outer, inner] = [self.depth, self.depth + 1].map(|depth| "    ".repeat(depth));
        [format!("\n{inner}"), format!(",\n{inner}"), format!(",\n{outer}")]
    }
}

impl Lowering {
    /// Evaluates a message. Gives the part of it that has not been printed yet.
    pub(super) fn draft(&mut self, message: &Message, stream: Option<Stream>) -> Lowered<Draft> {
        let (values, mut draft) = (self.exprs(&message.values)?, Draft::new(stream));
        for (text, &Hole { value, format }) in message.text.iter().zip(&message.holes) {
            let [width, precision] = [format.width, format.precision].map(|count| match count {
                Some(Count::Given { value }) => self.scalar(&values[value as usize]).map(Some),
                _ => Ok(None),
            });
            let manner = Manner { format, counts: [width?, precision?], depth: 0 };
            draft.write(text);
            self.show(Place::Value(values[value as usize].clone()), manner, &mut draft)?;
        }
        draft.write(message.text.last().map_or("", |end| end));
        Ok(draft)
    }

    pub(super) fn show(&mut self, place: Place, manner: Manner, draft: &mut Draft) -> Lowered<()> {
        let place = self.strip(place)?;
        match self.form(&place)? {
            Form::Scalar(_) => {
                let number = self.scalar(&Value::reference(place))?;
                self.show_number(number, manner, draft);
            }
            // The error of a conversion.
            Form::Record(Kind::Library(ty), 0) => draft.write(&ty.0),
            Form::Record(Kind::Text(text), _) if manner.is_debug() => {
                draft.write(&format!("{text:?}"))
            }
            Form::Record(Kind::Text(text), _) => {
                if manner.counts != [None; 2] {
                    return self.reject("in a kernel, the width of a text must be a literal");
                }
                draft.write(&printing::text(&text, manner.format, &[]))
            }
            Form::Record(Kind::Struct(adt), _) if *adt == ATOMIC => {
                let number = self.atomic_method("load", &place, &[])?;
                self.show(Place::Value(number), manner, draft)?;
            }
            Form::Record(Kind::Struct(adt), _) => self.show_struct(adt, &place, manner, draft)?,
            Form::Record(Kind::Tuple, 0) => draft.write("()"),
            Form::Record(Kind::Tuple, count) => {
                draft.write("(");
                self.show_fields(&place, 0, &vec![""; count], manner, draft)?;
                draft.write(if count == 1 && !manner.format.alternate { ",)" } else { ")" });
            }
            Form::Record(Kind::Library(ty), _) if ty.0 == "View" => {
                draft.write("View {");
                self.show_fields(&place, 0, &["elements", "shape"], manner, draft)?;
                draft.write("}");
            }
            Form::Enum(adt) => self.show_enum(adt, 0, &place, manner, draft)?,
            Form::Elements => self.show_elements(&place, manner, draft)?,
            _ => draft.write(".."),
        }
        Ok(())
    }

    fn show_number(&mut self, number: Scalar, manner: Manner, draft: &mut Draft) {
        let Manner { mut format, counts, .. } = manner;
        if draft.room() <= counts.iter().flatten().count() {
            if draft.stream.is_none() {
                return draft.write("..");
            }
            self.flush(draft);
        }
        for (count, given) in [&mut format.width, &mut format.precision].into_iter().zip(counts) {
            *count = given.map(|given| Count::Given { value: draft.position(given) }).or(*count);
        }
        let value = draft.position(number);
        draft.holes.push(Hole { value, format });
        draft.text.push(String::new());
    }

    fn show_struct(
        &mut self,
        adt: &Adt,
        place: &Place,
        manner: Manner,
        draft: &mut Draft,
    ) -> Lowered<()> {
        let signed = Manner { format: Format { plus: true, ..manner.format }, ..manner };
        let (between, second, end) = match adt.name {
            "core::Complex" if !manner.is_debug() => ("", signed, "i"),
            "core::Range" => ("..", manner, ""),
            "core::RangeInclusive" => ("..=", manner, ""),
            _ if adt.is_foreign() => return self.show_foreign(adt, place, manner, draft),
            _ => return self.show_variant(adt, 0, place, manner, draft),
        };
        for (position, manner, after) in [(0, manner, between), (1, second, end)] {
            let field = self.field(place, 0, position)?;
            self.show(field, manner, draft)?;
            draft.write(after);
        }
        Ok(())
    }

    /// An enum that is none of the variants before this one.
    fn show_enum(
        &mut self,
        adt: &Adt,
        variant: usize,
        place: &Place,
        manner: Manner,
        draft: &mut Draft,
    ) -> Lowered<()> {
        if variant == adt.variants.len() {
            return Ok(());
        }
        let is_it = self.is_variant(place, variant)?;
        match self.b.function.as_constant(is_it) {
            Some(0) => self.show_enum(adt, variant + 1, place, manner, draft),
            Some(_) => self.show_variant(adt, variant, place, manner, draft),
            None if draft.stream.is_none() => {
                draft.write("..");
                Ok(())
            }
            None => {
                self.flush(draft);
                let mut part = Draft::new(draft.stream);
                let show = |this: &mut Self| {
                    this.show_variant(adt, variant, place, manner, &mut part)?;
                    this.flush(&mut part);
                    Ok(Value::unit())
                };
                self.branch(is_it, show, |_| Ok(Value::unit()))?;
                self.show_enum(adt, variant + 1, place, manner, draft)
            }
        }
    }

    pub(super) fn show_variant(
        &mut self,
        adt: &Adt,
        variant: usize,
        place: &Place,
        manner: Manner,
        draft: &mut Draft,
    ) -> Lowered<()> {
        let declared = &adt.variants[variant];
        draft.write(if adt.is_enum { declared.name } else { adt.own_name() });
        let (open, names, close) = match declared.fields {
            [] => return Ok(()),
            ["0", ..] => ("(", vec![""; declared.fields.len()], ")"),
            names => (" {", names.to_vec(), "}"),
        };
        draft.write(open);
        self.show_fields(place, variant, &names, manner, draft)?;
        draft.write(close);
        Ok(())
    }

    /// What stands inside the brackets. There is at least one field.
    pub(super) fn show_fields(
        &mut self,
        place: &Place,
        variant: usize,
        names: &[&str],
        manner: Manner,
        draft: &mut Draft,
    ) -> Lowered<()> {
        let [first, between, last] = manner.separators(if names[0].is_empty() { "" } else { " " });
        for (position, name) in names.iter().enumerate() {
            draft.write(if position == 0 { &first } else { &between });
            if !name.is_empty() {
                draft.write(&format!("{name}: "));
            }
            let field = self.field(place, variant, position)?;
            self.show(field, manner.inner(), draft)?;
        }
        draft.write(&last);
        Ok(())
    }

    fn show_elements(&mut self, place: &Place, manner: Manner, draft: &mut Draft) -> Lowered<()> {
        let len = Scalar { ty: Primitive::U64, ir: self.len(place)? };
        let [first, between, last] = manner.separators("");
        let element = |this: &mut Self, index, before: &str, draft: &mut Draft| {
            draft.write(before);
            let element = this.element(place, index)?;
            this.show(element, manner.inner(), draft)
        };
        draft.write("[");
        match self.b.function.as_constant(len.ir).filter(|&len| len <= MAX_UNROLLED) {
            Some(0) => {}
            Some(len) => {
                for position in 0..len {
                    let index = self.index_constant(position);
                    element(self, index, if position == 0 { &first } else { &between }, draft)?;
                }
                draft.write(&last);
            }
            None if draft.stream.is_none() => draft.write(".."),
            None => {
                self.flush(draft);
                let [zero, one] = [0, 1].map(|number| self.number(Primitive::U64, number));
                let has_any = self.relation(BinaryOp::Lt, zero, len);
                let mut part = Draft::new(draft.stream);
                let all = |this: &mut Self| {
                    element(this, zero.ir, &first, &mut part)?;
                    this.flush(&mut part);
                    this.counted(Way::Internal, one, len, |this, index| {
                        element(this, index.ir, &between, &mut part)?;
                        this.flush(&mut part);
                        Ok(())
                    })?;
                    part.write(&last);
                    this.flush(&mut part);
                    Ok(Value::unit())
                };
                self.branch(has_any, all, |_| Ok(Value::unit()))?;
            }
        }
        draft.write("]");
        Ok(())
    }
}
