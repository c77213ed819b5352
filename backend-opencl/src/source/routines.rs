//! Definitions that stand ahead of a module's functions, for what OpenCL C lacks.

use super::{cell_name, type_name};
use anykern_core::ir::{Binary, Cell, Type};
use std::collections::BTreeMap;

/// The definitions that are in use, by name. Each method gives the name of one.
#[derive(Default)]
pub(super) struct Routines(BTreeMap<String, String>);

impl Routines {
    pub(super) fn finish(self) -> String {
        self.0.into_values().collect()
    }

    fn define(&mut self, name: String, text: impl FnOnce(&str) -> String) -> String {
        self.0.entry(name.clone()).or_insert_with_key(|name| format!("\n{}\n", text(name)));
        name
    }

    /// A cell's type, exempt from C's rule that accesses of different types do not overlap.
    pub(super) fn aliasing(&mut self, cell: Cell, count: usize) -> String {
        let ty = vector_name(cell, count);
        self.define(format!("aliasing_{ty}"), |name| {
            format!("typedef {ty} __attribute__((may_alias)) {name};")
        })
    }

    /// [`Binary::Min`] or [`Binary::Max`]. `fmin` and `fmax` may give either zero, and a NaN for a
    /// signalling one.
    pub(super) fn extremum(&mut self, op: Binary, ty: Type) -> String {
        let (stem, order, merge) =
            if op == Binary::Min { ("min", '<', '|') } else { ("max", '>', '&') };
        let (float, bits) = (type_name(ty), if ty == Type::F32 { "uint" } else { "ulong" });
        self.define(format!("exact_{stem}_{float}"), |name| {
            format!(
                "{float} {name}({float} a, {float} b) {{\n    \
                 if (a == b) return as_{float}(as_{bits}(a) {merge} as_{bits}(b));\n    \
                 return a {order} b || b != b ? a : b;\n}}"
            )
        })
    }

    pub(super) fn reverse_bits(&mut self, ty: Type) -> String {
        let integer = type_name(ty);
        self.define(format!("reverse_{integer}"), |name| {
            let mut text = format!("{integer} {name}({integer} x) {{\n");
            for width in (0..ty.bits().ilog2()).map(|level| 1u32 << level) {
                let mask = super::literal(ty, ty.mask() / ((1 << width) + 1));
                text += &format!("    x = (x >> {width} & {mask}) | (x & {mask}) << {width};\n");
            }
            text + "    return x;\n}"
        })
    }

    /// A rounding function that is spared the floats which have no fraction.
    pub(super) fn guarded_rounding(&mut self, function: &str, ty: Type) -> String {
        let (float, whole) = (type_name(ty), if ty == Type::F32 { "0x1p23f" } else { "0x1p52" });
        self.define(format!("guarded_{function}_{float}"), |name| {
            format!(
                "{float} {name}({float} x) {{\n    \
                 return fabs(x) < {whole} ? {function}(x) : x;\n}}"
            )
        })
    }

    /// A product that no compiler can fuse into a sum.
    pub(super) fn lone_product(&mut self, ty: Type) -> String {
        let float = type_name(ty);
        self.define(format!("lone_product_{float}"), |name| {
            format!(
                "{float} {name}({float} a, {float} b) {{\n    \
                 volatile {float} product = a * b;\n    return product;\n}}"
            )
        })
    }
}

/// The type of a run of cells.
pub(super) fn vector_name(cell: Cell, count: usize) -> String {
    if count == 1 { cell_name(cell).to_owned() } else { format!("{}{count}", cell_name(cell)) }
}
