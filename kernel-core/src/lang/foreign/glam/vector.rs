//! The methods of glam's vectors and masks that do not depend on their size or on floats.

use crate::front::{Operand, Zero};
use anykern_macros::builtin;

#[builtin]
pub trait GlamVector: Operand + Sized {
    type Element;
    type Array;
    type Mask: Operand;

    fn splat(x: Self::Element, zero: Given<Zero<Self>>) -> Self {
        like(zero, |_| x)
    }
    fn from_array(array: Self::Array, zero: Given<Zero<Self>>) -> Self {
        like(zero, |k| array[k])
    }
    fn from_slice(slice: &[Self::Element], zero: Given<Zero<Self>>) -> Self {
        like(zero, |k| slice[k])
    }
    fn select(mask: Self::Mask, yes: Self, no: Self, zero: Given<Zero<Self>>) -> Self {
        like(zero, |k| if part(mask, k) { part(yes, k) } else { part(no, k) })
    }
    fn to_array(&self) -> Self::Array {
        array_with(parts(self), |k| part(self, k))
    }
    fn write_to_slice(self, slice: &mut [Self::Element]) {
        let start = subslice(slice, 0..parts(self));
        accumulate(0, parts(self), (), |_, k| start[k] = part(self, k))
    }
    fn map<F: FnMut(Self::Element) -> Self::Element>(self, mut f: F) -> Self {
        like(self, |k| f(part(self, k)))
    }
    fn with_x(self, x: Self::Element) -> Self {
        self.with_part(0, x)
    }
    fn with_y(self, y: Self::Element) -> Self {
        self.with_part(1, y)
    }
    fn dot(self, other: Self) -> Self::Element {
        reduce_parts(zip_numbers(self, other, debug_mul), debug_add)
    }
    fn length_squared(self) -> Self::Element {
        self.dot(self)
    }
    fn min(self, other: Self) -> Self {
        zip_numbers(self, other, |a, b| if a < b { a } else { b })
    }
    fn max(self, other: Self) -> Self {
        zip_numbers(self, other, |a, b| if a > b { a } else { b })
    }
    fn clamp(self, min: Self, max: Self) -> Self {
        self.max(min).min(max)
    }
    fn min_element(self) -> Self::Element {
        self.by_pairs(|a, b| if a < b { a } else { b })
    }
    fn max_element(self) -> Self::Element {
        self.by_pairs(|a, b| if a > b { a } else { b })
    }
    fn element_sum(self) -> Self::Element {
        reduce_parts(self, debug_add)
    }
    fn element_product(self) -> Self::Element {
        reduce_parts(self, debug_mul)
    }
    fn cmpeq(self, other: Self, mask: Given<Zero<Self::Mask>>) -> Self::Mask {
        like(mask, |k| part(self, k) == part(other, k))
    }
    fn cmpne(self, other: Self, mask: Given<Zero<Self::Mask>>) -> Self::Mask {
        like(mask, |k| part(self, k) != part(other, k))
    }
    fn cmplt(self, other: Self, mask: Given<Zero<Self::Mask>>) -> Self::Mask {
        like(mask, |k| part(self, k) < part(other, k))
    }
    fn cmple(self, other: Self, mask: Given<Zero<Self::Mask>>) -> Self::Mask {
        like(mask, |k| part(self, k) <= part(other, k))
    }
    fn cmpgt(self, other: Self, mask: Given<Zero<Self::Mask>>) -> Self::Mask {
        other.cmplt(self, mask)
    }
    fn cmpge(self, other: Self, mask: Given<Zero<Self::Mask>>) -> Self::Mask {
        other.cmple(self, mask)
    }
}

#[builtin]
pub trait GlamSigned: GlamVector {
    fn abs(self) -> Self {
        map_numbers(self, |a| a.abs())
    }
    fn signum(self) -> Self {
        map_numbers(self, |a| a.signum())
    }
    fn distance_squared(self, other: Self) -> Self::Element {
        (self - other).length_squared()
    }
    fn div_euclid(self, other: Self) -> Self {
        zip_numbers(self, other, |a, b| a.div_euclid(b))
    }
    fn rem_euclid(self, other: Self) -> Self {
        zip_numbers(self, other, |a, b| a.rem_euclid(b))
    }
}

#[builtin]
pub trait GlamInteger: GlamVector {
    fn wrapping_add(self, other: Self) -> Self {
        zip_numbers(self, other, |a, b| a + b)
    }
    fn wrapping_sub(self, other: Self) -> Self {
        zip_numbers(self, other, |a, b| a - b)
    }
    fn wrapping_mul(self, other: Self) -> Self {
        zip_numbers(self, other, |a, b| a * b)
    }
    fn saturating_add(self, other: Self) -> Self {
        zip_numbers(self, other, |a, b| a.saturating_add(b))
    }
    fn saturating_sub(self, other: Self) -> Self {
        zip_numbers(self, other, |a, b| a.saturating_sub(b))
    }
}

#[builtin]
pub trait GlamMask: Sized {
    fn any(self) -> bool {
        reduce_parts(self, |a, b| a | b)
    }
    fn all(self) -> bool {
        reduce_parts(self, |a, b| a & b)
    }
    fn test(self, index: usize) -> bool {
        self[index]
    }
    fn bitmask(self) -> u32 {
        accumulate(0, parts(self), 0u32, |bits, k| bits | (part(self, k) as u32) << k)
    }
}

#[builtin]
impl Vector {
    fn index(&self, index: usize) {
        let len = parts(self);
        assert!(index < len, "index out of bounds: the len is {len} but the index is {index}");
        if index == 0 {
            &self.x
        } else if len == 2 || index == 1 {
            &self.y
        } else if len == 3 || index == 2 {
            &self.z
        } else {
            &self.w
        }
    }
    // The vector of this type with the first parts of `x`.
    fn converted(self, x: X) {
        like(self, |k| part(self, k).of(part(x, k)))
    }
    fn converted_to(self, zero: T) {
        like(zero, |k| part(self, k))
    }
    fn multiplicative_unit(self) {
        map_numbers(self, |zero| zero.of(1))
    }
    fn with_part(self, position: usize, x: T) {
        like(self, |k| if k == position { x } else { part(self, k) })
    }
    fn by_pairs(self, f: F) {
        if parts(self) == 4 {
            f(f(self.x, self.y), f(self.z, self.w))
        } else {
            reduce_parts(self, f)
        }
    }
    // `a * b - c * d`, as this type's cross product rounds it.
    fn minor(self, a: T, b: T, c: T, d: T) {
        debug_sub(debug_mul(a, b), debug_mul(c, d))
    }
    fn cross_of(self, u: V, v: V) {
        u.converted((
            self.minor(u.y, v.z, u.z, v.y),
            self.minor(u.z, v.x, u.x, v.z),
            self.minor(u.x, v.y, u.y, v.x),
        ))
    }
}
