//! Where glam's `Vec3A`, `Vec4` and `Quat` round otherwise than its portable code, on this host.

use crate::lang::Table;
use anykern_macros::builtin;
use glam::Vec4;

const _: () = assert!(
    Vec4::USES_SSE2 || Vec4::USES_NEON || Vec4::USES_SCALAR_MATH,
    "anykern follows glam's SSE2, NEON and scalar code; turn off glam's feature `core-simd`"
);

/// The tables that take the place of the portable ones.
pub(super) fn tables(name: &str) -> Vec<Table> {
    match name {
        "Vec3A" | "Vec4" | "Quat" if Vec4::USES_NEON => vec![SIMD, NEON, FUSED],
        "Vec3A" | "Vec4" | "Quat" if Vec4::USES_SSE2 && cfg!(target_feature = "fma") => {
            vec![SIMD, SSE, FUSED]
        }
        "Vec3A" | "Vec4" | "Quat" if Vec4::USES_SSE2 => vec![SIMD, SSE],
        _ => Vec::new(),
    }
}

#[builtin]
impl Simd {
    fn element_sum(self) {
        (self.x + self.y) + (self.z + if parts(self) == 4 { self.w } else { 0.0f32 })
    }
    fn rem(self, w: W) {
        self - (self / w).floor() * w
    }
    fn sum_of_terms(self, terms: T) {
        (terms.0 + terms.1) + (terms.2 + terms.3)
    }
}

// It rounds by way of integers, which have no negative zero.
#[builtin]
impl Sse {
    fn dot(self, other: V) {
        let p = zip_numbers(self, other, |a, b| a * b);
        if parts(p) == 4 { (p.x + p.z) + (p.y + p.w) } else { p.x + p.y + p.z }
    }
    fn element_product(self) {
        self.by_pairs(|a, b| a * b)
    }
    fn normalize(self) {
        self / self.length()
    }
    fn floor(self) {
        map_numbers(self, |a| a.floor() + 0.0)
    }
    fn ceil(self) {
        map_numbers(self, |a| a.ceil() + 0.0)
    }
    fn round(self) {
        map_numbers(self, |a| a.round() + 0.0)
    }
    fn trunc(self) {
        map_numbers(self, |a| a.trunc() + 0.0)
    }
}

#[builtin]
impl Neon {
    fn dot(self, other: V) {
        zip_numbers(self, other, |a, b| a * b).by_pairs(|a, b| a + b)
    }
}

#[builtin]
impl Fused {
    fn minor(self, a: T, b: T, c: T, d: T) {
        (-c).mul_add(d, a * b)
    }
}
