//! The feature `half`.

use anykern::prelude::*;
use anykern_core::testing::seeds;
use half::{bf16, f16};

const EDGES: [u16; 12] =
    [0, 1, 0x7f, 0x80, 0x3ff, 0x400, 0x7bff, 0x7c00, 0x7f7f, 0x7f80, 0x7f81, 0x8000];

/// Halves, the points between each and the next, and what is nearest to those at each precision.
fn around_halves() -> Vec<f64> {
    // With `ANYKERN_TEST_SCALE=251`, these are all.
    let sample =
        seeds(0..1).take(251).flat_map(|seed| ((seed % 251) as u16..=u16::MAX).step_by(251));
    let mut values = vec![f64::MAX, f64::MIN_POSITIVE, f64::from_bits(0x7ff0_0000_0000_0001)];
    for bits in sample.chain(EDGES) {
        for wide in [|b| f16::from_bits(b).to_f64(), |b| bf16::from_bits(b).to_f64()] {
            let (low, high): (f64, f64) = (wide(bits), wide(bits.wrapping_add(1)));
            let before: f64 = wide(bits.wrapping_sub(1));
            let tie =
                if high.is_finite() { (low + high) / 2.0 } else { low + (low - before) / 2.0 };
            let offsets = [0, 1, -1, 1 << 29, -1 << 29, 1 << 32];
            values.push(low);
            values.extend(offsets.map(|by| f64::from_bits(tie.to_bits().wrapping_add_signed(by))));
        }
    }
    values
}

#[test]
fn conversions_have_the_crates_bits() {
    #[kernel]
    fn convert(x: &f64, single: &f32, bits: &u16) -> ([f16; 2], [bf16; 2], [u32; 2], [u64; 2]) {
        let (h, b) = (f16::from_bits(*bits), bf16::from_bits(*bits));
        (
            [f16::from_f32(*single), f16::from_f64(*x)],
            [bf16::from_f32(*single), bf16::from_f64(*x)],
            [h.to_f32().to_bits(), f32::from(b).to_bits()],
            [f64::from(h).to_bits(), b.to_f64().to_bits()],
        )
    }
    let bits = |(h, b, single, double): ([f16; 2], [bf16; 2], _, _)| {
        (h.map(f16::to_bits), b.map(bf16::to_bits), single, double)
    };
    let doubles = around_halves();
    let singles: Vec<_> = doubles.iter().map(|&x| x as f32).collect();
    let spread = |i: usize| *EDGES.get(i).unwrap_or(&(i as u16).wrapping_mul(25_173));
    let halves: Vec<_> = (0..doubles.len()).map(spread).collect();
    let inputs = || doubles.iter().zip(&singles).zip(&halves);
    let wanted: Vec<_> = inputs().map(|((x, single), h)| bits(convert(x, single, h))).collect();
    for device in crate::devices() {
        let results = convert::on(&device).collect(&doubles, &singles, &halves).unwrap();
        for ((found, wanted), input) in results.into_iter().zip(&wanted).zip(inputs()) {
            assert_eq!(&bits(found), wanted, "for {input:?} on {device}");
        }
    }
}

#[test]
fn arithmetic_and_comparisons_are_the_crates() {
    #[kernel]
    fn compute(&(a, b): &(f16, f16)) -> ([f16; 12], [bf16; 3], [bool; 14], Option<i8>) {
        let (c, mut d) = (bf16::from_f32(a.into()), a);
        d *= b;
        d += &f16::PI;
        let limited = a.clamp(f16::NEG_ONE, f16::from(3_u8));
        (
            [
                a + b,
                a - b,
                &a * &b,
                a / b,
                a % b,
                -a,
                d,
                a.min(b),
                a.max(b),
                limited,
                a.copysign(b),
                f16::default(),
            ],
            [c * c + bf16::ONE, -c / bf16::from(-3_i8), bf16::from_bits(c.to_bits())],
            [
                a == b,
                a != b,
                a < b,
                a <= b,
                a > b,
                a >= b,
                c < bf16::ZERO,
                a.is_nan(),
                c.is_nan(),
                a.is_finite(),
                a.is_infinite(),
                a.is_normal(),
                a.is_sign_negative(),
                c.is_sign_positive(),
            ],
            a.partial_cmp(&b).map(|order| order as i8),
        )
    }
    let values = [0.0, -0.0, 1e-7, 0.1, -0.3, 7.0, 65504.0, f32::NEG_INFINITY, f32::NAN];
    assert_agrees!(compute, super::pairs(&values.map(f16::from_f32)));
}

#[test]
fn halves_are_stored_in_two_bytes() {
    #[kernel]
    fn accumulate(scale: f16, x: &bf16, y: &mut f16) {
        *y = f16::from_f32(y.to_f32() + scale.to_f32() * x.to_f32());
    }
    let x: Vec<_> = (0..77).map(|i| bf16::from_f32(i as f32 / 7.0)).collect();
    let mut wanted = vec![f16::ZERO; 77];
    wanted.iter_mut().zip(&x).for_each(|(y, x)| accumulate(f16::E, x, y));
    for device in crate::devices() {
        let mut y = device.zeros::<f16, 1>([77]).unwrap();
        accumulate::run(f16::E, &x, &mut y).unwrap();
        assert_eq!(y.to_vec().unwrap(), wanted, "{device}");
    }
}
