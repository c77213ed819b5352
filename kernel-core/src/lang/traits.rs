//! The methods of core's traits, where they are called by name, and what those traits provide.

use anykern_macros::builtin;

/// Each stub leads to the impl's twin, and the lowering asks that for the method by name.
pub(super) mod stubs {
    #![allow(non_snake_case)]

    use crate::front::{Slot, Via, never, op};
    use std::cmp::Ordering;
    use std::ops;

    macro_rules! binary {
        ($($name:ident: $key:ident $stub:ident),*) => {$(
            pub trait $name<R>: ops::$key<R> + Sized {
                fn $stub(self, _: R, _: Slot<Via<op::$key, Self, R>>) -> Self::Output {
                    never()
                }
            }

            impl<L: ops::$key<R>, R> $name<R> for L {}
        )*};
    }

    binary! {
        AddMethods: Add add__needs_device_attribute, SubMethods: Sub sub__needs_device_attribute,
        MulMethods: Mul mul__needs_device_attribute, DivMethods: Div div__needs_device_attribute,
        RemMethods: Rem rem__needs_device_attribute, BitOrMethods: BitOr bitor__needs_device_attribute,
        BitAndMethods: BitAnd bitand__needs_device_attribute,
        BitXorMethods: BitXor bitxor__needs_device_attribute,
        ShlMethods: Shl shl__needs_device_attribute, ShrMethods: Shr shr__needs_device_attribute
    }

    /// Declares a trait of stubs for all types with some bounds.
    macro_rules! stubs {
        ($name:ident [$($generic:ident $(: ?$sized:ident)?)?] [$($bounds:tt)*] $(?$unsized:ident)? {
            $(fn $stub:ident($($param:tt)*) -> $output:ty, $marker:ty;)*
        }) => {
            pub trait $name<$($generic $(: ?$sized)?)?>: $($bounds)* {
                $(fn $stub($($param)* _: Slot<$marker>) -> $output {
                    never()
                })*
            }

            impl<T: $(?$unsized +)? $($bounds)*, $($generic $(: ?$sized)?)?> $name<$($generic)?> for T {}
        };
    }

    stubs!(NegMethods [] [ops::Neg + Sized] {
        fn neg__needs_device_attribute(self,) -> Self::Output, Via<op::Neg, Self, ()>;
    });
    stubs!(NotMethods [] [ops::Not + Sized] {
        fn not__needs_device_attribute(self,) -> Self::Output, Via<op::Not, Self, ()>;
    });
    stubs!(CloneMethods [] [Copy] {
        fn clone__needs_device_attribute(&self,) -> Self, ();
    });
    stubs!(DefaultMethods [] [Default] {
        fn default__needs_device_attribute() -> Self, Via<op::Default, Self, ()>;
    });
    stubs!(FromMethods [R] [From<R>] {
        fn from__needs_device_attribute(_: R,) -> Self, Via<op::From, Self, R>;
    });
    stubs!(TryFromMethods [R] [TryFrom<R>] {
        fn try_from__needs_device_attribute(_: R,) -> Result<Self, Self::Error>, Via<op::TryFrom, Self, R>;
    });
    stubs!(PartialEqMethods [R: ?Sized] [PartialEq<R>] ?Sized {
        fn eq__needs_device_attribute(&self, _: &R,) -> bool, Via<op::PartialEq, Self, R>;
        fn ne__needs_device_attribute(&self, _: &R,) -> bool, Via<op::PartialEq, Self, R>;
    });
    stubs!(PartialOrdMethods [R: ?Sized] [PartialOrd<R>] ?Sized {
        fn partial_cmp__needs_device_attribute(&self, _: &R,) -> Option<Ordering>, Via<op::PartialOrd, Self, R>;
        fn lt__needs_device_attribute(&self, _: &R,) -> bool, Via<op::PartialOrd, Self, R>;
        fn le__needs_device_attribute(&self, _: &R,) -> bool, Via<op::PartialOrd, Self, R>;
        fn gt__needs_device_attribute(&self, _: &R,) -> bool, Via<op::PartialOrd, Self, R>;
        fn ge__needs_device_attribute(&self, _: &R,) -> bool, Via<op::PartialOrd, Self, R>;
    });
    stubs!(OrdMethods [] [Ord + Sized] {
        fn cmp__needs_device_attribute(&self, _: &Self,) -> Ordering, Via<op::Ord, Self, ()>;
        fn min__needs_device_attribute(self, _: Self,) -> Self, Via<op::Ord, Self, ()>;
        fn max__needs_device_attribute(self, _: Self,) -> Self, Via<op::Ord, Self, ()>;
        fn clamp__needs_device_attribute(self, _: Self, _: Self,) -> Self, Via<op::Ord, Self, ()>;
    });

