//! Types as a bundle knows them: by how they are stored, with no names.

use super::encoding::MAX_DEPTH;
use crate::front::Adt;
use crate::kernel::{Parameter, Passing};
use crate::types::{DataType, Field, Layout, Primitive, Structure};
use crate::wire::{Encoded, Reader, encode_enums, encode_structs};
use std::fmt;
use std::sync::Arc;

static NAMELESS_ENUM: Adt = Adt { name: "enum", is_enum: true, variants: &[] };

encode_enums! {
    Primitive: 0 Bool, 1 U8, 2 U16, 3 U32, 4 U64, 5 I8, 6 I16, 7 I32, 8 I64, 9 F32, 10 F64;
}

encode_structs! {
    Field { offset, ty }
}

impl Encoded for DataType {
    fn put(&self, out: &mut Vec<u8>) {
        match &self.structure {
            Structure::Primitive(primitive) => (0u8, *primitive).put(out),
            Structure::Array(element, len) => {
                (1u8, *len).put(out);
                element.put(out);
            }
            Structure::Record(_, fields) => {
                (2u8, self.layout.size).put(out);
                fields.put(out);
            }
            Structure::Enum(_, variants) => {
                (3u8, self.layout.size).put(out);
                variants.put(out);
            }
        }
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let (size, structure) = from.nested(MAX_DEPTH, |from| {
            Some(match u8::take(from)? {
                0 => {
                    let primitive = Primitive::take(from)?;
                    (primitive.cell().size() as usize, Structure::Primitive(primitive))
                }
                1 => {
                    let (len, element) = <(usize, DataType)>::take(from)?;
                    (len.checked_mul(element.layout.size)?, Structure::Array(element.into(), len))
                }
                2 => (usize::take(from)?, Structure::Record(None, Arc::take(from)?)),
                3 => (usize::take(from)?, Structure::Enum(&NAMELESS_ENUM, Arc::take(from)?)),
                _ => return None,
            })
        })?;
        // Only the lowering and the host's own types have a use for the rest of a layout.
        let layout = Layout { size, align: 1, host: false, padded: true };
        let ty = DataType { layout, structure };
        (u32::try_from(size).is_ok() && ty.holds_its_fields()).then_some(ty)
    }
}

impl DataType {
    /// Whether the two have the same scalars in the same places, whatever they are called.
    pub fn is_stored_like(&self, other: &DataType) -> bool {
        let alike = |a: &[Field], b: &[Field]| {
            let same =
                |(a, b): (&Field, &Field)| a.offset == b.offset && a.ty.is_stored_like(&b.ty);
            a.len() == b.len() && a.iter().zip(b).all(same)
        };
        self.layout.size == other.layout.size
            && match (&self.structure, &other.structure) {
                (Structure::Primitive(a), Structure::Primitive(b)) => a == b,
                (Structure::Array(a, m), Structure::Array(b, n)) => m == n && a.is_stored_like(b),
                (Structure::Record(_, a), Structure::Record(_, b)) => alike(a, b),
                (Structure::Enum(_, a), Structure::Enum(_, b)) => {
                    a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| alike(a, b))
                }
                _ => false,
            }
    }

    /// The number of its [`cells`](DataType::cells), which is at most its size.
    pub(super) fn cell_count(&self) -> usize {
        match &self.structure {
            Structure::Primitive(_) => 1,
            Structure::Array(element, len) => element.cell_count() * len,
            Structure::Record(..) | Structure::Enum(..) => {
                self.fields().map(|field| field.ty.cell_count()).sum::<usize>() + self.tags()
            }
        }
    }

    fn holds_its_fields(&self) -> bool {
        let end = |field: &Field| field.offset.checked_add(field.ty.layout.size);
        let mut sizes = self.fields().map(|field| field.ty.layout.size);
        let filled = sizes.try_fold(self.tags() * Layout::TAG.size, usize::checked_add);
        self.fields().map(end).chain([filled]).all(|end| end.is_some_and(|n| n <= self.layout.size))
    }

    fn tags(&self) -> usize {
        matches!(self.structure, Structure::Enum(..)).into()
    }

    fn fields(&self) -> impl Iterator<Item = &Field> {
        let (fields, variants): (&[Field], &[Vec<Field>]) = match &self.structure {
            Structure::Record(_, fields) => (&fields[..], &[]),
            Structure::Enum(_, variants) => (&[], &variants[..]),
            Structure::Primitive(_) | Structure::Array(..) => (&[], &[]),
        };
        fields.iter().chain(variants.iter().flatten())
    }
}

/// As it is stored: `[f32; 3]`, `{f64 at 0, u8 at 8; 16 bytes}`, or `enum {() | (u32 at 4); 8 bytes}`.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |fields: &[Field]| {
            let fields = fields.iter().map(|Field { offset, ty }| format!("{ty} at {offset}"));
            fields.collect::<Vec<_>>().join(", ")
        };
        let size = self.layout.size;
        match &self.structure {
            Structure::Primitive(primitive) => {
                f.write_str(&format!("{primitive:?}").to_lowercase())
            }
            Structure::Array(element, len) => write!(f, "[{element}; {len}]"),
            Structure::Record(_, fields) if fields.is_empty() => f.write_str("()"),
            Structure::Record(_, fields) => write!(f, "{{{}; {size} bytes}}", list(fields)),
            Structure::Enum(_, variants) => {
                let variants: Vec<_> =
                    variants.iter().map(|it| format!("({})", list(it))).collect();
                write!(f, "enum {{{}; {size} bytes}}", variants.join(" | "))
            }
        }
    }
}

/// Its type, much as the kernel declares it. An array of atomics shows as a mutable one.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ty, borrow) = (&self.ty, |written| if written { "&mut " } else { "&" });
        match self.passing {
            Passing::Value | Passing::ValueInMemory => write!(f, "{ty}"),
            Passing::Element { written } => write!(f, "{}{ty}", borrow(written)),
            Passing::Slice { written } => write!(f, "{}[{ty}]", borrow(written)),
            Passing::View { written: false, rank } => write!(f, "View<{ty}, {rank}>"),
            Passing::View { written: true, rank } => write!(f, "ViewMut<{ty}, {rank}>"),
        }
    }
}
