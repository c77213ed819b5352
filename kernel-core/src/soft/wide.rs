//! The few operations on 128-bit integers that products of f64 need.

use super::format::shift_right_sticky;
use anykern_macros::{DeviceType, device};

#[derive(Clone, Copy, DeviceType)]
pub(super) struct Wide {
    pub high: u64,
    pub low: u64,
}

#[device]
impl Wide {
    pub(super) fn product(x: u64, y: u64) -> Wide {
        let (x0, x1, y0, y1) = (x & 0xffff_ffff, x >> 32, y & 0xffff_ffff, y >> 32);
        let lowest = x0 * y0;
        let first = x1 * y0 + (lowest >> 32);
        let second = x0 * y1 + (first & 0xffff_ffff);
        Wide {
            high: x1 * y1 + (first >> 32) + (second >> 32),
            low: second << 32 | lowest & 0xffff_ffff,
        }
    }

    pub(super) fn plus(self, other: Wide) -> Wide {
        let low = self.low.wrapping_add(other.low);
        Wide {
            high: self.high.wrapping_add(other.high).wrapping_add((low < other.low) as u64),
            low,
        }
    }

    pub(super) fn negated_if(self, negate: bool) -> Wide {
        let high = (!self.high).wrapping_add((self.low == 0) as u64);
        if negate { Wide { high, low: self.low.wrapping_neg() } } else { self }
    }

    /// Shifts by any amount, and leaves a sticky bit for what falls off.
    pub(super) fn shifted_right(self, amount: u32) -> Wide {
        let far = amount >= 64;
        let (high, low) = if far { (0, self.upper_half()) } else { (self.high, self.low) };
        let amount = if far { (amount - 64).min(63) } else { amount };
        Wide {
            high: high >> amount,
            low: high << 1 << (63 - amount) | shift_right_sticky(low, amount),
        }
    }

    /// Shifts by less than 64.
    pub(super) fn shifted_left(self, amount: u32) -> Wide {
        Wide { high: self.high << amount | self.low >> 1 >> (63 - amount), low: self.low << amount }
    }

    /// With a sticky bit for the lower half.
    pub(super) fn upper_half(self) -> u64 {
        self.high | (self.low != 0) as u64
    }
}
