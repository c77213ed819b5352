//! The upper half of a product, from ordinary multiplications.

use super::rewrite;
use crate::interpret::evaluate;
use crate::ir::{Binary, Builder, Convert, Inst, Module, Op, Type, Value};

/// Removes `MulHighU` and `MulHighS` of one type. With `widen`, those of `I32` may use `I64`.
pub(super) fn remove(module: &mut Module, ty: Type, widen: bool) {
    rewrite::expand(module, |b, inst| {
        let &Inst::Let(result, Op::Binary(op @ (Binary::MulHighU | Binary::MulHighS), x, y)) = inst
        else {
            return None;
        };
        let signed = op == Binary::MulHighS;
        (b.ty(result) == ty).then(|| match ty {
            Type::I32 if widen => vec![widened(b, signed, x, y)],
            _ => vec![from_halves(b, signed, x, y)],
        })
    });
}

fn widened(b: &mut Builder, signed: bool, x: Value, y: Value) -> Value {
    let extend = if signed { Convert::SignExtend } else { Convert::ZeroExtend };
    let [x, y] = [x, y].map(|value| b.convert(extend, value, Type::I64));
    let product = b.binary(Binary::Mul, x, y);
    let high = b.binary_with(Binary::ShrU, product, 32);
    b.convert(Convert::Truncate, high, Type::I32)
}

/// Long multiplication with two digits. Only the upper digit of each operand has a sign.
fn from_halves(b: &mut Builder, signed: bool, x: Value, y: Value) -> Value {
    let half = u64::from(b.ty(x).bits() / 2);
    let shift = if signed { Binary::ShrS } else { Binary::ShrU };
    // A constant's digits are constants, since an emitter may have to look at them.
    let digit = |b: &mut Builder, op, value, with| {
        let ty = b.ty(value);
        match b.function.as_constant(value).and_then(|bits| evaluate::binary(op, ty, bits, with)) {
            Some(bits) => b.constant(ty, bits),
            None => b.binary_with(op, value, with),
        }
    };
    let digits = |b: &mut Builder, value| {
        (digit(b, Binary::And, value, (1 << half) - 1), digit(b, shift, value, half))
    };
    let multiply_add = |b: &mut Builder, x, y, addend| {
        let product = b.binary(Binary::Mul, x, y);
        b.binary(Binary::Add, product, addend)
    };
    let ((x0, x1), (y0, y1)) = (digits(b, x), digits(b, y));
    let lowest = b.binary(Binary::Mul, x0, y0);
    let carry = b.binary_with(Binary::ShrU, lowest, half);
    let first = multiply_add(b, x1, y0, carry);
    let (first_low, first_high) = digits(b, first);
    let second = multiply_add(b, x0, y1, first_low);
    let second_high = b.binary_with(shift, second, half);
    let high = multiply_add(b, x1, y1, first_high);
    b.binary(Binary::Add, high, second_high)
}
