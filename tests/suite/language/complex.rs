//! `num_complex::Complex`.

use super::pairs;
use anykern::Float;
use anykern::prelude::*;
use num_complex::{Complex, Complex64};

fn points() -> Vec<Complex64> {
    pairs(&[0.0, -0.0, 0.3, -2.0]).into_iter().map(|(re, im)| Complex::new(re, im)).collect()
}

#[test]
fn arithmetic_has_the_hosts_bits() {
    #[device]
    fn step<T: Float>(z: Complex<T>, c: Complex<T>) -> Complex<T> {
        z * z + c
    }
    #[kernel]
    fn arithmetic(&(z, w): &(Complex64, Complex64)) -> ([Complex64; 20], [f64; 2], [bool; 3]) {
        let (x, mut v) = (w.re + 0.7, z);
        v *= w;
        v += x;
        v -= &z;
        v /= w;
        let results = [
            z + w,
            z - w,
            &z * &w,
            z / w,
            z + x,
            z - x,
            z * x,
            z / x,
            x + z,
            x - z,
            x * z,
            x / z,
            -z,
            v,
            step(z, w).conj(),
            z.scale(x).unscale(3.0),
            z.inv() * Complex::i(),
            z.powu(6),
            z.powi(-3),
            [z, w, x.into(), Complex::default()].iter().sum(),
        ];
        (results, [z.norm_sqr(), z.l1_norm()], [z == w, v.is_nan(), v.is_finite()])
    }
    assert_agrees!(arithmetic, pairs(&points()));
}

#[test]
fn functions_are_near_the_hosts() {
    #[kernel]
    fn functions(z: &Complex64) -> [Complex64; 6] {
        let (r, theta) = z.to_polar();
        [
            z.exp(),
            (z + 3.0).ln(),
            z.sqrt(),
            Complex::from_polar(r, theta),
            Complex::cis(z.im),
            Complex::new(z.norm(), z.arg()),
        ]
    }
    for device in crate::devices() {
        for (z, results) in points().iter().zip(functions::on(&device).collect(&points()).unwrap())
        {
            for (found, wanted) in results.iter().zip(functions(z)) {
                assert!((found - wanted).norm() < 1e-14, "{found} for {wanted} at {z} on {device}");
            }
        }
    }
}
