//! The forms in which a gang holds a value, and the conversions between them.

use super::{Mask, Vectoriser};
use crate::analysis::Shape;
use crate::machine::{INTEGER, Src, Srcs, Target, VECTOR, Width};
use anykern_core::ir::{Binary, Type, Value};
use regalloc2::RegClass;

pub(super) const FALSE: Src = Src::Imm(0);
pub(super) const TRUE: Src = Src::Imm(1);

/// If the scalar `holds` is true, each active lane has `base + stride × lane`, wrapped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Line {
    /// A scalar, or for a float a vector of equal lanes.
    pub(super) base: Src,
    pub(super) stride: i64,
    pub(super) holds: Src,
}

/// A value of the IR, in all lanes. Inactive lanes may hold anything.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Val {
    /// A line that always holds. Only an integer's stride can be other than zero.
    Affine(Type, Src, i64),
    /// Vectors of numbers, and perhaps a line that they usually follow.
    Lanes(Type, Srcs, Option<Line>),
    Mask(Mask),
}

impl Val {
    pub(super) fn uniform(ty: Type, base: Src) -> Val {
        Val::Affine(ty, base, 0)
    }

    pub(super) fn integer(ty: Type, bits: u64) -> Val {
        Val::uniform(ty, Src::Imm(bits & ty.mask()))
    }

    pub(super) fn ty(&self) -> Type {
        match *self {
            Val::Affine(ty, ..) | Val::Lanes(ty, ..) => ty,
            Val::Mask(_) => Type::Bool,
        }
    }

    pub(super) fn as_uniform(&self) -> Option<Src> {
        if let Val::Affine(_, base, 0) = *self { Some(base) } else { None }
    }

    pub(super) fn line(&self) -> Option<Line> {
        match *self {
            Val::Affine(_, base, stride) => Some(Line { base, stride, holds: TRUE }),
            Val::Lanes(_, _, line) => line,
            Val::Mask(_) => None,
        }
    }

    /// The registers that hold it.
    pub(super) fn srcs(&self) -> &[Src] {
        match self {
            Val::Affine(_, base, _) => std::slice::from_ref(base),
            Val::Lanes(_, parts, _) | Val::Mask(Mask { parts, .. }) => parts,
        }
    }

    /// A value of the same form in other registers, about which nothing more is known.
    pub(super) fn with_srcs(&self, srcs: Srcs) -> Val {
        match *self {
            Val::Affine(ty, _, stride) => Val::Affine(ty, srcs[0], stride),
            Val::Lanes(ty, ..) => Val::Lanes(ty, srcs, None),
            Val::Mask(Mask { width, .. }) => Val::Mask(Mask::new(width, srcs)),
        }
    }
}

impl<T: Target> Vectoriser<'_, T> {
    pub(super) fn get(&mut self, value: Value) -> Val {
        match self.function.as_constant(value) {
            Some(bits) => self.constant(self.function.ty(value), bits),
            None => self.values[value.index()].clone().expect("a value is defined before its use"),
        }
    }

    pub(super) fn get_all(&mut self, values: &[Value]) -> Vec<Val> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    pub(super) fn set(&mut self, value: Value, val: Val) {
        self.values[value.index()] = Some(val);
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Val {
        self.of_bits(ty, Src::Imm(bits))
    }

    /// The uniform value whose bits a scalar holds.
    pub(super) fn of_bits(&mut self, ty: Type, bits: Src) -> Val {
        Val::uniform(ty, if ty.is_float() { self.t.splat(Width::of(ty), bits) } else { bits })
    }

    /// The scalar with the bits of the base of a line.
    pub(super) fn bits_of(&mut self, ty: Type, base: Src) -> Src {
        if ty.is_float() { self.t.first_lane(Width::of(ty), base) } else { base }
    }

    /// The vectors of a value. A `Bool` becomes narrow lanes of 0 and 1.
    pub(super) fn lanes(&mut self, val: &Val) -> Srcs {
        let width = Width::of(val.ty());
        let (count, per_vector) = (self.gang.vectors(width), self.gang.per_vector(width));
        match *val {
            Val::Lanes(_, ref parts, _) => parts.clone(),
            Val::Mask(ref mask) => self.ones_where(mask, width),
            Val::Affine(ty, base, _) if ty.is_float() => Srcs::from_elem(base, count),
            Val::Affine(_, base, 0) => Srcs::from_elem(self.t.splat(width, base), count),
            Val::Affine(ty, base, stride) => (0..count)
                .map(|part| {
                    let start = if let Src::Imm(bits) = base { bits } else { 0 };
                    let steps = self.t.graph().pool.vector(width, |lane| {
                        let lane = (part * per_vector + lane) as u64;
                        start.wrapping_add(lane.wrapping_mul(stride as u64))
                    });
                    let Src::Reg(_) = base else { return steps };
                    let bases = self.t.splat(width, base);
                    self.t.binary(Binary::Add, ty, bases, steps)
                })
                .collect(),
        }
    }

    /// Each lane's own position.
    pub(super) fn lane_numbers(&self) -> Val {
        Val::Affine(Type::I32, Src::Imm(0), 1)
    }

    /// A value in the form of a shape, which is its own or `Varying`.
    pub(super) fn in_shape(&mut self, val: Val, shape: Shape) -> Val {
        match (shape, val) {
            (Shape::Varying, val) if val.ty() == Type::Bool => Val::Mask(self.as_mask(&val)),
            (Shape::Varying, val @ Val::Affine(ty, ..)) => {
                Val::Lanes(ty, self.lanes(&val), val.line().filter(|_| ty.is_integer()))
            }
            (_, val) => val,
        }
    }

    /// Some value of the type and shape, for lanes that will never read it.
    pub(super) fn placeholder(&mut self, ty: Type, shape: Shape) -> Val {
        let zero = self.constant(ty, 0);
        match shape {
            Shape::Affine(stride) => Val::Affine(ty, zero.srcs()[0], stride),
            Shape::Varying => self.in_shape(zero, shape),
        }
    }

    pub(super) fn class_of(&self, val: &Val) -> RegClass {
        match val {
            Val::Affine(ty, ..) if !ty.is_float() => INTEGER,
            Val::Mask(_) => self.t.registers().mask_class,
            _ => VECTOR,
        }
    }
}
