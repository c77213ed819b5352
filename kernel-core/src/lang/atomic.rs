//! Numbers that threads may change at once.

use crate::front::{Adt, Data, Datum, Variant};
use crate::types::DeviceType;
use anykern_macros::builtin;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A number that threads may change at once. All its operations are relaxed.
///
/// A kernel declares `&[Atomic<T>]` or `View<Atomic<T>, N>`, and the launch passes `&mut` of an array
/// of `T`. Atomics may be in [shared memory](super::Thread::shared) too.
#[derive(Default)]
pub struct Atomic<T> {
    bits: AtomicU64,
    number: PhantomData<T>,
}

/// To the lowering, an atomic is a struct around its number.
pub(crate) static ATOMIC: Adt = Adt {
    name: "core::Atomic",
    is_enum: false,
    variants: &[Variant { name: "", discriminant: 0, fields: &["number"] }],
};

/// What an [`Atomic`] can hold: an integer of 32 or 64 bits, an `f32` or an `f64`.
#[diagnostic::on_unimplemented(
    message = "there is no `Atomic<{Self}>`",
    note = "an `Atomic` holds an integer of 32 or 64 bits, an `f32` or an `f64`"
)]
pub trait AtomicNumber: DeviceType + sealed::Arithmetic {}

/// An [`AtomicNumber`] that is an integer.
pub trait AtomicInteger: AtomicNumber {}

mod sealed {
    /// As devices do it.
    pub trait Arithmetic {
        fn __bits(self) -> u64;
        fn __of_bits(bits: u64) -> Self;
        fn __add(self, other: Self) -> Self;
        fn __sub(self, other: Self) -> Self;
        fn __min(self, other: Self) -> Self;
        fn __max(self, other: Self) -> Self;
    }
}

macro_rules! numbers {
    ($($ty:ty)*; |$a:ident, $b:ident| $bits:expr, $of_bits:expr, $add:expr, $sub:expr, $min:expr, $max:expr) => {$(
        impl AtomicNumber for $ty {}

        #[allow(clippy::useless_conversion, reason = "it is needed for the other width")]
        impl sealed::Arithmetic for $ty {
            fn __bits(self) -> u64 { let $a = self; $bits }
            fn __of_bits($a: u64) -> Self { $of_bits }
            fn __add(self, $b: Self) -> Self { let $a = self; $add }
            fn __sub(self, $b: Self) -> Self { let $a = self; $sub }
            fn __min(self, $b: Self) -> Self { let $a = self; $min }
            fn __max(self, $b: Self) -> Self { let $a = self; $max }
        }
    )*};
}

numbers! {
    u32 i32 u64 i64 usize isize;
    |a, b| a as u64, a as Self, a.wrapping_add(b), a.wrapping_sub(b), a.min(b), a.max(b)
}
numbers! {
    f32 f64;
    |a, b| a.to_bits().into(), Self::from_bits(a as _), a + b, a - b,
    if a == b && b.is_sign_negative() { b } else if a == b { a } else { a.min(b) },
    if a == b && a.is_sign_negative() { b } else if a == b { a } else { a.max(b) }
}

impl AtomicInteger for u32 {}
impl AtomicInteger for i32 {}
impl AtomicInteger for u64 {}
impl AtomicInteger for i64 {}
impl AtomicInteger for usize {}
impl AtomicInteger for isize {}

impl<T: AtomicNumber> Atomic<T> {
    /// An atomic on the host, for calling a kernel as a plain function.
    pub fn new(number: T) -> Self {
        Atomic { bits: AtomicU64::new(number.__bits()), number: PhantomData }
    }

    /// The number, on the host.
    pub fn into_inner(self) -> T {
        self.load()
    }

    /// The number.
    pub fn load(&self) -> T {
        T::__of_bits(self.bits.load(Relaxed))
    }

    /// Sets the number.
    pub fn store(&self, number: T) {
        self.swap(number);
    }

    /// Sets the number, and gives the one before.
    pub fn swap(&self, number: T) -> T {
        self.change(|_| number)
    }

    /// Sets the number if it has the bits of `old`. It never fails spuriously.
    ///
    /// # Errors
    /// The number that was there instead.
    pub fn compare_exchange(&self, old: T, new: T) -> Result<T, T> {
        self.fetch_update(|found| (found.__bits() == old.__bits()).then_some(new))
    }

