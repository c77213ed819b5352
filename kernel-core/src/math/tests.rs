//! A quick net under `scripts/math-accuracy`, which measures the errors properly.

use super::{double, single};
use crate::ir::Type;
use crate::testing::{Rng, edge_values, seeds};

/// Its name, ours in both formats, and an oracle. A function of one argument ignores the second.
type Function = (&'static str, fn(f32, f32) -> f32, fn(f64, f64) -> f64, fn(f64, f64) -> f64);

macro_rules! unary {
    ($($name:ident $oracle:expr),*) => {
        [$((stringify!($name), |x, _| single::$name(x), |x, _| double::$name(x), |x, _| $oracle(x))),*]
    };
}

/// std has none of these, or is not accurate everywhere. `known_values` checks their `f64` forms.
const SPECIAL: [Function; 7] = unary!(
    asinh double::asinh, acosh double::acosh, atanh double::atanh, erf double::erf,
    erfc double::erfc, gamma double::gamma, ln_gamma double::ln_gamma
);

const UNARY: [Function; 17] = unary!(
    exp f64::exp, exp2 f64::exp2, exp_m1 f64::exp_m1, ln f64::ln, ln_1p f64::ln_1p, log2 f64::log2,
    log10 f64::log10, cbrt f64::cbrt, sin f64::sin, cos f64::cos, tan f64::tan, asin f64::asin,
    acos f64::acos, atan f64::atan, sinh f64::sinh, cosh f64::cosh, tanh f64::tanh
);

const BINARY: [Function; 5] = [
    ("powf", single::powf, double::powf, f64::powf),
    ("hypot", single::hypot, double::hypot, f64::hypot),
    ("atan2", single::atan2, double::atan2, f64::atan2),
    ("log", single::log, double::log, f64::log),
    (
        "powi",
        |x, n| single::powi(x, n as i32),
        |x, n| double::powi(x, n as i32),
        |x, n| x.powf((n as i32).into()),
    ),
];

/// All pairs of edge values, and random ones.
fn arguments(ty: Type) -> Vec<[u64; 2]> {
    let edges = edge_values(ty);
    let pairs = edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y]));
    let random = seeds(0..10_000).map(Rng::new).map(|mut rng| [rng.value(ty), rng.value(ty)]);
    pairs.chain(random).collect()
}

fn singles() -> Vec<[f32; 2]> {
    arguments(Type::F32).iter().map(|pair| pair.map(|bits| f32::from_bits(bits as u32))).collect()
}

fn doubles() -> Vec<[f64; 2]> {
    arguments(Type::F64).iter().map(|pair| pair.map(f64::from_bits)).collect()
}

fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// Whether they have one sign and at most this many steps lie between them.
fn within(steps: u64, a: f64, b: f64) -> bool {
    same(a, b) || a.is_finite() && b.is_finite() && a.to_bits().abs_diff(b.to_bits()) <= steps
}

#[test]
fn f32_functions_are_within_two_ulp() {
    let arguments = singles();
    for (name, ours, _, oracle) in UNARY.into_iter().chain(BINARY).chain(SPECIAL) {
        for &[x, y] in &arguments {
            let (found, exact) = (ours(x, y), oracle(x.into(), y.into()));
            let least = if name == "ln_gamma" && x < -2.0 { 0.5 } else { 0.0 };
            let size = (exact as f32).abs().max(least);
            let close = (f64::from(found) - exact).abs() <= 2.0 * f64::from(size.next_up() - size)
                && found.is_finite()
                && found.is_sign_negative() == exact.is_sign_negative();
            let rounded = same(found.into(), (exact as f32).into());
            assert!(close || rounded, "{name}({x:e}, {y:e}) is {found:e}, not {exact:e}");
        }
    }
}

#[test]
fn f64_functions_are_near_those_of_std() {
    let arguments = doubles();
    for (name, _, ours, oracle) in UNARY.into_iter().chain(BINARY) {
        for &[x, y] in &arguments {
            // Some C libraries treat a signalling NaN apart. std's own error counts too.
            let quiet = |x: f64| if x.is_nan() { f64::NAN } else { x };
            let (found, expected) = (ours(x, y), oracle(quiet(x), quiet(y)));
            assert!(
                within(3, found, expected),
                "{name}({x:e}, {y:e}) is {found:e}, not {expected:e}"
            );
        }
    }
}

#[test]
fn round_and_rem_are_exact_and_sin_cos_is_both() {
    for [x, y] in singles() {
        let (sin, cos) = single::sin_cos(x);
        let found = [single::round(x), single::rem(x, y), sin, cos].map(f64::from);
        let expected = [x.round(), x % y, single::sin(x), single::cos(x)].map(f64::from);
        assert!((0..4).all(|i| same(found[i], expected[i])), "{x:e}, {y:e}: {found:?}");
    }
    for [x, y] in doubles() {
        let (sin, cos) = double::sin_cos(x);
        let found = [double::round(x), double::rem(x, y), sin, cos];
        let expected = [x.round(), x % y, double::sin(x), double::cos(x)];
        assert!((0..4).all(|i| same(found[i], expected[i])), "{x:e}, {y:e}: {found:?}");
    }
}

