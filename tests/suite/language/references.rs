//! References whose referent is known only when the kernel runs.

use super::{digest, sample};
use anykern::prelude::*;

#[device]
struct Cursor<'a> {
    rest: &'a [u32],
    taken: &'a mut u32,
}

#[device]
impl<'a> Cursor<'a> {
    fn pop(&mut self) -> Option<&'a u32> {
        let (first, rest) = self.rest.split_first()?;
        self.rest = rest;
        *self.taken += 1;
        Some(first)
    }
}

#[device]
fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
    if *a > *b { a } else { b }
}

#[device]
fn bump(values: &mut [u32; 7], total: &mut Option<u32>, at: usize) {
    values[at] += 1;
    *total = Some(total.unwrap_or(0) + values[0]);
}

cases! {
    fn a_reference_to_one_of_several(x) -> (u32, (u32, u32), [u32; 7]) {
        let (mut a, mut pair, mut array) = (x % 5, (x % 3, 2), sample(x));
        *larger(&mut a, &mut pair.1) += 10;
        let chosen = match x % 3 { 0 => &mut a, 1 => &mut pair.0, _ => &mut array[x as usize % 7] };
        *chosen *= 7;
        for target in [&mut a, &mut pair.1] {
            *target += 1;
        }
        (a, pair, array)
    }

    fn buffers_swapped_in_a_loop(x) -> ([u32; 7], [u32; 7]) {
        let (mut first, mut second) = (sample(x), [0; 7]);
        let (mut from, mut to) = (&mut first, &mut second);
        for _ in 0..x % 4 {
            for i in 0..7 {
                to[i] = from[i] + from[(i + 1) % 7];
            }
            (from, to) = (to, from);
        }
        from[0] = 77;
        (first, second)
    }

    fn a_slice_that_changes_its_array(x) -> u64 {
        let (a, mut hash) = (sample(x), 0);
        let mut part: &[u32] = &a;
        for round in 0..x % 5 {
            hash ^= digest(part.iter().copied()).rotate_left(round);
            part = if part[0] % 2 == 0 { &part[1..] } else { &[9, 8, 7, 6, 5, 4] };
        }
        hash
    }

    fn a_closure_keeps_the_referent_that_it_borrowed(x) -> (u32, u32) {
        let (a, b) = (sample(x), sample(x + 1));
        let mut current = &a[..];
        let first = || current[0];
        current = &b;
        let mut advance = || current = &current[1..];
        advance();
        (first(), current[0])
    }

    fn references_in_a_struct(x) -> (u32, u32) {
        let (a, mut taken) = (sample(x), 0);
        let (mut cursor, mut best) = (Cursor { rest: &a[x as usize % 7..], taken: &mut taken }, &0);
        while let Some(v) = cursor.pop() {
            best = best.max(v);
        }
        (*best, taken)
    }

    fn helpers_change_their_callers_variables(x) -> ([u32; 7], [u32; 7], Option<u32>) {
        let (mut a, mut rows, mut total) = (sample(x), [[1; 7]; 20], None);
        for i in 0..x as usize % 5 {
            bump(&mut a, &mut total, i);
            bump(&mut rows[i * 3], &mut total, 0);
        }
        let twice = &mut &mut a;
        bump(twice, &mut None, 6);
        (a, rows[3], total)
    }
}

#[test]
fn a_reference_to_an_argument_or_a_local() {
    #[kernel]
    fn choose(x: &u32, table: &[[u32; 2]]) -> (u32, Option<[u32; 2]>) {
        let local = [*x, 1];
        let row = table.get(*x as usize).unwrap_or(&local);
        (row[0] + row[1], table.get(*x as usize).copied())
    }
    assert_agrees!(choose, super::seeds(), &[[1, 2], [30, 40], [500, 600]]);
    assert_agrees!(choose, super::seeds(), &[]);
}
