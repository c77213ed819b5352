//! The liberties that a `fast_math` kernel allows.

use super::{Val, Vectoriser};
use crate::machine::Target;
use anykern_core::ir::{Binary, Op, Type, Unary, Value};

impl<T: Target> Vectoriser<'_, T> {
    /// The varying result of an operation on floats, if there is a faster way to it.
    pub(super) fn loosely(&mut self, op: Op, ty: Type) -> Option<Val> {
        let Op::Binary(op, a, b) = op else { return None };
        match op {
            Binary::Add | Binary::Sub => {
                let (mut product, mut addend, product_first) =
                    match (self.factors(a), self.factors(b)) {
                        (_, Some(factors)) => (factors, self.get(a), false),
                        (factors, None) => (factors?, self.get(b), true),
                    };
                if op == Binary::Sub {
                    let subtracted = if product_first { &mut addend } else { &mut product[0] };
                    *subtracted = self.unary(Unary::Neg, subtracted);
                }
                Some(self.fma([&product[0], &product[1], &addend]))
            }
            Binary::Div
                if let Some(&Op::Unary(Unary::Sqrt, square)) = self.definitions.get(&b)
                    && ty == Type::F32 =>
            {
                let (square, numerator) = (self.get(square), self.get(a));
                let inverse = self.on_vectors([&square], |t, [x]| t.approximate_inverse_root(x));
                let is_one = self.function.as_constant(a) == Some(1f32.to_bits().into());
                Some(if is_one { inverse } else { self.binary(Binary::Mul, &numerator, &inverse) })
            }
            Binary::Div if let divisor @ Val::Affine(..) = self.get(b) => {
                let one = self.constant(
                    ty,
                    if ty == Type::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() },
                );
                let (inverse, numerator) = (self.binary(Binary::Div, &one, &divisor), self.get(a));
                Some(self.binary(Binary::Mul, &numerator, &inverse))
            }
            _ => None,
        }
    }

    fn factors(&mut self, value: Value) -> Option<[Val; 2]> {
        match *self.definitions.get(&value)? {
            Op::Binary(Binary::Mul, a, b) => Some([self.get(a), self.get(b)]),
            _ => None,
        }
    }
}
