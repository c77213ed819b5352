//! One stream of random words, and the numbers that are drawn from it.

use super::normal::{direction, radius};
use super::{Integer, IntegerRange, philox4x32};
use crate::prelude::*;

/// A small generator, for kernels and for the host.
///
/// Each pair of a seed and a thread has its own stream of 2⁶⁶ words. Making a generator costs
/// nothing, so a kernel usually makes a new one, with a seed that differs from launch to launch. It
/// is also a `DeviceType`, which a buffer can keep between launches.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Rng {
    seed: u64,
    thread: u64,
    /// The number of the next block.
    block: u64,
    /// The words of the last block that have not been drawn, the next one first.
    words: [u32; 3],
    left: u32,
}

/// Whether `T` is `f32`.
#[device]
pub(super) fn is_single<T: Float>() -> bool {
    T::epsilon() > T::from_f64(1e-10)
}

#[device]
impl Rng {
    /// The start of the stream of this seed and this thread.
    #[inline]
    pub fn new(seed: u64, thread: usize) -> Rng {
        Rng { seed, thread: thread as u64, block: 0, words: [0; 3], left: 0 }
    }

    /// The next word.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        let [a, b, c] = self.words;
        if self.left > 0 {
            (self.words, self.left) = ([b, c, 0], self.left - 1);
            return a;
        }
        let Rng { seed, thread, block, .. } = *self;
        let counter = [block as u32, (block >> 32) as u32, thread as u32, (thread >> 32) as u32];
        let [word, a, b, c] = philox4x32(counter, [seed as u32, (seed >> 32) as u32]);
        (self.block, self.words, self.left) = (block.wrapping_add(1), [a, b, c], 3);
        word
    }

    /// The next two words, the low one first.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32();
        u64::from(self.next_u32()) << 32 | u64::from(low)
    }

    /// A number from 0 to below 1: any multiple of 2⁻²⁴ in `f32`, or of 2⁻⁵³ in `f64`.
    #[inline]
    pub fn uniform<T: Float>(&mut self) -> T {
        if is_single::<T>() {
            single_fraction(self.next_u32())
        } else {
            double_fraction(self.next_u64())
        }
    }

    /// A normal number with a mean of 0 and a variance of 1.
    #[inline]
    pub fn normal<T: Float>(&mut self) -> T {
        self.normal_pair::<T>()[0]
    }

    /// Two independent normal numbers, for the price of one.
    #[inline]
    pub fn normal_pair<T: Float>(&mut self) -> [T; 2] {
        // Small fractions keep all their digits, which gives the tails.
        let (fraction, zeros): (T, u32) = if is_single::<T>() {
            let bits = self.next_u32() | 1;
            (single_fraction(bits << bits.leading_zeros()), bits.leading_zeros())
        } else {
            let bits = self.next_u64() | 1;
            (double_fraction(bits << bits.leading_zeros()), bits.leading_zeros())
        };
        let (radius, [x, y]) = (radius(fraction, zeros), direction::<T>(self.uniform()));
        [radius * x, radius * y]
    }

    /// An integer of `a..b` or of `a..=b`, each exactly as likely as any other.
    ///
    /// # Panics
    /// If the range is empty.
    #[inline]
    pub fn range<I: Integer>(&mut self, range: impl IntegerRange<I>) -> I {
        let (first, most) = range.__offsets().expect("cannot draw from an empty range");
        first.__plus(self.up_to(most))
    }

    /// Lemire's multiplication where one word is enough, and else plain rejection.
    pub(super) fn up_to(&mut self, most: u64) -> u64 {
        if most > u64::from(u32::MAX) {
            loop {
                let number = self.next_u64() >> most.leading_zeros();
                if number <= most {
                    return number;
                }
            }
        }
        let count = (most as u32).wrapping_add(1);
        loop {
            let word = u64::from(self.next_u32());
            let product = word * u64::from(most as u32) + word;
            if product as u32 >= count || product as u32 >= count.wrapping_neg() % count {
                return product >> 32;
            }
        }
    }
}

#[device]
fn single_fraction<T: Float>(bits: u32) -> T {
    T::from_usize((bits >> 8) as usize) * T::from_f64(1.0 / 16_777_216.0)
}

#[device]
fn double_fraction<T: Float>(bits: u64) -> T {
    T::from_f64((bits >> 11) as f64 * (1.0 / 9_007_199_254_740_992.0))
}
