//! Sets of integers, and what each operation makes of them.
//!
//! The IR's integers have no sign, so a set is bounded in both readings at once. Then −1..=n and
//! 0..=2³¹ are both exact, and an operation that wraps in one reading keeps the other.

use crate::ir::{Binary, Compare, Convert, Type, Unary};

/// The least and the greatest of some integers.
type Span = (i128, i128);

/// A set that holds every value that something may take. A `Bool` counts as an `I32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Range {
    pub(crate) unsigned: Span,
    pub(crate) signed: Span,
    /// This many of the lowest bits are zero.
    pub(crate) zeros: u32,
    bits: u32,
}

impl Range {
    pub(crate) fn all(ty: Type) -> Range {
        Range::between(ty, 0, ty.mask())
    }

    /// The values from `least` to `greatest`, as unsigned.
    pub(crate) fn between(ty: Type, least: u64, greatest: u64) -> Range {
        Range::any(ty.bits().max(32)).wrapping((least.into(), greatest.into())).tightened()
    }

    /// The values from `least` to `greatest`, as signed.
    pub(crate) fn between_signed(ty: Type, least: i64, greatest: i64) -> Range {
        Range::any(ty.bits()).wrapping((least.into(), greatest.into())).tightened()
    }

    /// The values whose lowest bits, this many, are zero.
    pub(crate) fn multiples(ty: Type, zeros: u32) -> Range {
        Range { zeros, ..Range::any(ty.bits()) }
    }

    /// The set of what is never computed.
    pub(crate) fn nothing(ty: Type) -> Range {
        Range::any(ty.bits().max(32)).emptied()
    }

    fn any(bits: u32) -> Range {
        let half = 1i128 << (bits - 1);
        Range { unsigned: (0, 2 * half - 1), signed: (-half, half - 1), zeros: 0, bits }
    }

    fn emptied(self) -> Range {
        let Range { unsigned, signed, bits, .. } = Range::any(self.bits);
        Range { unsigned: (unsigned.1, 0), signed: (signed.1, signed.0), zeros: bits, bits }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.unsigned.0 > self.unsigned.1
    }

    /// The bits of its only value.
    pub(crate) fn single(&self) -> Option<u64> {
        (self.unsigned.0 == self.unsigned.1).then_some(self.unsigned.0 as u64)
    }

    pub(crate) fn contains(&self, other: &Range) -> bool {
        self.union(other) == *self
    }

    pub(crate) fn union(&self, other: &Range) -> Range {
        let hull = |a: Span, b: Span| (a.0.min(b.0), a.1.max(b.1));
        Range {
            unsigned: hull(self.unsigned, other.unsigned),
            signed: hull(self.signed, other.signed),
            zeros: self.zeros.min(other.zeros),
            bits: self.bits,
        }
    }

    pub(crate) fn intersection(&self, other: &Range) -> Range {
        let (unsigned, signed) =
            (common(self.unsigned, other.unsigned), common(self.signed, other.signed));
        Range { unsigned, signed, zeros: self.zeros.max(other.zeros), bits: self.bits }.tightened()
    }

    /// Gives up each bound that `next` passes, so that a loop's ranges soon stop growing.
    pub(crate) fn widened(&self, next: &Range) -> Range {
        let Range { unsigned, signed, bits, .. } = Range::any(self.bits);
        let widen = |old: Span, new: Span, all: Span| {
            (if new.0 < old.0 { all.0 } else { old.0 }, if new.1 > old.1 { all.1 } else { old.1 })
        };
        let shrinking = next.zeros < self.zeros && self.single().is_none();
        Range {
            unsigned: widen(self.unsigned, next.unsigned, unsigned),
            signed: widen(self.signed, next.signed, signed),
            zeros: if shrinking { 0 } else { self.zeros.min(next.zeros) },
            bits,
        }
    }

    /// Lets each of the three descriptions narrow the others.
    pub(crate) fn tightened(mut self) -> Range {
        let (size, low) = (1i128 << self.bits, (1i128 << self.zeros) - 1);
        let (unsigned, signed) = (self.unsigned, self.signed);
        let below = (unsigned.0.max(signed.0), unsigned.1.min(signed.1));
        let above = (unsigned.0.max(signed.0 + size), unsigned.1.min(signed.1 + size));
        let [below, above] = [below, above].map(|(a, b)| ((a + low) & !low, b & !low));
        (self.unsigned, self.signed) = match (below.0 <= below.1, above.0 <= above.1) {
            (true, true) => ((below.0, above.1), (above.0 - size, below.1)),
            (true, false) => (below, below),
            (false, true) => (above, (above.0 - size, above.1 - size)),
            (false, false) => return self.emptied(),
        };
        if let Some(bits) = self.single() {
            self.zeros = bits.trailing_zeros().min(self.bits);
        }
        self
    }