#[test]
fn results_that_a_float_can_hold_are_exact() {
    macro_rules! check {
        ($math:ident, $real:ty) => {
            let (mut power, mut factorial): ($real, $real) = (1.0, 1.0);
            for n in 0..=10 {
                let x = n as $real;
                assert_eq!([$math::powf(10.0, x), $math::powi(10.0, n)], [power; 2]);
                assert_eq!([$math::log10(power), $math::log(power, 10.0)], [x; 2]);
                assert_eq!($math::log2($math::exp2(-14.0 * x)), -14.0 * x);
                assert_eq!($math::cbrt(-x * x * x), -x);
                assert_eq!($math::powf(x * x, 0.5), x);
                assert_eq!($math::hypot(3.0 * x, -4.0 * x), 5.0 * x);
                assert_eq!($math::gamma(x + 1.0), factorial);
                (power, factorial) = (power * 10.0, factorial * (x + 1.0));
            }
        };
    }
    check!(single, f32);
    check!(double, f64);
}

fn double_named(name: &str, x: f64) -> f64 {
    let mut functions = UNARY.into_iter().chain(SPECIAL);
    functions.find(|function| function.0 == name).unwrap().2(x, 0.0)
}

/// The expected values come from mpmath.
#[test]
#[allow(clippy::approx_constant)]
fn known_values() {
    for (name, x, expected) in [
        ("sin", 1e22, -0.8522008497671888),
        ("sin", 1.7976931348623157e308, 0.004961954789184062),
        ("cos", 5.319372648326541e255, -4.687165924254628e-19),
        ("tan", 1572.3671231216915, -225650568390479.1),
        ("asinh", 1e-5, 9.999999999833334e-6),
        ("asinh", -0.35, -0.34322155508594393),
        ("asinh", 1.7e308, 710.4199840737882),
        ("acosh", 1.0000000000000002, 2.1073424255447014e-8),
        ("acosh", 1.5, 0.9624236501192069),
        ("acosh", 1.7e308, 710.4199840737882),
        ("atanh", 1e-5, 1.0000000000333334e-5),
        ("atanh", -0.17, -0.1716666635005791),
        ("atanh", 0.9999999999999999, 18.714973875118524),
        ("erf", 1e-300, 1.1283791670955126e-300),
        ("erf", 0.5, 0.5204998778130465),
        ("erf", -1.0, -0.8427007929497149),
        ("erf", 2.5, 0.999593047982555),
        ("erf", 5.5, 0.9999999999999927),
        ("erfc", -1.5, 1.9661051464753108),
        ("erfc", 0.25, 0.7236736098317631),
        ("erfc", 0.5, 0.4795001221869535),
        ("erfc", 4.0, 1.541725790028002e-8),
        ("erfc", 26.0, 5.663192408856143e-296),
        ("erfc", 27.0, 5.23705e-319),
        ("gamma", 1e-10, 9999999999.422785),
        ("gamma", 0.5, 1.772453850905516),
        ("gamma", 6.5, 287.88527781504433),
        ("gamma", 171.5, 9.4833675668248e307),
        ("gamma", -0.5, -3.544907701811032),
        ("gamma", -5.999, 1.391494597485424),
        ("gamma", -20.25, -8.569032663885128e-19),
        ("gamma", -175.5, 2.1075e-319),
        ("ln_gamma", 1e-300, 690.7755278982137),
        ("ln_gamma", 0.5, 0.5723649429247001),
        ("ln_gamma", 1.0000001, -5.772155829918507e-8),
        ("ln_gamma", 1.5, -0.12078223763524522),
        ("ln_gamma", 1.95, -0.020324499149577655),
        ("ln_gamma", 2.07, 0.03115237214425216),
        ("ln_gamma", 100000.0, 1051287.7089736569),
        ("ln_gamma", 1e300, 6.897755278982137e302),
        ("ln_gamma", -0.5, 1.2655121234846454),
        ("ln_gamma", -100.25, -363.4009232278215),
    ] {
        let found = double_named(name, x);
        assert!(within(1, found, expected), "{name}({x:e}) is {found:e}, not {expected:e}");
    }
}

#[test]
fn limits_are_those_of_c() {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    for (name, expected) in [
        ("asinh", [-INF, -0.0, 0.0, INF]),
        ("acosh", [NAN, NAN, NAN, INF]),
        ("atanh", [NAN, -0.0, 0.0, NAN]),
        ("erf", [-1.0, -0.0, 0.0, 1.0]),
        ("erfc", [2.0, 1.0, 1.0, 0.0]),
        ("gamma", [NAN, -INF, INF, INF]),
        ("ln_gamma", [INF; 4]),
    ] {
        for (x, expected) in [-INF, -0.0, 0.0, INF].into_iter().zip(expected).chain([(NAN, NAN)]) {
            assert!(same(double_named(name, x), expected), "{name}({x})");
        }
    }
    for (name, x, expected) in [
        ("acosh", 1.0, 0.0),
        ("atanh", -1.0, -INF),
        ("gamma", -3.0, NAN),
        ("gamma", 172.0, INF),
        ("gamma", -200.5, -0.0),
        ("ln_gamma", 1.0, 0.0),
        ("ln_gamma", 2.0, 0.0),
        ("ln_gamma", -3.0, INF),
        ("ln_gamma", f64::MAX, INF),
    ] {
        assert!(same(double_named(name, x), expected), "{name}({x})");
    }
}
