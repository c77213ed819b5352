//! The arithmetic of one butterfly, which every schedule shares.
//!
//! Nothing here is fused: some devices lack the instruction, and it would save a tenth at most.
//! Where the radix is a constant, the compiler unrolls all of it.

use crate::prelude::*;
use num_complex::Complex;

/// The largest radix that is not a prime.
const MAX_COMPOSITE: usize = 16;
/// One more than the largest radix.
pub(super) const POINTS: usize = 32;

/// The values of one butterfly, each in its slot.
pub(super) type Slots<T> = [Complex<T>; POINTS];

/// The radix of each stage of a length, unless it has a prime factor that is too large. Results
/// depend on this choice, so it must depend on nothing else.
pub(super) fn radices(mut len: usize) -> Option<Vec<usize>> {
    let mut radices = Vec::new();
    while len > 1 {
        let mut candidates = (2..=MAX_COMPOSITE).rev().chain(MAX_COMPOSITE + 1..POINTS);
        let radix = candidates.find(|&radix| len.is_multiple_of(radix))?;
        radices.push(radix);
        len /= radix;
    }
    Some(radices)
}

/// Changes nothing, but shows that a slot needs no check. So one form of a kernel suits any radix.
#[device]
pub(super) fn within(slot: usize) -> usize {
    slot % POINTS
}

/// A transform of `rows × columns` points: down the columns, and then along the rows.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Butterfly {
    radix: usize,
    rows: usize,
    columns: usize,
    /// If the two share no factor, the order of the slots makes twiddles needless.
    coprime: bool,
}

#[device]
impl Butterfly {
    pub(super) fn new(radix: usize) -> Self {
        let (rows, columns) = match radix {
            6 => (2, 3),
            8 => (4, 2),
            9 => (3, 3),
            10 => (2, 5),
            12 => (4, 3),
            14 => (2, 7),
            15 => (3, 5),
            16 => (4, 4),
            _ => (radix, 1),
        };
        Butterfly { radix, rows, columns, coprime: !matches!(radix, 8 | 9 | 16) }
    }

    /// Which input belongs in a slot.
    pub(super) fn input_in(self, slot: usize) -> usize {
        let Butterfly { radix, rows, columns, coprime } = self;
        let (row, column) = (slot / columns, slot % columns);
        if coprime { (row * columns + column * rows) % radix } else { slot }
    }

    /// The slot in which an output ends.
    pub(super) fn slot_of(self, output: usize) -> usize {
        let column = if self.coprime { output % self.columns } else { output / self.rows };
        within(output % self.rows * self.columns + column)
    }

    /// `root(k)` is e^(−2πi·k/radix).
    pub(super) fn apply<T: Float>(self, v: &mut Slots<T>, root: impl Fn(usize) -> Complex<T>) {
        let Butterfly { radix, rows, columns, coprime } = self;
        for column in 0..columns {
            simple(v, column, columns, rows, |k| root(k * columns));
        }
        if !coprime {
            for slot in columns..radix {
                let k = slot / columns * (slot % columns);
                v[slot] = turned(v[slot], root(k), k, radix);
            }
        }
        for row in 0..rows {
            simple(v, row * columns, 1, columns, |k| root(k * rows));
        }
    }
}

/// `z × root`, where the root is `k / n` of a turn. Multiples of an eighth cost less.
#[device]
fn turned<T: Float>(z: Complex<T>, root: Complex<T>, k: usize, n: usize) -> Complex<T> {
    match (8 * k / n, 8 * k % n) {
        (0, 0) => z,
        (1, 0) => Complex::new(z.re + z.im, z.im - z.re).scale(root.re),
        (2, 0) => Complex::new(z.im, -z.re),
        (3, 0) => Complex::new(z.re - z.im, z.re + z.im).scale(root.re),
        _ => z * root,
    }
}

/// `a − ib` and `a + ib`.
#[device]
fn crossed<T: Float>(a: Complex<T>, b: Complex<T>) -> (Complex<T>, Complex<T>) {
    (Complex::new(a.re + b.im, a.im - b.re), Complex::new(a.re - b.im, a.im + b.re))
}

/// Transforms `len` slots that are `step` apart, where `len` is 1, 4 or a prime.
#[device]
fn simple<T: Float>(
    v: &mut Slots<T>,
    first: usize,
    step: usize,
    len: usize,
    root: impl Fn(usize) -> Complex<T>,
) {
    let (first, at) = (within(first), |n: usize| within(first + n * step));
    let a = v[first];
    match len {
        1 => {}
        2 => {
            let b = v[at(1)];
            (v[first], v[at(1)]) = (a + b, a - b);
        }
        4 => {
            let (b, c, d) = (v[at(1)], v[at(2)], v[at(3)]);
            let (even, odd) = (a + c, b + d);
            (v[first], v[at(2)]) = (even + odd, even - odd);
            (v[at(1)], v[at(3)]) = crossed(a - c, b - d);
        }
        _ => {
            // Inputs `j` and `len − j` have conjugate roots, and so have those outputs.
            let (mut folded, end) = ([(a, a); POINTS / 2], within(len) / 2 + 1);
            for j in 1..end {
                let (b, c) = (v[at(j)], v[at(len - j)]);
                folded[j] = (b + c, b - c);
                v[first] += b + c;
            }
            for k in 1..end {
                let (w, (sum, difference)) = (root(k), folded[1]);
                let (mut even, mut odd) = (a + sum.scale(w.re), difference.scale(w.im));
                for j in 2..end {
                    let (w, (sum, difference)) = (root(j * k % len), folded[j]);
                    even += sum.scale(w.re);
                    odd += difference.scale(w.im);
                }
                (v[at(len - k)], v[at(k)]) = crossed(even, odd);
            }
        }
    }
}
