//! What a body takes from outside, and what follows from the ways in which it is used.

use super::polynomial::{Polynomial, Symbol};
use proc_macro2::Span;
use syn::{Expr, Ident};

/// A set of axes, one bit for each.
pub(super) type Axes = u32;

/// A variable, or a path of fields from one.
pub(super) struct Capture {
    /// As the host writes it.
    pub(super) path: Expr,
    pub(super) root: Ident,
    /// What messages call it.
    pub(super) label: String,
    /// The reference to it that the body has.
    pub(super) parameter: Ident,
    pub(super) uses: Vec<Use>,
}

/// What is done with a place, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// Only its length or its shape is asked for.
    Measures,
    Reads,
    /// A call gets it, and can write it if it is a `&mut` already.
    Lends,
    /// The same, where the call is there for its effects alone.
    LendsToStatement,
    Borrows,
    Assigns,
    /// `+=` and its kind.
    Updates,
    Atomic,
}

pub(super) struct Use {
    pub(super) at: Span,
    pub(super) effect: Effect,
    /// The first is applied to the capture itself.
    pub(super) subscripts: Vec<Subscript>,
}

/// What stands in one pair of brackets.
pub(super) struct Subscript {
    pub(super) spelling: Spelling,
    /// One for each axis of the array.
    pub(super) parts: Vec<Option<Integer>>,
    /// The axes that it may vary along.
    pub(super) varies: Axes,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spelling {
    Unknown,
    /// A number or a range.
    Flat,
    /// An array of so many numbers.
    Axes(usize),
}

/// An integer whose value is known.
#[derive(Clone, PartialEq)]
pub(super) struct Integer {
    pub(super) value: Polynomial,
    /// A cast on the way leaves the value in doubt, where a debug build would panic.
    pub(super) is_cast: bool,
}

/// The ranges of the indices, as far as they are written out.
pub(super) struct Space {
    /// From the start to the end.
    pub(super) spans: Vec<Option<Polynomial>>,
    /// The index into a flat array that counts the iterations, from the first index on.
    pub(super) position: Option<Polynomial>,
}

/// How each iteration finds an element that is its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Own {
    Flat,
    Shaped,
}

impl Capture {
    pub(super) fn effect(&self) -> Effect {
        self.uses.iter().map(|used| used.effect).max().unwrap_or(Effect::Reads)
    }

    pub(super) fn spelling(&self) -> Spelling {
        let first = self.uses.iter().filter_map(|used| used.subscripts.first());
        first.map(|subscript| subscript.spelling).max().unwrap_or(Spelling::Unknown)
    }

    pub(super) fn is_measured(&self) -> bool {
        self.uses.iter().any(|used| used.effect == Effect::Measures)
    }

    fn accesses(&self) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(|used| used.effect != Effect::Measures)
    }

    /// Whether each iteration uses only the element at its own indices. Memory safety rests on it.
    pub(super) fn own(&self, space: &Space) -> Option<Own> {
        let own = |used: &Use| {
            let Subscript { spelling, parts, .. } = used.subscripts.first()?;
            let exact = |part: &Option<Integer>| Some(part.clone().filter(|it| !it.is_cast)?.value);
            let parts: Vec<_> = parts.iter().map(exact).collect::<Option<_>>()?;
            let indices = (0..space.spans.len()).map(Symbol::Index).map(Polynomial::symbol);
            match spelling {
                Spelling::Axes(_) => indices.eq(parts).then_some(Own::Shaped),
                _ => (parts.first() == space.position.as_ref()).then_some(Own::Flat),
            }
        };
        let mut all = self.accesses().map(own);
        let first = all.next()??;
        (all.all(|other| other == Some(first)) && self.effect() != Effect::Atomic).then_some(first)
    }

    /// Whether no two iterations can reach one element, or one part of an element.
    pub(super) fn is_disjoint(&self, space: &Space) -> bool {
        let key = |used: &Use| -> Vec<Polynomial> {
            let parts = used.subscripts.iter().flat_map(|subscript| &subscript.parts);
            parts.map_while(|part| Some(part.as_ref()?.value.clone())).collect()
        };
        let shared = self.accesses().map(key).reduce(|a, b| {
            a.into_iter().zip(b).map_while(|(a, b)| (a == b).then_some(a)).collect()
        });
        let decided = shared.iter().flatten().flat_map(|part| part.decided_axes(&space.spans));
        let decided: Vec<_> = decided.collect();
        (0..space.spans.len()).all(|axis| decided.contains(&axis))
    }

    /// Where an element is read and changed that is the same all along this axis.
    pub(super) fn accumulation(&self, axis: usize) -> Option<Span> {
        let is_fixed = |used: &&Use| {
            !used.subscripts.is_empty()
                && used.subscripts.iter().all(|subscript| subscript.varies >> axis & 1 == 0)
        };
        let reads = |used: &Use| matches!(used.effect, Effect::Reads | Effect::Lends);
        let is_read = self.uses.iter().filter(is_fixed).any(reads);
        let accumulates = |used: &&Use| {
            used.effect == Effect::Updates || used.effect == Effect::Assigns && is_read
        };
        self.uses.iter().filter(is_fixed).find(accumulates).map(|used| used.at)
    }
}
