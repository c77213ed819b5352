//! Core's free functions, each with its module before its name.

use crate::front::{Count, Method, Op, op};
use anykern_macros::builtin;

impl Functions for () {}

#[builtin]
pub trait Functions {
    fn some<T>(value: T) -> Option<T> {
        Some(value)
    }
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
    ) -> std::iter::Zip<A::IntoIter, B::IntoIter> {
        a.into_iter().zip(b)
    }
}
