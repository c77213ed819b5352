//! The methods of slices that are about order.

use crate::front::{Method, Op, op};
use anykern_macros::builtin;
use std::cmp::Ordering;

impl<T> SortMethods<T> for [T] {}

#[builtin]
pub trait SortMethods<T> {
    // By insertion, which suits the short arrays of one thread.
    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut cmp: F) {
        for end in 1..self.len() {
            let mut i = end;
            while i > 0 && cmp(self.at(i), self.at(i - 1)).is_lt() {
                mem_swap(self.at(i), self.at(i - 1));
                i -= 1;
            }
        }
    }
    fn sort(&mut self, cmp: Given<Method<op::Ord, T, ()>>)
    where
        T: Op<op::Ord, ()>,
    {
        self.sort_by(cmp)
    }
    fn sort_by_key<K: Op<op::Ord, ()>, F: FnMut(&T) -> K>(
        &mut self,
        mut key: F,
        cmp: Given<Method<op::Ord, K, ()>>,
    ) {
        self.sort_by(|a, b| cmp(&key(a), &key(b)))
    }
    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, cmp: F) {
        self.sort_by(cmp)
    }
    fn sort_unstable(&mut self, cmp: Given<Method<op::Ord, T, ()>>)
    where
        T: Op<op::Ord, ()>,
    {
        self.sort_by(cmp)
    }
    fn sort_unstable_by_key<K: Op<op::Ord, ()>, F: FnMut(&T) -> K>(
        &mut self,
        key: F,
        cmp: Given<Method<op::Ord, K, ()>>,
    ) {
        self.sort_by_key(key, cmp)
    }
    fn is_sorted(&self, partial_cmp: Given<Method<op::PartialOrd, T, T>>) -> bool
    where
        T: Op<op::PartialOrd, T>,
    {
        (1..self.len()).all(|i| le(self.at(i - 1), self.at(i), partial_cmp))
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
}