    /// Keeps what is congruent to one of some exact results.
    fn wrapping(mut self, exact: Span) -> Range {
        let half = 1i128 << (self.bits - 1);
        for (span, bias) in [(&mut self.unsigned, 0), (&mut self.signed, half)] {
            let turns = (exact.0 + bias) >> self.bits;
            if turns == (exact.1 + bias) >> self.bits {
                let shift = turns << self.bits;
                *span = common(*span, (exact.0 - shift, exact.1 - shift));
            }
        }
        self
    }

    /// The values that stand in a relation to some value of `other`: on its left, or on its right.
    pub(crate) fn given(&self, op: Compare, other: &Range, on_left: bool) -> Range {
        let mut kept = *self;
        let (span, bound) = match op {
            _ if other.is_empty() => return self.emptied(),
            Compare::Eq => return self.intersection(other),
            Compare::Ne if other.single().is_some() => {
                let spans =
                    [(&mut kept.unsigned, other.unsigned), (&mut kept.signed, other.signed)];
                for (span, (value, _)) in spans {
                    span.0 += i128::from(span.0 == value);
                    span.1 -= i128::from(span.1 == value);
                }
                return kept.tightened();
            }
            Compare::LtU | Compare::LeU => (&mut kept.unsigned, other.unsigned),
            Compare::LtS | Compare::LeS => (&mut kept.signed, other.signed),
            Compare::Ne | Compare::Lt | Compare::Le => return kept,
        };
        let gap = i128::from(matches!(op, Compare::LtU | Compare::LtS));
        *span =
            common(*span, if on_left { (span.0, bound.1 - gap) } else { (bound.0 + gap, span.1) });
        kept.tightened()
    }

    /// `right − self`, where `self op right` is known to hold, and `op` is an order.
    pub(crate) fn gap(&self, op: Compare, right: &Range) -> Range {
        let least = i128::from(matches!(op, Compare::LtU | Compare::LtS));
        let greatest = match op {
            Compare::LtU | Compare::LeU => right.unsigned.1 - self.unsigned.0,
            _ => right.signed.1 - self.signed.0,
        };
        Range { unsigned: (least, greatest), ..Range::any(self.bits) }.tightened()
    }

    /// How often a counter that stays in this range can have moved by one, in one direction.
    pub(crate) fn turns(&self, ty: Type) -> Range {
        let most = (self.unsigned.1 - self.unsigned.0).min(self.signed.1 - self.signed.0);
        let may_wrap = most + 1 == 1 << self.bits;
        let all = Range::all(ty);
        if may_wrap { all } else { all.wrapping((0, most.max(0))).tightened() }
    }

    pub(crate) fn compare(&self, op: Compare, right: &Range) -> Range {
        let may_hold = !self.given(op, right, true).is_empty();
        let may_fail = !match op {
            Compare::Eq => self.given(Compare::Ne, right, true),
            Compare::Ne => self.given(Compare::Eq, right, true),
            Compare::LtU => self.given(Compare::LeU, right, false),
            Compare::LeU => self.given(Compare::LtU, right, false),
            Compare::LtS => self.given(Compare::LeS, right, false),
            Compare::LeS => self.given(Compare::LtS, right, false),
            Compare::Lt | Compare::Le => *self,
        }
        .is_empty();
        Range::truth(may_hold, may_fail)
    }

    /// Compares a value with its own sum with `gap`.
    pub(crate) fn compare_with_sum(&self, op: Compare, gap: &Range) -> Range {
        let all = Range::any(self.bits);
        let stays = |span: Span, all: Span, gap: Span| {
            (all.0 <= span.0 + gap.0 && span.1 + gap.1 <= all.1).then_some(gap)
        };
        let exact = match op {
            Compare::Eq | Compare::Ne => {
                return Range::truth(false, true).like(gap).compare(op, gap);
            }
            Compare::LtU | Compare::LeU => stays(self.unsigned, all.unsigned, gap.unsigned)
                .or(stays(self.unsigned, all.unsigned, gap.signed)),
            _ => stays(self.signed, all.signed, gap.signed),
        };
        let needed = i128::from(matches!(op, Compare::LtU | Compare::LtS));
        exact.map_or(Range::all(Type::Bool), |gap| Range::truth(gap.1 >= needed, gap.0 < needed))
    }

