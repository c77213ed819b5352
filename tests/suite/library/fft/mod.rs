//! `anykern::fft`.

mod same_bits;
mod values;

use crate::devices;
use anykern::prelude::*;
use anykern::{DeviceKind, Float, fft};
use anykern_core::testing::Rng;
use num_complex::{Complex, Complex64};

/// A device for the many cases whose bits the other tests show to be the same everywhere.
fn quickest() -> Device {
    let order = |device: &Device| (device.kind() != DeviceKind::Cpu, device.backend() == "check");
    devices().into_iter().min_by_key(order).unwrap()
}

/// Numbers between −1 and 1, which are exact in either format.
fn noise<T: Float>(len: usize) -> Vec<Complex<T>> {
    let mut rng = Rng::new(len as u64);
    let mut part = || T::from_f64(f64::from(rng.below(1 << 24)) / f64::from(1 << 23) - 1.0);
    (0..len).map(|_| Complex::new(part(), part())).collect()
}

fn widened<T: Float>(z: &[Complex<T>]) -> Vec<Complex64> {
    z.iter().map(|z| Complex::new(z.re.to_f64().unwrap(), z.im.to_f64().unwrap())).collect()
}

fn bits<T: Float>(z: &[Complex<T>]) -> Vec<[u64; 2]> {
    widened(z).iter().map(|z| [z.re.to_bits(), z.im.to_bits()]).collect()
}

fn upload<T: DeviceType>(device: &Device, values: &[T], shape: [usize; 3]) -> Buffer<T, 3> {
    device.upload(values).unwrap().reshape(shape).unwrap()
}

/// The transform of noise along the middle axis.
fn transformed<T: Float>(device: &Device, shape: [usize; 3], inverse: bool) -> Vec<Complex<T>> {
    let mut z = upload(device, &noise(shape.iter().product()), shape);
    if inverse { fft::inverse_axis(&mut z, 1) } else { fft::forward_axis(&mut z, 1) }.unwrap();
    z.to_vec().unwrap()
}

/// The spectrum of real noise along one axis or all, and the noise as it comes back from that.
fn real_round_trip<T: Float>(
    device: &Device,
    shape: [usize; 3],
    axis: Option<usize>,
) -> [Vec<Complex<T>>; 2] {
    let signal = Vec::from_iter(noise::<T>(shape.iter().product()).iter().map(|z| z.re));
    let (x, mut halved) = (upload(device, &signal, shape), shape);
    halved[axis.unwrap_or(2)] = shape[axis.unwrap_or(2)] / 2 + 1;
    let (mut z, mut back) = (device.zeros(halved).unwrap(), device.zeros::<T, 3>(shape).unwrap());
    match axis {
        Some(axis) => fft::forward_real_axis(&x, &mut z, axis)
            .and(fft::inverse_real_axis(&z, &mut back, axis)),
        None => fft::forward_real(&x, &mut z).and(fft::inverse_real(&z, &mut back)),
    }
    .unwrap();
    let z: Buffer<Complex<T>, 3> = z;
    [z.to_vec().unwrap(), back.to_vec().unwrap().into_iter().map(Complex::from).collect()]
}
