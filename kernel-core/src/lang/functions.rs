//! Core's free functions, each with its module before its name.

use crate::front::{Count, Method, Op, Size, op};
use anykern_macros::builtin;
use std::iter;

/// How the type names of these stubs start.
pub(crate) const PATH: &str = module_path!();

#[builtin(free)]
pub trait Functions {
    fn mem_swap<T>(a: &mut T, b: &mut T) {
        (*a, *b) = (*b, *a);
    }
    fn mem_replace<T>(place: &mut T, value: T) -> T {
        let old = *place;
        *place = value;
        old
    }
    fn mem_take<T: Op<op::Default, ()>>(
        place: &mut T,
        default: Given<Method<op::Default, T, ()>>,
    ) -> T {
        mem_replace(place, default())
    }
    fn mem_drop<T>(value: T) {}
    fn mem_size_of<T>(size: Given<Size<T>>) -> usize {
        size
    }
    fn array_from_fn<T, const N: usize, F: FnMut(usize) -> T>(f: F, len: Given<Count<N>>)
    -> [T; N];
    fn cmp_min<T: Op<op::Ord, ()>>(a: T, b: T, cmp: Given<Method<op::Ord, T, ()>>) -> T {
        min(a, b, cmp)
    }
    fn cmp_max<T: Op<op::Ord, ()>>(a: T, b: T, cmp: Given<Method<op::Ord, T, ()>>) -> T {
        max(a, b, cmp)
    }
    fn iter_zip<A: IntoIterator, B: IntoIterator>(
        a: A,
        b: B,
    ) -> iter::Zip<A::IntoIter, B::IntoIter> {
        a.into_iter().zip(b)
    }
    fn iter_once<T>(value: T) -> iter::Once<T> {
        Once { item: Some(value) }
    }
    fn iter_repeat<T: Copy>(value: T) -> iter::Repeat<T> {
        iter_from_fn(move || Some(value))
    }
    fn iter_repeat_n<T: Copy>(value: T, count: usize) -> iter::RepeatN<T> {
        (0..count).map(move |_| value)
    }
    fn iter_from_fn<T, F: FnMut() -> Option<T>>(f: F) -> iter::FromFn<F> {
        FromFn { f }
    }
    fn iter_successors<T, F: FnMut(&T) -> Option<T>>(
        mut next: Option<T>,
        mut f: F,
    ) -> iter::Successors<T, F> {
        iter_from_fn(move || {
            let item = next?;
            next = f(&item);
            Some(item)
        })
    }
}
