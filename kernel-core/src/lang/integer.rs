//! The methods of integers and of `bool`.

use crate::front::On;
use anykern_macros::builtin;

/// An integer, and those of its width.
pub trait Integer {
    type Signed;
    type Unsigned;
}

impl<T: Integer> IntegerMethods<T> for T {}
impl<T: Integer> IntegerMethods<T> for On<T> {}

macro_rules! integers {
    ($($signed:ty, $unsigned:ty;)*) => {$(
        impl Integer for $signed {
            type Signed = $signed;
            type Unsigned = $unsigned;
        }

        impl Integer for $unsigned {
            type Signed = $signed;
            type Unsigned = $unsigned;
        }

        impl SignedMethods<$signed> for $signed {}
        impl SignedMethods<$signed> for On<$signed> {}
        impl UnsignedMethods<$unsigned> for $unsigned {}
        impl UnsignedMethods<$unsigned> for On<$unsigned> {}
    )*};
}
integers!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize;);

// In these bodies `x.of(y)` is `y` cast to the type of `x`, and operators wrap.
#[builtin]
pub trait IntegerMethods<T: Integer>: Sized {
    fn count_ones(self) -> u32;
    fn leading_zeros(self) -> u32;
    fn trailing_zeros(self) -> u32;
    fn reverse_bits(self) -> T;
    fn rotate_left(self, n: u32) -> T;
    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }
    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }
    fn rotate_right(self, n: u32) -> T {
        self.rotate_left(-n)
    }
    fn swap_bytes(self) -> T {
        let x = self.unsigned();
        let x = if x.bits() > 8 {
            x >> 8 & x.of(0x00ff_00ff_00ff_00ff) | (x & 0x00ff_00ff_00ff_00ff) << 8
        } else {
            x
        };
        let x = if x.bits() > 32 {
            x >> 16 & 0x0000_ffff_0000_ffff | (x & 0x0000_ffff_0000_ffff) << 16
        } else {
            x
        };
        self.of(if x.bits() > 16 { x.rotate_left(x.bits() / 2) } else { x })
    }
    fn to_be(self) -> T {
        self.swap_bytes()
    }
    fn to_le(self) -> T {
        self
    }
    fn unbounded_shl(self, n: u32) -> T {
        if n < self.bits() { self << n } else { self.of(0) }
    }
    fn unbounded_shr(self, n: u32) -> T {
        if n < self.bits() { self >> n } else { self >> (self.bits() - 1) >> 1 }
    }

    fn wrapping_add(self, other: T) -> T {
        self + other
    }
    fn wrapping_sub(self, other: T) -> T {
        self - other
    }
    fn wrapping_mul(self, other: T) -> T {
        self * other
    }
    fn wrapping_neg(self) -> T {
        -self
    }
    fn wrapping_shl(self, n: u32) -> T {
        self << n
    }
    fn wrapping_shr(self, n: u32) -> T {
        self >> n
    }
    fn wrapping_div(self, other: T) -> T {
        if self.is_signed() && other == self.of(-1) { -self } else { self / other }
    }
    fn wrapping_rem(self, other: T) -> T {
        if self.is_signed() && other == self.of(-1) { self.of(0) } else { self % other }
    }
    fn wrapping_pow(self, mut exponent: u32) -> T {
        let (mut base, mut power) = (self, self.of(1));
        while exponent > 0 {
            if exponent & 1 == 1 {
                power *= base;
            }
            base *= base;
            exponent >>= 1;
        }
        power
    }

    fn overflowing_add(self, other: T) -> (T, bool) {
        let sum = self + other;
        (sum, if self.is_signed() { (sum ^ self) & (sum ^ other) < 0 } else { sum < self })
    }
    fn overflowing_sub(self, other: T) -> (T, bool) {
        let difference = self - other;
        (
            difference,
            if self.is_signed() { (self ^ other) & (self ^ difference) < 0 } else { self < other },
        )
    }
    fn overflowing_mul(self, other: T) -> (T, bool) {
        let product = self * other;
        let expected = if self.is_signed() { product >> (self.bits() - 1) } else { self.of(0) };
        (product, self.mul_high(other) != expected)
    }
    fn overflowing_neg(self) -> (T, bool) {
        self.of(0).overflowing_sub(self)
    }
    fn overflowing_div(self, other: T) -> (T, bool) {
        (
            self.wrapping_div(other),
            self.is_signed() && (self == self.least()) & (other == self.of(-1)),
        )
    }
    fn overflowing_rem(self, other: T) -> (T, bool) {
        (
            self.wrapping_rem(other),
            self.is_signed() && (self == self.least()) & (other == self.of(-1)),
        )
    }
    fn overflowing_shl(self, n: u32) -> (T, bool) {
        (self << n, n >= self.bits())
    }
    fn overflowing_shr(self, n: u32) -> (T, bool) {
        (self >> n, n >= self.bits())
    }
    fn overflowing_pow(self, mut exponent: u32) -> (T, bool) {
        let (mut base, mut power, mut overflowed) = (self, self.of(1), false);
        while exponent > 0 {
            let (product, product_overflows) = power.overflowing_mul(base);
            let (square, square_overflows) = base.overflowing_mul(base);
            if exponent & 1 == 1 {
                power = product;
                overflowed |= product_overflows;
            }
            exponent >>= 1;
            base = square;
            overflowed |= square_overflows & (exponent > 0);
        }
        (power, overflowed)
    }

    fn checked_add(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_add(other))
    }
    fn checked_sub(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_sub(other))
    }
    fn checked_mul(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_mul(other))
    }
    fn checked_neg(self) -> Option<T> {
        unless_overflowed(self.overflowing_neg())
    }
    fn checked_shl(self, n: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shl(n))
    }
    fn checked_shr(self, n: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shr(n))
    }
    fn checked_pow(self, exponent: u32) -> Option<T> {
        unless_overflowed(self.overflowing_pow(exponent))
    }
    fn checked_div(self, other: T) -> Option<T> {
        if other == 0 { None } else { unless_overflowed(self.overflowing_div(other)) }
    }
    fn checked_rem(self, other: T) -> Option<T> {
        if other == 0 { None } else { unless_overflowed(self.overflowing_rem(other)) }
    }
    fn checked_div_euclid(self, other: T) -> Option<T> {
        self.checked_div(other).map(|_| self.div_euclid(other))
    }
    fn checked_rem_euclid(self, other: T) -> Option<T> {
        self.checked_rem(other).map(|_| self.rem_euclid(other))
    }
    fn checked_ilog2(self) -> Option<u32> {
        if self > 0 { Some(self.ilog2()) } else { None }
    }
    fn checked_ilog10(self) -> Option<u32> {
        if self > 0 { Some(self.ilog10()) } else { None }
    }

    fn saturating_add(self, other: T) -> T {
        saturated(self.overflowing_add(other), other < 0)
    }
    fn saturating_sub(self, other: T) -> T {
        saturated(self.overflowing_sub(other), other > 0)
    }
    fn saturating_mul(self, other: T) -> T {
        saturated(self.overflowing_mul(other), self ^ other < 0)
    }
    fn saturating_div(self, other: T) -> T {
        saturated(self.overflowing_div(other), false)
    }
    fn saturating_pow(self, exponent: u32) -> T {
        saturated(self.overflowing_pow(exponent), (self < 0) & (exponent & 1 == 1))
    }

    fn pow(self, exponent: u32) -> T {
        if checks_overflow(self) {
            let overflowed = self.overflowing_pow(exponent).1;
            assert!(!overflowed, "attempt to multiply with overflow: {}.pow({})", self, exponent);
        }
        self.wrapping_pow(exponent)
    }
    fn div_euclid(self, other: T) -> T {
        let quotient = self / other;
        if self.is_signed() && self - quotient * other < 0 {
            quotient - other.signum()
        } else {
            quotient
        }
    }
    fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        if self.is_signed() && remainder < 0 { remainder + other.wrapping_abs() } else { remainder }
    }
    fn abs_diff(self, other: T) -> T::Unsigned {
        (self.max(other) - self.min(other)).unsigned()
    }
    fn midpoint(self, other: T) -> T {
        let floor = ((self ^ other) >> 1) + (self & other);
        if self.is_signed() && floor < 0 { floor + ((self ^ other) & 1) } else { floor }
    }
    fn ilog2(self) -> u32 {
        assert!(self > 0, "argument of integer logarithm must be positive");
        self.bits() - 1 - self.leading_zeros()
    }
    fn ilog10(self) -> u32 {
        self.ilog(self.of(10))
    }
    fn ilog(self, base: T) -> u32 {
        assert!(base >= 2, "base of integer logarithm must be at least 2");
        assert!(self > 0, "argument of integer logarithm must be positive");
        let (mut rest, mut log) = (self, 0u32);
        while rest >= base {
            rest /= base;
            log += 1;
        }
        log
    }
    fn isqrt(self) -> T {
        assert!(self >= 0, "argument of integer square root cannot be negative");
        let mut root = self.unsigned().of(0);
        for step in 0u32..self.bits() / 2 {
            let tried = root | root.of(1) << (self.bits() / 2 - 1 - step);
            if tried * tried <= self.unsigned() {
                root = tried;
            }
        }
        self.of(root)
    }
}

