//! The methods of glam's quaternions. Those with no body are a vector's.

use crate::front::{Operand, Zero};
use anykern_macros::builtin;

#[builtin]
pub trait GlamQuaternion: Operand + Sized {
    type Element;
    type Three;

    fn from_xyzw(
        x: Self::Element,
        y: Self::Element,
        z: Self::Element,
        w: Self::Element,
        zero: Given<Zero<Self>>,
    ) -> Self {
        zero.converted((x, y, z, w))
    }
    fn from_axis_angle(axis: Self::Three, angle: Self::Element, zero: Given<Zero<Self>>) -> Self {
        let (sin, cos) = (angle * 0.5).sin_cos();
        zero.converted((axis.x * sin, axis.y * sin, axis.z * sin, cos))
    }
    fn from_array(array: [Self::Element; 4], zero: Given<Zero<Self>>) -> Self;
    fn to_array(&self) -> [Self::Element; 4];
    fn dot(self, other: Self) -> Self::Element;
    fn length(self) -> Self::Element;
    fn length_squared(self) -> Self::Element;
    fn normalize(self) -> Self;
    fn conjugate(self) -> Self {
        self.converted((-self.x, -self.y, -self.z, self.w))
    }
    fn inverse(self) -> Self {
        self.conjugate()
    }
    fn mul_vec3(self, v: Self::Three) -> Self::Three {
        let axis = v.converted(self);
        v * (self.w * self.w - axis.dot(axis))
            + axis * (v.dot(axis) * 2.0)
            + self.cross_of(axis, v) * (self.w * 2.0)
    }
    fn mul_quat(self, q: Self) -> Self {
        let by = (
            q * self.w,
            q.converted((q.w, -q.z, q.y, -q.x)) * self.x,
            q.converted((q.z, q.w, -q.x, -q.y)) * self.y,
            q.converted((-q.y, q.x, q.w, -q.z)) * self.z,
        );
        self.sum_of_terms(by)
    }
}

#[builtin]
impl Quaternion {
    fn mul(self, w: W) {
        if is_scalar(w) {
            map_numbers(self, |a| a * w)
        } else if parts(w) == 3 {
            self.mul_vec3(w)
        } else {
            self.mul_quat(w)
        }
    }
    fn sum_of_terms(self, terms: T) {
        terms.0 + terms.1 + terms.2 + terms.3
    }
    fn multiplicative_unit(self) {
        self.with_part(3, self.w.of(1))
    }
}
