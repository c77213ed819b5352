//! Roots of unity: the constants of the butterflies, and the tables of the plans.

use super::Row;
use super::butterfly::POINTS;
use crate::prelude::*;
use anykern_core::math::generic::sin_cos;
use num_complex::Complex;

/// `SMALL_ROOTS[n][k]` is e^(−2πi·k/n).
pub(super) static SMALL_ROOTS: [[Complex<f64>; POINTS]; POINTS] = {
    let mut roots = [[Complex::new(1.0, 0.0); POINTS]; POINTS];
    let mut n = 2;
    while n < POINTS {
        let mut k = 1;
        while 2 * k <= n {
            let (cos, sin) = cos_and_sin(k, n);
            (roots[n][k], roots[n][n - k]) = (Complex::new(cos, -sin), Complex::new(cos, sin));
            k += 1;
        }
        n += 1;
    }
    roots
};

/// Of `k / n` of a turn, up to a half. Taylor's series in fixed point has bits to spare, which
/// matters since a constant's error recurs in every butterfly.
const fn cos_and_sin(k: usize, n: usize) -> (f64, f64) {
    const ONE: i128 = 1 << 61;
    const TURN: i128 = 0xC90F_DAA2_2168_C235;
    let (angle, mut term, mut power) = (TURN * k as i128 / n as i128, ONE, 0);
    let mut sums = [0; 4];
    while term != 0 {
        sums[power % 4] += term;
        power += 1;
        term = term * angle / ONE / power as i128;
    }
    ((sums[0] - sums[2]) as f64 / ONE as f64, (sums[1] - sums[3]) as f64 / ONE as f64)
}

#[device]
pub(super) fn rounded<T: Float>(z: Complex<f64>) -> Complex<T> {
    Complex::new(T::from_f64(z.re), T::from_f64(z.im))
}

/// e^(−2πi·k/n), for `k` below `n`. Integers reduce the angle to an octant, with no error.
#[device]
fn root(k: usize, n: usize) -> Complex<f64> {
    let (octant, ahead) = (8 * k / n, 8 * k % n);
    let part = if octant % 2 == 0 { ahead } else { n - ahead };
    let (sin, cos) = sin_cos(part as f64 / n as f64 * std::f64::consts::FRAC_PI_4);
    let (x, y) = if matches!(octant, 1 | 2 | 5 | 6) { (sin, cos) } else { (cos, sin) };
    Complex::new(
        if matches!(octant, 2..=5) { 0.0 - x } else { x },
        if octant < 4 { 0.0 - y } else { y },
    )
}

/// What a table holds.
#[derive(Clone, Copy, DeviceType)]
pub(super) enum Formula {
    /// The twiddles of a stage that joins `radix` transforms of `done` points: a row of `done` for
    /// each but the first.
    Twiddles { done: usize, radix: usize },
    /// e^(−πi·k²/n).
    Chirp { n: usize },
    /// Its conjugate for each `k` between `−n` and `n`, round a circle of `padded` points.
    Filter { n: usize, padded: usize },
}

#[kernel]
fn fft_table<T: Float>(t: Thread, formula: Formula, entry: &mut Complex<T>) {
    let i = t.index();
    let (k, n, kept) = match formula {
        Formula::Twiddles { done, radix } => ((i / done + 1) * (i % done), done * radix, true),
        Formula::Chirp { n } => (i * i % (2 * n), 2 * n, true),
        Formula::Filter { n, padded } => {
            let k = i.min(padded - i).min(n);
            ((2 * n - k * k % (2 * n)) % (2 * n), 2 * n, k < n)
        }
    };
    *entry = rounded(if kept { root(k, n) } else { Complex::new(0.0, 0.0) });
}

/// The host works out a table of up to so many entries sooner than a device compiles the kernel.
const ON_HOST: usize = 1 << 16;

pub(super) fn fill<T: Float>(table: &mut Row<'_, T>, formula: Formula) -> Result<()> {
    let len = table.len();
    if len > ON_HOST {
        return fft_table::run(formula, table);
    }
    let mut entries = vec![Complex::new(T::ZERO, T::ZERO); len];
    for (i, entry) in entries.iter_mut().enumerate() {
        fft_table(Thread::at([i], [len]), formula, entry);
    }
    table.copy_from(&entries)
}
