//! Transforms of real numbers along one axis.
//!
//! An even length is packed, two numbers to a point, and transformed at half the length. That gives
//! the spectra of the even and the odd numbers tangled together, and one more butterfly joins them.
//! An odd length is transformed as it is, with zeros for imaginary parts.

use super::lines::{Axis, locate};
use super::plans::Plan;
use super::roots::{Formula, fill};
use super::{Direction, Points, Row, transform};
use crate::prelude::*;
use anykern_runtime::{BufferSlice, BufferSliceMut, support};
use num_complex::Complex;

/// The twiddles of that last butterfly, of which an odd length has none.
struct Halves<T>(Buffer<Complex<T>>);

impl<T: Float> Plan for Halves<T> {
    fn make(device: &Device, len: usize) -> Result<Self> {
        let done = if len.is_multiple_of(2) { len / 2 } else { 0 };
        let mut twiddles = support::scratch(device, [done])?;
        fill(&mut twiddles.slice_mut(..)?, Formula::Twiddles { done, radix: 2 })?;
        Ok(Halves(twiddles))
    }

    fn bytes(&self) -> usize {
        self.0.len() * size_of::<Complex<T>>()
    }
}

/// What the kernels are compiled for.
#[derive(Clone, Copy, DeviceType)]
struct Kind {
    is_even: bool,
    is_last: bool,
}

#[kernel(specialise(kind))]
fn fft_pack<T: Float>(t: Thread, kind: Kind, inner: usize, x: &[T], z: &mut Complex<T>) {
    *z = if kind.is_even {
        let row = locate(t.index(), 1, inner, kind.is_last);
        Complex::new(x[row.moved(0, 2)], x[row.moved(1, 2)])
    } else {
        Complex::new(x[t.index()], T::ZERO)
    };
}

#[kernel(specialise(kind))]
fn fft_unpack<T: Float>(t: Thread, kind: Kind, inner: usize, z: &Complex<T>, x: &mut [T]) {
    if kind.is_even {
        let row = locate(t.index(), 1, inner, kind.is_last);
        (x[row.moved(0, 2)], x[row.moved(1, 2)]) = (z.re, z.im);
    } else {
        x[t.index()] = z.re;
    }
}

/// `((a + b̄) − i·w·(a − b̄)) / 2`.
#[device]
fn joined<T: Float>(a: Complex<T>, b: Complex<T>, w: Complex<T>) -> Complex<T> {
    let (even, odd) = (a + b.conj(), (a - b.conj()) * w);
    Complex::new(even.re + odd.im, even.im - odd.re).scale(T::from_f64(0.5))
}

#[kernel(specialise(kind))]
fn fft_untangle<T: Float>(
    t: Thread,
    kind: Kind,
    [inner, len]: [usize; 2],
    twiddles: &[Complex<T>],
    packed: &[Complex<T>],
    spectrum: &mut Complex<T>,
) {
    let (at, half) = (locate(t.index(), len / 2 + 1, inner, kind.is_last), len / 2);
    *spectrum = if !kind.is_even {
        let z = packed[at.moved(at.k, len)];
        Complex::new(z.re, if at.k == 0 { T::ZERO } else { z.im })
    } else if at.k == 0 || at.k == half {
        let z = packed[at.moved(0, half)];
        Complex::new(if at.k == 0 { z.re + z.im } else { z.re - z.im }, T::ZERO)
    } else {
        joined(packed[at.moved(at.k, half)], packed[at.moved(half - at.k, half)], twiddles[at.k])
    };
}

#[kernel(specialise(kind))]
fn fft_tangle<T: Float>(
    t: Thread,
    kind: Kind,
    [inner, len]: [usize; 2],
    twiddles: &[Complex<T>],
    spectrum: &[Complex<T>],
    packed: &mut Complex<T>,
) {
    let half = len / 2;
    let at = locate(t.index(), if kind.is_even { half } else { len }, inner, kind.is_last);
    let bin = |k: usize| {
        let z = spectrum[at.moved(k, half + 1)];
        Complex::new(z.re, if at.k == 0 { T::ZERO } else { z.im })
    };
    *packed = if kind.is_even {
        joined(bin(at.k), bin(half - at.k), -twiddles[at.k].conj())
    } else if at.k <= half {
        bin(at.k)
    } else {
        bin(len - at.k).conj()
    };
}

impl Kind {
    /// With the axis of the packed points.
    fn of(axis: Axis) -> (Kind, Axis) {
        let kind = Kind { is_even: axis.len.is_multiple_of(2), is_last: axis.inner == 1 };
        (kind, Axis { len: if kind.is_even { axis.len / 2 } else { axis.len }, ..axis })
    }

    /// Whether the numbers lie as their packed points would.
    fn is_packed(self) -> bool {
        self.is_even && self.is_last
    }
}

/// The axis is that of `x`.
pub(super) fn forward<T: Float>(
    x: BufferSlice<'_, T>,
    z: &mut Row<'_, T>,
    axis: Axis,
) -> Result<()> {
    let (kind, points) = Kind::of(axis);
    let mut packed = support::scratch(x.device(), [points.points()])?;
    let packed = &mut packed.slice_mut(..)?;
    let pairs = x.__regrouped().filter(|_| kind.is_packed());
    if pairs.is_none() {
        fft_pack::run(kind, axis.inner, &x, packed)?;
    }
    transform(pairs, packed, points, Direction::Forward)?;
    let halves = Halves::<T>::of(x.device(), axis.len)?;
    fft_untangle::run(kind, [axis.inner, axis.len], &halves.0, &packed.slice(..)?, z)
}

/// The axis is that of `x`.
pub(super) fn inverse<T: Float>(
    z: Points<'_, T>,
    x: &mut BufferSliceMut<'_, T>,
    axis: Axis,
) -> Result<()> {
    let (kind, points) = Kind::of(axis);
    let halves = Halves::<T>::of(z.device(), axis.len)?;
    let make = |packed: &mut Row<'_, T>| {
        fft_tangle::run(kind, [axis.inner, axis.len], &halves.0, &z, packed)?;
        transform(None, packed, points, Direction::Inverse)
    };
    if let Some(mut pairs) = x.__regrouped().filter(|_| kind.is_packed()) {
        return make(&mut pairs);
    }
    let mut packed = support::scratch(z.device(), [points.points()])?;
    make(&mut packed.slice_mut(..)?)?;
    fft_unpack::run(kind, axis.inner, &packed.slice(..)?, x)
}