    fn truth(may_hold: bool, may_fail: bool) -> Range {
        let span = (i128::from(!may_fail), i128::from(may_hold));
        Range { unsigned: span, signed: span, zeros: 0, bits: 32 }.tightened()
    }

    /// The same small values, at the width of another range.
    fn like(self, other: &Range) -> Range {
        Range { bits: other.bits, ..self }.tightened()
    }

    pub(crate) fn unary(&self, op: Unary) -> Range {
        let all = Range::any(self.bits);
        match op {
            _ if self.is_empty() => return *self,
            Unary::Not => (all.wrapping((!self.unsigned.1, !self.unsigned.0)))
                .wrapping((!self.signed.1, !self.signed.0)),
            Unary::CountOnes => all.wrapping((0, self.bits.into())),
            Unary::LeadingZeros | Unary::TrailingZeros => {
                all.wrapping((0, i128::from(self.bits) - i128::from(self.unsigned.0 > 0)))
            }
            _ => all,
        }
        .tightened()
    }

    pub(crate) fn convert(&self, op: Convert, to: Type) -> Range {
        let all = Range { zeros: self.zeros.min(to.bits()), ..Range::any(to.bits()) };
        match op {
            _ if self.is_empty() => all.emptied(),
            Convert::ZeroExtend => all.wrapping(self.unsigned),
            Convert::SignExtend => all.wrapping(self.signed),
            _ => all.wrapping(self.unsigned).wrapping(self.signed),
        }
        .tightened()
    }

    pub(crate) fn binary(&self, op: Binary, other: &Range) -> Range {
        use Binary::*;
        if self.is_empty() || other.is_empty() {
            return self.emptied();
        }
        let (a, b, all) = (self, other, Range::any(self.bits));
        let with_zeros = |zeros: u32| Range { zeros: zeros.min(a.bits), ..all };
        let aligned = with_zeros(a.zeros.min(b.zeros));
        let (au, bu, a_s, bs) = (a.unsigned, b.unsigned, a.signed, b.signed);
        let amounts = if bu.1 < a.bits.into() { bu } else { (0, (a.bits - 1).into()) };
        let ones = |up_to: i128| (1 << (128 - up_to.leading_zeros())) - 1;
        match op {
            Add => aligned.wrapping(sum(au, bu)).wrapping(sum(a_s, bs)),
            Sub => aligned.wrapping(sum(au, (-bu.1, -bu.0))).wrapping(sum(a_s, (-bs.1, -bs.0))),
            Mul => [product(au, bu), product(a_s, bs)]
                .into_iter()
                .flatten()
                .fold(with_zeros(a.zeros + b.zeros), Range::wrapping),
            Shl => [au, a_s]
                .into_iter()
                .filter_map(|span| product(span, (1 << amounts.0, 1 << amounts.1)))
                .fold(with_zeros(a.zeros + amounts.0 as u32), Range::wrapping),
            ShrU | ShrS => {
                let (least, greatest) = if op == ShrU { au } else { a_s };
                let (near, far) = amounts;
                with_zeros(a.zeros.saturating_sub(far as u32)).wrapping((
                    (least >> near).min(least >> far),
                    (greatest >> near).max(greatest >> far),
                ))
            }
            DivU => all.wrapping((au.0 / bu.1.max(1), au.1 / bu.0.max(1))),
            RemU if au.1 < bu.0 => *a,
            RemU => aligned.wrapping((0, au.1.min(bu.1 - 1).max(0))),
            DivS if bs.0 > 0 => {
                all.wrapping(((a_s.0 / bs.0).min(a_s.0 / bs.1), (a_s.1 / bs.0).max(a_s.1 / bs.1)))
            }
            RemS => {
                let most = (bs.1.max(-bs.0) - 1).max(0);
                aligned.wrapping((a_s.0.clamp(-most, 0), a_s.1.clamp(0, most)))
            }
            MulHighU => {
                let high = |x: i128, y: i128| ((x as u128 * y as u128) >> a.bits) as i128;
                all.wrapping((high(au.0, bu.0), high(au.1, bu.1)))
            }
            And if au.1 <= 1 && bu.1 <= 1 => all.wrapping((au.0 & bu.0, au.1 & bu.1)),
            And => with_zeros(a.zeros.max(b.zeros)).wrapping((0, au.1.min(bu.1))),
            Xor if au.0 == au.1 && bu.0 == bu.1 => all.wrapping((au.0 ^ bu.0, au.0 ^ bu.0)),
            Or | Xor => {
                let least = if op == Or { au.0.max(bu.0) } else { 0 };
                let greatest = (au.1 + bu.1).min(au.1.max(bu.1) | ones(au.1.min(bu.1)));
                aligned.wrapping((least, greatest))
            }
            MinU => aligned.wrapping((au.0.min(bu.0), au.1.min(bu.1))),
            MaxU => aligned.wrapping((au.0.max(bu.0), au.1.max(bu.1))),
            MinS => aligned.wrapping((a_s.0.min(bs.0), a_s.1.min(bs.1))),
            MaxS => aligned.wrapping((a_s.0.max(bs.0), a_s.1.max(bs.1))),
            DivS | MulHighS | RotateLeft | Div | Min | Max => all,
        }
        .tightened()
    }
}

