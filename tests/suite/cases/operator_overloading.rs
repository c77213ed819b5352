//! The fault: an operator on a user type is emitted as the built-in operator, or the impl for the
//! wrong right side is picked.

use anykern::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Affine {
    scale: u32,
    shift: u32,
}

#[device]
impl core::ops::Mul for Affine {
    type Output = Affine;
    fn mul(self, inner: Affine) -> Affine {
        Affine { scale: self.scale.wrapping_mul(inner.scale), shift: self * inner.shift }
    }
}

#[device]
impl core::ops::Mul<u32> for Affine {
    type Output = u32;
    fn mul(self, v: u32) -> u32 {
        self.scale.wrapping_mul(v).wrapping_add(self.shift)
    }
}

#[device]
impl core::ops::AddAssign<u32> for Affine {
    fn add_assign(&mut self, v: u32) {
        self.shift ^= v;
    }
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut f = Affine { scale: x | 1, shift: 7 };
    let g = Affine { scale: 5, shift: x };
    f += x % 16;
    ((f * g * 3) as u64) << 32 | (g * f * 3) as u64
}
