//! The built-in functions that have no tree, and the steps that the trees of [`lang`] are made of.

use super::arithmetic::limits;
use super::call::{Function, Source};
use super::place::Form;
use super::value::{Kind, Len, Place, Scalar, Value};
use super::{Lowered, Lowering, Options};
use crate::front::{Callee, Routine};
use crate::ir::{self, Binary, Convert, Op, Type, Unary};
use crate::kernel::Input;
use crate::types::Primitive;
use crate::{lang, math};
use std::f32::consts::{LN_2, LOG2_E, LOG10_2};
use std::rc::Rc;

/// The name under which [`lang`] lists the methods of a type.
pub(super) fn owner(form: &Form) -> &str {
    match form {
        Form::Scalar(Primitive::Bool) => "bool",
        Form::Scalar(ty) if ty.is_float() => "float",
        Form::Scalar(ty) if ty.is_signed() => "signed",
        Form::Scalar(_) => "unsigned",
        Form::Elements => "slice",
        Form::Record(Kind::Struct(adt), _) | Form::Enum(adt) if adt.name.contains("::") => adt.name,
        Form::Record(Kind::Library(ty), _) => &ty.0,
        _ => "other",
    }
}

/// The routine of the math library with this name.
fn math_routine(name: &str, ty: Primitive) -> Option<fn() -> Callee> {
    macro_rules! routines {
        ($($name:ident)*) => {
            match (name, ty) {
                $((stringify!($name), Primitive::F32) => Some(math::single::$name::callee),
                (stringify!($name), _) => Some(math::double::$name::callee),)*
                _ => None,
            }
        };
    }
    routines! {
        acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 exp_m1 gamma hypot ln
        ln_1p ln_gamma log log10 log2 powf powi rem round sin sin_cos sinh tan tanh
    }
}

fn integer_of(bits: u32, signed: bool) -> Primitive {
    use Primitive::{I8, I16, I32, I64, U8, U16, U32, U64};
    (if signed { [I8, I16, I32, I64] } else { [U8, U16, U32, U64] })[bits.ilog2() as usize - 3]
}

impl Lowering {
    pub(super) fn native(&mut self, owner: &str, name: &str, args: Vec<Value>) -> Lowered {
        let found = match (owner, name, &args[..]) {
            (_, "clone", [copy]) => Some(copy.clone()),
            (_, "into_iter", [iterable]) => Some(self.iterator_of(iterable.clone())?),
            (lang::FUNCTIONS, "is_scalar", [value]) => {
                Some(Value::bool(self.truth(matches!(value, Value::Scalar(_)))))
            }
            (lang::FUNCTIONS, "is_float", [Value::Scalar(scalar)]) => {
                Some(Value::bool(self.truth(scalar.ty.is_float())))
            }
            (lang::FUNCTIONS, "checks_overflow", [value]) => {
                let is_integer = matches!(value, Value::Scalar(scalar) if scalar.ty.is_integer());
                Some(Value::bool(self.truth(is_integer && self.options.overflow_checks)))
            }
            (lang::FUNCTIONS, "is_reference", [value]) => {
                Some(Value::bool(self.truth(matches!(value, Value::Ref(_)))))
            }
            (lang::FUNCTIONS, "array_from_fn", [f, len]) => Some(self.array_from_fn(f, len)?),
            (lang::FUNCTIONS, _, _) if let Some(value) = self.step_on_parts(name, &args)? => {
                Some(value)
            }
            ("slice", _, [Value::Ref(slice), rest @ ..]) => self.slice_method(name, slice, rest)?,
            ("View", _, [Value::Ref(view), index]) => Some(self.view_method(name, view, index)?),
            ("OwnElement", "index", [own, _]) => self.stripped(own)?.fields().next().cloned(),
            ("core::Atomic", _, [Value::Ref(atomic), rest @ ..]) => {
                Some(self.atomic_method(name, atomic, rest)?)
            }
            ("Thread", _, [_, rest @ ..]) => self.thread_method(name, rest)?,
            (_, _, [Value::Scalar(receiver), rest @ ..]) => {
                let rest = rest.iter().map(|arg| self.scalar(arg)).collect::<Lowered<Vec<_>>>()?;
                match self.scalar_method(name, *receiver, &rest) {
                    Some(scalar) => Some(Value::Scalar(scalar)),
                    None if receiver.ty.is_float() => return self.math(name, receiver.ty, args),
                    None => None,
                }
            }
            _ => None,
        };
        found.map_or_else(|| self.reject(format!("kernels do not have `{name}` for this type")), Ok)
    }

