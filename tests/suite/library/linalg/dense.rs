//! Vectors, matrices times vectors, and transposes.

use super::{agreed, assert_near, assert_refused, numbers};
use crate::devices;
use anykern::linalg::{self, Form};
use anykern::prelude::*;
use ndarray::{Array1, Array2};
use num_complex::Complex;

#[test]
fn matvec_agrees_with_ndarray() {
    for [m, n] in [[9, 131], [3, 700], [4, 0], [0, 4]] {
        let a = Array2::from_shape_vec((m, n), numbers(1, m * n)).unwrap();
        for (form, read) in [(Form::Plain, a.view()), (Form::Transposed, a.t())] {
            let x = Array1::from(numbers(2, read.ncols()));
            let y = agreed(|device| {
                let mut y = device.full([read.nrows()], f64::NAN)?;
                linalg::matvec_with(&a, form, &x, &mut y).and(y.to_vec())
            });
            assert_near(&y, &read.dot(&x).to_vec(), 1e-12);
        }
    }
}

#[test]
fn vectors_agree_with_ndarray() {
    for len in [0, 1001] {
        let (x, y) = (Array1::from(numbers(1, len)), Array1::from(numbers(2, len)));
        let found = agreed(|device| {
            let (x, mut y) = (device.upload(&x)?, y.to_vec());
            let scalars = vec![linalg::dot(&x, &y)?, linalg::norm(&x)?];
            linalg::axpy(0.3, &x, &mut y).map(|()| [scalars, y].concat())
        });
        assert_near(&found[..2], &[x.dot(&y), x.dot(&x).sqrt()], 1e-12);
        assert!(
            found[2..].iter().zip(x.iter().zip(&y)).all(|(&z, (x, &y))| z == x.mul_add(0.3, y))
        );
    }
}

#[test]
fn complex_vectors_are_conjugated_on_the_left() {
    let device = &devices()[0];
    let c = Complex::<f32>::new;
    let (x, mut y) =
        (device.upload(&[c(1.0, 2.0), c(0.0, -2.0)]).unwrap(), [c(3.0, 1.0), c(1.0, 1.0)]);
    assert_eq!(linalg::dot(&x, &y).unwrap(), c(3.0, -3.0));
    assert_eq!(linalg::norm(&x).unwrap(), 3.0);
    let mut one = [c(0.0, 0.0)];
    linalg::matvec_with(&View::new(&y, [2, 1]).unwrap(), Form::Adjoint, &x, &mut one).unwrap();
    assert_eq!(one, [c(3.0, 3.0)]);
    linalg::axpy(c(0.0, 1.0), &x, &mut y).unwrap();
    assert_eq!(y, [c(1.0, 2.0), c(3.0, 1.0)]);
}

#[test]
fn a_norm_overflows_or_underflows_only_if_it_must() {
    for device in devices() {
        let norm = |x: [f64; 3]| linalg::norm(&device.upload(&x).unwrap()).unwrap();
        for exponent in [1020, 520, 0, -300, -530, -1020] {
            let unit = 2.0_f64.powi(exponent);
            assert_eq!(norm([3.0 * unit, 0.0, -4.0 * unit]), 5.0 * unit, "{device}");
        }
        let least = f64::from_bits(1);
        assert_eq!(norm([least, 0.0, 0.0]), least);
        assert_eq!(norm([f64::MAX, 1.0, least]), f64::MAX);
        assert_eq!(norm([f64::MAX; 3]), f64::INFINITY);
        assert_eq!(norm([0.0; 3]), 0.0);
        assert!(norm([1.0, f64::NAN, 1.0]).is_nan());
    }
    for unit in [120, 63, -20, -66, -120].map(|exponent| 2.0_f32.powi(exponent)) {
        let x = devices()[0].upload(&[Complex::new(3.0 * unit, 4.0 * unit)]).unwrap();
        assert_eq!(linalg::norm(&x).unwrap(), 5.0 * unit);
    }
}

#[test]
fn transposes_agree_with_ndarray() {
    for [m, n] in [[37, 50], [0, 3]] {
        let a = Array2::from_shape_vec((m, n), numbers(1, m * n)).unwrap();
        let b = agreed(|device| {
            let mut b = device.zeros([n, m])?;
            linalg::transpose(&a, &mut b).and(b.to_vec())
        });
        assert!(b.iter().eq(a.t()));
    }
}

#[test]
fn shapes_that_do_not_fit_are_named() {
    let (a, mut b) = (Array2::<f64>::zeros((2, 3)), Array2::<f64>::zeros((2, 3)));
    assert_refused(linalg::transpose(&a, &mut b), "so `b` needs [3, 2], but has [2, 3]");
    assert_refused(
        linalg::matvec(&a, &[0.0; 2], &mut [0.0; 2]),
        "`x` needs shape [3], but has [2]",
    );
    assert_refused(
        linalg::matvec(&a, &[0.0; 3], &mut [0.0; 3]),
        "`y` needs shape [2], but has [3]",
    );
    assert_refused(linalg::dot(&a, &[0.0; 6]), "`x` has shape [2, 3], but `y` has [6]");
    assert_refused(linalg::axpy(1.0, &[0.0; 2], &mut b), "`x` has shape [2], but `y` has [2, 3]");
}
