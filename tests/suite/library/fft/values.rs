//! Many lengths, shapes and kinds of array on one device, against `rustfft` and known spectra.

use super::{bits, noise, quickest, real_round_trip, transformed, upload, widened};
use anykern::{Error, Float, ViewMut, fft};
use anykern_core::testing::{Rng, seeds};
use ndarray::{Array2, s};
use num_complex::{Complex, Complex32, Complex64};
use rustfft::FftPlannerScalar;

/// The root mean square of the difference, over that of `expected`, in units of the format's epsilon.
fn error<T: Float>(found: &[Complex<T>], expected: &[Complex64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let off: f64 = widened(found).iter().zip(expected).map(|(a, b)| (a - b).norm_sqr()).sum();
    let size: f64 = expected.iter().map(Complex::norm_sqr).sum();
    if off == 0.0 { 0.0 } else { (off / size).sqrt() / T::epsilon().to_f64().unwrap() }
}

/// The forward transform along some axes, by `rustfft`.
fn reference(mut z: Vec<Complex64>, shape: &[usize], axes: &[usize]) -> Vec<Complex64> {
    for &axis in axes {
        let (len, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let plan = FftPlannerScalar::new().plan_fft_forward(len);
        for first in (0..z.len()).filter(|index| index / inner % len == 0) {
            let mut line: Vec<_> = (0..len).map(|k| z[first + k * inner]).collect();
            plan.process(&mut line);
            line.into_iter().enumerate().for_each(|(k, point)| z[first + k * inner] = point);
        }
    }
    z
}

#[test]
fn a_small_case_is_exact() {
    let signal = [1.0, 2.0, 3.0, 4.0].map(Complex32::from);
    let spectrum = [(10.0, 0.0), (-2.0, 2.0), (-2.0, 0.0), (-2.0, -2.0)];
    let mut z = quickest().upload(&signal).unwrap();
    fft::forward(&mut z).unwrap();
    assert_eq!(z.to_vec().unwrap(), spectrum.map(|(re, im)| Complex::new(re, im)));
    fft::inverse(&mut z).unwrap();
    assert_eq!(z.to_vec().unwrap(), signal);
}

#[test]
fn every_length_is_as_accurate_as_in_rustfft() {
    let device = quickest();
    fft::__use_tiles(Some(false));
    let more = seeds(0..2).map(|seed| 100 + Rng::new(seed).below(3000) as usize);
    for len in (1..=40).chain([97, 243, 899, 1000, 1009, 4096]).chain(more) {
        let shape = [256usize.div_ceil(len), len, 1];
        let signal = noise::<f64>(shape[0] * len);
        let expected = reference(signal.clone(), &shape, &[1]);
        let mut rival = noise::<f32>(signal.len());
        FftPlannerScalar::new().plan_fft_forward(len).process(&mut rival);
        let (ours, theirs) = (
            error(&transformed::<f32>(&device, shape, false), &expected),
            error(&rival, &expected),
        );
        assert!(ours <= 1.5 * theirs + 0.2, "{len}: {ours} against {theirs}");

        // Both sides have errors of this size.
        let mut z = upload(&device, &signal, shape);
        fft::forward_axis(&mut z, 1).unwrap();
        let forward = error(&z.to_vec().unwrap(), &expected);
        fft::inverse_axis(&mut z, 1).unwrap();
        let back = error(&z.to_vec().unwrap(), &signal);
        assert!(forward < 4.5 && back < 4.0, "{len}: {forward}, and {back} back");
    }
}

#[test]
fn long_lengths_find_their_tones() {
    let device = quickest();
    fft::__use_tiles(Some(false));
    // The tables of these are made on the device. The second is a prime.
    let more = seeds(0..1).skip(1).take(3).zip([3 << 22, 10_000_000, 5_000_011]).map(|it| it.1);
    for len in [1 << 17, 40_009].into_iter().chain(more) {
        let tone = len / 3;
        let angle = |j: usize| std::f64::consts::TAU * (j * tone % len) as f64 / len as f64;
        let mut z =
            device.upload(&Vec::from_iter((0..len).map(|j| Complex::cis(angle(j))))).unwrap();
        fft::forward(&mut z).unwrap();
        let mut expected = vec![Complex64::ZERO; len];
        expected[tone].re = len as f64;
        let error = error(&z.to_vec().unwrap(), &expected);
        assert!(error < 5.0, "{len}: {error}");
    }
}

#[test]
fn any_axes_are_transformed() {
    let (device, shape) = (quickest(), [6, 37, 8]);
    fft::__use_tiles(Some(false));
    let signal = noise::<f64>(shape.iter().product());
    for axes in [&[0][..], &[1], &[2], &[0, 1, 2]] {
        let mut z = upload(&device, &signal, shape);
        let one = Some(axes[0]).filter(|_| axes.len() == 1);
        match one {
            Some(axis) => fft::forward_axis(&mut z, axis).unwrap(),
            None => fft::forward(&mut z).unwrap(),
        }
        assert!(
            error(&z.to_vec().unwrap(), &reference(signal.clone(), &shape, axes)) < 5.0,
            "{axes:?}"
        );
        match one {
            Some(axis) => fft::inverse_axis(&mut z, axis).unwrap(),
            None => fft::inverse(&mut z).unwrap(),
        }
        assert!(error(&z.to_vec().unwrap(), &signal) < 5.0, "{axes:?}");
    }
}

#[test]
fn real_transforms_give_half_the_spectrum() {
    let device = quickest();
    fft::__use_tiles(Some(false));
    for len in (1..=8).chain([37, 74, 100, 1024]) {
        for (shape, axis) in [([3, 4, len], None), ([2, 1, len], Some(2)), ([2, len, 3], Some(1))] {
            let signal =
                Vec::from_iter(noise::<f64>(shape.iter().product()).iter().map(|z| z.re.into()));
            let full =
                reference(signal.clone(), &shape, &axis.map_or(vec![0, 1, 2], |axis| vec![axis]));
            let inner = if axis == Some(1) { 3 } else { 1 };
            let half = (0..full.len()).filter(|index| index / inner % len <= len / 2);
            let [spectrum, back] = real_round_trip::<f64>(&device, shape, axis);
            assert!(
                error(&spectrum, &Vec::from_iter(half.map(|index| full[index]))) < 5.0,
                "{shape:?}"
            );
            assert!(error(&back, &signal) < 5.0, "{shape:?}");
        }
    }
}

#[test]
fn imaginary_parts_that_no_real_signal_has_are_ignored() {
    let z = quickest()
        .upload(&[Complex::new(6.0, 9.0), Complex::new(0.0, 0.0), Complex::new(2.0, 7.0)])
        .unwrap();
    let (mut even, mut odd) = ([0.0f64; 4], [0.0; 3]);
    fft::inverse_real(&z, &mut even).unwrap();
    fft::inverse_real(&z.slice(..2).unwrap(), &mut odd).unwrap();
    assert_eq!((even, odd), ([2.0, 1.0, 2.0, 1.0], [2.0; 3]));
}

#[test]
fn every_kind_of_array_is_taken() {
    fft::__use_tiles(Some(false));
    let signal = noise::<f32>(24);
    let mut buffer = upload(&quickest(), &signal, [1, 4, 6]);
    fft::forward(&mut buffer).unwrap();
    let expected = buffer.to_vec().unwrap();

    let mut host = signal.clone();
    fft::forward(&mut ViewMut::new(&mut host, [4, 6]).unwrap()).unwrap();
    assert_eq!(host, expected);

    let mut columns = Array2::from_shape_fn((12, 4), |(j, i)| signal[i * 6 + j / 2]);
    let mut strided = columns.slice_mut(s![..;2, ..]).reversed_axes();
    fft::forward(&mut strided).unwrap();
    assert!(strided.iter().eq(&expected) && columns[[1, 0]] == signal[0]);

    // A slice that starts at an odd element leaves its neighbours alone.
    let (mut buffer, mut host) = (quickest().upload(&signal).unwrap(), signal);
    fft::forward(&mut buffer.slice_mut(1..21).unwrap()).unwrap();
    fft::forward(&mut host[1..21]).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), host);

    // Real numbers that start at an odd one cannot be taken in pairs where they are.
    let mut x = quickest().upload(&[9.0f32, 1.0, 2.0, 3.0, 4.0]).unwrap();
    let mut z = [Complex32::ZERO; 3];
    fft::forward_real(&x.slice(1..).unwrap(), &mut z).unwrap();
    assert_eq!(z, [Complex::new(10.0, 0.0), Complex::new(-2.0, 2.0), Complex::new(-2.0, 0.0)]);
    fft::inverse_real(&z.map(|z| z * 2.0), &mut x.slice_mut(1..).unwrap()).unwrap();
    assert_eq!(x.to_vec().unwrap(), [9.0, 2.0, 4.0, 6.0, 8.0]);
}

