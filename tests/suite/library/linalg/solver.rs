//! Conjugate gradients.

use super::{agreed, assert_near, assert_refused, numbers};
use crate::devices;
use anykern::linalg::{self, ConjugateGradients, Csr, Outcome};
use anykern::{Device, DeviceKind};
use num_complex::Complex;

/// The second difference, with a diagonal that grows along it.
fn chain(n: usize, scale: f64) -> Vec<(usize, usize, f64)> {
    let neighbours = (1..n).flat_map(|i| [(i, i - 1, -scale), (i - 1, i, -scale)]);
    (0..n).map(|i| (i, i, (2.0 + i as f64) * scale)).chain(neighbours).collect()
}

fn diagonal(device: &Device, values: &[f64]) -> Csr<f64> {
    let entries = values.iter().enumerate().map(|(i, &value)| (i, i, value));
    Csr::from_triplets(device, [values.len(); 2], entries).unwrap()
}

/// The quickest device under test, for what the host decides.
fn quickest() -> Device {
    let devices = devices();
    devices.iter().find(|device| device.backend() == "cpu").unwrap_or(&devices[0]).clone()
}

#[test]
fn every_device_takes_the_same_steps() {
    let (n, solution) = (40, numbers(1, 40));
    let mut b = vec![0.0; n];
    chain(n, 1.0).iter().for_each(|&(i, j, value)| b[i] += value * solution[j]);
    let found = agreed(|device| {
        let (a, mut x) = (Csr::from_triplets(device, [n, n], chain(n, 1.0))?, vec![0.0; n]);
        let result = ConjugateGradients::new(&a).tolerance(1e-12).jacobi()?.solve(&b, &mut x)?;
        assert!(result.converged() && result.residual <= 1e-12, "{result}");
        assert!((9..20).contains(&result.iterations), "{result}");
        assert_eq!(
            (result.history.len(), result.history[result.iterations]),
            (result.iterations + 1, result.residual)
        );
        Ok([x, result.history].concat())
    });
    assert_near(&found[..n], &solution, 1e-10);
    assert_near(&found[n..=n], &[1.0], 1e-15);
}

#[test]
fn neither_the_scale_nor_the_sign_of_a_system_matters() {
    let (device, n) =
        (quickest(), if quickest().kind() == DeviceKind::Software { 30 } else { 2500 });
    let solution = numbers(2, n);
    for (a_scale, x_scale) in [(1.0, 1.0), (-1.0, 1e-250), (1e100, 1e150)] {
        let a = Csr::from_triplets(&device, [n, n], chain(n, a_scale)).unwrap();
        let (mut b, mut x) = (vec![0.0; n], vec![x_scale; n]);
        linalg::spmv(&a, &solution.iter().map(|x| x * x_scale).collect::<Vec<_>>(), &mut b)
            .unwrap();
        let result = ConjugateGradients::new(&a).tolerance(1e-13).solve(&b, &mut x).unwrap();
        assert!(result.converged(), "{result}");
        assert_near(&x.iter().map(|x| x / x_scale).collect::<Vec<_>>(), &solution, 1e-7);
    }
}

#[test]
fn a_hermitian_system_is_solved() {
    let c = Complex::<f32>::new;
    let entries =
        [(0, 0, c(2.0, 0.0)), (0, 1, c(0.0, 1.0)), (1, 0, c(0.0, -1.0)), (1, 1, c(3.0, 0.0))];
    let (a, mut x) = (Csr::from_triplets(&quickest(), [2, 2], entries).unwrap(), [c(0.0, 0.0); 2]);
    let result = ConjugateGradients::new(&a).solve(&[c(1.0, 0.0), c(0.0, 2.0)], &mut x).unwrap();
    assert!(result.converged() && result.iterations == 2, "{result}");
    assert!((x[0] - c(1.0, 0.0)).norm() + (x[1] - c(0.0, 1.0)).norm() < 1e-6, "{x:?}");
}

#[test]
fn each_way_to_end_is_told_apart() {
    let device = quickest();
    let end = |mut solver: ConjugateGradients<'_, f64>, b: &[f64]| {
        let result = solver.solve(b, &mut vec![0.5; b.len()]).unwrap();
        (result.outcome, result.to_string())
    };
    let (a, b) = (Csr::from_triplets(&device, [20, 20], chain(20, 1.0)).unwrap(), numbers(3, 20));
    let new = ConjugateGradients::new;

    let (outcome, text) = end(new(&a).max_iterations(3), &b);
    assert!(outcome == Outcome::IterationLimit && text.contains("after 3 iterations"), "{text}");
    assert_eq!(end(new(&a).tolerance(1e-25).max_iterations(9999), &b).0, Outcome::Stalled);
    assert_eq!(end(new(&a), &[f64::NAN; 20]).0, Outcome::NotFinite);
    assert!(end(new(&a), &[0.0; 20]).1.starts_with("converged after 0 iterations"));

    let (empty, mixed) = (diagonal(&device, &[]), diagonal(&device, &[1.0, -2.0, 3.0]));
    assert_eq!(end(ConjugateGradients::new(&empty), &[]).0, Outcome::Converged);
    let (outcome, text) = end(ConjugateGradients::new(&mixed), &[1.0; 3]);
    assert!(outcome == Outcome::IndefiniteMatrix && text.contains("not definite"), "{text}");
    let (good, singular) = (diagonal(&device, &[1.0, 5.0, 9.0]), diagonal(&device, &[0.0; 3]));
    assert_eq!(end(ConjugateGradients::new(&singular), &[1.0; 3]).0, Outcome::IndefiniteMatrix);
    let solver = ConjugateGradients::new(&good).preconditioner(|r, z| linalg::spmv(&mixed, r, z));
    assert_eq!(end(solver, &[1.0; 3]).0, Outcome::IndefinitePreconditioner);
}

#[test]
fn a_system_that_does_not_fit_is_refused() {
    let device = quickest();
    let (a, wide) =
        (diagonal(&device, &[1.0, 0.0]), Csr::from_triplets(&device, [2, 3], []).unwrap());
    let (b, mut x) = ([1.0; 2], [0.0; 2]);
    assert_refused(ConjugateGradients::new(&wide).solve(&b, &mut x), "[2, 3], but must be square");
    assert_refused(ConjugateGradients::new(&a).solve(&[1.0; 3], &mut x), "`b` needs shape [2]");
    assert_refused(
        ConjugateGradients::new(&a).tolerance(-1.0).solve(&b, &mut x),
        "tolerance is -1",
    );
    assert_refused(ConjugateGradients::new(&a).jacobi(), "1 in row 0 and 0 in row 1");
}
