//! Operations on general registers. A 32-bit value is always extended with zeros.

use super::X86;
use super::op::{Condition, Kind, Op, RAX, RCX, RDX, Size::*, Slot, Slot::*, fits_immediate};
use crate::machine::{BlockId, Folded, Freedom, INTEGER, Place, Src, Target, Width, fold, holds};
use anykern_core::ir::{Binary, Compare, Type, Unary};
use iced_x86::Code::{self, *};

const LEA: &[Slot] = &[Out(Int), Base, Index(Qword)];

impl X86 {
    pub(super) fn int_unary(&mut self, op: Unary, ty: Type, a: Src) -> Src {
        let width = Width::of(ty);
        let code = match op {
            Unary::Not => {
                return match (ty, self.graph.definition(a)) {
                    (Type::Bool, Some((set @ Op { kind: Kind::Set(condition), .. }, srcs))) => {
                        self.pure(Op { kind: Kind::Set(condition.inverse()), ..set }, &srcs)
                    }
                    _ => self.int_binary(Binary::Xor, ty, a, Src::Imm(ty.mask())),
                };
            }
            Unary::CountOnes => width.choose(Popcnt_r32_rm32, Popcnt_r64_rm64),
            Unary::LeadingZeros => width.choose(Lzcnt_r32_rm32, Lzcnt_r64_rm64),
            Unary::TrailingZeros => width.choose(Tzcnt_r32_rm32, Tzcnt_r64_rm64),
            _ => {
                let vector = self.splat(width, a);
                let vector = self.unary(op, ty, vector);
                return self.first_lane(width, vector);
            }
        };
        self.pure(Op::plain(code, &[Out(Int), Any(Int)]).of_width(width), &[a])
    }

    pub(super) fn int_binary(&mut self, op: Binary, ty: Type, a: Src, b: Src) -> Src {
        use Binary::*;
        let width = Width::of(ty);
        let (op, a, b) = match fold(&self.graph, op, ty, a, b) {
            Folded::Value(result) => return result,
            Folded::Operation(op, a, b) => (op, a, b),
        };
        let arithmetic = |narrow: [Code; 2], wide: [Code; 2]| {
            let [general, immediate] = width.choose(narrow, wide);
            Op::new(Kind::Arithmetic(general, immediate), &[Update(Int), AnyOrImm])
        };
        let instruction = match (op, b) {
            (Add, _) => return self.add(width, a, b),
            (Sub, _) => arithmetic([Sub_r32_rm32, Sub_rm32_imm32], [Sub_r64_rm64, Sub_rm64_imm32]),
            (And, _) => arithmetic([And_r32_rm32, And_rm32_imm32], [And_r64_rm64, And_rm64_imm32]),
            (Or, _) => arithmetic([Or_r32_rm32, Or_rm32_imm32], [Or_r64_rm64, Or_rm64_imm32]),
            (Xor, _) => arithmetic([Xor_r32_rm32, Xor_rm32_imm32], [Xor_r64_rm64, Xor_rm64_imm32]),
            (Mul, Src::Imm(bits)) if fits_immediate(width, bits) => {
                let code = width.choose(Imul_r32_rm32_imm32, Imul_r64_rm64_imm32);
                Op::plain(code, &[Out(Int), In(Int), AnyOrImm])
            }
            (Mul, _) => {
                Op::plain(width.choose(Imul_r32_rm32, Imul_r64_rm64), &[Update(Int), Any(Int)])
            }
            (MulHighU | MulHighS, _) => {
                let kind = Kind::MulHigh { signed: op == MulHighS };
                Op::new(kind, &[FixedOut(RDX), FixedIn(RAX), FixedIn(RCX)])
            }
            (DivU | DivS | RemU | RemS, _) => return self.divide(op, ty, a, b),
            (Shl | ShrU | ShrS | RotateLeft, _) => return self.shift(op, ty, a, b),
            _ => {
                let less = if matches!(op, MinU | MaxU) { Compare::LtU } else { Compare::LtS };
                let less = self.int_compare(less, ty, a, b);
                let (yes, no) = if matches!(op, MinU | MinS) { (a, b) } else { (b, a) };
                return self.scalar_select(less, yes, no);
            }
        };
        self.pure(instruction.of_width(width), &[a, b])
    }

    fn add(&mut self, width: Width, a: Src, b: Src) -> Src {
        let lea = Op::plain(width.choose(Lea_r32_m, Lea_r64_m), LEA).of_width(width);
        match b {
            Src::Imm(bits) if fits_immediate(width, bits) => {
                self.pure(Op { offset: bits as i32, ..lea }, &[a, Src::Imm(0)])
            }
            _ => self.pure(lea, &[a, b]),
        }
    }