    /// `Into` holds for the wrapper of every receiver, so these stubs are the wrapper's.
    pub trait IntoMethods<T>: Sized {
        fn into__needs_device_attribute<U>(self, _: Slot<Via<op::From, U, T>>) -> U
        where
            T: Into<U>,
        {
            never()
        }

        fn try_into__needs_device_attribute<U>(
            self,
            _: Slot<Via<op::TryFrom, U, T>>,
        ) -> Result<U, T::Error>
        where
            T: TryInto<U>,
        {
            never()
        }
    }

    impl<T> IntoMethods<T> for crate::front::On<T> {}
}

/// The stubs of `Into::into` and `TryInto::try_into` as paths. No witness imports them.
#[allow(non_snake_case)]
pub mod paths {
    use crate::front::{Slot, Via, never, op};
    use std::convert;

    pub trait Into<U>: convert::Into<U> {
        fn into__needs_device_attribute(self, _: Slot<Via<op::From, U, Self>>) -> U {
            never()
        }
    }

    pub trait TryInto<U>: convert::TryInto<U> {
        fn try_into__needs_device_attribute(
            self,
            _: Slot<Via<op::TryFrom, U, Self>>,
        ) -> Result<U, Self::Error> {
            never()
        }
    }

    impl<T: convert::Into<U>, U> Into<U> for T {}
    impl<T: convert::TryInto<U>, U> TryInto<U> for T {}
}

// The last parameter of a provided method is the one that its trait requires.
#[builtin]
impl Provided {
    fn ne(a: A, b: B, eq: F) {
        !eq(a, b)
    }
    fn lt(a: A, b: B, partial_cmp: F) {
        matches!(partial_cmp(a, b), Some(Less))
    }
    fn le(a: A, b: B, partial_cmp: F) {
        matches!(partial_cmp(a, b), Some(Less | Equal))
    }
    fn gt(a: A, b: B, partial_cmp: F) {
        matches!(partial_cmp(a, b), Some(Greater))
    }
    fn ge(a: A, b: B, partial_cmp: F) {
        matches!(partial_cmp(a, b), Some(Greater | Equal))
    }
    fn min(a: T, b: T, cmp: F) {
        if is_scalar(a) {
            a.min(b)
        } else if cmp(&b, &a).is_lt() {
            b
        } else {
            a
        }
    }
    fn max(a: T, b: T, cmp: F) {
        if is_scalar(a) {
            a.max(b)
        } else if cmp(&b, &a).is_lt() {
            a
        } else {
            b
        }
    }
    fn clamp(x: T, low: T, high: T, cmp: F) {
        if is_scalar(x) {
            assert!(low <= high, "min > max. min = {low:?}, max = {high:?}");
            x.max(low).min(high)
        } else {
            assert!(cmp(&low, &high).is_le(), "min > max");
            if cmp(&x, &low).is_lt() {
                low
            } else if cmp(&x, &high).is_gt() {
                high
            } else {
                x
            }
        }
    }

