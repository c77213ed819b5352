use super::numbers;
use crate::devices;
use anykern::prelude::*;
use anykern::{Error, Result, parallel};

#[kernel]
fn energy(m: &f32, v: &f32) -> f32 {
    0.5 * m * v * v
}

#[test]
fn a_reduction_has_the_bits_of_the_same_kernel() -> Result<()> {
    let (h, w) = (90, 101);
    let (n, m, v) = (h * w, numbers(h * w), numbers(h * w + 1).split_off(1));
    let reference = energy::on(&devices()[0]);
    let expected = [reference.sum(&m, &v)?, reference.min(&m, &v)?, reference.sum(&m, &v)?];
    for device in devices() {
        let (m, u) = (device.upload(&m)?, View::new(&v, [h, w])?);
        let found = [
            parallel!(sum for i in 0..n { 0.5 * m[i] * v[i] * v[i] })?,
            parallel!(min for i in 0..n { 0.5 * m[i] * v[i] * v[i] })?,
            parallel!(sum for i in 0..h { for j in 0..w { 0.5 * m[i * w + j] * u[[i, j]] * u[[i, j]] } })?,
        ];
        assert_eq!(found.map(f32::to_bits), expected.map(f32::to_bits), "{device}");
    }
    Ok(())
}

#[test]
fn continue_leaves_an_iteration_out() -> Result<()> {
    let (device, x) = (&devices()[0], [-4_i16, 7, -9, 2]);
    let negative = parallel!(device = device, max for i in 0..4 { if x[i] > 0 { continue; } x[i] });
    let positive =
        parallel!(device = device, min for i in 0..4 { if x[i] < 0 { continue; } f32::from(x[i]) });
    let both =
        parallel!(device = device, sum for i in 0..4 { if x[i] < 0 { continue; } (x[i], 1) });
    assert_eq!((negative?, positive?, both?), (-4, 2.0, (9, 2)));
    Ok(())
}

#[test]
fn nothing_has_a_sum_but_no_maximum() {
    let (device, x) = (&devices()[0], numbers(0));
    assert_eq!(parallel!(device = device, sum for i in 0..x.len() { x[i] }), Ok(0.0));
    let outcome = parallel!(device = device, max for i in 0..x.len() { x[i] });
    assert!(matches!(outcome, Err(Error::Empty { .. })));
}