    /// `IntoIterator::into_iter`.
    pub(super) fn iterator_of(&mut self, iterable: Value) -> Lowered {
        let target = self.strip(Place::Value(iterable.clone()))?;
        match (owner(&self.form(&target)?), &iterable) {
            ("slice" | "core::Option" | lang::MATRIX, Value::Ref(_)) => self.builtin_method("iter", vec![iterable]),
            ("slice" | "core::Option", _) => self.builtin_method("iterate", vec![iterable]),
            (owner, _) if lang::is_iterator(owner) => Ok(iterable),
            _ => self.reject("kernels iterate over ranges, arrays, slices and `Option`s; for your own type, write a `while` loop"),
        }
    }

    /// A length that is known when the kernel is compiled.
    pub(super) fn known_len(&mut self, len: &Value) -> Lowered<u32> {
        let len = self.scalar(len)?.ir;
        match self.b.function.as_constant(len) {
            Some(len) => self.array_len(len as usize),
            None => self.mismatch("an array"),
        }
    }

    fn array_from_fn(&mut self, f: &Value, len: &Value) -> Lowered {
        let (len, f) = (self.known_len(len)?, self.variable("closure", f)?);
        self.array_from(len, f)
    }

    /// The array of what the function in a place gives for each index.
    pub(super) fn array_from(&mut self, len: u32, f: Place) -> Lowered {
        self.build_array(len, |this, array| {
            this.repeat(len, |this, index| {
                let (value, element) = (
                    this.apply(f.clone(), vec![Value::usize(index)])?,
                    this.element(array, index)?,
                );
                this.store(&element, &value)
            })
        })
    }

    fn slice_method(
        &mut self,
        name: &str,
        slice: &Place,
        args: &[Value],
    ) -> Lowered<Option<Value>> {
        Ok(Some(match (name, args) {
            ("len", []) => Value::usize(self.len(slice)?),
            ("at", [Value::Scalar(index)]) => Value::reference(self.element(slice, index.ir)?),
            ("part", [Value::Scalar(start), Value::Scalar(len)]) => {
                Value::reference(self.part(slice, start.ir, Len::Dynamic(len.ir))?)
            }
            ("array_at", [Value::Scalar(start), len]) => {
                let len = Len::Fixed(self.known_len(len)?);
                Value::reference(self.part(slice, start.ir, len)?)
            }
            _ => return Ok(None),
        }))
    }

    fn thread_method(&mut self, name: &str, args: &[Value]) -> Lowered<Option<Value>> {
        let mut number = |input| Ok(Some(Value::usize(self.input(input, Type::I64))));
        let (input, rank): (fn(usize) -> Input, _) = match (name, args) {
            ("index", []) => return number(Input::Index),
            ("local_index", []) => return number(Input::LocalIndex),
            ("group_index", []) => return number(Input::GroupIndex),
            ("group_size", []) => return number(Input::GroupSize),
            ("coords", [rank]) => (Input::Coordinate, self.known_len(rank)?),
            ("grid_shape", [rank]) => (Input::GridExtent, self.known_len(rank)?),
            ("local_coords", [rank]) => (Input::LocalCoordinate, self.known_len(rank)?),
            ("group_coords", [rank]) => (Input::GroupCoordinate, self.known_len(rank)?),
            ("group_shape", [rank]) => (Input::GroupExtent, self.known_len(rank)?),
            _ => return self.group_method(name, args),
        };
        if let Some(other) =
            self.grid_rank.replace(rank as usize).filter(|&other| other != rank as usize)
        {
            return self.reject(format!(
                "this asks for a grid with {rank} axes, and another line for one with {other}"
            ));
        }
        self.array_of(rank, |this, axis| {
            Ok(Value::usize(this.input(input(axis as usize), Type::I64)))
        })
        .map(Some)
    }

