//! The types that each pure operation takes.

use super::{Verdict, require};
use crate::ir::{Binary, Compare, Convert, Function, Module, Op, Type, Unary};

/// Checks an operation whose operands exist, and whose result has type `to`.
pub(super) fn check(module: &Module, function: &Function, op: Op, to: Type) -> Verdict {
    let ty = |value| function.ty(value);
    let fits = match op {
        Op::Unary(op, a) => {
            require!(module.fast_math || !is_fast(op), "this needs a `fast_math` module");
            ty(a) == to && unary(op, to)
        }
        Op::Binary(op, a, b) => [ty(a), ty(b)] == [to; 2] && binary(op, to),
        Op::Compare(op, a, b) => to == Type::Bool && ty(a) == ty(b) && compare(op, ty(a)),
        Op::Convert(op, a) => convert(op, ty(a), to),
        Op::Fma(a, b, c) => [ty(a), ty(b), ty(c)] == [to; 3] && to.is_float(),
        Op::Select(condition, a, b) => [ty(condition), ty(a), ty(b)] == [Type::Bool, to, to],
        Op::GroupId(axis) | Op::LocalId(axis) => {
            require!(axis < 3, "there are three axes");
            to == Type::I32
        }
    };
    if !fits {
        let mut from = Vec::new();
        op.operands(|&value| from.push(ty(value)));
        return Err(format!("this operation cannot make {to:?} of {from:?}"));
    }
    Ok(())
}

pub(super) fn is_fast(op: Unary) -> bool {
    matches!(op, Unary::FastExp2 | Unary::FastLog2 | Unary::FastSin | Unary::FastCos)
}

fn unary(op: Unary, ty: Type) -> bool {
    use Unary::*;
    match op {
        Not => !ty.is_float(),
        CountOnes | LeadingZeros | TrailingZeros | ReverseBits => ty.is_integer(),
        Neg | Abs | Sqrt | Floor | Ceil | Trunc | RoundEven => ty.is_float(),
        FastExp2 | FastLog2 | FastSin | FastCos => ty == Type::F32,
    }
}

fn binary(op: Binary, ty: Type) -> bool {
    use Binary::*;
    match op {
        Add | Sub | Mul => ty != Type::Bool,
        Div | Min | Max => ty.is_float(),
        And | Or | Xor => !ty.is_float(),
        DivU | DivS | RemU | RemS | MulHighU | MulHighS => ty.is_integer(),
        Shl | ShrU | ShrS | RotateLeft | MinU | MinS | MaxU | MaxS => ty.is_integer(),
    }
}

fn compare(op: Compare, ty: Type) -> bool {
    use Compare::*;
    match op {
        Eq | Ne => ty != Type::Bool,
        LtU | LeU | LtS | LeS => ty.is_integer(),
        Lt | Le => ty.is_float(),
    }
}

fn convert(op: Convert, from: Type, to: Type) -> bool {
    use Convert::*;
    match op {
        ZeroExtend => !from.is_float() && to.is_integer() && from.bits() < to.bits(),
        SignExtend => (from, to) == (Type::I32, Type::I64),
        Truncate => (from, to) == (Type::I64, Type::I32),
        FromUnsigned | FromSigned => from.is_integer() && to.is_float(),
        ToUnsigned | ToSigned => from.is_float() && to.is_integer(),
        Float => from.is_float() && to.is_float() && from != to,
        Bitcast => from.bits() == to.bits() && from != to,
    }
}
