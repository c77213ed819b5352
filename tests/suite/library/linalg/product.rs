//! The matrix product.

use super::{assert_near, assert_refused, assert_same, numbers};
use crate::devices;
use anykern::DeviceKind;
use anykern::linalg::Form::{Adjoint, Plain, Transposed};
use anykern::linalg::{self, Form, Scalar};
use anykern::prelude::*;
use anykern_core::testing::{Rng, seeds};
use ndarray::{Array2, s};
use num_complex::Complex;
use std::fmt::Debug;

/// A number with the steps of the product written out.
trait Element: Scalar + Debug + Default {
    fn of(re: f64, im: f64) -> Self;
    fn step(self, a: Self, b: Self) -> Self;
    fn in_form(self, _: Form) -> Self {
        self
    }
}

impl Element for f32 {
    fn of(re: f64, _: f64) -> f32 {
        re as f32
    }

    fn step(self, a: f32, b: f32) -> f32 {
        a.mul_add(b, self)
    }
}

impl Element for Complex<f64> {
    fn of(re: f64, im: f64) -> Self {
        Complex::new(re, im)
    }

    fn step(self, a: Self, b: Self) -> Self {
        let re = (-a.im).mul_add(b.im, a.re.mul_add(b.re, self.re));
        Complex::new(re, a.im.mul_add(b.re, a.re.mul_add(b.im, self.im)))
    }

    fn in_form(self, form: Form) -> Self {
        if form == Adjoint { self.conj() } else { self }
    }
}

fn elements<T: Element>(seed: u64, len: usize) -> Vec<T> {
    numbers(seed, 2 * len).chunks(2).map(|pair| T::of(pair[0], pair[1])).collect()
}

/// Compares a batch of products with the plain loop. A `shared` second factor has two axes.
fn check<T: Element>(
    device: &Device,
    [count, m, k, n]: [usize; 4],
    forms: [Form; 2],
    shared: bool,
) {
    let (a, b) = (elements::<T>(1, count * m * k), elements(2, count.max(1) * k * n));
    let read = |matrix: &[T], form, [rows, columns]: [usize; 2], [i, j]: [usize; 2]| {
        matrix[if form == Plain { i * columns + j } else { j * rows + i }].in_form(form)
    };
    let expected = (0..count * m * n).map(|at| {
        let (nth, i, j) = (at / (m * n), at / n % m, at % n);
        let (a, b) = (&a[nth * m * k..], &b[if shared { 0 } else { nth * k * n }..]);
        (0..k).fold(T::default(), |sum, l| {
            sum.step(read(a, forms[0], [m, k], [i, l]), read(b, forms[1], [k, n], [l, j]))
        })
    });
    let expected: Vec<T> = expected.collect();

    let a_shape = if forms[0] == Plain { [count, m, k] } else { [count, k, m] };
    let [rows, columns] = if forms[1] == Plain { [k, n] } else { [n, k] };
    let a = View::new(&a, a_shape).unwrap();
    let mut c = device.full([count, m, n], T::of(f64::NAN, 0.0)).unwrap();
    if shared {
        let b = View::new(&b[..k * n], [rows, columns]).unwrap();
        linalg::matmul_batched(&a, forms[0], &b, forms[1], &mut c).unwrap();
    } else {
        let b = View::new(&b[..count * k * n], [count, rows, columns]).unwrap();
        linalg::matmul_batched(&a, forms[0], &b, forms[1], &mut c).unwrap();
    }
    assert_same(&c.to_vec().unwrap(), &expected, (device, [count, m, k, n], forms));
}

#[test]
fn each_element_is_one_chain_of_fused_operations() {
    for device in devices() {
        check::<f32>(&device, [3, 5, 7, 3], [Plain, Plain], false);
        check::<f32>(&device, [2, 3, 4, 5], [Transposed, Adjoint], true);
        check::<f32>(&device, [1, 67, 11, 33], [Plain, Plain], false);
        // Imitations of a device are slow to compile a kernel, or to run it.
        let is_real = device.kind() != DeviceKind::Software;
        if is_real || device.backend() == "check" {
            check::<Complex<f64>>(&device, [2, 3, 4, 5], [Adjoint, Transposed], false);
        }
        if is_real || device.backend() == "wgpu" {
            check::<f32>(&device, [2, 70, 19, 65], [Transposed, Transposed], true);
        }
        if is_real {
            check::<f32>(&device, [2, 70, 523, 65], [Transposed, Plain], true);
            check::<f32>(&device, [3, 130, 16, 129], [Plain, Transposed], false);
            check::<Complex<f64>>(&device, [2, 31, 300, 67], [Plain, Adjoint], false);
        }
    }
}

