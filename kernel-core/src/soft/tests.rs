//! Each routine against the host's hardware.

use super::{approximate, conversion, double, long, single};
use crate::interpret::evaluate;
use crate::ir::{Binary, Type};
use crate::testing::{Rng, edge_values, seeds};

/// Bits in long runs, which make carries, ties and exact results.
fn runs(rng: &mut Rng) -> u64 {
    (0..rng.below(5)).fold(0, |bits, _| bits ^ u64::MAX >> rng.below(64))
}

/// All triples of a few edge values and all pairs of the rest, then random operands that are often
/// near each other in size.
fn for_operands(ty: Type, mut check: impl FnMut(u64, u64, u64)) {
    let edges = edge_values(ty);
    for (n, &x) in edges.iter().enumerate() {
        for &y in edges {
            edges.iter().skip(n % 3).step_by(3).for_each(|&z| check(x, y, z));
        }
    }
    for seed in seeds(0..40) {
        let mut rng = Rng::new(seed);
        for _ in 0..1000 {
            let [x, y, z] = [(); 3].map(|()| match rng.below(4) {
                0 => rng.value(ty),
                1 => rng.bits() >> rng.pick(&[0, 0, 12, 31, 40, 56]),
                _ => runs(&mut rng) ^ rng.bits() << (ty.bits() - 12),
            });
            let near = |rng: &mut Rng, x: u64| {
                x ^ runs(rng) >> (64 - ty.bits() + 6) ^ rng.bits() << (ty.bits() - 1)
            };
            let y = if rng.percent(40) { near(&mut rng, x) } else { y };
            let [x, y] = [x, y].map(|bits| bits & ty.mask());
            let product = evaluate::binary(Binary::Mul, ty, x, y).unwrap();
            let z = if rng.percent(60) { near(&mut rng, product) } else { z };
            check(x, y, z & ty.mask());
        }
    }
}

/// Compares a routine's bits with a float of this type. All NaNs are alike.
macro_rules! same {
    ($float:ty, $found:expr, $expected:expr, $operands:expr) => {
        let (found, expected): (_, $float) = ($found, $expected);
        let same =
            found == expected.to_bits() || expected.is_nan() && <$float>::from_bits(found).is_nan();
        assert!(same, "{}: {found:x}, not {expected:e}, for {:x?}", stringify!($found), $operands);
    };
}

#[test]
fn f64_arithmetic_has_the_hardwares_bits() {
    for_operands(Type::F64, |x, y, z| {
        let [a, b, c] = [x, y, z].map(f64::from_bits);
        same!(f64, double::add(x, y), a + b, [x, y]);
        same!(f64, double::sub(x, y), a - b, [x, y]);
        same!(f64, double::mul(x, y), a * b, [x, y]);
        same!(f64, double::div(x, y), a / b, [x, y]);
        same!(f64, double::div(z, y), c / b, [z, y]);
        same!(f64, double::sqrt(x), a.sqrt(), x);
        same!(f64, double::sqrt((a * a).to_bits()), (a * a).sqrt(), x);
        same!(f64, double::mul_add(x, y, z), a.mul_add(b, c), [x, y, z]);
    });
}

#[test]
fn f64_is_compared_and_rounded_as_in_hardware() {
    for_operands(Type::F64, |x, y, _| {
        let [a, b] = [x, y].map(f64::from_bits);
        let found = [double::eq, double::ne, double::lt, double::le].map(|compare| compare(x, y));
        assert_eq!(found, [a == b, a != b, a < b, a <= b], "{x:x} {y:x}");
        let defined = |op| f64::from_bits(evaluate::binary(op, Type::F64, x, y).unwrap());
        same!(f64, double::min(x, y), defined(Binary::Min), [x, y]);
        same!(f64, double::max(x, y), defined(Binary::Max), [x, y]);
        for x in [x, with_whole_digits(x, y)] {
            let a = f64::from_bits(x);
            same!(f64, double::trunc(x), a.trunc(), x);
            same!(f64, double::floor(x), a.floor(), x);
            same!(f64, double::ceil(x), a.ceil(), x);
            same!(f64, double::round_ties_even(x), a.round_ties_even(), x);
        }
    });
}

/// Moves an f64 to between ¼ and 2⁶⁸.
fn with_whole_digits(x: u64, choice: u64) -> u64 {
    x & !f64::INFINITY.to_bits() | (1021 + choice % 70) << 52
}