    /// Moves a small constant that was added to an index into the offset.
    pub(super) fn fold_offset(&self, place: Place) -> Place {
        let (index, constant) = match (place.index, self.graph.definition(place.index)) {
            (Src::Imm(bits), _) => (Src::Imm(0), bits as i64),
            (_, Some((Op { kind: Kind::Plain(Lea_r64_m), offset, .. }, srcs)))
                if srcs.get(1) == Some(&Src::Imm(0)) =>
            {
                (srcs[0], offset.into())
            }
            _ => return place,
        };
        let offset = i128::from(constant) * i128::from(place.scale) + i128::from(place.offset);
        i32::try_from(offset).map_or(place, |offset| Place { index, offset, ..place })
    }

    fn divide(&mut self, op: Binary, ty: Type, a: Src, b: Src) -> Src {
        let slots: &[Slot] = match op {
            Binary::DivU | Binary::DivS => &[FixedOut(RAX), FixedIn(RAX), FixedIn(RCX)],
            _ => &[FixedOut(RDX), FixedIn(RAX), FixedIn(RCX)],
        };
        let kind = Kind::Divide { signed: matches!(op, Binary::DivS | Binary::RemS) };
        let instruction = Op::new(kind, slots).of_width(Width::of(ty));
        match b {
            Src::Imm(bits) if bits != 0 && bits != ty.mask() => self.pure(instruction, &[a, b]),
            _ => self.graph.pinned(instruction, INTEGER, &[a, b], Freedom::Pinned),
        }
    }

    fn shift(&mut self, op: Binary, ty: Type, a: Src, amount: Src) -> Src {
        let width = Width::of(ty);
        if let Src::Imm(amount) = amount {
            let code = match op {
                Binary::Shl => width.choose(Shl_rm32_imm8, Shl_rm64_imm8),
                Binary::ShrU => width.choose(Shr_rm32_imm8, Shr_rm64_imm8),
                Binary::ShrS => width.choose(Sar_rm32_imm8, Sar_rm64_imm8),
                _ => width.choose(Rol_rm32_imm8, Rol_rm64_imm8),
            };
            let amount = (amount % u64::from(ty.bits())) as u8;
            let shift = Op::plain(code, &[Update(Int), Slot::Byte]).with_byte(amount);
            return self.pure(shift.of_width(width), &[a]);
        }
        let code = match op {
            Binary::Shl => width.choose(VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64),
            Binary::ShrU => width.choose(VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64),
            Binary::ShrS => width.choose(VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64),
            _ => {
                let back = self.int_binary(Binary::Sub, ty, Src::Imm(0), amount);
                let up = self.shift(Binary::Shl, ty, a, amount);
                let down = self.shift(Binary::ShrU, ty, a, back);
                return self.int_binary(Binary::Or, ty, up, down);
            }
        };
        self.pure(Op::plain(code, &[Out(Int), Any(Int), In(Int)]).of_width(width), &[a, amount])
    }

    pub(super) fn int_compare(&mut self, op: Compare, ty: Type, a: Src, b: Src) -> Src {
        use Compare::*;
        if let (Src::Imm(a), Src::Imm(b)) = (a, b) {
            return Src::Imm(holds(op, ty, a, b).into());
        }
        let (straight, swapped) = match op {
            Eq => (Condition::EQUAL, Condition::EQUAL),
            Ne => (Condition::NOT_EQUAL, Condition::NOT_EQUAL),
            LtU => (Condition::BELOW, Condition::BELOW_OR_EQUAL.inverse()),
            LeU => (Condition::BELOW_OR_EQUAL, Condition::BELOW.inverse()),
            LtS | Lt => (Condition::LESS, Condition::LESS_OR_EQUAL.inverse()),
            LeS | Le => (Condition::LESS_OR_EQUAL, Condition::LESS.inverse()),
        };
        let (first, second) = self.graph.ordered(a, b);
        let condition = if first == a { straight } else { swapped };
        let set = Op::new(Kind::Set(condition), &[Out(Dword), In(Int), AnyOrImm]);
        self.pure(set.of_width(Width::of(ty)), &[first, second])
    }

    /// The comparison that made a `Bool`, so that its user can repeat it and read the flags.
    fn comparison(&self, condition: Src) -> (Condition, Width, [Src; 2]) {
        match self.graph.definition(condition) {
            Some((Op { kind: Kind::Set(condition), width, .. }, srcs)) => {
                (condition, width, [srcs[0], srcs[1]])
            }
            _ => (Condition::NOT_EQUAL, Width::Narrow, [condition, Src::Imm(0)]),
        }
    }

    pub(super) fn int_select(&mut self, condition: Src, yes: Src, no: Src) -> Src {
        if let Src::Imm(bits) = condition {
            return if bits == 0 { no } else { yes };
        }
        let (condition, width, [a, b]) = self.comparison(condition);
        let select =
            Op::new(Kind::Select(condition), &[Update(Qword), Any(Qword), In(Int), AnyOrImm]);
        self.pure(select.of_width(width), &[no, yes, a, b])
    }

    pub(super) fn branch_on(&mut self, condition: Src, cold: [bool; 2]) -> [BlockId; 2] {
        let (condition, width, srcs) = self.comparison(condition);
        let test = Op::new(Kind::Compare(condition), &[In(Int), AnyOrImm]);
        self.graph.branch(test.of_width(width), &srcs, cold)
    }
}
