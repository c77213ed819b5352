//! Operators, casts and methods of every integer type, on its edge values.

use super::pairs;
use anykern::prelude::*;

macro_rules! integer {
    ($module:ident, $ty:ty, $unsigned:ty, $kind:ident) => {
        mod $module {
            use super::*;

            fn edges() -> Vec<($ty, $ty)> {
                let small = [0, 1, 2, 3, 7, 10, 64, 100, -1, -2, -10, 0x5a5a_5a5a_1234_5678_i64];
                let (min, max) = (<$ty>::MIN, <$ty>::MAX);
                pairs(&[&small.map(|n| n as $ty)[..], &[min, min + 1, max, max / 2 + 1]].concat())
            }

            type Wrapping = ([$ty; 12], [$ty; 12], [u32; 6], [bool; 6], $unsigned);
            type Checked = ([Option<$ty>; 11], [($ty, bool); 9], [Option<u32>; 3]);
            type Casts = ((u8, i8, u16, i16, u32, i32, u64, i64), f32, f64, [$ty; 3]);

            #[kernel]
            fn wrapping(&(a, b): &($ty, $ty)) -> Wrapping {
                let (n, divisor) = (b as u32 % 70, if b == 0 { 1 } else { b });
                let shift = n % <$ty>::BITS;
                let arithmetic = [
                    a.wrapping_add(b),
                    a.wrapping_sub(b),
                    a.wrapping_mul(b),
                    a.wrapping_neg(),
                    a.wrapping_div(divisor),
                    a.wrapping_rem(divisor),
                    a.wrapping_pow(n),
                    a.saturating_add(b),
                    a.saturating_sub(b),
                    a.saturating_mul(b),
                    a.saturating_div(divisor),
                    a.saturating_pow(n),
                ];
                let bits = [
                    a.wrapping_shl(n),
                    a.wrapping_shr(n),
                    a << shift,
                    a >> shift as u8,
                    !a & b | a ^ b,
                    a.rotate_left(n),
                    a.rotate_right(n),
                    a.reverse_bits(),
                    a.swap_bytes(),
                    a.midpoint(b),
                    a.clamp(b.min(3), b.max(3)),
                    a.max(0).isqrt() + (a % 3).pow(2),
                ];
                let counts = [
                    a.count_ones(),
                    a.count_zeros(),
                    a.leading_zeros(),
                    a.leading_ones(),
                    a.trailing_zeros(),
                    a.trailing_ones(),
                ];
                (
                    arithmetic,
                    bits,
                    counts,
                    [a < b, a <= b, a == b, a != b, a >= b, a > b],
                    a.abs_diff(b),
                )
            }

            #[kernel]
            fn checked(&(a, b): &($ty, $ty)) -> Checked {
                let (n, divisor) = (b as u32 % 70, if b == 0 { 1 } else { b });
                let options = [
                    a.checked_add(b),
                    a.checked_sub(b),
                    a.checked_mul(b),
                    a.checked_div(b),
                    a.checked_rem(b),
                    a.checked_neg(),
                    a.checked_shl(n),
                    a.checked_shr(n),
                    a.checked_pow(n),
                    a.checked_div_euclid(b),
                    a.checked_rem_euclid(b),
                ];
                let flagged = [
                    a.overflowing_add(b),
                    a.overflowing_sub(b),
                    a.overflowing_mul(b),
                    a.overflowing_neg(),
                    a.overflowing_div(divisor),
                    a.overflowing_rem(divisor),
                    a.overflowing_shl(n),
                    a.overflowing_shr(n),
                    a.overflowing_pow(n),
                ];
                let logs = [
                    a.checked_ilog2(),
                    (a > 0).then(|| a.ilog10() + a.ilog2()),
                    (a > 0 && b > 1).then(|| a.ilog(b) + a.div_euclid(b).rem_euclid(7) as u32),
                ];
                (options, flagged, logs)
            }

            #[kernel]
            fn casts(&(a, b): &($ty, $ty)) -> Casts {
                let integers =
                    (a as u8, a as i8, a as u16, a as i16, a as u32, a as i32, a as u64, a as i64);
                let back = [
                    (a as f32 * b as f32) as $ty,
                    (a as f64 - b as f64) as $ty,
                    <$ty>::from(a < b),
                ];
                (integers, a as f32, a as f64, back)
            }

            $kind!($ty);

            #[test]
            fn operators_and_wrapping_methods() {
                assert_agrees!(wrapping, edges());
            }

            #[test]
            fn checked_methods() {
                assert_agrees!(checked, edges());
            }

            #[test]
            fn casts_and_sign_methods() {
                assert_agrees!(casts, edges());
                assert_agrees!(own, edges());
            }
        }
    };
}