    fn scalar_method(&mut self, name: &str, x: Scalar, args: &[Scalar]) -> Option<Scalar> {
        let ty = x.ty;
        Some(match (name, args) {
            ("of", &[other]) => self.cast(other, ty),
            ("min" | "max", &[other]) => {
                let (least, greatest) = match ty {
                    Primitive::Bool => (Binary::And, Binary::Or),
                    _ if ty.is_float() => (Binary::Min, Binary::Max),
                    _ if ty.is_signed() => (Binary::MinS, Binary::MaxS),
                    _ => (Binary::MinU, Binary::MaxU),
                };
                Scalar {
                    ty,
                    ir: self.binary(if name == "min" { least } else { greatest }, x.ir, other.ir),
                }
            }
            _ if ty.is_float() => self.float_method(name, x, args)?,
            _ => self.integer_method(name, x, args)?,
        })
    }

    fn float_method(&mut self, name: &str, x: Scalar, args: &[Scalar]) -> Option<Scalar> {
        let (ty, single) = (x.ty, x.ty == Primitive::F32);
        let op = match (name, args) {
            ("abs", []) => Op::Unary(Unary::Abs, x.ir),
            ("sqrt", []) => Op::Unary(Unary::Sqrt, x.ir),
            ("floor", []) => Op::Unary(Unary::Floor, x.ir),
            ("ceil", []) => Op::Unary(Unary::Ceil, x.ir),
            ("trunc", []) => Op::Unary(Unary::Trunc, x.ir),
            ("round_ties_even", []) => Op::Unary(Unary::RoundEven, x.ir),
            ("mul_add", [factor, addend]) => Op::Fma(x.ir, factor.ir, addend.ir),
            ("by_width", &[narrow, wide]) => {
                return Some(self.cast(if single { narrow } else { wide }, ty));
            }
            ("greatest", []) => {
                return Some(self.number(
                    ty,
                    if single { f32::MAX.to_bits().into() } else { f64::MAX.to_bits() },
                ));
            }
            ("to_bits", []) => {
                let ty = integer_of(ty.bits(), false);
                return Some(Scalar { ty, ir: self.convert(Convert::Bitcast, x.ir, ty.ty()) });
            }
            _ => return None,
        };
        Some(Scalar { ty, ir: self.op(ty.ty(), op) })
    }

    fn integer_method(&mut self, name: &str, x: Scalar, args: &[Scalar]) -> Option<Scalar> {
        let (ty, bits) = (x.ty, x.ty.bits());
        // How many bits of the IR's integer are not the type's own.
        let spare = u64::from(32_u32.saturating_sub(bits));
        let own_bits = |this: &mut Self| this.cast(x, integer_of(bits, false)).ir;
        let count = match (name, args) {
            ("bits", []) => return Some(self.number(Primitive::U32, bits.into())),
            ("is_signed", []) => return Some(self.number(Primitive::Bool, ty.is_signed().into())),
            ("least", []) => return Some(self.number(ty, limits(ty).0)),
            ("greatest", []) => return Some(self.number(ty, limits(ty).1)),
            ("signed" | "unsigned", []) => {
                return Some(self.cast(x, integer_of(bits, name == "signed")));
            }
            ("as_float", []) => {
                let ty = if bits == 32 { Primitive::F32 } else { Primitive::F64 };
                return Some(Scalar { ty, ir: self.convert(Convert::Bitcast, x.ir, ty.ty()) });
            }
            ("mul_high", [other]) => return Some(Scalar { ty, ir: self.mul_high(x, other.ir) }),
            ("rotate_left", &[amount]) => {
                let (value, amount) = (own_bits(self), self.shift_amount(amount, ty));
                let rotated = self.rotate_left(value, amount, bits);
                return Some(self.wrapped(ty, rotated));
            }
            ("reverse_bits", []) => {
                let reversed = self.unary(Unary::ReverseBits, x.ir);
                let shift = if ty.is_signed() { Binary::ShrS } else { Binary::ShrU };
                return Some(Scalar { ty, ir: self.binary_with(shift, reversed, spare) });
            }
            ("count_ones", []) => {
                let value = own_bits(self);
                self.unary(Unary::CountOnes, value)
            }
            ("leading_zeros", []) => {
                let value = own_bits(self);
                let zeros = self.unary(Unary::LeadingZeros, value);
                self.binary_with(Binary::Add, zeros, spare.wrapping_neg())
            }
            ("trailing_zeros", []) => {
                let fenced =
                    if spare > 0 { self.binary_with(Binary::Or, x.ir, 1 << bits) } else { x.ir };
                self.unary(Unary::TrailingZeros, fenced)
            }
            _ => return None,
        };
        Some(self.cast(Scalar { ty: integer_of(bits.max(32), false), ir: count }, Primitive::U32))
    }

