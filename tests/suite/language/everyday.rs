//! Small programs as people write them, with the imports and the habits of plain Rust.

use super::{digest, mix, sample};
use anykern::Float;
use anykern::prelude::*;
use std::array::from_fn;
use std::cmp::{Ordering, max, min};
use std::iter::{self, once, zip};
use std::mem::{replace, swap, take};
use std::num::TryFromIntError;

#[device]
fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        a %= b;
        swap(&mut a, &mut b);
    }
    a
}

#[device]
fn narrow(x: i64) -> Result<(u8, i16), TryFromIntError> {
    Ok((u8::try_from(x % 300)?, x.try_into()?))
}

#[device]
fn or_zero<T: TryInto<u8>>(x: T) -> u8 {
    x.try_into().unwrap_or_default()
}

#[derive(Clone, Copy, Debug, DeviceType)]
enum Axis {
    X,
    Y,
}

#[device]
impl TryFrom<u32> for Axis {
    type Error = u32;

    fn try_from(n: u32) -> Result<Self, Self::Error> {
        match n {
            0 => Ok(Self::X),
            1 => Ok(Self::Y),
            other => Err(other),
        }
    }
}

#[device]
fn murmur(bytes: &[u8]) -> u32 {
    let mut chunks = bytes.chunks_exact(4);
    let mut hash = 0_u32;
    for chunk in &mut chunks {
        hash = (hash ^ u32::from_le_bytes(chunk.try_into().unwrap())).wrapping_mul(0xcc9e_2d51);
    }
    chunks.remainder().iter().rfold(hash, |hash, &byte| hash << 8 ^ u32::from(byte))
}

#[device]
fn median<const N: usize>(mut window: [f32; N]) -> f32 {
    window.sort_by(|a, b| a.partial_cmp(b).unwrap());
    window[N / 2]
}

#[device]
fn bin<T: Float>(x: T) -> Option<usize> {
    (x - T::min_positive_value()).floor().to_usize()
}

/// A function of one's own may have the name of one of core's.
mod own {
    #[anykern::device]
    fn max(values: &[u32], by: impl Fn(u32) -> u32) -> u32 {
        values.iter().fold(0, |most, &value| most.max(by(value)))
    }

    #[anykern::device]
    pub(super) fn scaled_max(values: [u32; 7], factor: u32) -> u32 {
        max(&values, |value| value * factor)
    }
}