macro_rules! signed {
    ($ty:ty) => {
        #[kernel]
        fn own(&(a, b): &($ty, $ty)) -> ([$ty; 6], Option<$ty>, ($ty, bool), [u64; 2], [bool; 2]) {
            let sum = a.wrapping_add_unsigned(b.cast_unsigned());
            (
                [
                    a.wrapping_abs(),
                    a.saturating_abs(),
                    a.saturating_neg(),
                    a.signum(),
                    (a / 2).abs(),
                    sum,
                ],
                a.checked_abs(),
                a.overflowing_abs(),
                [a.unsigned_abs() as u64, a.cast_unsigned() as u64],
                [a.is_positive(), a.is_negative()],
            )
        }
    };
}

macro_rules! unsigned {
    ($ty:ty) => {
        #[kernel]
        fn own(&(a, b): &($ty, $ty)) -> ([$ty; 5], [Option<$ty>; 2], ($ty, bool), [bool; 2]) {
            let (step, divisor) = (b.cast_signed(), b.max(1));
            let rounded = [
                a.div_ceil(divisor),
                (a / 2).next_multiple_of(divisor),
                (a / 2).next_power_of_two(),
            ];
            (
                [
                    rounded[0],
                    rounded[1],
                    rounded[2],
                    a.wrapping_add_signed(step),
                    a.saturating_add_signed(step),
                ],
                [a.checked_next_power_of_two(), a.checked_add_signed(step)],
                a.overflowing_add_signed(step),
                [a.is_power_of_two(), a.is_multiple_of(b)],
            )
        }
    };
}

integer!(of_i8, i8, u8, signed);
integer!(of_i16, i16, u16, signed);
integer!(of_i32, i32, u32, signed);
integer!(of_i64, i64, u64, signed);
integer!(of_u8, u8, u8, unsigned);
integer!(of_u16, u16, u16, unsigned);
integer!(of_u32, u32, u32, unsigned);
integer!(of_usize, usize, usize, unsigned);

/// NVIDIA's Vulkan driver gets each of these wrong when it is spelt plainly.
#[test]
fn narrow_uses_of_wide_results() {
    #[kernel]
    fn narrow(input: &(f32, i32, bool)) -> [i64; 7] {
        let (x, n, flag) = *input;
        let sum = n.wrapping_add(flag as i32);
        [
            x as u64 as u32 as i64,
            if sum as u32 % 2 == 1 { 13 } else { 1 << 40 },
            if sum << 31 != 0 { 6 } else { 0 },
            if (x as i64 as i32).wrapping_add(flag as i32) << 31 != 0 { 31 } else { -9 },
            ((n as i64) << 63 >> 63) * 6947,
            n as i64 * (1 << 31),
            (n as i64) << 31,
        ]
    }
    let floats = [0.5, 3.0, 4_294_967_296.0, 9.223_372e18, f32::MAX].into_iter().cycle();
    let integers = [0, 1, 2, -1, -2, i32::MIN, i32::MAX].map(|n| [(n, false), (n, true)]);
    assert_agrees!(narrow, floats.zip(integers.concat()).map(|(x, (n, flag))| (x, n, flag)));
}
