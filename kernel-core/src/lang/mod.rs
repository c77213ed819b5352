//! What kernels have of core's library.
//!
//! Each `#[builtin]` trait declares the stubs that witnesses call, and gives most methods a body.
//! rustc never sees these bodies: the lowering runs them on the values that it finds, so one body
//! serves every type. A literal there takes the type of the other operand, or else is a `usize` or
//! an `f64`. A method with no body, and any that no table lists, is in `lower/native.rs`.
//!
//! An iterator that `has_items` gives each by `item(position)`, so that a `for` over it can count.
//! If it `is_pure` too, items may be passed over without being made.
//!
//! A `#[builtin] impl` has bodies alone. Its struct is declared by being built.
#![allow(missing_docs, reason = "each method is core's of that name")]

mod adapters;
mod atomic;
mod bytes;
mod complex;
mod float;
mod foreign;
pub mod functions;
mod group;
mod integer;
mod iterator;
mod option;
mod range;
mod slice;
mod sorting;
#[cfg(test)]
mod tests;
mod thread;
mod traits;
mod view;

pub(crate) use atomic::ATOMIC;
pub use atomic::{Atomic, AtomicInteger, AtomicNumber};
pub use float::Float;
pub(crate) use foreign::{MATRIX, POINT};
pub use group::Shareable;
pub(crate) use integer::Integer;
pub use thread::Thread;
pub use traits::paths;

use crate::front::{BuiltinMethod, Receiver};
use crate::math::generic::ROUTINE_METHODS;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

/// The traits that every witness imports.
pub mod stubs {
    pub use super::atomic::AtomicMethods;
    pub use super::bytes::ByteMethods;
    pub use super::complex::ComplexMethods;
    pub use super::float::FloatMethods;
    #[allow(unused_imports, unreachable_pub, reason = "it is empty without features")]
    pub use super::foreign::stubs::*;
    pub use super::group::GroupMethods;
    pub use super::integer::{BoolMethods, IntegerMethods, SignedMethods, UnsignedMethods};
    pub use super::iterator::{IntoIteratorMethods, IteratorMethods, PeekableMethods};
    pub use super::option::{
        NestedOptionMethods, OptionMethods, OptionRefMethods, OrderingMethods, ResultMethods,
    };
    pub use super::range::{InclusiveMethods, RangeMethods};
    pub use super::slice::{ArrayMethods, ChunksMethods, SliceMethods};
    pub use super::sorting::SortMethods;
    pub use super::thread::ThreadMethods;
    pub use super::traits::stubs::*;
    pub use super::view::{ViewMethods, ViewMutMethods};
    pub use crate::front::probe::{
        Behind as _, Constant as _, Constructor as _, ListedAsData as _, NonePassed as _,
        Overloaded as _, Passed as _, Unconverted as _, Unlisted as _, Untried as _,
    };
}

type Table = &'static [BuiltinMethod];

