//! The methods of slices and arrays, and their iterators.
//!
//! `at(i)` and `part(start, len)` check nothing, so each use here follows a test.

use crate::front::{Method, Op, op};
use anykern_macros::builtin;
use std::cmp::Ordering;
use std::slice::{self, SliceIndex};

impl<T> SliceMethods<T> for [T] {}
impl<T, const N: usize> ArrayMethods<T, N> for [T; N] {}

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

    fn contains(&self, x: &T, eq: Given<Method<op::PartialEq, T, T>>) -> bool
    where
        T: Op<op::PartialEq, T>,
    {
        self.iter().any(|element| eq(element, x))
    }
    fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        self.binary_search_by(|x| if is_before(x) { Less } else { Greater }).unwrap_or_else(|i| i)
    }
    // Among equal elements this finds the one that core finds.
    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(&'a self, mut f: F) -> Result<usize, usize>
    where
        T: 'a,
    {
        if self.is_empty() {
            return Err(0);
        }
        let (mut low, mut left) = (0, self.len());
        while left > 1 {
            let half = left / 2;
            if f(self.at(low + half)).is_le() {
                low += half;
            }
            left -= half;
        }
        match f(self.at(low)) {
            Less => Err(low + 1),
            Equal => Ok(low),
            Greater => Err(low),
        }
    }
    fn binary_search(&self, x: &T, cmp: Given<Method<op::Ord, T, ()>>) -> Result<usize, usize>
    where
        T: Op<op::Ord, ()>,
    {
        self.binary_search_by(|element| cmp(element, x))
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
        (0..self.len() / size).map(move |i| self.part(i * size, size))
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
    fn as_slice(&self) -> &[T] {
        self
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        self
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