cases! {
    fn functions_by_their_imported_names(x) -> [u64; 7] {
        let (a, mut b) = (sample(x), x);
        let squares: [u32; 3] = from_fn(|i| a[i] * a[i]);
        let old = replace(&mut b, 7) + take(&mut b) + b;
        let collatz = iter::successors(Some(x + 1), |&n| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 }));
        let countdown = iter::from_fn(|| { b += 1; (b < 4).then_some(b) });
        let padded = once(old).chain(iter::repeat_n(x, 2)).chain(iter::repeat(9).take(2)).chain(countdown);
        let lengths = (squares.len() * size_of::<u16>() + std::mem::size_of::<(u8, f64)>()) as u64;
        let unused = 0..x;
        drop(unused);
        [
            gcd(x.into(), 84), digest(zip(a, squares).map(|(p, q)| min(p, q) + max(p, 4))), collatz.count() as u64,
            digest(padded), lengths, a.into_iter().fold(0, max).into(), own::scaled_max(a, x).into(),
        ]
    }

    fn conversions_that_can_fail(x) -> (Option<(u8, i16)>, [Option<i64>; 6], Option<Axis>, u8, [u32; 3], [Option<usize>; 2]) {
        let (wide, mut a) = ((i64::from(x) - 3) * 37, sample(x));
        let all = [
            u64::try_from(wide).ok().map(|n| n as i64), i8::try_from(x).ok().map(i64::from),
            i64::try_from((wide as u64).rotate_right(2)).ok(), u32::try_from(wide << 24).map_or(None, |n| Some(n.into())),
            usize::try_from(x as i8).ok().map(|n| n as i64), i16::try_from(x as u8).ok().map(i64::from),
        ];
        let front: &mut [u32; 2] = (&mut a[1..3]).try_into().unwrap();
        front[1] += 5;
        let part = <[u32; 3]>::try_from(&a[..x as usize % 5]).unwrap_or([0; 3]);
        let axis = Axis::try_from(x).or_else(|n| (n % 3).try_into()).ok();
        let fits = u8::try_from(wide).is_ok_and(|n| n > 100);
        (narrow(wide).ok(), all, axis, or_zero(wide) ^ u8::from(fits), part, [bin(x as f32 - 2.5), bin(1e18 * f64::from(x))])
    }

    fn numbers_as_bytes(x) -> ([u8; 8], [u8; 2], [u8; 4], (i16, u16, f32, f64, i8), [u32; 2], i64) {
        let bytes = mix(x.into(), 5).wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes();
        let (first, last) = (*bytes.first_chunk::<2>().unwrap(), *bytes.last_chunk().unwrap());
        let float = (x as f32 / 7.0).to_be_bytes();
        let numbers = (
            i16::from_be_bytes(first), u16::from_ne_bytes(last).to_be(), f32::from_be_bytes(float),
            f64::from_le_bytes((f64::from(x) / 3.0).to_ne_bytes()), i8::from_le_bytes([bytes[3]]),
        );
        // One driver's optimiser gets both terms wrong if it sees that they have 16 bits.
        let swapped = (x as i16).max(-1).swap_bytes().wrapping_sub(10) + (x as i16 - 9) % 2;
        (bytes, (-(x as i16)).to_be_bytes(), float, numbers, [murmur(&bytes[..x as usize % 9]), x.to_le()], swapped.into())
    }

    fn carries_and_unbounded_shifts(x) -> ([(u64, bool); 2], (u64, u64), (u8, u8), [i32; 4], Option<i8>, Option<u32>) {
        let (a, b) = (u64::MAX - u64::from(x % 3), u64::from(x / 3 % 4));
        let shifted = [(-77_i32).unbounded_shr(x * 2), 77_i32.unbounded_shl(x * 2), u32::MAX.unbounded_shr(x * 2) as i32];
        (
            [a.carrying_add(b, x % 2 == 0), b.borrowing_sub(u64::from(x % 3), x % 2 == 0)],
            a.carrying_mul(mix(b, a), a), (x as u8).carrying_mul(251, 255),
            [shifted[0], shifted[1], shifted[2], (x as i32 - 9).saturating_add_unsigned(u32::MAX / 2)],
            (-100_i8).checked_add_unsigned((x as u8).wrapping_mul(11)), x.checked_ilog10(),
        )
    }

    fn sorting(x) -> (f32, [[u32; 7]; 4], [(u32, u32); 7], [bool; 2]) {
        let [mut a, mut b, mut c, mut d] = [sample(x); 4];
        let mut pairs = a.each_ref().map(|n| (n % 3, *n));
        a.sort();
        b.sort_by_key(|n| n % 4);
        c.sort_unstable_by(|p, q| q.cmp(p));
        d[1..].sort_unstable_by_key(|n| 20 - n);
        pairs.sort_unstable();
        (median(sample(x).map(|n| n as f32 - 0.5)), [a, b, c, d], pairs, [a.is_sorted(), b[..3].is_sorted()])
    }

    fn moving_elements(x) -> ([u32; 7], [u32; 7], [bool; 2], Option<u32>, Option<u32>) {
        let (mut a, mut b, mut count) = (sample(x), [0; 7], x);
        b.fill_with(|| { count += 2; count });
        a.copy_within(1..4, x as usize % 5);
        a[5..].swap_with_slice(&mut b[..2]);
        b[5..].clone_from_slice(&a[..2]);
        if let Some((first, rest)) = a.split_first_mut() && let Some((last, _)) = rest.split_last_mut() {
            *first += *last;
        }
        let mut cache = (x % 2 == 0).then_some(1);
        *cache.get_or_insert_with(|| x) += 1;
        let ends = [a.starts_with(&b[5..6]), b.ends_with(&a[..x as usize % 3])];
        (a, b, ends, a.get(x as usize).map(|n| n.checked_sub(4)).flatten(), cache.filter(|n| n % 4 == 0).ok_or_else(|| x).err())
    }

    fn iterators_with_state(x) -> ([u64; 4], Option<u32>, u32) {
        let (a, mut seen) = (sample(x), 0);
        let sums = a.iter().scan(0, |sum, n| { *sum += n; (*sum < 30).then_some(*sum) });
        let early = a.iter().inspect(|_| seen += 1).map_while(|n| n.checked_sub(2));
        let (mut runs, mut items) = (0, a.iter().map(|n| n / 4).peekable());
        while let Some(value) = items.next() {
            while items.next_if(|next| next.cmp(&value) == Ordering::Equal).is_some() {}
            runs = mix(runs, items.peek().copied().unwrap_or(9).into());
        }
        let ring = a[..x as usize % 4].iter().copied().cycle().take(9);
        ([digest(sums), digest(early), runs, digest(ring)], a.into_iter().rfind(|n| n % 2 == 1), seen)
    }
}
