//! BabelStream's five kernels, which measure the bandwidth of memory.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::units;
use anykern::prelude::*;

/// The bytes in each array: several times the largest cache.
const BYTES: Sizes = Sizes { small: 40_008, cpu: 1 << 28, gpu: 1 << 28 };

macro_rules! stream {
    ($module:ident, $real:ident) => {
        pub(super) mod $module {
            use super::*;

            type Real = $real;
            const SCALAR: Real = 0.4;

            exact_and_fast! {
                fn copy(c: &mut Real, a: &Real) {
                    *c = *a;
                }

                fn mul(b: &mut Real, c: &Real, scalar: Real) {
                    *b = scalar * c;
                }

                fn add(c: &mut Real, a: &Real, b: &Real) {
                    *c = a + b;
                }

                fn triad(a: &mut Real, b: &Real, c: &Real, scalar: Real) {
                    *a = b + scalar * c;
                }

                fn dot(a: &Real, b: &Real) -> Real {
                    a * b
                }
            }

            /// An input, on the host and on the device.
            fn input(bench: &Bench, seed: u64, n: usize) -> Result<(Vec<Real>, Buffer<Real>)> {
                let host = units(seed, n);
                let buffer = bench.device.upload(&host)?;
                Ok((host, buffer))
            }

            /// The length of the arrays, and the work of going through so many of them.
            fn size(bench: &Bench, arrays: usize) -> (usize, Work) {
                let bytes = bench.size(BYTES);
                (bytes / size_of::<Real>(), Work::Bytes(arrays * bytes))
            }

            pub(crate) fn run_copy(bench: &Bench) -> Result<Outcome> {
                let (n, work) = size(bench, 2);
                let (a, a_there) = input(bench, 1, n)?;
                let baseline =
                    Call::new(concat!("copy_", stringify!($real)), &[n]).input(&a).count(n);
                let check = &Agreement::EXACT.with(|i| a[i]);
                bench.fill(Contest { work, baseline, check }, [n], |c| {
                    chosen!(bench, copy::run(c, &a_there))
                })
            }

            pub(crate) fn run_mul(bench: &Bench) -> Result<Outcome> {
                let (n, work) = size(bench, 2);
                let (c, c_there) = input(bench, 1, n)?;
                let call = Call::new(concat!("mul_", stringify!($real)), &[n]);
                let baseline = call.input(&c).scalar(SCALAR).count(n);
                let check = &Agreement::EXACT.with(|i| SCALAR * c[i]);
                let ours = |b: &mut Buffer<Real>| chosen!(bench, mul::run(b, &c_there, SCALAR));
                bench.fill(Contest { work, baseline, check }, [n], ours)
            }

            pub(crate) fn run_add(bench: &Bench) -> Result<Outcome> {
                let (n, work) = size(bench, 3);
                let ((a, a_there), (b, b_there)) = (input(bench, 1, n)?, input(bench, 2, n)?);
                let call = Call::new(concat!("add_", stringify!($real)), &[n]);
                let baseline = call.input(&a).input(&b).count(n);
                let check = &Agreement::EXACT.with(|i| a[i] + b[i]);
                let ours = |c: &mut Buffer<Real>| chosen!(bench, add::run(c, &a_there, &b_there));
                bench.fill(Contest { work, baseline, check }, [n], ours)
            }

            pub(crate) fn run_triad(bench: &Bench) -> Result<Outcome> {
                triad_of(bench, size(bench, 3))
            }

            pub(super) fn triad_of(bench: &Bench, (n, work): (usize, Work)) -> Result<Outcome> {
                let ((b, b_there), (c, c_there)) = (input(bench, 1, n)?, input(bench, 2, n)?);
                let call = Call::new(concat!("triad_", stringify!($real)), &[n]);
                let baseline = call.input(&b).input(&c).scalar(SCALAR).count(n);
                let check = &Agreement::EXACT.with(|i| b[i] + SCALAR * c[i]);
                let ours = |a: &mut Buffer<Real>| {
                    chosen!(bench, triad::run(a, &b_there, &c_there, SCALAR))
                };
                bench.fill(Contest { work, baseline, check }, [n], ours)
            }

            pub(crate) fn run_dot(bench: &Bench) -> Result<Outcome> {
                let (n, work) = size(bench, 2);
                let ((a, a_there), (b, b_there)) = (input(bench, 1, n)?, input(bench, 2, n)?);
                let call = Call::new(concat!("dot_", stringify!($real)), &[n]);
                let baseline = call.input(&a).input(&b).count(n);
                let expected = a.iter().zip(&b).map(|(&a, &b)| f64::from(a * b)).sum();
                // The two sides add in different orders, and a baseline's chains are long.
                let agreement = Agreement::within(f64::from(Real::EPSILON).sqrt());
                let check = &|partials: &[Real], _| {
                    agreement.of(
                        "the sum",
                        partials.iter().map(|&it| f64::from(it)).sum(),
                        expected,
                    )
                };
                bench.reduce(Contest { work, baseline, check }, || {
                    chosen!(bench, dot::sum(&a_there, &b_there))
                })
            }
        }
    };
}

stream!(single, f32);
stream!(double, f64);

/// A triad so short that its time is that of a launch.
pub(super) fn run_small_launch(bench: &Bench) -> Result<Outcome> {
    single::triad_of(bench, (1024, Work::Launch))
}
