//! Operators that treat each number of a vector or a matrix alone.

use anykern_macros::builtin;

// An operator with a number on the left is `real_` and the operator's method.
#[builtin]
impl Elementwise {
    fn neg(self) {
        map_numbers(self, |a| -a)
    }
    fn not(self) {
        map_numbers(self, |a| !a)
    }
    fn add(self, w: W) {
        zip_numbers(self, w, debug_add)
    }
    fn sub(self, w: W) {
        zip_numbers(self, w, debug_sub)
    }
    fn mul(self, w: W) {
        zip_numbers(self, w, debug_mul)
    }
    fn div(self, w: W) {
        zip_numbers(self, w, |a, b| a / b)
    }
    fn rem(self, w: W) {
        zip_numbers(self, w, |a, b| a % b)
    }
    fn bitand(self, w: W) {
        zip_numbers(self, w, |a, b| a & b)
    }
    fn bitor(self, w: W) {
        zip_numbers(self, w, |a, b| a | b)
    }
    fn bitxor(self, w: W) {
        zip_numbers(self, w, |a, b| a ^ b)
    }
    fn shl(self, w: W) {
        zip_numbers(self, w, |a, b| a << b)
    }
    fn shr(self, w: W) {
        zip_numbers(self, w, |a, b| a >> b)
    }
    fn real_add(self, x: T) {
        self + x
    }
    fn real_sub(self, x: T) {
        map_numbers(self, |a| debug_sub(x, a))
    }
    fn real_mul(self, x: T) {
        self * x
    }
    fn real_div(self, x: T) {
        map_numbers(self, |a| x / a)
    }
    fn real_rem(self, x: T) {
        map_numbers(self, |_| x) % self
    }
}