/// The name of each kind of value, with the tables of its methods. The first match wins.
static TYPES: &[(&str, &[Table])] = {
    use adapters::*;
    use bytes::BYTE_METHODS;
    use iterator::{ANY_ITERATOR, ITERATOR_METHODS as ITERATOR};
    use range::*;
    &[
        ("bool", &[integer::BOOL_METHODS]),
        ("signed", &[integer::INTEGER_METHODS, integer::SIGNED_METHODS, BYTE_METHODS]),
        ("unsigned", &[integer::INTEGER_METHODS, integer::UNSIGNED_METHODS, BYTE_METHODS]),
        (
            "float",
            &[float::FLOAT_METHODS, float::GENERIC_FLOAT_METHODS, ROUTINE_METHODS, BYTE_METHODS],
        ),
        (
            "slice",
            &[slice::SLICE_METHODS, slice::ARRAY_METHODS, slice::ARRAY, sorting::SORT_METHODS],
        ),
        (
            "core::Option",
            &[
                option::OPTION_METHODS,
                option::OPTION_REF_METHODS,
                option::NESTED_OPTION_METHODS,
                option::ANY_OPTION,
            ],
        ),
        ("core::Result", &[option::RESULT_METHODS]),
        ("core::Ordering", &[option::ORDERING_METHODS]),
        ("core::Complex", &[complex::COMPLEX_METHODS, complex::COMPLEX]),
        ("core::Range", &[RANGE, RANGE_METHODS, ITERATOR, ANY_ITERATOR]),
        ("core::RangeInclusive", &[RANGE_INCLUSIVE, INCLUSIVE_METHODS, ITERATOR, ANY_ITERATOR]),
        ("RangeFrom", &[RANGE_FROM, ITERATOR, ANY_ITERATOR]),
        ("RangeTo", &[RANGE_TO]),
        ("RangeToInclusive", &[RANGE_TO_INCLUSIVE]),
        ("RangeFull", &[RANGE_FULL]),
        ("Steps", &[STEPS, ITERATOR, ANY_ITERATOR]),
        ("Elements", &[slice::ELEMENTS, ITERATOR, ANY_ITERATOR]),
        ("Owned", &[slice::OWNED, ITERATOR, ANY_ITERATOR]),
        ("Once", &[option::ONCE, ITERATOR, ANY_ITERATOR]),
        ("Chain", &[CHAIN, ITERATOR, ANY_ITERATOR]),
        ("ChunksExact", &[slice::CHUNKS_EXACT, slice::CHUNKS_METHODS, ITERATOR, ANY_ITERATOR]),
        ("Cycle", &[CYCLE, ITERATOR, ANY_ITERATOR]),
        ("FromFn", &[FROM_FN, ITERATOR, ANY_ITERATOR]),
        ("Peekable", &[PEEKABLE, iterator::PEEKABLE_METHODS, ITERATOR, ANY_ITERATOR]),
        ("Enumerate", &[ENUMERATE, ITERATOR, ANY_ITERATOR]),
        ("FilterMap", &[FILTER_MAP, ITERATOR, ANY_ITERATOR]),
        ("FlatMap", &[FLAT_MAP, ITERATOR, ANY_ITERATOR]),
        ("Map", &[MAP, ITERATOR, ANY_ITERATOR]),
        ("Rev", &[REV, ITERATOR, ANY_ITERATOR]),
        ("Skip", &[SKIP, ITERATOR, ANY_ITERATOR]),
        ("SkipWhile", &[SKIP_WHILE, ITERATOR, ANY_ITERATOR]),
        ("StepBy", &[STEP_BY, ITERATOR, ANY_ITERATOR]),
        ("Take", &[TAKE, ITERATOR, ANY_ITERATOR]),
        ("TakeWhile", &[TAKE_WHILE, ITERATOR, ANY_ITERATOR]),
        ("Zip", &[ZIP, ITERATOR, ANY_ITERATOR]),
        ("Thread", &[thread::THREAD_METHODS, group::GROUP_METHODS]),
        ("View", &[view::VIEW_METHODS, view::VIEW_MUT_METHODS]),
        ("core::Atomic", &[atomic::ATOMIC_METHODS, atomic::ATOMIC_FLOAT]),
        (
            FUNCTIONS,
            &[
                functions::FUNCTIONS,
                BYTE_METHODS,
                float::FLOAT_METHODS,
                float::GENERIC_FLOAT_METHODS,
                complex::COMPLEX_METHODS,
            ],
        ),
    ]
};

/// The owner of functions that have no receiver.
pub(crate) const FUNCTIONS: &str = "";

/// All methods of one kind of value.
pub(crate) fn methods_of(owner: &str) -> impl Iterator<Item = &'static BuiltinMethod> {
    let tables =
        TYPES.iter().find(|(name, _)| *name == owner).map_or(&[][..], |(_, tables)| tables);
    let has_receiver = owner != FUNCTIONS;
    let methods = tables.iter().copied().chain(foreign::tables(owner)).flatten();
    methods.filter(move |method| (method.receiver != Receiver::None) == has_receiver)
}

/// The functions of another crate's type that have no receiver.
pub(crate) fn functions_of(owner: &str) -> impl Iterator<Item = &'static BuiltinMethod> {
    foreign::tables(owner).into_iter().flatten().filter(|row| row.receiver == Receiver::None)
}

/// The functions that only these bodies and the lowering call.
pub(crate) fn helpers() -> impl Iterator<Item = &'static BuiltinMethod> {
    traits::PROVIDED.iter().chain(foreign::PART_HELPERS)
}

/// Whether a method of this name takes `&mut self` on any kind of value.
pub(crate) fn may_write(name: &str) -> bool {
    static WRITERS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let all = TYPES.iter().flat_map(|(_, tables)| tables.iter().copied().flatten());
        all.chain(methods_of(MATRIX))
            .filter(|method| method.receiver == Receiver::Mutable)
            .map(|method| method.name)
            .collect()
    });
    WRITERS.contains(name)
}

/// Whether values of this kind are iterators.
pub(crate) fn is_iterator(owner: &str) -> bool {
    methods_of(owner).next().is_some_and(|first| first.name == "next")
}