#[builtin]
pub trait SignedMethods<T: Integer>: Sized {
    fn abs(self) -> T {
        if checks_overflow(self) {
            assert!(self != self.least(), "attempt to negate with overflow: {}", self);
        }
        self.wrapping_abs()
    }
    fn wrapping_abs(self) -> T {
        self.max(-self)
    }
    fn overflowing_abs(self) -> (T, bool) {
        (self.wrapping_abs(), self == self.least())
    }
    fn checked_abs(self) -> Option<T> {
        unless_overflowed(self.overflowing_abs())
    }
    fn saturating_abs(self) -> T {
        saturated(self.overflowing_abs(), false)
    }
    fn saturating_neg(self) -> T {
        saturated(self.overflowing_neg(), false)
    }
    fn unsigned_abs(self) -> T::Unsigned {
        self.wrapping_abs().unsigned()
    }
    fn signum(self) -> T {
        self.min(self.of(1)).max(self.of(-1))
    }
    fn is_positive(self) -> bool {
        self > 0
    }
    fn is_negative(self) -> bool {
        self < 0
    }
    fn cast_unsigned(self) -> T::Unsigned {
        self.unsigned()
    }
    fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self + self.of(other)
    }
    fn checked_add_unsigned(self, other: T::Unsigned) -> Option<T> {
        Some(self + self.of(other)).filter(|sum| *sum >= self)
    }
    fn saturating_add_unsigned(self, other: T::Unsigned) -> T {
        self.checked_add_unsigned(other).unwrap_or(self.greatest())
    }
}