    fn convert(zero: T, x: U) {
        if is_foreign(zero) {
            zero.converted(x)
        } else if is_foreign(x) {
            x.converted_to(zero)
        } else if is_scalar(zero) {
            zero.of(x)
        } else if is_scalar(x) {
            Complex { re: x, im: zero.im }
        } else {
            x
        }
    }
    // `goal` is a zero, or an array's length, which is borrowed if the array is to be.
    fn try_convert(goal: T, x: U) {
        if is_scalar(x) {
            let y = goal.of(x);
            if (x.of(y) == x) & ((y < 0) == (x < 0)) { Ok(y) } else { Err(TryFromIntError {}) }
        } else if x.len() != goal {
            Err(TryFromSliceError {})
        } else if is_reference(goal) {
            Ok(x.array_at(0, *goal))
        } else {
            Ok(*x.array_at(0, goal))
        }
    }
    fn bits_of(x: T) {
        if is_float(x) { x.to_bits() } else { x.unsigned() }
    }
    fn with_bits(zero: T, bits: U) {
        if is_float(zero) { bits.as_float() } else { zero.of(bits) }
    }
    fn split_bytes(bits: T) {
        array_from_fn(|i| (bits >> (8 * i)) as u8, (bits.bits() >> 3) as usize)
    }
    fn join_bytes(zero: T, bytes: B) {
        (0..bytes.len()).fold(zero, |bits, i| bits | zero.of(*bytes.at(i)) << (8 * i))
    }
    fn is_indexed(iterator: I) {
        !is_reference(iterator) && iterator.has_items()
    }
    fn compare(a: T, b: T) {
        if a < b {
            Less
        } else if a == b {
            Equal
        } else {
            Greater
        }
    }
    fn compare_partially(a: T, b: T) {
        if (a == a) & (b == b) { Some(compare(a, b)) } else { None }
    }
    fn slices_eq(a: A, b: B, eq: F) {
        a.len() == b.len() && a.iter().zip(b).all(|(x, y)| eq(x, y))
    }
    fn slices_cmp(a: A, b: B, cmp: F) {
        a.iter()
            .zip(b)
            .map(|(x, y)| cmp(x, y))
            .find(|order| order.is_ne())
            .unwrap_or(compare(a.len(), b.len()))
    }
    fn slices_partial_cmp(a: A, b: B, partial_cmp: F) {
        let mut orders = a.iter().zip(b).map(|(x, y)| partial_cmp(x, y));
        orders
            .find(|order| !matches!(order, Some(Equal)))
            .unwrap_or(Some(compare(a.len(), b.len())))
    }

    fn subslice(slice: S, range: R) {
        let ((start, end), len) = (range.bounds(slice.len()), slice.len());
        if (start > end) | (end > len) {
            assert!(
                start <= len,
                "range start index {start} out of range for slice of length {len}"
            );
            assert!(end <= len, "range end index {end} out of range for slice of length {len}");
            panic!("slice index starts at {start} but ends at {end}");
        }
        slice.part(start, end - start)
    }
    fn unless_overflowed((value, overflowed): (T, bool)) {
        if overflowed { None } else { Some(value) }
    }
    fn debug_add(a: A, b: B) {
        if checks_overflow(a) {
            assert!(!a.overflowing_add(a.of(b)).1, "attempt to add with overflow: {a} + {b}");
        }
        a + b
    }
    fn debug_mul(a: A, b: B) {
        if checks_overflow(a) {
            assert!(!a.overflowing_mul(a.of(b)).1, "attempt to multiply with overflow: {a} * {b}");
        }
        a * b
    }
    fn below_next_power_of_two(n: T) {
        if n <= 1 { n.of(0) } else { n.greatest() >> (n - 1).leading_zeros() }
    }
    fn saturated((value, overflowed): (T, bool), downward: bool) {
        if !overflowed {
            value
        } else if downward {
            value.least()
        } else {
            value.greatest()
        }
    }
    fn drop_back(iterator: I, kept: usize) {
        for _ in kept..iterator.len() {
            iterator.next_back();
        }
    }
}
