//! The methods of slices and arrays, and their iterators.
//!
//! `at(i)`, `part(start, len)` and `array_at(start, N)` check nothing, so each use here follows a test.

use crate::front::{Count, Method, Op, op};
use anykern_macros::builtin;
use std::ops::RangeBounds;
use std::slice::{self, SliceIndex};

impl<T> SliceMethods<T> for [T] {}
impl<T, const N: usize> ArrayMethods<T, N> for [T; N] {}
impl<'a, T> ChunksMethods<'a, T> for slice::ChunksExact<'a, T> {}

#[builtin]
pub trait SliceMethods<T> {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output> {
        if is_scalar(index) {
            if index < self.len() { Some(self.at(index)) } else { None }
        } else {
            let (start, end) = index.bounds(self.len());
            if (start <= end) & (end <= self.len()) {
                Some(self.part(start, end - start))
            } else {
                None
            }
        }
    }
    fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output> {
        self.get(index)
    }
    fn first(&self) -> Option<&T> {
        self.get(0)
    }
    fn first_mut(&mut self) -> Option<&mut T> {
        self.first()
    }
    fn last(&self) -> Option<&T> {
        if self.is_empty() { None } else { Some(self.at(self.len() - 1)) }
    }
    fn last_mut(&mut self) -> Option<&mut T> {
        self.last()
    }
    fn split_at(&self, mid: usize) -> (&[T], &[T]) {
        assert!(mid <= self.len(), "mid > len");
        (self.part(0, mid), self.part(mid, self.len() - mid))
    }
    fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        self.split_at(mid)
    }
    fn split_first(&self) -> Option<(&T, &[T])> {
        self.first().map(|first| (first, self.part(1, self.len() - 1)))
    }
    fn split_last(&self) -> Option<(&T, &[T])> {
        self.last().map(|last| (last, self.part(0, self.len() - 1)))
    }
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        self.split_first()
    }
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        self.split_last()
    }
    fn first_chunk<const N: usize>(&self, len: Given<Count<N>>) -> Option<&[T; N]> {
        if len <= self.len() { Some(self.array_at(0, len)) } else { None }
    }
    fn last_chunk<const N: usize>(&self, len: Given<Count<N>>) -> Option<&[T; N]> {
        if len <= self.len() { Some(self.array_at(self.len() - len, len)) } else { None }
    }

    fn swap(&mut self, a: usize, b: usize) {
        mem_swap(&mut self[a], &mut self[b])
    }
    fn reverse(&mut self) {
        for i in 0..self.len() / 2 {
            mem_swap(self.at(i), self.at(self.len() - 1 - i));
        }
    }
    fn rotate_left(&mut self, mid: usize) {
        let (front, back) = self.split_at(mid);
        front.reverse();
        back.reverse();
        self.reverse();
    }
    fn rotate_right(&mut self, count: usize) {
        self.rotate_left(self.len() - count)
    }
    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for i in 0..self.len() {
            *self.at(i) = value;
        }
    }
    fn copy_from_slice(&mut self, source: &[T]) {
        assert!(
            source.len() == self.len(),
            "source slice length ({}) does not match destination slice length ({})",
            source.len(),
            self.len()
        );
        for i in 0..self.len() {
            *self.at(i) = *source.at(i);
        }
    }
    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        self.copy_from_slice(source)
    }
    fn fill_with<F: FnMut() -> T>(&mut self, mut f: F) {
        for i in 0..self.len() {
            *self.at(i) = f();
        }
    }
    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        for i in 0..self.len() {
            mem_swap(self.at(i), other.at(i));
        }
    }
    fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, to: usize) {
        let (from, len) = (source.bounds(self.len()).0, subslice(self, source).len());
        assert!(to <= self.len() - len, "dest is out of bounds");
        for step in 0..len {
            let i = if to > from { len - 1 - step } else { step };
            *self.at(to + i) = *self.at(from + i);
        }
    }

    fn contains(&self, x: &T, eq: Given<Method<op::PartialEq, T, T>>) -> bool
    where
        T: Op<op::PartialEq, T>,
    {
        self.iter().any(|element| eq(element, x))
    }
    fn starts_with(&self, start: &[T], eq: Given<Method<op::PartialEq, T, T>>) -> bool
    where
        T: Op<op::PartialEq, T>,
    {
        start.len() <= self.len() && slices_eq(self.part(0, start.len()), start, eq)
    }
    fn ends_with(&self, end: &[T], eq: Given<Method<op::PartialEq, T, T>>) -> bool
    where
        T: Op<op::PartialEq, T>,
    {
        end.len() <= self.len() && slices_eq(self.part(self.len() - end.len(), end.len()), end, eq)
    }

    fn iter(&self) -> slice::Iter<'_, T> {
        Elements { slice: self, positions: 0..self.len() }
    }
    fn iter_mut(&mut self) -> slice::IterMut<'_, T> {
        self.iter()
    }
    fn windows(&self, size: usize) -> slice::Windows<'_, T> {
        assert!(size != 0, "window size must be non-zero");
        (0..self.len().saturating_sub(size - 1)).map(move |i| self.part(i, size))
    }
    fn chunks(&self, size: usize) -> slice::Chunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        (0..self.len().div_ceil(size))
            .map(move |i| self.part(i * size, size.min(self.len() - i * size)))
    }
    fn chunks_mut(&mut self, size: usize) -> slice::ChunksMut<'_, T> {
        self.chunks(size)
    }
    fn chunks_exact(&self, size: usize) -> slice::ChunksExact<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        let (count, left) = (self.len() / size, self.len() % size);
        let inner = (0..count).map(move |i| self.part(i * size, size));
        ChunksExact { inner, remainder: self.part(count * size, left) }
    }
    fn chunks_exact_mut(&mut self, size: usize) -> slice::ChunksExactMut<'_, T> {
        self.chunks_exact(size)
    }
}

