//! The ranges that integers are drawn from.

use crate::prelude::*;
use anykern_core::front::Scalar;
use std::ops::{Range, RangeInclusive};

/// An integer of up to 64 bits.
#[device]
pub trait Integer: DeviceType + Ord + Scalar + sealed::Sealed {
    /// How far it is from here up to `last`.
    #[doc(hidden)]
    fn __distance(self, last: Self) -> u64;

    /// It wraps.
    #[doc(hidden)]
    fn __plus(self, offset: u64) -> Self;
}

/// `a..b` or `a..=b`.
#[device]
pub trait IntegerRange<I>: sealed::Sealed {
    /// The first integer and how far it is to the last, unless there are none.
    #[doc(hidden)]
    fn __offsets(self) -> Option<(I, u64)>;
}

mod sealed {
    pub trait Sealed {}

    impl<I> Sealed for super::Range<I> {}
    impl<I> Sealed for super::RangeInclusive<I> {}
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl sealed::Sealed for $ty {}

        #[device]
        impl Integer for $ty {
            #[inline]
            fn __distance(self, last: $ty) -> u64 {
                (last as u64).wrapping_sub(self as u64)
            }

            #[inline]
            fn __plus(self, offset: u64) -> $ty {
                self.wrapping_add(offset as $ty)
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

#[device]
impl<I: Integer> IntegerRange<I> for Range<I> {
    fn __offsets(self) -> Option<(I, u64)> {
        if self.start < self.end {
            Some((self.start, self.start.__distance(self.end) - 1))
        } else {
            None
        }
    }
}

#[device]
impl<I: Integer> IntegerRange<I> for RangeInclusive<I> {
    fn __offsets(self) -> Option<(I, u64)> {
        let (first, last) = (*self.start(), *self.end());
        if first <= last { Some((first, first.__distance(last))) } else { None }
    }
}
