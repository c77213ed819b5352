//! Divides by a constant with a multiplication, after Granlund and Montgomery, and takes a
//! remainder from the quotient that goes with it.

use super::edit::replace_results;
use crate::backend::Capabilities;
use crate::ir::Binary::*;
use crate::ir::{Builder, Inst, Module, Op, Type, Value};
use rustc_hash::FxHashSet;

/// A target with no `MulHighU` has a driver that does this better, for 32 bits. One with lanes
/// does it itself, since it first wants to see whether they all have one quotient.
pub(super) fn run(module: &mut Module, target: &Capabilities) {
    if target.lanes {
        return;
    }
    for function in &mut module.functions {
        let mut quotients = FxHashSet::default();
        function.body.walk(&mut |statement| {
            if let Inst::Let(_, op @ Op::Binary(DivU | DivS, ..)) = statement.inst {
                quotients.insert(op);
            }
        });
        replace_results(function, |b, _, inst| {
            let Inst::Let(_, Op::Binary(op @ (DivU | DivS | RemU | RemS), x, y)) = *inst else {
                return None;
            };
            let division = if matches!(op, DivU | RemU) { DivU } else { DivS };
            let worthwhile = target.mul_high || b.ty(x) == Type::I64;
            let quotient = match b.function.as_constant(y).filter(|&bits| worthwhile && bits > 1) {
                Some(divisor) if division == DivU => unsigned(b, x, divisor),
                Some(divisor) => signed(b, x, divisor),
                None if op != division && quotients.contains(&Op::Binary(division, x, y)) => {
                    b.binary(division, x, y)
                }
                None => return None,
            };
            if op == division {
                return Some(quotient);
            }
            let whole = b.binary(Mul, quotient, y);
            Some(b.binary(Sub, x, whole))
        });
    }
}

fn unsigned(b: &mut Builder, x: Value, divisor: u64) -> Value {
    let (width, shift, divisor) = (b.ty(x).bits(), (divisor - 1).ilog2(), u128::from(divisor));
    let scale = 1u128 << (width + shift);
    let multiplier = scale.div_ceil(divisor);
    let quotient = if multiplier * divisor - scale <= 1 << shift {
        b.binary_with(MulHighU, x, multiplier as u64)
    } else {
        // The multiplier needs one more bit. Its top bit stands for `x` itself.
        let low = (((2 << shift) - divisor) << width) / divisor + 1;
        let high = b.binary_with(MulHighU, x, low as u64);
        let rest = b.binary(Sub, x, high);
        let half = b.binary_with(ShrU, rest, 1);
        b.binary(Add, half, high)
    };
    b.binary_with(ShrU, quotient, shift.into())
}

fn signed(b: &mut Builder, x: Value, bits: u64) -> Value {
    let (ty, width) = (b.ty(x), u64::from(b.ty(x).bits()));
    let negative = bits >> (width - 1) == 1;
    let divisor = if negative { bits.wrapping_neg() & ty.mask() } else { bits };
    let shift = u64::from(divisor.next_power_of_two().ilog2());
    let sign = b.binary_with(ShrS, x, width - 1);
    let quotient = if divisor == 1 {
        x
    } else if divisor.is_power_of_two() {
        let bias = b.binary_with(ShrU, sign, width - shift);
        let biased = b.binary(Add, x, bias);
        b.binary_with(ShrS, biased, shift)
    } else {
        let multiplier = (1u128 << (width - 1 + shift)) / u128::from(divisor) + 1;
        let high = b.binary_with(MulHighS, x, multiplier as u64);
        let sum = b.binary(Add, x, high);
        let floor = b.binary_with(ShrS, sum, shift - 1);
        b.binary(Sub, floor, sign)
    };
    let zero = b.constant(ty, 0);
    if negative { b.binary(Sub, zero, quotient) } else { quotient }
}
