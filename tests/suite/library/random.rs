use crate::devices;
use anykern::prelude::*;
use anykern::random::{self, Rng, philox4x32};
use anykern::{Error, Result};
use std::f64::consts::{FRAC_PI_4, TAU};

/// Counter, key and result, from Random123's `kat_vectors`.
const KNOWN_ANSWERS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([!0; 4], [!0; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

#[kernel]
fn philox(case: &([u32; 4], [u32; 2], [u32; 4])) -> [u32; 4] {
    random::philox4x32(case.0, case.1)
}

#[test]
fn philox_gives_the_known_answers() -> Result<()> {
    let expected = KNOWN_ANSWERS.map(|case| case.2);
    assert_eq!(KNOWN_ANSWERS.map(|case| philox4x32(case.0, case.1)), expected);
    for device in devices() {
        assert_eq!(philox::on(&device).collect(&KNOWN_ANSWERS)?, expected, "{device}");
    }
    Ok(())
}

#[test]
fn a_stream_is_the_blocks_of_its_thread_in_turn() {
    let mut rng = Rng::new(0x2_0000_0001, 7);
    for word in (0..3).flat_map(|block| philox4x32([block, 0, 7, 0], [1, 2])) {
        assert_eq!(rng.next_u32(), word);
    }
}

type Draws = ([f32; 2], [f64; 2], (i8, usize, i64));

#[kernel]
fn draws(rng: &mut Rng) -> Draws {
    let integers = (rng.range(-3..=3), rng.range(0..3_000_000_000), rng.range(-5..1 << 40));
    ([rng.uniform(), rng.normal()], [rng.uniform(), rng.normal()], integers)
}

#[test]
fn devices_draw_what_the_host_does() -> Result<()> {
    for device in devices() {
        let mut host: Vec<_> = (0..100).map(|thread| Rng::new(u64::MAX, thread)).collect();
        let mut kept = device.upload(&host)?;
        for _ in 0..2 {
            let expected: Vec<_> = host.iter_mut().map(draws).collect();
            assert_eq!(draws::collect(&mut kept)?, expected, "{device}");
        }
    }
    Ok(())
}

/// These must never change.
#[test]
fn the_streams_are_pinned() {
    let mut rng = Rng::new(2024, 1);
    let floats = ([0.0071442127, 0.550662], [0.42635186357538746, 1.2864199540676522]);
    assert_eq!(draws(&mut rng), (floats.0, floats.1, (-1, 1346590113, 654403450455)));
    let mut digest = 0_u64;
    for _ in 0..10_000 {
        let (singles, doubles, (a, b, c)) = draws(&mut rng);
        let singles = singles.into_iter().chain(rng.normal_pair()).map(|x| x.to_bits().into());
        let doubles = doubles.into_iter().chain(rng.normal_pair()).map(f64::to_bits);
        let all = singles.chain(doubles).chain([a as u64, b as u64, c as u64]);
        digest = all.fold(digest, |digest, bits| digest.wrapping_mul(0x100_0000_01b3) ^ bits);
    }
    assert_eq!(digest, 0xc353e5775b41b6c6);
}

#[test]
fn normal_numbers_are_box_and_mullers() {
    let transform = |u: f64, turn: f64| {
        let (sin, cos) = (TAU * turn - FRAC_PI_4).sin_cos();
        [cos, sin].map(|part| part * (-2.0 * u.ln()).sqrt())
    };
    // The top `digits` significant bits of a fraction of 64.
    let fraction = |bits: u64, digits: u32| {
        let dropped = (64 - bits.leading_zeros()).saturating_sub(digits);
        (bits >> dropped << dropped) as f64 / 2_f64.powi(64)
    };
    for thread in 0..20_000 {
        let [mut rng, mut raw] = [Rng::new(5, thread); 2];
        let u = fraction(u64::from(raw.next_u32() | 1) << 32, 24);
        let single = transform(u, raw.uniform::<f32>().into());
        let double = transform(fraction(raw.next_u64() | 1, 53), raw.uniform());
        for (found, expected) in rng.normal_pair::<f32>().into_iter().zip(single) {
            assert!((f64::from(found) - expected).abs() < 1e-6, "{found} {expected}");
        }
        for (found, expected) in rng.normal_pair::<f64>().into_iter().zip(double) {
            assert!((found - expected).abs() < 1e-14, "{found} {expected}");
        }
    }
}

#[test]
fn ranges_have_no_bias() {
    let mut rng = Rng::new(1, 0);
    // With no rejection, one of these classes would get a half of the draws.
    let mut counts = [[0; 3]; 3];
    for _ in 0..30_000 {
        counts[0][rng.range(0..3_u32 << 30) as usize % 3] += 1;
        counts[1][(rng.range(0..3_u64 << 62) >> 62) as usize] += 1;
        counts[2][(rng.range(-1..=1) + 1) as usize] += 1;
    }
    assert!(
        counts.as_flattened().iter().all(|count| (9_650..10_350).contains(count)),
        "{counts:?}"
    );
    let mut raw = rng;
    assert_eq!(rng.range(0..=u32::MAX), raw.next_u32());
    assert_eq!(rng.range(i64::MIN..=i64::MAX), i64::MIN.wrapping_add_unsigned(raw.next_u64()));
}

fn in_fours<T>(len: usize, draw: impl Fn(&mut Rng) -> [T; 4]) -> Vec<T> {
    (0..len).flat_map(|thread| draw(&mut Rng::new(9, thread))).take(len).collect()
}

#[test]
fn a_fill_takes_four_elements_from_each_thread() -> Result<()> {
    for device in devices() {
        for len in [1003, 0, 1, 6, 64] {
            let (mut uniform, mut normal) = (device.zeros(len)?, device.zeros([1, len])?);
            let mut dice = device.zeros(len)?;
            random::fill_uniform::<f64>(&mut uniform, 9)?;
            random::fill_normal::<f32>(&mut normal, 9)?;
            random::fill_range::<u8>(&mut dice, 9, 1..=6)?;
            let pairs = |rng: &mut Rng| {
                let ([a, b], [c, d]) = (rng.normal_pair(), rng.normal_pair());
                [a, b, c, d]
            };
            assert_eq!(
                uniform.to_vec()?,
                in_fours(len, |rng| [(); 4].map(|()| rng.uniform::<f64>()))
            );
            assert_eq!(normal.to_vec()?, in_fours::<f32>(len, pairs));
            assert_eq!(dice.to_vec()?, in_fours(len, |rng| [(); 4].map(|()| rng.range(1..=6_u8))));
        }
    }
    let mut host = [0.0; 5];
    random::fill_uniform(&mut host, 9)?;
    assert_eq!(host[4], Rng::new(9, 1).uniform::<f64>());
    Ok(())
}

#[test]
fn an_empty_range_is_an_error() {
    let end = 3_u8;
    assert!(matches!(random::fill_range(&mut [0; 4], 0, 3..end), Err(Error::Argument { .. })));
    let device = &devices()[0];
    let outcome =
        anykern::parallel!(device = device, max for i in 0..2 { Rng::new(0, i).range(3..end) });
    assert!(outcome.unwrap_err().to_string().contains("empty range"));
}
