//! Compares an output with what plain Rust computes on the host.

use crate::Result;
use crate::baseline::Arithmetic;
use anykern::DeviceType;
use bytemuck::{Pod, cast_slice};
use rayon::prelude::*;
use std::fmt::Debug;

/// Judges the output of one run, or the partial results of a reduction, given how it was computed.
pub(crate) type Check<'a, T> = &'a dyn Fn(&[T], Arithmetic) -> Result<()>;

/// An element of an output: one or more numbers of one type.
pub(crate) trait Element: DeviceType + Pod + Debug + Send + Sync {
    type Number: Pod + Into<f64>;
}

macro_rules! elements {
    ($($ty:ty: $number:ty),*) => {$(
        impl Element for $ty {
            type Number = $number;
        }
    )*};
}

elements!(u32: u32, f32: f32, f64: f64, [f32; 3]: f32, [f64; 12]: f64);

/// How closely an output must agree.
#[derive(Clone, Copy)]
pub(crate) struct Agreement {
    /// The error allowed: relative above one, and absolute below.
    pub(crate) tolerance: f64,
    /// The same, where arithmetic is fast.
    pub(crate) fast_tolerance: f64,
    /// The share of the elements that fast arithmetic may take further off.
    pub(crate) outliers: f64,
    /// About how many elements are compared, where each is dear to compute.
    pub(crate) samples: usize,
}

impl Agreement {
    pub(crate) const EXACT: Agreement =
        Agreement { tolerance: 0.0, fast_tolerance: 1e-5, outliers: 0.0, samples: usize::MAX };

    pub(crate) fn within(tolerance: f64) -> Agreement {
        Agreement { tolerance, fast_tolerance: tolerance, ..Agreement::EXACT }
    }

    pub(crate) fn if_fast(self, fast_tolerance: f64) -> Agreement {
        Agreement { fast_tolerance, ..self }
    }

    pub(crate) fn sampled(self, samples: usize) -> Agreement {
        Agreement { samples, ..self }
    }

    /// The check that each element is what `expected` gives for its index.
    pub(crate) fn with<T: Element>(
        self,
        expected: impl Fn(usize) -> T + Sync,
    ) -> impl Fn(&[T], Arithmetic) -> Result<()> {
        move |found, arithmetic| {
            let (tolerance, outliers) = match arithmetic {
                Arithmetic::Exact => (self.tolerance, 0.0),
                Arithmetic::Fast => (self.fast_tolerance, self.outliers),
            };
            // An odd step reaches every column of a grid whose width is a power of two.
            let samples =
                (0..found.len()).into_par_iter().step_by((found.len() / self.samples) | 1);
            let allowed = (outliers * samples.len() as f64) as usize;
            let wrong = samples.filter(|&i| !is_near(found[i], expected(i), tolerance));
            match (wrong.clone().count(), wrong) {
                (count, _) if count <= allowed => Ok(()),
                (count, wrong) => {
                    let i = wrong.min().unwrap_or_default();
                    let (found, expected) = (found[i], expected(i));
                    Err(format!("{count} are wrong: element {i} is {found:?}, not {expected:?}"))?
                }
            }
        }
    }

    /// Checks a single value.
    pub(crate) fn of(self, what: &str, found: f64, expected: f64) -> Result<()> {
        if is_near(found, expected, self.tolerance) {
            return Ok(());
        }
        Err(format!("{what} is {found}, not {expected}").into())
    }
}

fn is_near<T: Element>(found: T, expected: T, tolerance: f64) -> bool {
    let (found, expected) = ([found], [expected]);
    let pairs = cast_slice::<T, T::Number>(&found).iter().zip(cast_slice(&expected));
    pairs
        .map(|(&a, &b): (_, &T::Number)| (a.into(), b.into()))
        .all(|(a, b): (f64, f64)| (a - b).abs() <= tolerance * b.abs().max(1.0))
}

#[cfg(test)]
mod tests {
    use super::Agreement;
    use crate::baseline::Arithmetic::{Exact, Fast};

    #[test]
    fn one_wrong_bit_and_one_nan_are_caught() {
        let right = [0.0f32, 1.0, 2.0];
        assert!(Agreement::EXACT.with(|i| right[i])(&right, Exact).is_ok());
        let error =
            Agreement::EXACT.with(|i| right[i])(&[0.0, 1.0, 2.0f32.next_up()], Exact).unwrap_err();
        assert!(error.to_string().contains("element 2"), "{error}");
        assert!(Agreement::within(1.0).with(|i| right[i])(&[0.0, f32::NAN, 2.0], Fast).is_err());
    }
}
