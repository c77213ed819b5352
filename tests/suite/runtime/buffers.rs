//! Making, copying, reshaping and slicing buffers.

use super::assert_fails;
use super::kernels::{axpy, load};
use crate::devices;
use anykern::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Padded(u8, f64, u16);

#[test]
fn new_buffers_have_their_contents_even_in_memory_that_was_used() {
    for device in devices() {
        for len in [1, 3, 1000, 70_001] {
            drop(device.full([len], 255u8).unwrap());
            assert!(device.zeros::<u8, 1>(len).unwrap().to_vec().unwrap() == vec![0; len]);
            let value = (Padded(1, -0.0, 3), Some(true));
            assert!(device.full([len], value).unwrap().to_vec().unwrap() == vec![value; len]);
        }
        let large = device.full([3_000_001], [1u8, 2, 3]).unwrap();
        assert!(large.to_vec().unwrap().iter().all(|&bytes| bytes == [1, 2, 3]), "{device}");
        let negative = device.full([2], -0.0f32).unwrap().to_vec().unwrap();
        assert!(negative.iter().all(|zero| zero.is_sign_negative()), "{device}");
    }
}

#[test]
fn a_buffer_knows_its_shape_and_takes_another() {
    for device in devices() {
        let buffer = device.upload(&Vec::from_iter(0..24u32)).unwrap().reshape([2, 3, 4]).unwrap();
        assert_eq!((buffer.shape(), buffer.len(), buffer.device()), ([2, 3, 4], 24, &device));
        assert_eq!(buffer.slice(1..).unwrap().shape(), [1, 3, 4]);
        assert_eq!(buffer.slice(1..).unwrap().to_vec().unwrap(), Vec::from_iter(12..24));
        assert_fails!(buffer.reshape([5, 5]), Shape, "[2, 3, 4]", "[5, 5]");
    }
}

#[test]
fn a_launch_on_a_slice_touches_only_that() {
    for device in devices() {
        let x = device.upload(&Vec::from_iter(0..300)).unwrap();
        for (from, to) in [(0, 1), (1, 0), (4, 64), (67, 3)] {
            let mut y = device.zeros::<u32, 1>(300).unwrap();
            let part = x.slice(from..from + 201).unwrap();
            axpy::run(1, &part, &mut y.slice_mut(to..=to + 200).unwrap()).unwrap();
            let mut expected = [0; 300];
            expected[to..to + 201].copy_from_slice(&part.to_vec().unwrap());
            assert_eq!(y.to_vec().unwrap(), expected, "{device}");
            assert_eq!(load::min(&part.slice(2..).unwrap()), Ok(from as u32 + 2), "{device}");
        }
    }
}

#[kernel]
fn invert(x: &u8, y: &mut u8) {
    *y = !x;
}

#[test]
fn slices_of_bytes_may_start_and_end_inside_a_word() {
    let bytes: Vec<u8> = (1..=23).collect();
    for device in devices() {
        let x = device.upload(&bytes).unwrap();
        for (from, to, len) in [(1, 2, 1), (3, 3, 2), (0, 1, 9), (5, 0, 18), (2, 6, 16)] {
            let source = x.slice(from..from + len).unwrap();
            let mut expected = [0; 23];
            expected[to..to + len].copy_from_slice(&bytes[from..from + len]);
            for on_device in [false, true] {
                let mut y = device.zeros::<u8, 1>(23).unwrap();
                let mut part = y.slice_mut(to..to + len).unwrap();
                match on_device {
                    true => part.copy_from(&source).unwrap(),
                    false => part.copy_from(&source.to_vec().unwrap()).unwrap(),
                }
                assert_eq!(y.to_vec().unwrap(), expected, "{device}");
            }
            let mut y = device.zeros::<u8, 1>(23).unwrap();
            invert::run(&source, &mut y.slice_mut(to..to + len).unwrap()).unwrap();
            expected[to..to + len].iter_mut().for_each(|byte| *byte = !*byte);
            assert_eq!(y.to_vec().unwrap(), expected, "{device}");
        }
    }
}

#[test]
#[allow(clippy::reversed_empty_ranges)]
fn ranges_and_copies_must_fit() {
    for device in devices() {
        let mut buffer = device.full([4, 2], 7u32).unwrap();
        assert_fails!(buffer.slice(2..5), Shape, "2..5", "[4, 2]");
        assert_fails!(buffer.slice(3..2), Shape, "3..2");
        assert_fails!(buffer.slice_mut(..=usize::MAX), Shape, "[4, 2]");
        assert_fails!(buffer.copy_from(&[1; 9]), Shape, "[9]", "[4, 2]");
        assert_fails!(buffer.copy_to(&mut device.full([2, 4], 0).unwrap()), Shape, "[2, 4]");
        assert_eq!(buffer.to_vec().unwrap(), [7; 8]);
    }
}