    /// Sets the number to what `f` makes of it, and gives the one before. It calls `f` again if
    /// another thread came between.
    ///
    /// # Errors
    /// The number for which `f` gave `None`.
    pub fn fetch_update<F: FnMut(T) -> Option<T>>(&self, mut f: F) -> Result<T, T> {
        let update = |bits| f(T::__of_bits(bits)).map(T::__bits);
        self.bits.try_update(Relaxed, Relaxed, update).map(T::__of_bits).map_err(T::__of_bits)
    }

    /// Adds, and gives the number before. Integers wrap. Floats are added in no fixed order.
    pub fn fetch_add(&self, number: T) -> T {
        self.change(|old| old.__add(number))
    }

    /// Subtracts, and gives the number before.
    pub fn fetch_sub(&self, number: T) -> T {
        self.change(|old| old.__sub(number))
    }

    /// Keeps the lesser, and gives the number before. NaN is passed over, and −0.0 is below 0.0.
    pub fn fetch_min(&self, number: T) -> T {
        self.change(|old| old.__min(number))
    }

    /// Keeps the greater, and gives the number before. NaN is passed over, and −0.0 is below 0.0.
    pub fn fetch_max(&self, number: T) -> T {
        self.change(|old| old.__max(number))
    }

    fn change(&self, f: impl Fn(T) -> T) -> T {
        self.fetch_update(|old| Some(f(old))).unwrap_or_else(|old| old)
    }
}

impl<T: AtomicInteger> Atomic<T> {
    /// Bitwise and. It gives the number before.
    pub fn fetch_and(&self, mask: T) -> T {
        T::__of_bits(self.bits.fetch_and(mask.__bits(), Relaxed))
    }

    /// Bitwise or. It gives the number before.
    pub fn fetch_or(&self, mask: T) -> T {
        T::__of_bits(self.bits.fetch_or(mask.__bits(), Relaxed))
    }

    /// Bitwise exclusive or. It gives the number before.
    pub fn fetch_xor(&self, mask: T) -> T {
        T::__of_bits(self.bits.fetch_xor(mask.__bits(), Relaxed))
    }
}

impl<T: AtomicNumber + fmt::Debug> fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load().fmt(f)
    }
}

impl<T> Data for Atomic<T> {
    fn __datum(&self) -> Datum {
        Datum::Opaque("Atomic")
    }
}

impl<T: AtomicNumber> AtomicMethods<T> for Atomic<T> {}

#[builtin]
pub trait AtomicMethods<T> {
    fn load(&self) -> T;
    fn store(&self, number: T) {
        self.swap(number);
    }
    fn swap(&self, number: T) -> T;
    fn compare_exchange(&self, old: T, new: T) -> Result<T, T> {
        let (found, swapped) = self.try_swap(old, new);
        if swapped { Ok(found) } else { Err(found) }
    }
    fn fetch_update<F: FnMut(T) -> Option<T>>(&self, mut f: F) -> Result<T, T> {
        let mut old = self.load();
        loop {
            let Some(new) = f(old) else { return Err(old) };
            let (found, swapped) = self.try_swap(old, new);
            if swapped {
                return Ok(old);
            }
            old = found;
        }
    }
    fn fetch_add(&self, number: T) -> T;
    fn fetch_sub(&self, number: T) -> T {
        self.fetch_add(-number)
    }
    fn fetch_min(&self, number: T) -> T;
    fn fetch_max(&self, number: T) -> T;
    fn fetch_and(&self, mask: T) -> T;
    fn fetch_or(&self, mask: T) -> T;
    fn fetch_xor(&self, mask: T) -> T;
}

// What devices have no instruction for. Most threads change nothing, and so only read.
#[builtin]
impl AtomicFloat {
    fn float_min(&self, number: T) {
        self.change(|old| old.min(number))
    }
    fn float_max(&self, number: T) {
        self.change(|old| old.max(number))
    }
    fn change(&self, f: F) {
        let changed = |old| Some(f(old)).filter(|new| new.to_bits() != old.to_bits());
        self.fetch_update(changed).unwrap_or_else(|old| old)
    }
}
