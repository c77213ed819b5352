//! Takes floats apart, and rounds numbers into them.

use anykern_macros::{DeviceType, device};

/// A binary format of IEEE 754. Its values are held in the low bits of a `u64`.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Format {
    fraction_bits: u32,
    exponent_bits: u32,
}

pub(super) const SINGLE: Format = Format { fraction_bits: 23, exponent_bits: 8 };
pub(super) const DOUBLE: Format = Format { fraction_bits: 52, exponent_bits: 11 };

/// The number ±`significand` × 2^`exponent`.
///
/// Where digits have been dropped, the lowest bit is set in their place. That *sticky* bit keeps an
/// inexact number from passing for a tie.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Finite {
    pub negative: bool,
    pub exponent: i32,
    pub significand: u64,
}

#[device]
impl Format {
    pub(super) fn sign(self, negative: bool) -> u64 {
        (negative as u64) << (self.fraction_bits + self.exponent_bits)
    }

    pub(super) fn is_negative(self, x: u64) -> bool {
        x & self.sign(true) != 0
    }

    pub(super) fn magnitude(self, x: u64) -> u64 {
        x & (self.sign(true) - 1)
    }

    pub(super) fn infinity(self) -> u64 {
        self.sign(true) - (1 << self.fraction_bits)
    }

    pub(super) fn nan(self) -> u64 {
        self.infinity() | 1 << (self.fraction_bits - 1)
    }

    pub(super) fn is_nan(self, x: u64) -> bool {
        self.magnitude(x) > self.infinity()
    }

    pub(super) fn is_finite(self, x: u64) -> bool {
        self.magnitude(x) < self.infinity()
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The top bit of the significand is set, unless `x` is zero or subnormal.
    pub(super) fn unpack(self, x: u64) -> Finite {
        let field = (self.magnitude(x) >> self.fraction_bits) as i32;
        let fraction = x << (64 - self.fraction_bits) >> 1;
        Finite {
            negative: self.is_negative(x),
            exponent: field.max(1) - self.bias() - 63,
            significand: fraction | ((field != 0) as u64) << 63,
        }
    }

    /// The nearest float, ties to even. A sticky bit must be at least two places below its last.
    pub(super) fn round(self, x: Finite) -> u64 {
        let x = x.normalised();
        let field = x.exponent + 63 + self.bias();
        if field > 2 * self.bias() {
            return self.sign(x.negative) | self.infinity();
        }
        let mut significand = x.significand;
        if field < 1 {
            significand = shift_right_sticky(significand, (1 - field) as u32);
        }
        let kept = significand >> (63 - self.fraction_bits);
        let dropped = significand << (self.fraction_bits + 1);
        let up = dropped | (kept & 1) > 1 << 63;
        // The leading one, and any carry from rounding, add to the exponent.
        let exponent = ((field.max(1) - 1) as u64) << self.fraction_bits;
        self.sign(x.negative) | (exponent + kept + up as u64)
    }

    /// The sum of two floats, of which at least one is not finite.
    pub(super) fn special_sum(self, x: u64, y: u64) -> u64 {
        if x ^ y == self.sign(true) {
            self.nan()
        } else if self.magnitude(x) > self.magnitude(y) {
            x
        } else {
            y
        }
    }

    /// The product of two floats, of which at least one is not finite.
    pub(super) fn special_product(self, x: u64, y: u64) -> u64 {
        let (a, b) = (self.magnitude(x), self.magnitude(y));
        if a == 0 || b == 0 { self.nan() } else { a.max(b) | self.sign(self.is_negative(x ^ y)) }
    }

    /// `x × y + z`, where at least one is not finite.
    pub(super) fn special_mul_add(self, x: u64, y: u64, z: u64) -> u64 {
        if self.is_finite(x) && self.is_finite(y) {
            return z;
        }
        self.special_sum(self.special_product(x, y), z)
    }
}

#[device]
impl Finite {
    /// Sets the top bit of the significand. Zero gets an exponent below that of any product.
    pub(super) fn normalised(self) -> Finite {
        let zeros = self.significand.leading_zeros();
        Finite {
            negative: self.negative,
            exponent: if zeros == 64 { -0x10000 } else { self.exponent - zeros as i32 },
            significand: self.significand << (zeros & 63),
        }
    }

    /// Adds a number whose magnitude and exponent are no greater. Both end in four zero bits.
    pub(super) fn plus_smaller(self, other: Finite) -> Finite {
        let exponent = self.exponent + 1;
        let larger = self.significand >> 1;
        let smaller = shift_right_sticky(other.significand, (exponent - other.exponent) as u32);
        let alike = self.negative == other.negative;
        let significand = if alike { larger + smaller } else { larger - smaller };
        Finite { negative: self.negative && (alike || significand != 0), exponent, significand }
    }
}

/// Shifts by any amount, and leaves a sticky bit for what falls off.
#[device]
pub(super) fn shift_right_sticky(x: u64, amount: u32) -> u64 {
    let amount = amount.min(63);
    let kept = x >> amount;
    kept | (kept << amount != x) as u64
}