#[test]
fn mistakes_are_named() {
    let device = quickest();
    let mut x = device.zeros::<f32, 2>([4, 6]).unwrap();
    let mut z = device.zeros::<Complex32, 2>([4, 6]).unwrap();
    let text = |result: anykern::Result<()>| match result {
        Err(error @ Error::Shape { .. }) => error.to_string(),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        text(fft::forward_axis(&mut z, 2)),
        "`fft::forward_axis`: an array of shape [4, 6] has no axis 2"
    );
    assert_eq!(
        text(fft::forward_real(&x, &mut z)),
        "`fft::forward_real`: `x` has shape [4, 6], so `z` needs shape [4, 4], but it has [4, 6]"
    );
    assert!(text(fft::inverse_real_axis(&z, &mut x, 0)).contains("needs shape [3, 6]"));
    assert!(text(fft::forward_real_axis(&x, &mut z, usize::MAX)).contains("has no axis"));
}

#[test]
fn threads_share_plans_while_they_are_forgotten() {
    let device = quickest();
    let run = |len| {
        fft::__use_tiles(Some(false));
        bits(&transformed::<f32>(&device, [1, len, 1], false))
    };
    let expected = Vec::from_iter((35..45).map(run));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                assert!((35..45).map(run).eq(expected.iter().cloned()));
                fft::forget_plans();
            });
        }
    });
}

#[test]
fn a_recording_repeats_a_transform_whose_plan_is_gone() {
    fft::__use_tiles(Some(false));
    let (device, signal) = (quickest(), noise::<f32>(53));
    let mut z = device.upload(&signal).unwrap();
    let recording = device.record(|| fft::forward(&mut z)).unwrap();
    let expected = z.to_vec().unwrap();
    fft::forget_plans();
    z.copy_from(&signal).unwrap();
    recording.replay().unwrap();
    assert_eq!(z.to_vec().unwrap(), expected);
}
