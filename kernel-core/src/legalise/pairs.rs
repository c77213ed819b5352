//! 64-bit integers as pairs of 32-bit ones.
//!
//! Division and the conversions to and from floats have become routines before this pass.

use super::retype::{Parts, retype};
use super::rewrite;
use crate::ir::{Binary, Builder, Cell, Compare, Convert, Inst, Module, Op, Type, Unary, Value};

/// The low and the high half.
type Pair = [Value; 2];

/// Leaves no `I64`, and two parameters of the entry function for each that it had.
pub(super) fn split(module: &mut Module) {
    // Nothing can stand in for these. The module stays whole, for the validator to refuse it.
    let atomic64 = |_: &_, inst: &Inst| matches!(inst, Inst::Atomic { address, .. } if address.cell == Cell::I64);
    if rewrite::any(module, atomic64) {
        return;
    }
    let entry = &mut module.functions[module.entry.index()];
    for param in std::mem::take(&mut entry.params) {
        entry.params.push(param);
        if entry.ty(param) != Type::I64 {
            let unused = entry.new_value(Type::I32);
            entry.params.push(unused);
        }
    }
    retype(module, Type::I64, Type::I32, operation);
}

fn operation(b: &mut Builder, op: Op, _: Type, operands: &[Parts]) -> Parts {
    let pair = |n: usize| [operands[n][0], operands[n][1]];
    let first = operands[0][0];
    match op {
        Op::Unary(op, _) => unary(b, op, pair(0)).into(),
        Op::Binary(op, ..) => binary(b, op, pair(0), pair(1)).into(),
        Op::Compare(op, ..) => vec![compare(b, op, pair(0), pair(1))],
        Op::Select(..) => select(b, first, pair(1), pair(2)).into(),
        Op::Convert(Convert::Truncate, _) => vec![first],
        Op::Convert(Convert::SignExtend, _) => vec![first, b.binary_with(Binary::ShrS, first, 31)],
        Op::Convert(Convert::ZeroExtend, _) => {
            let low = if b.ty(first) == Type::Bool { bit(b, first) } else { first };
            vec![low, b.constant(Type::I32, 0)]
        }
        _ => unreachable!("{op:?} has become a routine"),
    }
}

fn bit(b: &mut Builder, condition: Value) -> Value {
    b.convert(Convert::ZeroExtend, condition, Type::I32)
}

fn select(b: &mut Builder, condition: Value, x: Pair, y: Pair) -> Pair {
    [0, 1].map(|n| b.select(condition, x[n], y[n]))
}

fn unary(b: &mut Builder, op: Unary, x: Pair) -> Pair {
    let [low, high] = x.map(|half| b.unary(op, half));
    let total = match op {
        Unary::Not => return [low, high],
        Unary::ReverseBits => return [high, low],
        _ => b.binary(Binary::Add, low, high),
    };
    let count = match op {
        Unary::CountOnes => total,
        _ => {
            let (start, count) = if op == Unary::LeadingZeros { (x[1], high) } else { (x[0], low) };
            let goes_on = b.compare_with(Compare::Eq, start, 0);
            b.select(goes_on, total, count)
        }
    };
    [count, b.constant(Type::I32, 0)]
}

fn binary(b: &mut Builder, op: Binary, x: Pair, y: Pair) -> Pair {
    match op {
        Binary::And | Binary::Or | Binary::Xor => [0, 1].map(|n| b.binary(op, x[n], y[n])),
        Binary::Add | Binary::Sub => {
            let [low, high] = [0, 1].map(|n| b.binary(op, x[n], y[n]));
            let wrapped = b.compare(Compare::LtU, if op == Binary::Add { low } else { x[0] }, y[0]);
            let carry = bit(b, wrapped);
            [low, b.binary(op, high, carry)]
        }
        Binary::Mul => {
            let mut high = b.binary(Binary::MulHighU, x[0], y[0]);
            for n in [0, 1] {
                let cross = b.binary(Binary::Mul, x[n], y[1 - n]);
                high = b.binary(Binary::Add, high, cross);
            }
            [b.binary(Binary::Mul, x[0], y[0]), high]
        }
        Binary::Shl | Binary::ShrU | Binary::ShrS | Binary::RotateLeft => shift(b, op, x, y[0]),
        Binary::MinU | Binary::MinS | Binary::MaxU | Binary::MaxS => {
            let signed = matches!(op, Binary::MinS | Binary::MaxS);
            let less = compare(b, if signed { Compare::LtS } else { Compare::LtU }, x, y);
            match op {
                Binary::MinU | Binary::MinS => select(b, less, x, y),
                _ => select(b, less, y, x),
            }
        }
        _ => unreachable!("{op:?} has been removed"),
    }
}

/// Shifts by the amount modulo 32, then by a whole half if the amount has that bit.
fn shift(b: &mut Builder, op: Binary, [low, high]: Pair, amount: Value) -> Pair {
    let zero = b.constant(Type::I32, 0);
    let (near, far) = match op {
        Binary::Shl => {
            let low_shifted = b.binary(Binary::Shl, low, amount);
            ([low_shifted, funnel(b, Binary::Shl, high, low, amount)], [zero, low_shifted])
        }
        Binary::RotateLeft => {
            let new_low = funnel(b, Binary::Shl, low, high, amount);
            let new_high = funnel(b, Binary::Shl, high, low, amount);
            ([new_low, new_high], [new_high, new_low])
        }
        _ => {
            let high_shifted = b.binary(op, high, amount);
            let fill = if op == Binary::ShrS { b.binary_with(op, high, 31) } else { zero };
            ([funnel(b, Binary::ShrU, low, high, amount), high_shifted], [high_shifted, fill])
        }
    };
    match b.function.as_constant(amount) {
        Some(amount) if amount & 32 == 0 => near,
        Some(_) => far,
        None => {
            let half = b.binary_with(Binary::And, amount, 32);
            let is_near = b.compare_with(Compare::Eq, half, 0);
            select(b, is_near, near, far)
        }
    }
}

/// Shifts `word`, and fills the gap from `neighbour`.
fn funnel(b: &mut Builder, op: Binary, word: Value, neighbour: Value, amount: Value) -> Value {
    let back = if op == Binary::Shl { Binary::ShrU } else { Binary::Shl };
    let fill = match b.function.as_constant(amount).map(|amount| amount % 32) {
        Some(0) => return word,
        Some(amount) => b.binary_with(back, neighbour, 32 - amount),
        None => {
            // In two steps, since a shift by 32 would be a shift by nothing.
            let (first, rest) = (b.binary_with(back, neighbour, 1), b.unary(Unary::Not, amount));
            b.binary(back, first, rest)
        }
    };
    let shifted = b.binary(op, word, amount);
    b.binary(Binary::Or, shifted, fill)
}

fn compare(b: &mut Builder, op: Compare, x: Pair, y: Pair) -> Value {
    let (of_low, of_high) = match op {
        Compare::Eq | Compare::Ne => {
            let [low, high] = [0, 1].map(|n| b.compare(op, x[n], y[n]));
            return b.binary(if op == Compare::Eq { Binary::And } else { Binary::Or }, low, high);
        }
        Compare::LtS => (Compare::LtU, Compare::LtS),
        Compare::LeS => (Compare::LeU, Compare::LtS),
        _ => (op, Compare::LtU),
    };
    let tied = b.compare(Compare::Eq, x[1], y[1]);
    let (low, high) = (b.compare(of_low, x[0], y[0]), b.compare(of_high, x[1], y[1]));
    b.select(tied, low, high)
}
