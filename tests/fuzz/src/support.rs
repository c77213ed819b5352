//! What the random programs call.

pub(crate) use anykern_core::testing::Rng;

use anykern::prelude::*;
use anykern_core::ir::Type;

#[device]
pub(crate) fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

#[device]
pub(crate) fn choose<T>(condition: bool, then: T, otherwise: T) -> T {
    if condition { then } else { otherwise }
}

#[device]
pub(crate) fn twice<T>(value: T, f: &mut impl FnMut(T) -> T) -> T {
    let once = f(value);
    f(once)
}

#[device]
pub(crate) fn reversed<T: Copy, const N: usize>(array: [T; N]) -> [T; N] {
    core::array::from_fn(|i| array[N - 1 - i])
}

/// Swaps the elements on one side of a position with those on the other, as far as both reach.
#[device]
pub(crate) fn exchange<T>(elements: &mut [T], position: usize) {
    let (left, right) = elements.split_at_mut(position);
    for (a, b) in left.iter_mut().rev().zip(right) {
        core::mem::swap(a, b);
    }
}

#[device]
pub(crate) fn middle<T>(elements: &mut [T]) -> &mut T {
    &mut elements[elements.len() / 2]
}

/// Replaces a NaN, whose sign and payload Rust leaves open.
#[device]
pub(crate) fn tidy<T: anykern::Float>(x: T) -> T {
    if x.is_nan() { T::ONE } else { x }
}

/// A hash of all that Rust defines of a value.
#[device]
pub(crate) trait Digest: Copy {
    fn digest(self) -> u64;
}

macro_rules! digest_by_cast {
    ($($ty:ty)*) => {$(
        #[device]
        impl Digest for $ty {
            fn digest(self) -> u64 {
                self as u64
            }
        }
    )*};
}

digest_by_cast!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

#[device]
impl Digest for f32 {
    fn digest(self) -> u64 {
        if self.is_nan() { 1 } else { self.to_bits() as u64 }
    }
}

#[device]
impl Digest for f64 {
    fn digest(self) -> u64 {
        if self.is_nan() { 1 } else { self.to_bits() }
    }
}

#[device]
impl<T: Digest> Digest for Option<T> {
    fn digest(self) -> u64 {
        self.map_or(0, |value| mix(1, value.digest()))
    }
}

#[device]
impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(self) -> u64 {
        self.iter().fold(0, |hash, element| mix(hash, element.digest()))
    }
}

#[device]
impl<A: Digest, B: Digest> Digest for (A, B) {
    fn digest(self) -> u64 {
        mix(mix(0, self.0.digest()), self.1.digest())
    }
}

#[device]
impl<A: Digest, B: Digest, C: Digest> Digest for (A, B, C) {
    fn digest(self) -> u64 {
        mix((self.0, self.1).digest(), self.2.digest())
    }
}

/// Bits whose low part is often an edge value of a narrower type.
pub(crate) fn draw_integer(rng: &mut Rng) -> u64 {
    let ty = rng.pick(&[Type::I32, Type::I64]);
    rng.value(ty)
}

pub(crate) fn draw_f32(rng: &mut Rng) -> f32 {
    f32::from_bits(rng.value(Type::F32) as u32)
}

pub(crate) fn draw_f64(rng: &mut Rng) -> f64 {
    f64::from_bits(rng.value(Type::F64))
}
