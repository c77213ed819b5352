//! Ranges, adapters and consumers, from both ends.

use super::{digest, mix, sample};
use anykern::prelude::*;

cases! {
    fn ranges(x) -> [u64; 9] {
        let n = x % 13;
        [
            digest(2..n), digest((2..n).rev()), digest(3..=n), digest((3..=n).rev()),
            digest((n..20).step_by(3)), digest((n..20).step_by(3).rev()), digest((n..=20).step_by(4)),
            digest((n..).take(3)), digest((u32::MAX - n..u32::MAX).step_by(5)),
        ]
    }

    fn signed_and_narrow_ranges(x) -> (i32, usize, u32, [bool; 4], (u32, u32)) {
        let (n, span) = ((x % 9) as i8, 3..=x);
        let sum = (-100i8..100 + n).step_by(70).map(i32::from).sum();
        let mut count = 0;
        for byte in 250 + n as u8 / 2..=255 {
            count += u32::from(byte);
        }
        let tests = [(2..x).contains(&5), span.contains(&x), (4..x).is_empty(), span.is_empty()];
        (sum, (i8::MIN..n).len(), count, tests, (*span.start(), *span.end()))
    }

    fn adapters(x) -> [u64; 12] {
        let (a, n) = (sample(x), x as usize % 9);
        let all = || a.iter().copied();
        [
            digest(all().take(n)), digest(all().skip(n)), digest(all().step_by(n + 1)),
            digest(all().filter(|v| v % 2 == 0)), digest(all().filter_map(|v| v.checked_sub(4))),
            digest(all().take_while(|&v| v < 9)), digest(all().skip_while(|&v| v < 6)),
            digest(all().chain(0..x % 3)), digest(all().flat_map(|v| 0..v % 4)),
            digest([a, sample(x + 1)].into_iter().flatten()),
            digest(a.iter().cloned().enumerate().map(|(i, v)| i as u32 * v)),
            digest(std::iter::zip(a, 5..).map(|(v, w)| v * w)),
        ]
    }

    fn adapters_from_the_back(x) -> [u64; 8] {
        let (a, n) = (sample(x), x as usize % 9);
        let all = || a.iter().copied();
        [
            digest(all().take(n).rev()), digest(all().skip(n).rev()), digest(all().step_by(n + 1).rev()),
            digest(all().filter(|v| v % 2 == 0).rev()), digest(all().chain(0..x % 3).rev()),
            digest(all().enumerate().rev().map(|(i, v)| i as u32 + v)),
            digest(all().zip(0..n as u32).rev().map(|(v, w)| v * 16 + w)),
            digest(a.into_iter().rev().skip(1).step_by(2)),
        ]
    }

    fn counted_loops_over_slices(x) -> u64 {
        let (a, mut b, n, mut hash) = (sample(x), sample(x + 5), x as usize % 9, 0);
        for (i, (p, q)) in a.iter().skip(n / 2).zip(b.iter_mut().rev()).enumerate().take(n) {
            *q += p * i as u32;
        }
        for (i, v) in b.iter().enumerate().step_by(n + 1).rev() {
            hash = mix(hash, i as u64 * 100 + *v as u64);
        }
        for v in b {
            b[6] = 0;
            hash = mix(hash, v.into());
        }
        hash + b[6] as u64
    }

    fn consumers(x) -> ([Option<u32>; 11], [Option<usize>; 2], [bool; 2], usize, u32, f32) {
        let a = &sample(x)[..x as usize % 8];
        let all = || a.iter().copied();
        let found = [
            all().min(), a.iter().max().copied(), all().last(), all().nth(2), all().reduce(|p, q| p * 2 + q),
            all().find(|v| v % 3 == 1), all().find_map(|v| v.checked_sub(7)),
            all().min_by_key(|v| v % 4), all().max_by_key(|v| v % 4),
            all().min_by(|p, q| (p % 3).cmp(&(q % 3))), all().max_by(|p, q| (p % 3).cmp(&(q % 3))),
        ];
        let positions = [all().position(|v| v > 5), all().rposition(|v| v > 5)];
        let tests = [all().any(|v| v == 3), all().all(|v| v != 0)];
        (found, positions, tests, all().filter(|v| *v > 2).count(), all().product(), all().map(|v| v as f32 * 0.1).sum())
    }

    fn an_iterator_keeps_its_place(x) -> (u64, u64, usize, Option<u32>, u64) {
        let mut numbers = (0..x % 20).map(|v| v * v);
        let head = digest(numbers.by_ref().take(3));
        let (len, back, mut rest) = (numbers.len(), numbers.next_back(), 0);
        let copy = digest(numbers.clone());
        for v in &mut numbers {
            if v > 50 {
                break;
            }
        }
        while let Some(v) = numbers.next() {
            rest = mix(rest, v.into());
        }
        (head, rest, len, back, copy)
    }

    fn closures_run_as_often_as_on_the_host(x) -> (u32, u32, u64) {
        let (a, mut calls, mut total) = (sample(x), 0, 0);
        a.iter().map(|v| { calls += 1; v }).filter(|v| **v > 2).take(x as usize % 6).for_each(|v| total += v);
        let mut running = 0;
        (calls, total, digest(a.into_iter().map(move |v| { running += v; running })))
    }
}
