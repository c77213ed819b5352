//! Kernels that several files use.

use anykern::prelude::*;

#[kernel]
pub(super) fn axpy(a: u32, x: &u32, y: &mut u32) {
    *y += a * x;
}

#[kernel]
pub(super) fn divide(by: &u32, y: &mut u32) {
    *y /= by;
}

#[kernel]
pub(super) fn load(x: &u32) -> u32 {
    *x
}

#[kernel]
pub(super) fn index(t: Thread) -> u64 {
    t.index() as u64
}

/// Keeps a device busy.
#[kernel]
pub(super) fn stir(steps: u32, x: &mut u32) {
    for _ in 0..steps {
        *x = (*x ^ (*x >> 7)).wrapping_mul(0x9e37_79b9).wrapping_add(1);
    }
}

/// Uses each part of a device once, and checks the results.
pub(super) fn exercise(device: &Device) {
    let x = device.upload(&[1, 2, 3]).unwrap();
    let mut y = device.full([3], 10).unwrap();
    axpy::run(2, &x, &mut y).unwrap();
    divide::run(&x, &mut y).unwrap();
    assert_eq!(y.to_vec().unwrap(), [12, 7, 5], "{device}");
    assert_eq!(load::sum(&y), Ok(24), "{device}");
}
