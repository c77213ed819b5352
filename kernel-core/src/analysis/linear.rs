//! An integer as a sum of multiples of other values, in wrapping arithmetic.
//!
//! Terms cancel in this form, which shows that `(i + 1) × n` is `n` past `i × n`.

use super::shape::Definitions;
use crate::ir::{Binary, Function, Op, Value};

/// How many operations deep a value is taken apart.
const DEPTH: u32 = 5;

/// A value, or the product of two.
pub(crate) type Term = (Value, Option<Value>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Linear {
    /// Sorted, each with a factor that is not zero.
    pub(crate) terms: Vec<(Term, u64)>,
    pub(crate) constant: u64,
    mask: u64,
}

impl Linear {
    pub(crate) fn of(function: &Function, definitions: &Definitions, value: Value) -> Linear {
        Linear::expand(function, definitions, value, DEPTH)
    }

    /// `a − b`.
    pub(crate) fn difference(
        function: &Function,
        definitions: &Definitions,
        a: Value,
        b: Value,
    ) -> Linear {
        let [a, b] = [a, b].map(|value| Linear::of(function, definitions, value));
        a.plus(&b, u64::MAX)
    }

    fn expand(function: &Function, definitions: &Definitions, value: Value, depth: u32) -> Linear {
        let ty = function.ty(value);
        let zero = Linear { terms: Vec::new(), constant: 0, mask: ty.mask() };
        if let Some(constant) = function.as_constant(value) {
            return Linear { constant, ..zero };
        }
        let part = |value| Linear::expand(function, definitions, value, depth - 1);
        let expanded = match definitions.get(value).filter(|_| depth > 0) {
            Some(Op::Binary(Binary::Add, a, b)) => Some(part(a).plus(&part(b), 1)),
            Some(Op::Binary(Binary::Sub, a, b)) => Some(part(a).plus(&part(b), u64::MAX)),
            Some(Op::Binary(Binary::Mul, a, b)) => part(a).times(&part(b)),
            Some(Op::Binary(Binary::Shl, a, b)) => function
                .as_constant(b)
                .map(|amount| zero.clone().plus(&part(a), 1 << (amount % u64::from(ty.bits())))),
            _ => None,
        };
        expanded.unwrap_or_else(|| Linear { terms: vec![((value, None), 1)], ..zero })
    }

    /// `self + factor × other`.
    pub(crate) fn plus(mut self, other: &Linear, factor: u64) -> Linear {
        for &(term, times) in &other.terms {
            self.add(term, times.wrapping_mul(factor));
        }
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor)) & self.mask;
        self
    }

    /// The product, unless it has a term of three values.
    fn times(&self, other: &Linear) -> Option<Linear> {
        let mut product = Linear { terms: Vec::new(), constant: 0, mask: self.mask };
        for &((a, second), factor) in &self.terms {
            product.add((a, second), factor.wrapping_mul(other.constant));
            for &((b, third), times) in &other.terms {
                if second.is_some() || third.is_some() {
                    return None;
                }
                product.add((a.min(b), Some(a.max(b))), factor.wrapping_mul(times));
            }
        }
        Some(product.plus(other, self.constant))
    }

    fn add(&mut self, term: Term, factor: u64) {
        let at = self.terms.binary_search_by_key(&term, |&(term, _)| term).unwrap_or_else(|at| {
            self.terms.insert(at, (term, 0));
            at
        });
        self.terms[at].1 = self.terms[at].1.wrapping_add(factor) & self.mask;
        if self.terms[at].1 == 0 {
            self.terms.remove(at);
        }
    }
}
