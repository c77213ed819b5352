//! The methods that all iterators share. A type's own table comes first, and starts with `next`.

use crate::front::{Method, Op, Operand, Zero, op};
use anykern_macros::builtin;
use std::cmp::Ordering;
use std::iter::{self, Product, Sum};

impl<I: Iterator> IteratorMethods for I {}
impl<I: Iterator> PeekableMethods<I::Item> for iter::Peekable<I> {}
impl<I: IntoIterator> IntoIteratorMethods for I {}

/// The lowering knows this method, which `for` calls too.
pub trait IntoIteratorMethods: IntoIterator + Sized {
    #[allow(non_snake_case)]
    fn into_iter__needs_device_attribute(self, _: crate::front::Slot<()>) -> Self::IntoIter {
        crate::front::never()
    }
}

#[builtin]
pub trait IteratorMethods: Iterator + Sized {
    fn next(&mut self) -> Option<Self::Item>;
    fn next_back(&mut self) -> Option<Self::Item>;
    fn len(&self) -> usize;
    fn by_ref(&mut self) -> &mut Self {
        self
    }
    fn clone(&self) -> Self {
        *self
    }
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if self.advance(n) { self.next() } else { None }
    }

    fn rev(self) -> iter::Rev<Self> {
        Rev { inner: self }
    }
    fn enumerate(self) -> iter::Enumerate<Self> {
        Enumerate { inner: self, count: 0 }
    }
    fn take(self, n: usize) -> iter::Take<Self> {
        Take { inner: self, left: n }
    }
    fn skip(self, n: usize) -> iter::Skip<Self> {
        Skip { inner: self, pending: n }
    }
    fn step_by(self, step: usize) -> iter::StepBy<Self> {
        assert!(step != 0, "assertion failed: step != 0");
        if is_reference(self) {
            StepBy { inner: self, gap: step - 1, started: false }
        } else {
            self.stepping(step)
        }
    }
    fn zip<U: IntoIterator>(self, other: U) -> iter::Zip<Self, U::IntoIter> {
        Zip { a: self, b: other.into_iter() }
    }
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> iter::Chain<Self, U::IntoIter> {
        Chain { a: self, b: other.into_iter(), a_ended: false, b_ended: false }
    }
    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> iter::Map<Self, F> {
        Map { inner: self, f }
    }
    fn copied<'a, T: Copy + 'a>(self) -> iter::Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        self.map(|x| *x)
    }
    fn cloned<'a, T: Copy + 'a>(self) -> iter::Cloned<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        self.copied()
    }
    fn filter<P: FnMut(&Self::Item) -> bool>(self, mut keep: P) -> iter::Filter<Self, P> {
        self.filter_map(move |x| keep(&x).then_some(x))
    }
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> iter::FilterMap<Self, F> {
        FilterMap { inner: self, f }
    }
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        f: F,
    ) -> iter::FlatMap<Self, U, F> {
        FlatMap { inner: self, f, front: None, back: None, ended: false }
    }
    fn flatten(self) -> iter::Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        self.flat_map(|x| x)
    }
    fn take_while<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> iter::TakeWhile<Self, P> {
        TakeWhile { inner: self, keep, ended: false }
    }
    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, skip: P) -> iter::SkipWhile<Self, P> {
        SkipWhile { inner: self, skip, started: false }
    }
    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(
        mut self,
        mut f: F,
    ) -> iter::MapWhile<Self, F> {
        iter_from_fn(move || f(self.next()?))
    }
    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        mut state: S,
        mut f: F,
    ) -> iter::Scan<Self, S, F> {
        self.map_while(move |item| f(&mut state, item))
    }
    fn inspect<F: FnMut(&Self::Item)>(self, mut f: F) -> iter::Inspect<Self, F> {
        self.map(move |item| {
            f(&item);
            item
        })
    }
    fn cycle(self) -> iter::Cycle<Self> {
        Cycle { original: self, inner: self }
    }
    fn peekable(self) -> iter::Peekable<Self> {
        Peekable { inner: self, peeked: None }
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, total: B, f: F) -> B {
        self.rev().fold(total, f)
    }
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut total: B, mut f: F) -> B {
        for item in self {
            total = f(total, item);
        }
        total
    }
    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        mut self,
        f: F,
    ) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, f))
    }
    fn for_each<F: FnMut(Self::Item)>(self, mut f: F) {
        for item in self {
            f(item);
        }
    }
    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }
    fn last(self) -> Option<Self::Item> {
        self.fold(None, |_, item| Some(item))
    }
    // A sum of floats starts at −0.
    fn sum<S: Sum<Self::Item> + Operand>(self, zero: Given<Zero<S>>) -> S {
        self.fold(if is_scalar(zero) { -zero } else { zero }, |total, item| debug_add(total, item))
    }
    fn product<P: Product<Self::Item> + Operand>(self, zero: Given<Zero<P>>) -> P {
        let one = if is_foreign(zero) {
            zero.multiplicative_unit()
        } else {
            zero + if is_scalar(zero) { zero.of(1) } else { zero.re.of(1) }
        };
        self.fold(one, |total, item| debug_mul(total, item))
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        loop {
            let found = f(self.next()?);
            if found.is_some() {
                return found;
            }
        }
    }
    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut wanted: P) -> Option<Self::Item> {
        self.find_map(|item| wanted(&item).then_some(item))
    }
    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, wanted: P) -> Option<Self::Item> {
        self.rev().find(wanted)
    }
    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut wanted: P) -> Option<usize> {
        self.enumerate().find_map(|(position, item)| wanted(item).then_some(position))
    }
    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut wanted: P) -> Option<usize> {
        self.enumerate().rev().find_map(|(position, item)| wanted(item).then_some(position))
    }
    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool {
        for item in self {
            if f(item) {
                return true;
            }
        }
        false
    }
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool {
        !self.any(|item| !f(item))
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut cmp: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if cmp(&a, &b).is_gt() { b } else { a })
    }
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut cmp: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if cmp(&a, &b).is_gt() { a } else { b })
    }
    fn min(self, cmp: Given<Method<op::Ord, Self::Item, ()>>) -> Option<Self::Item>
    where
        Self::Item: Op<op::Ord, ()>,
    {
        self.min_by(cmp)
    }
    fn max(self, cmp: Given<Method<op::Ord, Self::Item, ()>>) -> Option<Self::Item>
    where
        Self::Item: Op<op::Ord, ()>,
    {
        self.max_by(cmp)
    }
    fn min_by_key<B: Op<op::Ord, ()>, F: FnMut(&Self::Item) -> B>(
        self,
        mut key: F,
        cmp: Given<Method<op::Ord, B, ()>>,
    ) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).min_by(|a, b| cmp(&a.0, &b.0))?.1)
    }
    fn max_by_key<B: Op<op::Ord, ()>, F: FnMut(&Self::Item) -> B>(
        self,
        mut key: F,
        cmp: Given<Method<op::Ord, B, ()>>,
    ) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).max_by(|a, b| cmp(&a.0, &b.0))?.1)
    }
}

#[builtin]
pub trait PeekableMethods<T> {
    fn peek(&mut self) -> Option<&T> {
        if self.peeked.is_none() {
            self.peeked = Some(self.inner.next());
        }
        self.peeked.as_ref()?.as_ref()
    }
    fn next_if(&mut self, wanted: impl FnOnce(&T) -> bool) -> Option<T> {
        if wanted(self.peek()?) { self.next() } else { None }
    }
}

// What an iterator does unless its own table knows better.
#[builtin]
impl AnyIterator {
    // False if it has ended on the way, and might go on if it were asked again.
    fn advance(&mut self, count: usize) {
        for _ in 0..count {
            if self.next().is_none() {
                return false;
            }
        }
        true
    }
    fn has_items(&self) -> bool {
        false
    }
    fn is_pure(&self) -> bool {
        false
    }
    fn stepping(self, step: usize) {
        StepBy { inner: self, gap: step - 1, started: false }
    }
}
