//! Every math function gives the host's bits on every device. `kernel-core` tests its accuracy.

use crate::devices;
use anykern::prelude::*;
use anykern::{Float, math};
use anykern_core::ir::Type;
use anykern_core::testing::{Rng, edge_values, seeds};

/// Edge values, and random ones.
fn arguments(ty: Type) -> Vec<[u64; 2]> {
    let edges = edge_values(ty);
    let pairs = edges.iter().zip(edges.iter().cycle().skip(7)).map(|(&x, &y)| [x, y]);
    let random = seeds(0..200).map(Rng::new).map(|mut rng| [rng.value(ty), rng.value(ty)]);
    pairs.chain(random).collect()
}

fn singles() -> Vec<[f32; 2]> {
    arguments(Type::F32).iter().map(|pair| pair.map(|bits| f32::from_bits(bits as u32))).collect()
}

fn doubles() -> Vec<[f64; 2]> {
    arguments(Type::F64).iter().map(|pair| pair.map(f64::from_bits)).collect()
}

/// Some drivers do, for `f32`.
fn flushes_subnormals<T: Float>(device: &Device) -> bool {
    #[kernel]
    fn halve<T: Float>(x: &T) -> T {
        *x * T::from_f64(0.5)
    }

    size_of::<T>() == 4
        && halve::on(device).collect(&[T::min_positive_value()]).unwrap() == [T::ZERO]
}

/// Whether a routine stays clear of subnormals, in its own steps too.
fn is_moderate<T: Float>(arguments: [T; 2], result: T) -> bool {
    let within = |x: T, limit: f64| {
        let size = x.abs().to_f64().unwrap();
        size == 0.0 || !size.is_finite() || (1.0 / limit..limit).contains(&size)
    };
    arguments.into_iter().all(|x| within(x, 1e9)) && within(result, 1e25)
}

/// A test of each function of `anykern::math`, and of the method that stands after it.
macro_rules! same_bits {
    ($test:ident, |$x:ident, $y:ident, $n:ident|: $($function:expr $(=> $method:expr)?),* $(,)?) => {
        #[test]
        fn $test() {
            const NAMES: [&str; COUNT] = [$(stringify!($function), $(stringify!($method),)?)*];
            const COUNT: usize = [$(stringify!($function), $(stringify!($method),)?)*].len();

            #[kernel]
            #[allow(unused_variables)]
            fn all<T: Float>(pair: &[T; 2], $n: &i32) -> [T; COUNT] {
                let ([$x, $y], $n) = (*pair, *$n);
                [$($function, $($method,)?)*]
            }

            #[allow(unused_variables)]
            fn compare<T: Float>(pairs: &[[T; 2]]) {
                let counts: Vec<i32> = (0..pairs.len() as i32).map(|i| i % 150 - 75).collect();
                for device in devices() {
                    let flushes = flushes_subnormals::<T>(&device);
                    let results = all::on(&device).collect(pairs, &counts).unwrap();
                    for ((&[$x, $y], &$n), found) in pairs.iter().zip(&counts).zip(results) {
                        let expected = [$($function, $({ _ = stringify!($method); $function },)?)*];
                        for ((found, expected), name) in found.iter().zip(expected).zip(NAMES) {
                            if flushes && !is_moderate([$x, $y], expected) {
                                continue;
                            }
                            let [found, expected] = [*found, expected].map(|x| format!("{x:?}"));
                            assert_eq!(found, expected, "{name} of {:?} on {device}", ($x, $y, $n));
                        }
                    }
                }
            }
            compare(&singles());
            compare(&doubles());
        }
    };
}

same_bits! {
    exponentials_and_logarithms, |x, y, n|:
    math::exp(x) => x.exp(),
    math::exp2(x) => x.exp2(),
    math::exp_m1(x) => x.exp_m1(),
    math::ln(x) => x.ln(),
    math::ln_1p(x) => x.ln_1p(),
    math::log2(x) => x.log2(),
    math::log10(x) => x.log10(),
    math::log(x, y) => x.log(y),
}

same_bits! {
    powers_and_roots, |x, y, n|:
    math::powf(x, y) => x.powf(y),
    math::powi(x, n) => x.powi(n),
    math::cbrt(x) => x.cbrt(),
    math::hypot(x, y) => x.hypot(y),
    x % y,
    x.round(),
}

same_bits! {
    angles, |x, y, n|:
    math::sin(x) => x.sin(),
    math::cos(x) => x.cos(),
    math::tan(x) => x.tan(),
    math::sin_cos(x).0,
    math::sin_cos(x).1 => x.sin_cos().1,
    math::asin(x) => x.asin(),
    math::acos(x) => x.acos(),
    math::atan(x) => x.atan(),
    math::atan2(y, x) => y.atan2(x),
}

same_bits! {
    hyperbolic_and_special_functions, |x, y, n|:
    math::sinh(x) => x.sinh(),
    math::cosh(x) => x.cosh(),
    math::tanh(x) => x.tanh(),
    math::asinh(x) => x.asinh(),
    math::acosh(x) => x.acosh(),
    math::atanh(x) => x.atanh(),
    math::erf(x),
    math::erfc(x),
    math::gamma(x),
    math::ln_gamma(x),
}

#[test]
fn fast_math_stays_near() {
    #[kernel(fast_math)]
    fn all(x: &f32) -> [f32; 8] {
        [x.exp(), x.exp2(), x.ln(), x.log2(), x.sin(), x.cos(), x.powf(1.5), 1.0 / x.sqrt()]
    }

    let arguments: Vec<f32> = (1..100).map(|i| i as f32 / 32.0).collect();
    for device in devices() {
        for (x, found) in arguments.iter().zip(all::on(&device).collect(&arguments).unwrap()) {
            let near =
                |(found, exact): (&f32, f32)| (found - exact).abs() <= 1e-3 * exact.abs().max(1.0);
            assert!(found.iter().zip(all(x)).all(near), "{x} gives {found:?} on {device}");
        }
    }
}
