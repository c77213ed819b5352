//! The methods of floats whose results IEEE 754 or std fixes. `kernel-core` tests the others' accuracy.

use super::pairs;
use anykern::Float;
use anykern::prelude::*;

macro_rules! float {
    ($module:ident, $ty:ident) => {
        mod $module {
            use super::*;

            fn edges() -> Vec<($ty, $ty)> {
                let sizes = [0.0, 0.5, 1.0, 2.5, 3.5, 0.1, 1e9, 1e-20, $ty::MAX, $ty::INFINITY];
                pairs(&[&sizes[..], &sizes.map(|x| -x), &[$ty::NAN]].concat())
            }

            #[kernel]
            fn exact(&(a, b): &($ty, $ty)) -> ([$ty; 10], [$ty; 10], [$ty; 6], [bool; 9], [i8; 2]) {
                // The sign of a NaN is not promised.
                let (c, d) = (if a.is_nan() { 1.0 } else { a }, if b.is_nan() { 1.0 } else { b });
                let rounded = [
                    a.floor(),
                    a.ceil(),
                    a.trunc(),
                    a.round(),
                    a.round_ties_even(),
                    a.fract(),
                    a.abs(),
                    a.signum(),
                    a.sqrt(),
                    a.copysign(d),
                ];
                let mixed = [
                    a % b,
                    a.rem_euclid(b),
                    a.midpoint(b),
                    a.mul_add(b, 0.1),
                    a.clamp(-1.0, 3.0),
                    a.min(b) + 0.0,
                    a.max(b) + 0.0,
                    a.to_degrees(),
                    a.to_radians(),
                    $ty::from_bits(
                        c.to_bits() ^ 0x100 * u32::from(c.is_normal()) as <$ty as Bits>::Integer,
                    ),
                ];
                // Away from f32's subnormals, which a driver may flush.
                let e = c.clamp(-1e9, 1e9) + 0.3;
                let tame = [
                    e.recip(),
                    e.next_up(),
                    e.next_down(),
                    e.div_euclid(b.clamp(-9.0, 9.0)),
                    e.powi(2),
                    a / e,
                ];
                let tests = [
                    a.is_nan(),
                    a.is_finite(),
                    a.is_infinite(),
                    a.is_normal(),
                    a.is_subnormal(),
                    c.is_sign_negative(),
                    c.is_sign_positive(),
                    a < b,
                    a != b,
                ];
                (
                    rounded,
                    mixed,
                    tame,
                    tests,
                    [c.total_cmp(&d) as i8, a.partial_cmp(&b).map_or(9, |order| order as i8)],
                )
            }

            #[kernel]
            fn library(x: &$ty) -> [$ty; 26] {
                let (x, (sin, cos)) = (*x, x.sin_cos());
                [
                    x.exp(),
                    x.exp2(),
                    x.exp_m1(),
                    x.ln(),
                    x.ln_1p(),
                    x.log(3.0),
                    x.log2(),
                    x.log10(),
                    x.powf(1.5),
                    x.powi(-3),
                    x.cbrt(),
                    x.hypot(2.0),
                    x.sin(),
                    x.cos(),
                    x.tan(),
                    sin,
                    cos,
                    x.asin(),
                    x.acos(),
                    x.atan(),
                    x.atan2(-2.0),
                    x.sinh(),
                    x.cosh(),
                    x.tanh(),
                    x.asinh() + x.atanh(),
                    (x + 1.0).acosh(),
                ]
            }

            #[test]
            fn exact_methods() {
                assert_agrees!(exact, edges());
            }

            #[test]
            fn each_method_calls_its_own_function_with_the_same_bits_everywhere() {
                let inputs = [0.1, 0.37, 0.5, 0.93];
                let run = |device: &Device| library::on(device).collect(&inputs).unwrap();
                let all: Vec<_> = crate::devices().iter().map(run).collect();
                assert!(all.iter().all(|results| *results == all[0]));
                for (x, results) in inputs.iter().zip(&all[0]) {
                    for (found, wanted) in results.iter().zip(library(x)) {
                        assert!(
                            (found / wanted - 1.0).abs() < 8.0 * $ty::EPSILON,
                            "{found} for {wanted} at {x}"
                        );
                    }
                }
            }

            #[test]
            fn generic_kernels() {
                assert_agrees!(generic::<$ty>, [0.0, -1.5, 7.25]);
            }
        }
    };
}

trait Bits {
    type Integer;
}

impl Bits for f32 {
    type Integer = u32;
}

impl Bits for f64 {
    type Integer = u64;
}

#[device]
fn mean<T: Float>(values: &[T]) -> T {
    values.iter().sum::<T>() / T::from_usize(values.len())
}

#[kernel]
fn generic<T: Float>(x: &T) -> ([T; 12], Option<f32>, Option<f64>, bool) {
    let mut y = x.abs().sqrt() * T::from_f64(0.1) - T::PI;
    y /= T::from(3).unwrap() + T::ONE;
    let limits =
        [T::epsilon(), T::infinity(), T::neg_infinity(), T::nan(), T::max_value(), T::min_value()];
    let [a, b, c, d, e, f] = limits;
    let rest = [
        y,
        mean(&[*x, y, T::one()]),
        T::zero(),
        T::default(),
        -y.max(*x),
        if *x < y { y } else { T::ZERO },
    ];
    let [g, h, i, j, k, l] = rest;
    ([a, b, c, d, e, f, g, h, i, j, k, l], y.to_f32(), y.to_f64(), x.is_zero())
}

float!(of_f32, f32);
float!(of_f64, f64);

#[test]
fn fast_math_is_near() {
    #[kernel(fast_math)]
    fn fast(x: &f32) -> [f32; 8] {
        [
            x.exp(),
            x.exp2(),
            x.ln(),
            x.log2(),
            x.log10(),
            x.sin_cos().1,
            x.tan(),
            x.powf(2.5) / x.sqrt(),
        ]
    }
    let inputs = [0.25, 0.7, 1.3];
    for device in crate::devices() {
        for (x, results) in inputs.iter().zip(fast::on(&device).collect(&inputs).unwrap()) {
            for (found, wanted) in results.iter().zip(fast(x)) {
                assert!((found / wanted - 1.0).abs() < 1e-3, "{found} for {wanted} on {device}");
            }
        }
    }
}
