//! Numbers as their bytes. Every device is little-endian.

use crate::front::{On, Operand, Zero};
use anykern_macros::builtin;

/// A number, and the array of its bytes.
pub trait Bytes: Operand {
    type Array;
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl Bytes for $ty {
            type Array = [u8; size_of::<$ty>()];
        }
    )*};
}
numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

impl<T: Bytes> ByteMethods<T> for T {}
impl<T: Bytes> ByteMethods<T> for On<T> {}

#[builtin]
pub trait ByteMethods<T: Bytes>: Sized {
    fn to_le_bytes(self) -> T::Array {
        split_bytes(bits_of(self))
    }
    fn to_be_bytes(self) -> T::Array {
        split_bytes(bits_of(self).swap_bytes())
    }
    fn to_ne_bytes(self) -> T::Array {
        self.to_le_bytes()
    }
    fn from_le_bytes(bytes: T::Array, zero: Given<Zero<T>>) -> T {
        with_bits(zero, join_bytes(bits_of(zero), bytes))
    }
    fn from_be_bytes(bytes: T::Array, zero: Given<Zero<T>>) -> T {
        with_bits(zero, join_bytes(bits_of(zero), bytes).swap_bytes())
    }
    fn from_ne_bytes(bytes: T::Array, zero: Given<Zero<T>>) -> T {
        from_le_bytes(bytes, zero)
    }
}