    fn mul_high(&mut self, x: Scalar, other: ir::Value) -> ir::Value {
        let signed = x.ty.is_signed();
        if x.ty.bits() >= 32 {
            return self.binary(
                if signed { Binary::MulHighS } else { Binary::MulHighU },
                x.ir,
                other,
            );
        }
        let product = self.binary(Binary::Mul, x.ir, other);
        self.binary_with(
            if signed { Binary::ShrS } else { Binary::ShrU },
            product,
            x.ty.bits().into(),
        )
    }

    /// Rotates the low `bits` of a value that has no others set. Higher bits of the result are junk.
    fn rotate_left(&mut self, value: ir::Value, amount: ir::Value, bits: u32) -> ir::Value {
        if bits >= 32 {
            return self.binary(Binary::RotateLeft, value, amount);
        }
        let shifted = self.binary(Binary::Shl, value, amount);
        let carried = self.binary_with(Binary::ShrU, shifted, bits.into());
        self.binary(Binary::Or, shifted, carried)
    }

    /// Calls the math library.
    pub(super) fn math(&mut self, name: &str, ty: Primitive, args: Vec<Value>) -> Lowered {
        if self.module.fast_math
            && let [Value::Scalar(Scalar { ty: Primitive::F32, ir })] = args[..]
            && let Some(value) = self.fast_math(name, ir)
        {
            return Ok(value);
        }
        let Some(routine) = math_routine(name, ty) else {
            return self.reject(format!("kernels do not have `{name}` for floats"));
        };
        let own = std::mem::replace(&mut self.options, Options::TRUSTED);
        let result =
            self.invoke(&Function { name: name.into(), source: Source::Call(routine) }, args);
        self.options = own;
        result
    }

    fn fast_math(&mut self, name: &str, x: ir::Value) -> Option<Value> {
        let times = |this: &mut Self, x, factor: f32| {
            this.binary_with(Binary::Mul, x, factor.to_bits().into())
        };
        let result = match name {
            "exp2" => self.unary(Unary::FastExp2, x),
            "log2" => self.unary(Unary::FastLog2, x),
            "sin" => self.unary(Unary::FastSin, x),
            "cos" => self.unary(Unary::FastCos, x),
            "exp" => {
                let exponent = times(self, x, LOG2_E);
                self.unary(Unary::FastExp2, exponent)
            }
            "ln" | "log10" => {
                let octaves = self.unary(Unary::FastLog2, x);
                times(self, octaves, if name == "ln" { LN_2 } else { LOG10_2 })
            }
            "tan" => {
                let (sin, cos) = (self.unary(Unary::FastSin, x), self.unary(Unary::FastCos, x));
                self.binary(Binary::Div, sin, cos)
            }
            "sin_cos" => {
                let both: Option<Rc<_>> =
                    ["sin", "cos"].into_iter().map(|name| self.fast_math(name, x)).collect();
                return both.map(Value::tuple);
            }
            _ => return None,
        };
        Some(Value::scalar(Primitive::F32, result))
    }
}