#[test]
fn casts_are_rusts() {
    use conversion::*;
    for_operands(Type::F64, |x, y, _| {
        for x in [x, with_whole_digits(x, y)] {
            let (a, narrow) = (f64::from_bits(x), f64::from_bits(x) as f32);
            same!(f32, f32_from_f64(x), narrow, x);
            same!(f64, f64_from_f32(x as u32), f32::from_bits(x as u32).into(), x);
            assert_eq!((u32_from_f64(x), i32_from_f64(x)), (a as u32, a as i32), "{a}");
            assert_eq!((u64_from_f64(x), i64_from_f64(x)), (a as u64, a as i64), "{a}");
            let bits = narrow.to_bits();
            assert_eq!((u64_from_f32(bits), i64_from_f32(bits)), (narrow as u64, narrow as i64));
        }
    });
    for_operands(Type::I64, |x, _, _| {
        same!(f32, f32_from_u64(x), x as f32, x);
        same!(f32, f32_from_i64(x as i64), x as i64 as f32, x);
        same!(f64, f64_from_u64(x), x as f64, x);
        same!(f64, f64_from_i64(x as i64), x as i64 as f64, x);
        same!(f64, f64_from_u32(x as u32), (x as u32).into(), x);
        same!(f64, f64_from_i32(x as i32), (x as i32).into(), x);
    });
}

#[test]
fn long_division_is_exact() {
    for_operands(Type::I64, |x, y, z| {
        for y in [y, y >> (z % 64)].into_iter().filter(|&y| y != 0) {
            assert_eq!((long::div_unsigned(x, y), long::rem_unsigned(x, y)), (x / y, x % y));
            let (x, y) = (x as i64, y as i64);
            if let Some(quotient) = x.checked_div(y) {
                assert_eq!((long::div_signed(x, y), long::rem_signed(x, y)), (quotient, x % y));
            }
        }
    });
}

#[test]
fn f32_routines_have_the_hardwares_bits() {
    for_operands(Type::F32, |x, y, z| {
        let bits @ [x, y, z] = [x, y, z].map(|bits| bits as u32);
        let [a, b, c] = bits.map(f32::from_bits);
        same!(f32, single::div(x, y), a / b, bits);
        same!(f32, single::div(z, y), c / b, bits);
        same!(f32, single::sqrt(x), a.sqrt(), bits);
        same!(f32, single::mul_add(x, y, z), a.mul_add(b, c), bits);
        same!(f32, single::mul_add_by_f64(a, b, c).to_bits(), a.mul_add(b, c), bits);
    });
}

#[test]
fn poor_estimates_are_refined_to_the_right_bits() {
    for_operands(Type::F32, |x, y, z| {
        let [a, b] = [x, y].map(|bits| f32::from_bits(bits as u32));
        let ulps = z.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let spoil = |estimate: f32| estimate * (1.0 + ((ulps % 33) as f32 - 16.0) * f32::EPSILON);
        let (inverse, inverse_root) = (spoil(1.0 / b), spoil(1.0 / a.sqrt()));
        same!(f32, single::refine_quotient(a, b, inverse).to_bits(), a / b, [x, y, z]);
        same!(f32, single::refine_quotient(1.0, b, inverse).to_bits(), 1.0 / b, [y, z]);
        same!(f32, single::refine_root(a, inverse_root).to_bits(), a.sqrt(), [x, z]);
        same!(f32, single::refine_inverse_root(a, inverse_root).to_bits(), 1.0 / a.sqrt(), [x, z]);
    });
}

#[test]
fn approximations_are_near() {
    let near = |found: f32, expected: f64, tolerance: f64| {
        assert!((f64::from(found) - expected).abs() <= tolerance, "{found}, not {expected}");
    };
    for x in (-12_500..12_799).map(|n| n as f32 / 100.0) {
        let (power, angle) = (x.exp2(), x / 20.0);
        near(approximate::exp2(x), f64::from(x).exp2(), f64::from(power) * 4e-7);
        near(approximate::log2(power), f64::from(power).log2(), f64::from(x.abs().max(1.0)) * 3e-7);
        near(approximate::sin(angle), f64::from(angle).sin(), 1e-6);
        near(approximate::cos(angle), f64::from(angle).cos(), 1e-6);
    }
    let (infinity, nan) = (f32::INFINITY, f32::NAN);
    assert_eq!(
        [-infinity, -200.0, 128.0, infinity].map(approximate::exp2),
        [0.0, 0.0, infinity, infinity]
    );
    assert_eq!(
        [0.0, -0.0, 1.0, infinity].map(approximate::log2),
        [-infinity, -infinity, 0.0, infinity]
    );
    let undefined = [
        approximate::exp2(nan),
        approximate::log2(nan),
        approximate::log2(-1.0),
        approximate::sin(infinity),
    ];
    assert!(undefined.iter().all(|x| x.is_nan()));
}
