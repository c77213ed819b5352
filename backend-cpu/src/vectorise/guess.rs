//! Lines that varying integers usually follow, and scalar tests that usually settle comparisons.
//!
//! `min(i + 1, n - 1)` and `(i + 1) % n` vary, but in all gangs save the last they are `i + 1`, and
//! `i / width` is level in all that lie in one row, as is whatever is computed from it alone.
//! Such a value keeps both its vectors and its line. An access then tests the line's condition, and
//! the vectors are only computed in the cold code that needs them.

use super::value::{FALSE, Line, TRUE};
use super::{Mask, Val, Vectoriser};
use crate::analysis::stride_of;
use crate::machine::{Src, Target};
use anykern_core::ir::{Binary, Compare, Convert, Op, Type, Value};

/// Beyond this, a stride makes no access contiguous and settles few comparisons.
const LONGEST_STRIDE: u64 = 1 << 16;

/// The lanes of a line, from the least to the greatest unless they wrap.
#[derive(Clone, Copy)]
struct Extent {
    ty: Type,
    low: Src,
    span: u64,
    /// Whether they are known not to wrap.
    small: bool,
    holds: Src,
}

impl<T: Target> Vectoriser<'_, T> {
    /// Adds to the varying result of an operation what its operands' lines tell about it.
    pub(super) fn with_guesses(&mut self, val: Val, op: Op, operands: &[Val]) -> Val {
        match (val, op) {
            (Val::Lanes(ty, parts, None), _) if ty.is_integer() => {
                let line = self.line_of(op, ty, operands).filter(|line| line.holds != FALSE);
                Val::Lanes(ty, parts, line)
            }
            (Val::Mask(mask), Op::Compare(op, a, b)) => {
                Val::Mask(Mask { surely: self.settle(op, a, b).unwrap_or(mask.surely), ..mask })
            }
            (val, _) => val,
        }
    }

    pub(super) fn both(&mut self, a: Src, b: Src) -> Src {
        if a == b { a } else { self.t.scalar_binary(Binary::And, Type::Bool, a, b) }
    }

    fn line_of(&mut self, op: Op, ty: Type, operands: &[Val]) -> Option<Line> {
        let is_level = |val: &Val| val.line().is_some_and(|line| line.stride == 0);
        match op {
            _ if operands.iter().all(is_level) => self.line_from_bases(op, ty, operands),
            Op::Select(..) if let Val::Mask(condition) = &operands[0] => {
                let (surely, yes, no) = (condition.surely, &operands[1], &operands[2]);
                match is_level(yes) && is_level(no) {
                    true => Some(self.follow_either(surely, yes.line()?, no.line()?)),
                    false => self.follow_one(surely, yes, no),
                }
            }
            Op::Binary(op @ (Binary::MinU | Binary::MinS | Binary::MaxU | Binary::MaxS), a, b) => {
                let less = if matches!(op, Binary::MinU | Binary::MaxU) {
                    Compare::LtU
                } else {
                    Compare::LtS
                };
                let surely = self.settle(less, a, b)?;
                let first = usize::from(matches!(op, Binary::MaxU | Binary::MaxS));
                self.follow_one(surely, &operands[first], &operands[1 - first])
            }
            Op::Binary(Binary::And, _, b)
                if let Some(bits) = self.function.as_constant(b)
                    && (bits >= u64::from(self.gang.lanes) && bits < ty.mask())
                    && (bits + 1).is_power_of_two() =>
            {
                Some(self.divide_line(&operands[0], Src::Imm(bits + 1))?[1])
            }
            Op::Binary(Binary::ShrU, _, b)
                if let Some(amount) = self.function.as_constant(b)
                    && operands[0].line().is_some_and(|line| line.stride != 0) =>
            {
                let divisor = Src::Imm(1 << (amount % u64::from(ty.bits())));
                Some(self.divide_line(&operands[0], divisor)?[0])
            }
            _ => self.line_from_bases(op, ty, operands),
        }
    }

    /// The line of an operation that keeps lanes an equal distance apart.
    fn line_from_bases(&mut self, op: Op, ty: Type, operands: &[Val]) -> Option<Line> {
        let lines = operands.iter().map(Val::line).collect::<Option<Vec<_>>>()?;
        let stride = |value: Value| match &self.values[value.index()] {
            Some(val) => Some(val.line()?.stride),
            None => Some(0),
        };
        let stride = stride_of(self.function, op, ty, stride)?;
        // A division by what a line only may hold could fault. That by a constant multiplies.
        if is_division(op) && !matches!(operands[1].as_uniform(), Some(Src::Imm(1..))) {
            return None;
        }
        let mut holds = lines.iter().fold(TRUE, |all, line| self.both(all, line.holds));
        if let Op::Convert(op @ (Convert::ZeroExtend | Convert::SignExtend), a) = op {
            holds = self.unwrapped(a, op == Convert::SignExtend)?.holds;
        }
        Some(Line { base: self.on_bases(op, ty, operands), stride, holds })
    }

    /// The line of a choice between two of one stride, which holds if all lanes choose alike.
    fn follow_either(&mut self, surely: [Src; 2], yes: Line, no: Line) -> Line {
        let agree = self.t.scalar_binary(Binary::Or, Type::Bool, surely[0], surely[1]);
        let holds = self.both(yes.holds, no.holds);
        let base = self.t.scalar_select(surely[1], yes.base, no.base);
        Line { base, holds: self.both(holds, agree), ..yes }
    }

    /// The line of a choice between two values: that of one which is not uniform.
    fn follow_one(&mut self, surely: [Src; 2], yes: &Val, no: &Val) -> Option<Line> {
        let (line, chosen) =
            [(yes, surely[1]), (no, surely[0])].into_iter().find_map(|(val, chosen)| {
                Some((val.line().filter(|line| line.stride != 0 && chosen != FALSE)?, chosen))
            })?;
        Some(Line { holds: self.both(line.holds, chosen), ..line })
    }

    /// The lines of an unsigned quotient and remainder, which hold if all lanes have one quotient.
    pub(super) fn divide_line(&mut self, dividend: &Val, divisor: Src) -> Option<[Line; 2]> {
        let (ty, line) = (dividend.ty(), dividend.line().filter(|line| line.stride > 0)?);
        let extent = self.extent(ty, line, false, false)?;
        if matches!(divisor, Src::Imm(bits) if bits <= extent.span) {
            return None;
        }
        let [base, by] = [line.base, divisor].map(|scalar| Val::uniform(ty, scalar));
        let quotient = self.binary(Binary::DivU, &base, &by);
        let remainder = self.remainder(&base, &by, &quotient).srcs()[0];
        let mut holds = self.all_below(Extent { low: remainder, ..extent }, divisor);
        if !matches!(divisor, Src::Imm(bits) if bits.is_power_of_two()) {
            let whole = self.no_wrap(extent);
            holds = self.both(holds, whole);
        }
        Some([
            Line { base: quotient.srcs()[0], stride: 0, holds },
            Line { base: remainder, holds, ..line },
        ])
    }

    /// The line of an integer, with the further condition that it does not wrap.
    pub(super) fn unwrapped(&mut self, value: Value, signed: bool) -> Option<Line> {
        let extent = self.extent_of(value, signed)?;
        Some(Line { holds: self.no_wrap(extent), ..self.get(value).line()? })
    }

    fn extent_of(&mut self, value: Value, signed: bool) -> Option<Extent> {
        let val = self.get(value);
        let small = matches!(val, Val::Affine(ty, ..) if self.shapes.is_small(value, ty));
        self.extent(val.ty(), val.line().filter(|_| val.ty().is_integer())?, signed, small)
    }

    /// A signed extent is moved up by half the range, so that it compares as unsigned.
    fn extent(&mut self, ty: Type, line: Line, signed: bool, small: bool) -> Option<Extent> {
        let step = Some(line.stride.unsigned_abs()).filter(|&step| step <= LONGEST_STRIDE)?;
        let span = step * u64::from(self.gang.lanes - 1);
        let bias = u64::from(signed) << (ty.bits() - 1);
        let shift = bias.wrapping_sub(if line.stride < 0 { span } else { 0 }) & ty.mask();
        let low = self.t.scalar_binary(Binary::Add, ty, line.base, Src::Imm(shift));
        Some(Extent { ty, low, span, small: small || span == 0, holds: line.holds })
    }

    fn no_wrap(&mut self, Extent { ty, low, span, small, holds }: Extent) -> Src {
        if small {
            return holds;
        }
        let fits = self.t.scalar_compare(Compare::LeU, ty, low, Src::Imm(ty.mask() - span));
        self.both(holds, fits)
    }

    /// One comparison with a limit that loops can hoist, which also rules out wrapping.
    fn all_below(&mut self, Extent { ty, low, span, holds, .. }: Extent, bound: Src) -> Src {
        let limit = match bound {
            Src::Imm(bits) => Src::Imm(bits.saturating_sub(span)),
            _ => {
                let at_least = self.t.scalar_binary(Binary::MaxU, ty, bound, Src::Imm(span));
                self.t.scalar_binary(Binary::Sub, ty, at_least, Src::Imm(span))
            }
        };
        let below = self.t.scalar_compare(Compare::LtU, ty, low, limit);
        self.both(holds, below)
    }

    /// [`Mask::surely`] for a comparison of a line with a uniform value.
    fn settle(&mut self, op: Compare, a: Value, b: Value) -> Option<[Src; 2]> {
        let signed = matches!(op, Compare::LtS | Compare::LeS);
        let (a, b) = (self.extent_of(a, signed)?, self.extent_of(b, signed)?);
        let (mut line, bound, line_first) = match (a.span, b.span) {
            (_, 0) => (a, b, true),
            (0, _) => (b, a, false),
            _ => return None,
        };
        line.holds = self.both(line.holds, bound.holds);
        let ty = line.ty;
        if matches!(op, Compare::Eq | Compare::Ne) {
            let distance = self.t.scalar_binary(Binary::Sub, ty, bound.low, line.low);
            let outside = self.t.scalar_compare(Compare::LtU, ty, Src::Imm(line.span), distance);
            let differ = self.both(line.holds, outside);
            return Some(if op == Compare::Eq { [differ, FALSE] } else { [FALSE, differ] });
        }
        // A lane that equals the bound counts with those above it in `line < bound` and its negation.
        let equal_is_above = matches!(op, Compare::LtU | Compare::LtS) == line_first;
        let relation = if equal_is_above { Compare::LeU } else { Compare::LtU };
        let starts_above = self.t.scalar_compare(relation, ty, bound.low, line.low);
        let whole = self.no_wrap(line);
        let (above, below) = (self.both(whole, starts_above), self.all_below(line, bound.low));
        Some(if line_first { [above, below] } else { [below, above] })
    }
}

pub(super) fn is_division(op: Op) -> bool {
    matches!(op, Op::Binary(Binary::DivU | Binary::DivS | Binary::RemU | Binary::RemS, ..))
}
