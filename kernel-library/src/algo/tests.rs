//! The kernels for GPUs, on the device that reports races. The suite has the tests for users.

use super::{exclusive_scan, segmented_inclusive_scan, sort, sort_by_key};
use crate::prelude::*;

fn scrambled(len: u32) -> impl Iterator<Item = u32> {
    (1..=len).map(|i| i.wrapping_mul(0x9e37_79b9).rotate_left(i))
}

fn upload<T: DeviceType>(x: &[T]) -> Buffer<T> {
    Device::open("check").unwrap().upload(x).unwrap()
}

#[test]
fn a_scan_looks_back_over_tiles() {
    let x: Vec<u32> = scrambled(17_000).collect();
    let mut buffer = upload(&x);
    exclusive_scan(&mut buffer).unwrap();
    let sums =
        x.iter().scan(0, |sum: &mut u32, &x| Some(std::mem::replace(sum, sum.wrapping_add(x))));
    assert!(buffer.to_vec().unwrap().into_iter().eq(sums));
}

#[test]
fn segments_cross_tiles() {
    let x: Vec<u32> = scrambled(4200).collect();
    let starts: Vec<bool> = (0..x.len()).map(|i| [5, 32, 63, 4097].contains(&i)).collect();
    let mut buffer = upload(&x);
    segmented_inclusive_scan(&mut buffer, &starts).unwrap();
    let sums = x.iter().zip(starts).scan(0_u32, |sum, (&x, is_start)| {
        *sum = if is_start { x } else { sum.wrapping_add(x) };
        Some(*sum)
    });
    assert!(buffer.to_vec().unwrap().into_iter().eq(sums));
}

#[test]
fn tiles_sort_ranks() {
    let mut keys: Vec<i16> = scrambled(9000).map(|bits| bits as i16).collect();
    let mut buffer = upload(&keys);
    sort(&mut buffer).unwrap();
    keys.sort();
    assert!(buffer.to_vec().unwrap() == keys);
}

#[test]
fn tiles_sort_places_stably() {
    let keys: Vec<u8> = scrambled(9000).map(|bits| bits as u8).collect();
    let mut expected: Vec<usize> = (0..keys.len()).collect();
    let mut values = expected.clone();
    sort_by_key(&mut upload(&keys), &mut values).unwrap();
    expected.sort_by_key(|&i| keys[i]);
    assert!(values == expected);
}
