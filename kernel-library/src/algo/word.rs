//! Numbers as their bits, so that one kernel serves all types of a width.

use crate::prelude::*;
use anykern_core::types::Structure;
use anykern_runtime::Number;

/// An unsigned integer that holds the bits of a number.
#[device]
pub(super) trait Word: Number {
    const BITS: u32;
    fn widened(self) -> u64;
    fn truncated(bits: u64) -> Self;
}

macro_rules! words {
    ($($ty:ident)*) => {$(
        #[device]
        #[allow(clippy::unnecessary_cast)]
        impl Word for $ty {
            const BITS: u32 = $ty::BITS;

            fn widened(self) -> u64 {
                self as u64
            }

            fn truncated(bits: u64) -> Self {
                bits as $ty
            }
        }
    )*};
}
words!(u8 u16 u32 u64);

/// Evaluates an expression in which `$word` is the [`Word`] of a number. rustc builds one arm alone.
macro_rules! with_word {
    ($number:ty as $word:ident => $body:expr) => {
        if const { <$number>::LAYOUT.size == 1 } {
            type $word = u8;
            $body
        } else if const { <$number>::LAYOUT.size == 2 } {
            type $word = u16;
            $body
        } else if const { <$number>::LAYOUT.size == 4 } {
            type $word = u32;
            $body
        } else {
            type $word = u64;
            $body
        }
    };
}
pub(super) use with_word;

/// What a word's bits mean.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Format {
    /// The sign's bit, or zero.
    sign: u64,
    /// The bits beside a float's sign. Zero for an integer.
    magnitude: u64,
}

impl Format {
    pub(super) fn of<T: Number>() -> Format {
        let Structure::Primitive(number) = T::__structure() else { unreachable!("it is a number") };
        let top = 1 << (number.bits() - 1);
        Format {
            sign: if number.is_signed() || number.is_float() { top } else { 0 },
            magnitude: if number.is_float() { top - 1 } else { 0 },
        }
    }

    pub(super) fn is_float(self) -> bool {
        self.magnitude != 0
    }
}

#[device]
impl Format {
    /// An unsigned integer that is ordered as the numbers are, and floats as by `total_cmp`.
    pub(super) fn rank<W: Word>(self, word: W) -> u64 {
        self.mirrored(word.widened()) ^ self.sign
    }

    /// The reverse of `rank`.
    pub(super) fn word<W: Word>(self, rank: u64) -> W {
        W::truncated(self.mirrored(rank ^ self.sign))
    }

    /// Makes a negative float count upward.
    fn mirrored(self, bits: u64) -> u64 {
        if bits & self.sign == 0 { bits } else { bits ^ self.magnitude }
    }

    pub(super) fn is_nan<W: Word>(self, word: W) -> bool {
        let infinity = const { if W::BITS == 32 { 0xff_u64 << 23 } else { 0x7ff << 52 } };
        word.widened() & self.magnitude > infinity
    }
}