/// They run when `ANYKERN_TEST_SCALE` is 10 or more.
#[test]
fn large_products_reach_the_largest_tiles() {
    for seed in seeds(0..1).skip(9).step_by(100) {
        let mut rng = Rng::new(seed);
        let forms = [(); 2].map(|()| rng.pick(&[Plain, Transposed, Adjoint]));
        let [m, k, n] =
            [(700, 200), (8, 20), (700, 200)].map(|(least, more)| least + rng.below(more) as usize);
        for device in devices().iter().filter(|device| device.backend() != "check") {
            check::<f32>(device, [3, m, k, n], forms, seed.is_multiple_of(2));
            check::<Complex<f64>>(device, [2, m / 3, k, n / 3], forms, false);
        }
    }
}

#[test]
fn an_empty_sum_is_zero_and_an_empty_product_is_nothing() {
    for device in devices() {
        for sizes in [[2, 3, 0, 4], [0, 70, 9, 70], [1, 0, 9, 70], [1, 70, 9, 0]] {
            check::<f32>(&device, sizes, [Plain, Transposed], false);
        }
    }
}

#[test]
fn padding_keeps_the_sign_of_a_zero_and_makes_no_nan() {
    let [m, k, n] = [40, 9, 41];
    for device in devices() {
        // Each term is too small for an f32, so the sum rounds to −0.
        let (a, mut b) = (vec![-1e-30_f32; m * k], vec![1e-30; k * n]);
        b[n - 1] = f32::INFINITY;
        let mut c = device.zeros([m, n]).unwrap();
        let (a, b) = (View::new(&a, [m, k]).unwrap(), View::new(&b, [k, n]).unwrap());
        linalg::matmul(&a, &b, &mut c).unwrap();
        let expected = |at| if at % n == n - 1 { f32::NEG_INFINITY } else { -0.0 };
        assert_same(&c.to_vec().unwrap(), &(0..m * n).map(expected).collect::<Vec<_>>(), &device);
    }
}

#[test]
fn arrays_of_any_kind_and_layout_agree_with_ndarray() {
    let matrix =
        |seed, [m, n]: [usize; 2]| Array2::from_shape_vec((m, n), elements::<f32>(seed, m * n));
    let (a, b) = (matrix(1, [14, 5]).unwrap(), matrix(2, [8, 3]).unwrap());
    let (a_view, b_view) = (a.slice(s![..;-2, ..]).reversed_axes(), b.slice(s![1.., ..]));
    let expected: Vec<f64> = a_view.dot(&b_view).iter().map(|&x| x.into()).collect();
    for device in devices() {
        let b = device.upload(&b).unwrap().reshape([8, 3]).unwrap();
        let mut c = Array2::<f32>::zeros((3, 5)).reversed_axes();
        linalg::matmul(&a_view, &b.slice(1..).unwrap(), &mut c).unwrap();
        assert_near(&c.iter().map(|&x| x.into()).collect::<Vec<_>>(), &expected, 1e-5);
    }
}

#[test]
fn shapes_that_do_not_fit_are_named() {
    let device = &devices()[0];
    let matrix = |shape: [usize; 2]| device.zeros::<f32, 2>(shape).unwrap();
    let batch = |shape: [usize; 3]| device.zeros::<f32, 3>(shape).unwrap();
    let (a, b, mut c) = (matrix([2, 3]), matrix([3, 4]), matrix([2, 4]));
    assert_refused(
        linalg::matmul(&a, &matrix([5, 4]), &mut c),
        "`a` has shape [2, 3], `b` has [5, 4], `c` has [2, 4]: the first factor has 3 columns",
    );
    assert_refused(linalg::matmul(&a, &b, &mut matrix([4, 2])), "the product has shape [2, 4]");
    assert_refused(linalg::matmul(&[0.0; 6], &b, &mut c), "`a` has shape [6], but needs 2 axes");
    assert_refused(linalg::matmul_with(&a, Transposed, &b, Plain, &mut c), "and is transposed");
    assert_refused(
        linalg::matmul_batched(
            &batch([2, 2, 3]),
            Plain,
            &batch([3, 3, 4]),
            Plain,
            &mut batch([2, 2, 4]),
        ),
        "differ in their number of matrices",
    );
}
