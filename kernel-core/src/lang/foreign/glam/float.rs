//! The methods of glam's vectors of floats.

use super::vector::GlamVector;
use crate::front::Zero;
use anykern_macros::builtin;

#[builtin]
pub trait GlamFloat: GlamVector {
    fn length(self) -> Self::Element {
        self.dot(self).sqrt()
    }
    fn length_recip(self) -> Self::Element {
        1.0 / self.length()
    }
    fn distance(self, other: Self) -> Self::Element {
        (self - other).length()
    }
    fn normalize(self) -> Self {
        self * self.length_recip()
    }
    fn try_normalize(self) -> Option<Self> {
        let factor = self.length_recip();
        if factor.is_finite() & (factor > 0.0) { Some(self * factor) } else { None }
    }
    fn normalize_or(self, fallback: Self) -> Self {
        self.try_normalize().unwrap_or(fallback)
    }
    fn normalize_or_zero(self) -> Self {
        self.normalize_or(map_numbers(self, |a| a.of(0)))
    }
    fn is_normalized(self) -> bool {
        (self.length_squared() - 1.0).abs() <= 2e-4
    }
    fn clamp_length(self, min: Self::Element, max: Self::Element) -> Self {
        let square = self.length_squared();
        if square < min * min { self / square.sqrt() * min } else { self.clamp_length_max(max) }
    }
    fn clamp_length_max(self, max: Self::Element) -> Self {
        let square = self.length_squared();
        if square > max * max { self / square.sqrt() * max } else { self }
    }
    fn project_onto(self, other: Self) -> Self {
        other * (self.dot(other) / other.dot(other))
    }
    fn reject_from(self, other: Self) -> Self {
        self - self.project_onto(other)
    }
    fn reflect(self, normal: Self) -> Self {
        self - normal * (2.0 * self.dot(normal))
    }
    fn refract(self, normal: Self, eta: Self::Element) -> Self {
        let cosine = normal.dot(self);
        let square = 1.0 - eta * eta * (1.0 - cosine * cosine);
        if square >= 0.0 {
            self * eta - normal * (eta * cosine + square.sqrt())
        } else {
            map_numbers(self, |a| a.of(0))
        }
    }
    fn lerp(self, other: Self, s: Self::Element) -> Self {
        self * (1.0 - s) + other * s
    }
    fn midpoint(self, other: Self) -> Self {
        map_numbers(self + other, |a| a * 0.5)
    }
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        like(self, |k| part(self, k).mul_add(part(factor, k), part(addend, k)))
    }
    fn abs_diff_eq(self, other: Self, limit: Self::Element) -> bool {
        map_numbers(self - other, |a| a.abs() <= limit).all()
    }
    fn is_finite(self) -> bool {
        map_numbers(self, |a| a.is_finite()).all()
    }
    fn is_nan(self) -> bool {
        map_numbers(self, |a| a.is_nan()).any()
    }
    fn copysign(self, sign: Self) -> Self {
        zip_numbers(self, sign, |a, b| a.copysign(b))
    }
    fn recip(self) -> Self {
        map_numbers(self, |a| 1.0 / a)
    }
    fn floor(self) -> Self {
        map_numbers(self, |a| a.floor())
    }
    fn ceil(self) -> Self {
        map_numbers(self, |a| a.ceil())
    }
    fn round(self) -> Self {
        map_numbers(self, |a| a.round())
    }
    fn trunc(self) -> Self {
        map_numbers(self, |a| a.trunc())
    }
    fn fract(self) -> Self {
        self - self.trunc()
    }
    fn fract_gl(self) -> Self {
        self - self.floor()
    }
    fn sqrt(self) -> Self {
        map_numbers(self, |a| a.sqrt())
    }
    fn exp(self) -> Self {
        map_numbers(self, |a| a.exp())
    }
    fn ln(self) -> Self {
        map_numbers(self, |a| a.ln())
    }
    fn sin(self) -> Self {
        map_numbers(self, |a| a.sin())
    }
    fn cos(self) -> Self {
        map_numbers(self, |a| a.cos())
    }
    fn powf(self, exponent: Self::Element) -> Self {
        map_numbers(self, |a| a.powf(exponent))
    }
}

#[builtin]
pub trait GlamFloat2: GlamVector {
    fn from_angle(angle: Self::Element, zero: Given<Zero<Self>>) -> Self {
        let (sin, cos) = angle.sin_cos();
        zero.converted((cos, sin))
    }
    fn to_angle(self) -> Self::Element {
        self.y.atan2(self.x)
    }
}
