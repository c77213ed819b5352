//! A device type, described at run time.

use super::{Layout, Primitive};
use crate::front::Adt;
use std::sync::Arc;

/// What a [`DeviceType`](super::DeviceType) is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DataType {
    /// How it is stored.
    pub layout: Layout,
    /// Its parts.
    pub structure: Structure,
}

/// The parts of a [`DataType`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Structure {
    /// A number or a `bool`.
    Primitive(Primitive),
    /// The element and the length.
    Array(Arc<DataType>, usize),
    /// A struct, or a tuple if it has no declaration.
    Record(Option<&'static Adt>, Arc<[Field]>),
    /// The fields of each variant. The tag is a `u32` at offset 0.
    Enum(&'static Adt, Arc<[Vec<Field>]>),
}

/// A field of a struct, a tuple or a variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// In bytes, from the start of the struct or enum.
    pub offset: usize,
    /// Its type.
    pub ty: DataType,
}

/// One scalar inside a stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellAt {
    /// In bytes, from the start of the value.
    pub offset: usize,
    /// What is there. An enum's tag is a `U32`.
    pub primitive: Primitive,
}

impl DataType {
    /// Every scalar in a value, in the order of declaration, with a tag ahead of its variants.
    ///
    /// Where cells are parameters or results of a function, each is the value that a load of its
    /// [`Primitive::cell`] gives: `bool` and narrow integers are `I32`, extended with zeros.
    pub fn cells(&self) -> Vec<CellAt> {
        let mut cells = Vec::new();
        self.collect_cells(0, &mut cells);
        cells
    }

    fn collect_cells(&self, offset: usize, cells: &mut Vec<CellAt>) {
        match &self.structure {
            &Structure::Primitive(primitive) => cells.push(CellAt { offset, primitive }),
            Structure::Array(element, _) if element.layout.size == 0 => {}
            Structure::Array(element, len) => {
                (0..*len)
                    .for_each(|i| element.collect_cells(offset + i * element.layout.size, cells));
            }
            Structure::Record(_, fields) => {
                fields.iter().for_each(|f| f.ty.collect_cells(offset + f.offset, cells));
            }
            Structure::Enum(_, variants) => {
                cells.push(CellAt { offset, primitive: Primitive::U32 });
                variants
                    .iter()
                    .flatten()
                    .for_each(|f| f.ty.collect_cells(offset + f.offset, cells));
            }
        }
    }
}
