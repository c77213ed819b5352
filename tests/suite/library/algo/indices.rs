//! Filters, histograms, gathers and scatters.

use super::{assert_same, lengths, quick_devices, random};
use crate::devices;
use anykern::prelude::*;
use anykern::{Error, algo};

#[device]
fn is_odd(x: u16) -> bool {
    x % 2 == 1
}

#[test]
fn a_filter_keeps_the_order() {
    for device in devices() {
        for len in lengths(&device, &[0, 1, 32, 33, 2500, 20_001]) {
            let mut x = random(len, |rng| rng.bits() as u16);
            let kept = algo::with::<is_odd>().filter(&device.upload(&x).unwrap()).unwrap();
            x.retain(|&x| is_odd(x));
            assert_same(&kept.to_vec().unwrap(), &x, &device);
        }
    }
}

#[test]
fn flags_keep_some_all_or_none() {
    for device in quick_devices() {
        let x = device.upload(&[Some(1.5), None, Some(3.0)]).unwrap();
        let kept = |keep: &[bool]| algo::compact(&x, keep)?.to_vec();
        assert_eq!(kept(&[false, true, true]), Ok(vec![None, Some(3.0)]));
        assert_eq!(kept(&[true; 3]), x.to_vec());
        assert_eq!(kept(&[false; 3]), Ok(Vec::new()));
        assert!(matches!(kept(&[true]), Err(Error::Shape { .. })));
    }
}

#[test]
fn a_histogram_overwrites_its_bins_and_names_a_stray_sample() {
    for device in devices() {
        for len in lengths(&device, &[0, 2000]) {
            let samples = random(len, |rng| (rng.below(10) * rng.below(10)) as i8);
            let (mut bins, mut expected) = ([7_u32; 100], [0; 100]);
            algo::histogram(&device.upload(&samples).unwrap(), &mut bins).unwrap();
            samples.iter().for_each(|&sample| expected[sample as usize] += 1);
            assert_eq!(bins, expected, "{device}");
        }
        let samples = device.upload(&[0_i8, 1, -3]).unwrap();
        let error = algo::histogram(&samples, &mut [0_u32; 300]).unwrap_err().to_string();
        assert!(error.contains("thread 2") && error.contains("the index is -3"), "{error}");
    }
}

#[test]
fn bins_of_a_range_include_its_end() {
    for device in quick_devices() {
        let samples = [-1.0, -0.5, -0.51, 0.0, 0.99, 1.0, 1.01, -1.01, f32::NAN, f32::INFINITY];
        let (samples, mut bins) = (device.upload(&samples).unwrap(), [9_u64; 4]);
        algo::histogram_in(-1.0..=1.0, &samples, &mut bins).unwrap();
        assert_eq!(bins, [2, 1, 1, 2], "{device}");
        algo::histogram_in(-1.0..=1.0, &samples, &mut bins[..0]).unwrap();
        for end in [0.0, -1.0, f32::NAN, f32::INFINITY] {
            let refused = algo::histogram_in(0.0..=end, &samples, &mut bins);
            assert!(matches!(refused, Err(Error::Argument { .. })));
        }
    }
}

#[test]
fn gathers_and_scatters_do_as_a_loop() {
    for device in devices() {
        // The last is sparse, and has equal indices too.
        for (len, places, step) in [(0, 0, 1), (0, 5, 1), (900, 500, 1), (300, 10_000, 50)] {
            let indices = random(len, |rng| (rng.below(places / step) * step) as i32);
            let on_device = device.upload(&indices).unwrap();
            let (mut spread, mut values) =
                (vec![7_u64; places as usize], random(len, |r| r.bits()));
            let mut expected = spread.clone();
            indices.iter().zip(&values).for_each(|(&i, &value)| expected[i as usize] = value);
            algo::scatter(&values, &on_device, &mut spread).unwrap();
            assert_same(&spread, &expected, &device);

            algo::gather(&spread, &on_device, &mut values).unwrap();
            let expected: Vec<u64> = indices.iter().map(|&i| spread[i as usize]).collect();
            assert_same(&values, &expected, &device);
        }
    }
}

#[test]
fn bad_indices_and_shapes_are_named() {
    for device in quick_devices() {
        let (indices, mut x) = (device.upload(&[0, -1]).unwrap(), [0_u64; 2]);
        let errors = [
            algo::gather(&[1; 3], &indices, &mut x),
            algo::scatter(&[1; 2], &indices, &mut x),
            algo::scatter(&[1], &indices.slice(..1).unwrap(), &mut x[..0]),
            algo::gather(&[1; 3], &indices, &mut x[..1]),
            algo::scatter(&[1; 3], &indices, &mut x),
        ];
        let texts = [
            "in thread 1: index out of bounds: the len is 3 but the index is -1",
            "in thread 1: index out of bounds: the len is 2 but the index is -1",
            "in thread 0: index out of bounds: the len is 0 but the index is 0",
            "`indices` has shape [2] and `output` has shape [1]",
            "`values` has shape [3] and `indices` has shape [2]",
        ];
        for (error, text) in errors.into_iter().zip(texts) {
            let error = error.unwrap_err().to_string();
            assert!(error.contains(text), "{device}: {error}");
        }
    }
}