#[builtin]
pub trait ArrayMethods<T, const N: usize>: Sized {
    fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        array_from_fn(|i| f(*self.at(i)), self.len())
    }
    fn each_ref(&self) -> [&T; N] {
        array_from_fn(|i| self.at(i), self.len())
    }
    fn as_slice(&self) -> &[T] {
        self
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
}

#[builtin]
pub trait ChunksMethods<'a, T: 'a> {
    fn remainder(&self) -> &'a [T] {
        self.remainder
    }
}

#[builtin]
impl ChunksExact {
    fn next(&mut self) {
        self.inner.next()
    }
    fn next_back(&mut self) {
        self.inner.next_back()
    }
    fn len(&self) {
        self.inner.len()
    }
}

#[builtin]
impl Elements {
    fn next(&mut self) {
        Some(self.slice.at(self.positions.next()?))
    }
    fn next_back(&mut self) {
        Some(self.slice.at(self.positions.next_back()?))
    }
    fn advance(&mut self, count: usize) {
        self.positions.advance(count)
    }
    fn len(&self) {
        self.positions.end - self.positions.start
    }
    fn has_items(&self) {
        true
    }
    fn is_pure(&self) {
        true
    }
    fn item(&self, position: usize) {
        self.slice.at(self.positions.start + position)
    }
}

#[builtin]
impl Owned {
    fn next(&mut self) {
        Some(*self.array.at(self.positions.next()?))
    }
    fn next_back(&mut self) {
        Some(*self.array.at(self.positions.next_back()?))
    }
    fn len(&self) {
        self.positions.end - self.positions.start
    }
    fn has_items(&self) {
        true
    }
    fn is_pure(&self) {
        true
    }
    fn item(&self, position: usize) {
        *self.array.at(self.positions.start + position)
    }
}

#[builtin]
impl Array {
    fn iterate(self) {
        Owned { array: self, positions: 0..self.len() }
    }
}
