//! Types, their declarations, and ways to make their values.

use crate::Generator;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ty {
    Bool,
    Integer(&'static str),
    Float(&'static str),
    Array(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    Option(Box<Ty>),
    Struct(usize),
    Enum(usize),
}

const INTEGERS: [&str; 13] =
    ["u8", "i8", "u16", "i16", "u32", "u32", "i32", "i32", "u64", "u64", "i64", "usize", "isize"];

impl Ty {
    pub(crate) const USIZE: Ty = Ty::Integer("usize");

    pub(crate) fn is_signed(&self) -> bool {
        matches!(self, Ty::Integer(name) if name.starts_with('i'))
    }

    /// The least and the greatest value of an integer type.
    pub(crate) fn limits(&self) -> (i128, i128) {
        let bits: u32 = self.to_string()[1..].parse().unwrap_or(64);
        match self.is_signed() {
            true => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
            false => (0, (1 << bits) - 1),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Bool => f.write_str("bool"),
            Ty::Integer(name) | Ty::Float(name) => f.write_str(name),
            Ty::Array(element, len) => write!(f, "[{element}; {len}]"),
            Ty::Tuple(fields) => {
                write!(f, "({})", fields.iter().map(Ty::to_string).collect::<Vec<_>>().join(", "))
            }
            Ty::Option(inner) => write!(f, "Option<{inner}>"),
            Ty::Struct(id) => write!(f, "S{id}"),
            Ty::Enum(id) => write!(f, "E{id}"),
        }
    }
}

/// Writes a value or a pattern of a type.
pub(crate) type Part<'a> = &'a mut dyn FnMut(&mut Generator, &Ty) -> String;

impl Generator {
    pub(crate) fn integer(&mut self) -> Ty {
        Ty::Integer(self.one_of(&INTEGERS))
    }

    pub(crate) fn float(&mut self) -> Ty {
        Ty::Float(self.one_of(&["f32", "f64"]))
    }

    pub(crate) fn number(&mut self) -> Ty {
        if self.percent(30) { self.float() } else { self.integer() }
    }

    /// Often the type of a variable, so that values meet.
    pub(crate) fn any_type(&mut self) -> Ty {
        let known: Vec<Ty> = self.scope.readable().map(|variable| variable.ty.clone()).collect();
        let known = self.pick(&known).filter(|_| self.percent(45));
        known.unwrap_or_else(|| self.new_type(2))
    }

    pub(crate) fn new_type(&mut self, depth: u32) -> Ty {
        match self.rng.u32(..if depth == 0 { 10 } else { 17 }) {
            0 => Ty::Bool,
            10 | 11 => {
                Ty::Array(self.new_type(depth - 1).into(), self.rng.usize(1..=2 + depth as usize))
            }
            12 => Ty::Tuple(self.new_types(2, depth - 1)),
            13 | 14 => Ty::Option(self.new_type(depth - 1).into()),
            15 if !self.structs.is_empty() => Ty::Struct(self.rng.usize(..self.structs.len())),
            16 if !self.enums.is_empty() => Ty::Enum(self.rng.usize(..self.enums.len())),
            _ => self.number(),
        }
    }

    fn new_types(&mut self, least: usize, depth: u32) -> Vec<Ty> {
        (0..self.rng.usize(least..=3)).map(|_| self.new_type(depth)).collect()
    }

    pub(crate) fn declare_struct(&mut self) -> String {
        let (id, fields) = (self.structs.len(), self.new_types(1, 1));
        let declared: String =
            fields.iter().enumerate().map(|(i, ty)| format!("f{i}: {ty}, ")).collect();
        let digest =
            (0..fields.len()).fold("0".into(), |h, i| format!("mix({h}, self.f{i}.digest())"));
        self.structs.push(fields);
        declaration(&format!("struct S{id} {{ {declared}}}"), &Ty::Struct(id), &digest)
    }

    pub(crate) fn declare_enum(&mut self) -> String {
        let id = self.enums.len();
        let variants: Vec<Vec<Ty>> =
            (0..self.rng.usize(1..=4)).map(|_| self.new_types(0, 1)).collect();
        self.enums.push(variants.clone());
        let (mut declared, mut arms) = (String::new(), String::new());
        for variant in 0..variants.len() {
            let with_types = self.variant(id, variant, &mut |_, ty| ty.to_string());
            declared += &format!("{}, ", with_types.split_once("::").expect("it has a path").1);
            let mut digest = variant.to_string();
            let pattern = self.variant(id, variant, &mut |g, _| {
                let name = g.name("v");
                digest = format!("mix({digest}, {name}.digest())");
                name
            });
            arms += &format!("{pattern} => {digest}, ");
        }
        let digest = format!("match self {{ {arms}}}");
        declaration(&format!("enum E{id} {{ {declared}}}"), &Ty::Enum(id), &digest)
    }

    /// Variants with fields take turns to be like tuples and like structs.
    pub(crate) fn variant(&mut self, id: usize, variant: usize, part: Part<'_>) -> String {
        let (path, fields) = (format!("E{id}::V{variant}"), self.enums[id][variant].clone());
        match variant % 2 {
            _ if fields.is_empty() => path,
            0 => format!("{path}({})", self.list(&fields, part)),
            _ => format!("{path} {{ {} }}", self.named_fields(&fields, part)),
        }
    }

    /// In any order, which is the order of evaluation.
    pub(crate) fn named_fields(&mut self, fields: &[Ty], part: Part<'_>) -> String {
        let mut fields: Vec<(usize, &Ty)> = fields.iter().enumerate().collect();
        self.rng.shuffle(&mut fields);
        self.list(&fields, |g, (i, ty)| format!("f{i}: {}", part(g, ty)))
    }

    /// A value or a pattern of an aggregate type, from those of its parts.
    pub(crate) fn compose(&mut self, ty: &Ty, part: Part<'_>) -> String {
        match ty {
            Ty::Array(element, len) => {
                format!("[{}]", self.list(&vec![(**element).clone(); *len], part))
            }
            Ty::Tuple(fields) => format!("({})", self.list(fields, part)),
            Ty::Option(inner) if self.percent(25) => format!("None::<{inner}>"),
            Ty::Option(inner) => format!("Some({})", part(self, inner)),
            &Ty::Struct(id) => {
                format!("(S{id} {{ {} }})", self.named_fields(&self.structs[id].clone(), part))
            }
            &Ty::Enum(id) => {
                let variant = self.rng.usize(..self.enums[id].len());
                format!("({})", self.variant(id, variant, part))
            }
            _ => unreachable!("{ty} has no parts"),
        }
    }

    /// Host code that draws a value from `rng`.
    pub(crate) fn drawn(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Bool => "rng.percent(50)".into(),
            Ty::Integer(name) => format!("draw_integer(rng) as {name}"),
            Ty::Float(name) => format!("draw_{name}(rng)"),
            Ty::Option(inner) => format!("rng.percent(70).then(|| {})", self.drawn(inner)),
            &Ty::Enum(id) => {
                let variants: Vec<usize> = (0..self.enums[id].len()).collect();
                let all =
                    self.list(&variants, |g, &variant| g.variant(id, variant, &mut Self::drawn));
                format!("{{ let all = [{all}]; rng.pick(&all) }}")
            }
            _ => self.compose(ty, &mut Self::drawn),
        }
    }

    pub(crate) fn integer_value(&mut self, ty: &Ty) -> i128 {
        let (least, greatest) = ty.limits();
        let value = match self.rng.u32(..8) {
            0 => self.one_of(&[least, least + 1, greatest - 1, greatest]),
            1 => (1 << self.rng.u32(..64)) - self.rng.i128(0..=1),
            2 => self.rng.i128(least..=greatest),
            3 => self.rng.i128(-9..0),
            _ => self.rng.i128(0..12),
        };
        (value - least).rem_euclid(greatest - least + 1) + least
    }

    /// A constant. Without its `suffix`, the context must give a number its type.
    pub(crate) fn literal(&mut self, ty: &Ty, suffix: bool) -> String {
        let digits = match ty {
            Ty::Bool => return self.rng.bool().to_string(),
            Ty::Integer(_) => self.integer_value(ty).to_string(),
            Ty::Float(_) if self.percent(8) => {
                return format!("{ty}::{}", self.one_of(&["NAN", "INFINITY", "MIN", "EPSILON"]));
            }
            Ty::Float(_) => {
                let any = (self.rng.f64() - 0.4) * 10f64.powi(self.rng.i32(-2..6));
                format!(
                    "{:?}",
                    self.one_of(&[0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 0.1, 3e9, any, any, any])
                )
            }
            _ => return self.compose(ty, &mut |g, ty| g.literal(ty, true)),
        };
        let text = if suffix { format!("{digits}{ty}") } else { digits };
        if text.starts_with('-') { format!("({text})") } else { text }
    }
}

fn declaration(item: &str, ty: &Ty, digest: &str) -> String {
    format!(
        "#[device]\n#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, DeviceType)]\npub {item}\n\n\
         #[device]\nimpl Digest for {ty} {{\nfn digest(self) -> u64 {{ {digest} }}\n}}\n\n"
    )
}
