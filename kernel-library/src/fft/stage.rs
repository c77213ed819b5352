//! One stage in each trip, for any radix: the one kernel that serves all small jobs.

use super::butterfly::{Butterfly, POINTS, within};
use super::lines::{Ends, Line, Lines, coordinates};
use crate::prelude::*;
use num_complex::Complex;

/// Each thread takes one line.
#[kernel]
pub(super) fn fft_stage<T: Float>(
    t: Thread,
    radix: usize,
    lines: Lines,
    ends: Ends,
    scale: T,
    small_roots: &[Complex<T>],
    twiddles: &[Complex<T>],
    from: &[Complex<T>],
    to: &mut [Complex<T>],
) {
    let (at, done) = (coordinates(t.index(), lines), lines[1]);
    let (line, butterfly) = (Line::at(at, lines, radix), Butterfly::new(radix));
    let mut v = [Complex::new(T::ZERO, T::ZERO); POINTS];
    for slot in 0..radix {
        let q = butterfly.input_in(slot);
        let index = line.source + q * line.source_step;
        let z = ends.enter(if ends.in_place { to[index] } else { from[index] });
        v[slot] = if q > 0 && done > 1 { z * twiddles[q * done + at[1]] } else { z };
    }
    butterfly.apply(&mut v, |k| small_roots[radix * POINTS + within(k)]);
    for p in 0..radix {
        to[line.target + p * line.target_step] = ends.leave(v[butterfly.slot_of(p)], scale);
    }
}
