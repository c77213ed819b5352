//! Ranges: as iterators, as sets, and as the bounds of a subslice.

use crate::front::Scalar;
use anykern_macros::builtin;
use std::ops::{Range, RangeInclusive};

impl<T: Scalar> RangeMethods<T> for Range<T> {}
impl<T: Scalar> RangeMethods<T> for RangeInclusive<T> {}
impl<T: Scalar> InclusiveMethods<T> for RangeInclusive<T> {}

#[builtin]
pub trait RangeMethods<T> {
    fn contains(&self, x: &T) -> bool {
        (self.start <= *x) & (*x < self.end)
    }
    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[builtin]
pub trait InclusiveMethods<T> {
    fn start(&self) -> &T {
        &self.start
    }
    fn end(&self) -> &T {
        &self.end
    }
}

#[builtin]
impl Range {
    fn next(&mut self) {
        let item = self.start;
        if item < self.end {
            self.start = item + 1;
            Some(item)
        } else {
            None
        }
    }
    fn next_back(&mut self) {
        if self.start < self.end {
            self.end -= 1;
            Some(self.end)
        } else {
            None
        }
    }
    fn len(&self) {
        if self.start < self.end { (self.end - self.start).unsigned() as usize } else { 0 }
    }
    fn advance(&mut self, count: usize) {
        self.start += self.start.of(count.min(self.len()));
        true
    }
    fn stepping(self, step: usize) {
        Steps { first: self.start, end: self.end, step, left: self.len().div_ceil(step) }
    }
    fn bounds(self, len: usize) {
        (self.start, self.end)
    }
}

// One end passes the other, unless it would wrap. A launch can rule that out, and leave a plain loop.
#[builtin]
impl RangeInclusive {
    fn next(&mut self) {
        if self.is_empty() {
            return None;
        }
        let item = self.start;
        if item < item + 1 {
            self.start = item + 1
        } else {
            self.done = true
        }
        Some(item)
    }
    fn next_back(&mut self) {
        if self.is_empty() {
            return None;
        }
        let item = self.end;
        if item - 1 < item {
            self.end = item - 1
        } else {
            self.done = true
        }
        Some(item)
    }
    fn is_empty(&self) {
        self.done | !(self.start <= self.end)
    }
    fn contains(&self, x: &T) {
        (self.start <= *x) & if self.done { *x < self.end } else { *x <= self.end }
    }
    fn len(&self) {
        if self.is_empty() { 0 } else { (self.end - self.start).unsigned() as usize + 1 }
    }
    // No slice is as long as the greatest `usize`.
    fn bounds(self, len: usize) {
        let end = self.end.saturating_add(1);
        (if self.done { end } else { self.start }, end)
    }
}

#[builtin]
impl RangeFrom {
    fn next(&mut self) {
        let item = self.start;
        self.start = item + 1;
        Some(item)
    }
    fn advance(&mut self, count: usize) {
        self.start += self.start.of(count);
        true
    }
    fn bounds(self, len: usize) {
        (self.start, len)
    }
}

#[builtin]
impl RangeTo {
    fn bounds(self, len: usize) {
        (0, self.end)
    }
}

#[builtin]
impl RangeToInclusive {
    fn bounds(self, len: usize) {
        (0, self.end.saturating_add(1))
    }
}

#[builtin]
impl RangeFull {
    fn bounds(self, len: usize) {
        (0, len)
    }
}

// `step_by` of a `Range`. Only `next_back` and `len` need `left`, which costs a division.
#[builtin]
impl Steps {
    fn next(&mut self) {
        let item = self.first;
        if item < self.end {
            let next = item + item.of(self.step.min(item.of(-1).unsigned() as usize));
            self.first = if item < next { next } else { self.end };
            self.left -= 1;
            Some(item)
        } else {
            None
        }
    }
    fn next_back(&mut self) {
        if self.left > 0 {
            self.left -= 1;
            self.end = self.first + self.first.of(self.left * self.step);
            Some(self.end)
        } else {
            None
        }
    }
    fn len(&self) {
        self.left
    }
}
