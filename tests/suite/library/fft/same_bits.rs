//! Neither the device nor the schedule changes a result.

use super::{bits, quickest, real_round_trip, transformed};
use crate::devices;
use anykern::{Device, Float, fft};
use anykern_core::testing::{Rng, seeds};
use num_complex::Complex32;

#[test]
fn every_device_gives_the_same_bits() {
    fft::__use_tiles(Some(false));
    // The first launch is in place, so that its form of the kernel suits the others.
    let results = |device: &Device| {
        let single = transformed::<f32>(device, [1, 15, 2], false);
        let [spectrum, back] = real_round_trip::<f32>(device, [1, 2, 74], Some(2));
        [bits(&single), bits(&spectrum), bits(&back)]
    };
    let expected = results(&quickest());
    devices().iter().for_each(|device| assert!(results(device) == expected, "{device}"));
}

fn assert_tiles_change_no_bit<T: Float>(devices: &[Device], shape: [usize; 3], inverse: bool) {
    fft::__use_tiles(Some(false));
    let expected = bits(&transformed::<T>(&quickest(), shape, inverse));
    fft::__use_tiles(Some(true));
    for device in devices {
        let found = bits(&transformed::<T>(device, shape, inverse));
        assert!(found == expected, "{shape:?} of {} on {device}", std::any::type_name::<T>());
    }
}

#[test]
fn tiles_change_no_bit() {
    assert_tiles_change_no_bit::<f64>(&devices(), [3, 18, 1], true);
    assert_tiles_change_no_bit::<f32>(&[quickest()], [1, 512, 1], false);
    // Four stages in a trip, and then another trip.
    assert_tiles_change_no_bit::<f32>(&[quickest()], [1, 5 * 5 * 5 * 5 * 5, 1], false);
    assert_tiles_change_no_bit::<f32>(&[quickest()], [2, 20, 11], false);
}

/// Each shape compiles kernels of its own, so these run only when more seeds are asked for.
#[test]
fn tiles_of_random_shapes_change_no_bit() {
    for seed in seeds(0..1).filter(|&seed| seed > 0) {
        let rng = &mut Rng::new(seed);
        let factors = [2, 3, 4, 5, 7, 8, 11, 13, 16, 16, 16, 16, 17, 31];
        let len: usize = (0..=rng.below(5)).map(|_| rng.pick(&factors)).product();
        let mut batch = || rng.pick(&[1, 1, 1, 2, 3, 16, 33, 64]).min((1 << 18) / len + 1);
        let shape = [batch(), len, batch().min((1 << 14) / len + 2)];
        match rng.percent(70) {
            true => assert_tiles_change_no_bit::<f32>(&devices(), shape, rng.percent(50)),
            false => assert_tiles_change_no_bit::<f64>(&devices(), shape, rng.percent(50)),
        }
    }
}

#[test]
fn empty_arrays_and_single_points_are_fine() {
    for device in devices() {
        for shape in [[0, 4, 4], [4, 0, 4], [4, 4, 0], [1, 1, 1]] {
            let mut z = device.full(shape, Complex32::I).unwrap();
            fft::forward(&mut z).and(fft::inverse_axis(&mut z, 2)).unwrap();
            assert_eq!(z.to_vec().unwrap(), vec![Complex32::I; z.len()]);
        }
        let (mut x, mut z) =
            (device.zeros::<f32, 2>([2, 0]).unwrap(), device.full([2, 1], Complex32::I).unwrap());
        fft::forward_real(&x, &mut z).and(fft::inverse_real(&z, &mut x)).unwrap();
        assert_eq!(z.to_vec().unwrap(), [Complex32::ZERO; 2]);
    }
}