#[builtin]
pub trait UnsignedMethods<T: Integer>: Sized {
    fn cast_signed(self) -> T::Signed {
        self.signed()
    }
    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }
    fn next_power_of_two(self) -> T {
        debug_add(below_next_power_of_two(self), self.of(1))
    }
    fn checked_next_power_of_two(self) -> Option<T> {
        Some(below_next_power_of_two(self) + 1).filter(|power| *power != 0)
    }
    fn div_ceil(self, other: T) -> T {
        self / other + self.of(self % other != 0)
    }
    fn next_multiple_of(self, other: T) -> T {
        if self % other == 0 { self } else { debug_add(self, other - self % other) }
    }
    fn is_multiple_of(self, other: T) -> bool {
        if other == 0 { self == 0 } else { self % other == 0 }
    }
    fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (sum, carried) = self.overflowing_add(other);
        (sum + self.of(carry), carried | carry & (sum == self.greatest()))
    }
    fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        (self - other - self.of(borrow), (self < other) | borrow & (self == other))
    }
    fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        let (low, carried) = (self * other).overflowing_add(carry);
        (low, self.mul_high(other) + self.of(carried))
    }
    fn wrapping_add_signed(self, other: T::Signed) -> T {
        self + self.of(other)
    }
    fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let (sum, carried) = self.overflowing_add(self.of(other));
        (sum, carried ^ (other < 0))
    }
    fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        unless_overflowed(self.overflowing_add_signed(other))
    }
    fn saturating_add_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_add_signed(other), other < 0)
    }
}

#[builtin]
pub trait BoolMethods: Sized {
    fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> {
        if self { Some(f()) } else { None }
    }
    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

impl BoolMethods for bool {}
