//! `num_complex::Complex`, by the formulas of that crate, so that the bits are the host's.

use crate::front::{Operand, Zero};
use anykern_macros::builtin;
use num_complex::Complex;

impl<T: Operand> ComplexMethods<T> for Complex<T> {}

#[builtin]
pub trait ComplexMethods<T: Operand>: Sized {
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }
    fn i(zero: Given<Zero<T>>) -> Complex<T> {
        Complex { re: zero, im: zero.of(1) }
    }
    fn cis(phase: T) -> Complex<T> {
        Complex { re: phase.cos(), im: phase.sin() }
    }
    fn from_polar(r: T, theta: T) -> Complex<T> {
        Complex { re: r * theta.cos(), im: r * theta.sin() }
    }
    fn conj(&self) -> Complex<T> {
        Complex { re: self.re, im: -self.im }
    }
    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }
    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }
    fn norm(self) -> T {
        self.re.hypot(self.im)
    }
    fn arg(self) -> T {
        self.im.atan2(self.re)
    }
    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }
    fn scale(&self, factor: T) -> Complex<T> {
        Complex { re: self.re * factor, im: self.im * factor }
    }
    fn unscale(&self, divisor: T) -> Complex<T> {
        Complex { re: self.re / divisor, im: self.im / divisor }
    }
    fn inv(&self) -> Complex<T> {
        self.conj().unscale(self.norm_sqr())
    }
    fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }
    fn is_finite(self) -> bool {
        self.re.is_finite() & self.im.is_finite()
    }
    fn ln(self) -> Complex<T> {
        Complex { re: self.norm().ln(), im: self.arg() }
    }
    fn exp(self) -> Complex<T> {
        let (re, im) = (self.re, self.im);
        if re.is_infinite() & !im.is_finite() {
            if re < 0.0 {
                Complex { re: re.of(0), im: re.of(0) }
            } else {
                Complex { re, im: im - im }
            }
        } else if (re.is_nan() | (re > re.greatest())) & (im == 0.0) {
            self
        } else {
            from_polar(re.exp(), im)
        }
    }
    fn sqrt(self) -> Complex<T> {
        let (re, im) = (self.re, self.im);
        if im == 0.0 {
            if re.is_sign_positive() {
                Complex { re: re.sqrt(), im }
            } else {
                Complex { re: re.of(0), im: (-re).sqrt().copysign(im) }
            }
        } else if re == 0.0 {
            let root = (im.abs() / 2.0).sqrt();
            Complex { re: root, im: root.copysign(im) }
        } else {
            from_polar(self.norm().sqrt(), self.arg() / 2.0)
        }
    }
    fn powu(&self, mut exponent: u32) -> Complex<T> {
        if exponent == 0 {
            return Complex { re: self.re.of(1), im: self.re.of(0) };
        }
        let mut base = *self;
        for _ in 0u32..exponent.trailing_zeros() {
            base = base * base;
            exponent >>= 1;
        }
        let mut power = base;
        while exponent > 1 {
            exponent >>= 1;
            base = base * base;
            if exponent & 1 == 1 {
                power = power * base;
            }
        }
        power
    }
    fn powi(&self, exponent: i32) -> Complex<T> {
        (if exponent < 0 { self.inv() } else { *self }).powu(exponent.unsigned_abs())
    }
}

// An operator with a real number on the left is `real_` and the operator's method.
#[builtin]
impl Complex {
    fn neg(self) {
        Complex { re: -self.re, im: -self.im }
    }
    fn add(self, w: T) {
        if is_scalar(w) {
            Complex { re: self.re + w, im: self.im }
        } else {
            Complex { re: self.re + w.re, im: self.im + w.im }
        }
    }
    fn sub(self, w: T) {
        if is_scalar(w) {
            Complex { re: self.re - w, im: self.im }
        } else {
            Complex { re: self.re - w.re, im: self.im - w.im }
        }
    }
    fn mul(self, w: T) {
        if is_scalar(w) {
            self.scale(w)
        } else {
            Complex { re: self.re * w.re - self.im * w.im, im: self.re * w.im + self.im * w.re }
        }
    }
    fn div(self, w: T) {
        if is_scalar(w) {
            self.unscale(w)
        } else {
            Complex { re: self.re * w.re + self.im * w.im, im: self.im * w.re - self.re * w.im }
                .unscale(w.norm_sqr())
        }
    }
    fn real_add(self, x: T) {
        self + x
    }
    fn real_sub(self, x: T) {
        Complex { re: x - self.re, im: x.of(0) - self.im }
    }
    fn real_mul(self, x: T) {
        self.scale(x)
    }
    fn real_div(self, x: T) {
        let norm = self.norm_sqr();
        Complex { re: x * self.re / norm, im: x.of(0) - x * self.im / norm }
    }
}
