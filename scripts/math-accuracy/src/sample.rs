//! The two formats, and seeded arguments that favour the places where routines change their method.

use crate::functions::{Function, Second};
use anykern::device;
use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2};

#[device]
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Single,
    Double,
}

#[device]
impl Format {
    fn round(self, x: f64) -> f64 {
        if self == Format::Single { (x as f32).into() } else { x }
    }

    /// The distance between the floats around x.
    pub fn ulp(self, x: f64) -> f64 {
        let power = f64::from_bits(x.to_bits() & f64::INFINITY.to_bits());
        match self {
            Format::Single => power.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON),
            Format::Double => power.max(f64::MIN_POSITIVE) * f64::EPSILON,
        }
    }

    /// NaN, infinities and the signs of zeros are right or infinitely wrong.
    pub fn special_error(self, found: f64, near: f64) -> Option<f64> {
        let expected = self.round(near);
        if found.is_finite() && expected.is_finite() && (found != 0.0 || expected != 0.0) {
            return None;
        }
        let same = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
        Some(if same { 0.0 } else { f64::INFINITY })
    }
}

impl Format {
    fn any(self, rng: &mut Rng) -> f64 {
        let sign = if rng.below(3) == 0 { -1.0 } else { 1.0 };
        let size = match rng.below(9) {
            0 if self == Format::Single => f32::from_bits(rng.bits() as u32).into(),
            0 => f64::from_bits(rng.bits()),
            1 => rng.centred(64.0).exp2(),
            2 | 3 => rng.centred(2.0),
            4 => rng.centred(12.0),
            5 => rng.centred(1.0) * [30.0, 200.0, 1100.0][rng.below(3) as usize],
            6 => rng.below(1 << 30).wrapping_shr(rng.below(30) as u32) as f64 * FRAC_PI_2,
            _ => {
                let step = [0.25, 0.5, 1.0, SQRT_2 / 2.0, LN_2 / 2.0, FRAC_PI_2 / 2.0];
                let landmark = step[rng.below(6) as usize] * rng.below(9) as f64;
                landmark + rng.centred(0.25) * (-(rng.below(54) as f64)).exp2()
            }
        };
        self.round(sign * size)
    }
}

impl Function {
    pub fn sample(&self, format: Format, seed: u64) -> [f64; 2] {
        let rng = &mut Rng(seed << 8);
        let x = format.any(rng);
        let range = if format == Format::Single { 152.0 } else { 1080.0 };
        let y = match (self.second, rng.below(2)) {
            (Second::None, _) => 0.0,
            (Second::IntegerExponent, 0) => rng.centred(70.0).round(),
            (_, 0) => format.any(rng),
            (Second::Similar, _) => x * rng.centred(4.0),
            (Second::Exponent | Second::IntegerExponent, _) => {
                let y = rng.centred(range) / x.abs().log2();
                if x < 0.0 { y.round() } else { y }
            }
        };
        let y = if self.second == Second::IntegerExponent {
            y.clamp(-2e9, 2e9) as i32 as f64
        } else {
            y
        };
        [x, format.round(y)]
    }
}

/// SplitMix64.
struct Rng(u64);

impl Rng {
    fn bits(&mut self) -> u64 {
        self.0 += 1;
        let z = self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    fn below(&mut self, end: u64) -> u64 {
        self.bits() % end
    }

    /// Uniform between −`reach` and `reach`.
    fn centred(&mut self, reach: f64) -> f64 {
        self.bits() as i64 as f64 / i64::MAX as f64 * reach
    }
}