fn common(a: Span, b: Span) -> Span {
    (a.0.max(b.0), a.1.min(b.1))
}

fn sum(a: Span, b: Span) -> Span {
    (a.0 + b.0, a.1 + b.1)
}

/// None if it is so large that it says nothing.
fn product(a: Span, b: Span) -> Option<Span> {
    let mut span = (i128::MAX, i128::MIN);
    for (x, y) in [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)] {
        let corner = x.checked_mul(y).filter(|corner| corner.unsigned_abs() < 1 << 126)?;
        span = (span.0.min(corner), span.1.max(corner));
    }
    Some(span)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interpret::evaluate;
    use crate::testing::{Rng, seeds};
    use Binary::*;
    use Compare::{Eq, LeS, LeU, LtS, LtU, Ne};

    /// A value, and a range that holds it and a few others.
    fn sample(rng: &mut Rng, ty: Type) -> (u64, Range) {
        let value = if rng.percent(50) { rng.below(80).into() } else { rng.value(ty) };
        let mut range = Range::between(ty, value, value);
        for _ in 0..rng.below(3) {
            let near = value.wrapping_add(rng.below(64).into()).wrapping_sub(32) & ty.mask();
            let other = if rng.percent(70) { near } else { rng.value(ty) };
            range = range.union(&Range::between(ty, other, other));
        }
        (value, range)
    }

    #[test]
    fn the_range_of_a_result_holds_the_result() {
        for seed in seeds(0..4000) {
            let rng = &mut Rng::new(seed);
            let ty = rng.pick(&[Type::I32, Type::I64]);
            let ((x, a), (y, b)) = (sample(rng, ty), sample(rng, ty));
            let check = |what: &dyn std::fmt::Debug, ty, bits: u64, range: Range| {
                let held = range.contains(&Range::between(ty, bits, bits));
                assert!(held, "{what:?} of {x} in {a:?} and {y} in {b:?}: {bits} in {range:?}");
            };
            for op in [
                Add, Sub, Mul, DivU, DivS, RemU, RemS, MulHighU, MulHighS, And, Or, Xor, Shl, ShrU,
                ShrS, RotateLeft, MinU, MinS, MaxU, MaxS,
            ] {
                if let Some(bits) = evaluate::binary(op, ty, x, y) {
                    check(&op, ty, bits, a.binary(op, &b));
                }
            }
            for op in [Unary::Not, Unary::CountOnes, Unary::LeadingZeros, Unary::TrailingZeros] {
                check(&op, ty, evaluate::unary(op, ty, x), a.unary(op));
            }
            let (op, to) = match ty {
                Type::I32 => (rng.pick(&[Convert::ZeroExtend, Convert::SignExtend]), Type::I64),
                _ => (Convert::Truncate, Type::I32),
            };
            check(&op, to, evaluate::convert(op, ty, to, x), a.convert(op, to));
            for op in [Eq, Ne, LtU, LeU, LtS, LeS] {
                let holds = evaluate::compare(op, ty, x, y);
                check(&op, Type::Bool, holds.into(), a.compare(op, &b));
                let with_sum = evaluate::compare(op, ty, x, x.wrapping_add(y) & ty.mask());
                check(&("sum", op), Type::Bool, with_sum.into(), a.compare_with_sum(op, &b));
                if holds {
                    check(&("left", op), ty, x, a.given(op, &b, true));
                    check(&("right", op), ty, y, b.given(op, &a, false));
                }
                if holds && !matches!(op, Eq | Ne) {
                    check(&("gap", op), ty, y.wrapping_sub(x) & ty.mask(), a.gap(op, &b));
                }
            }
        }
    }
}
