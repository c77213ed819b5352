//! `Option`, `Result` and `Ordering`.

use anykern::prelude::*;

#[device]
fn half(x: u32) -> Option<u32> {
    (x % 2 == 0).then_some(x / 2)
}

#[device]
fn eighth(x: u32) -> Option<u32> {
    half(half(half(x)?)?)
}

#[device]
fn digit(x: u32) -> Result<u8, u32> {
    if x < 10 { Ok(x as u8) } else { Err(x - 10) }
}

#[device]
fn two_digits(x: u32) -> Result<u8, u32> {
    Ok(digit(x)? * 10 + digit(x * 2)?)
}

cases! {
    fn combinators(x) -> ([Option<u32>; 10], [u32; 6], [bool; 4]) {
        let (a, b) = (half(x), x.checked_sub(5));
        let options = [
            a.and(b), a.or(b), a.xor(b), a.and_then(half), a.or_else(|| b), a.filter(|v| *v > 3),
            a.zip(b).map(|(p, q)| p * q), eighth(x), a.as_ref().cloned(), a.iter().next().map(|v| v + 1),
        ];
        let values = [
            a.unwrap_or(9), a.unwrap_or_else(|| x), b.unwrap_or_default(), a.map_or_else(|| 1, |v| v + 2),
            half(2 * x).expect("it is even"), a.into_iter().chain(b).sum(),
        ];
        (options, values, [a.is_some(), a.is_none(), a.is_some_and(|v| v > 2), a.is_none_or(|v| v > 2)])
    }

    fn changes_in_place(x) -> [Option<u32>; 5] {
        let (mut a, mut b, mut c) = (half(x), None, half(x / 2));
        let taken = a.take();
        *a.get_or_insert(7) += x;
        let old = b.replace(x);
        *b.insert(3) *= x;
        if let Some(v) = c.as_mut() {
            *v += std::mem::take(&mut b).unwrap();
        }
        [a, b, c, taken, old]
    }

    fn results(x) -> ([Option<u32>; 3], [u8; 4], [bool; 2]) {
        let r = two_digits(x);
        let options = [r.map(u32::from).ok(), r.map_err(|e| e + 1).err(), half(x).ok_or(1).and_then(digit).err()];
        let values = [r.unwrap_or(7), r.unwrap_or_else(|e| e as u8), digit(x % 10).unwrap(), digit(1).expect("small")];
        (options, values, [r.is_ok(), r.is_err()])
    }

    fn orderings(x) -> ([i8; 3], [bool; 6], u32) {
        let (a, b) = ((x % 3).cmp(&1), (x % 5).cmp(&2));
        let tests = [a.is_lt(), a.is_le(), a.is_eq(), a.is_ne(), a.is_ge(), a.is_gt()];
        ([a.then(b) as i8, a.reverse() as i8, b.then_with(|| a) as i8], tests, std::cmp::min(x, 7) + std::cmp::max(x, 9))
    }

    fn a_variant_first_stored_late_in_a_loop(x) -> (Option<(u32, Option<u32>)>, u32) {
        let (mut best, mut seen) = (None, 0);
        for i in 0..x % 7 {
            for j in 0..i {
                if let Some((_, Some(earlier))) = best {
                    seen += earlier;
                }
                best = Some((i, best.map(|(last, _): (u32, Option<u32>)| last + j)));
            }
        }
        (best, seen)
    }
}
