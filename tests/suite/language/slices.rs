//! Arrays and slices: local, constant and those of a launch.

use super::{digest, sample};
use anykern::prelude::*;

const PRIMES: [u32; 10] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29];
const ROWS: &[&[u32]] = &[&[1], &[2, 3], &[4, 5, 6]];
static TABLE: [([i8; 2], Option<bool>); 3] =
    [([-1, 2], None), ([3, -4], Some(true)), ([5, 6], Some(false))];

#[device]
fn hash(values: &[u32]) -> u64 {
    digest(values.iter().copied())
}

#[device]
fn transposed<const R: usize, const C: usize>(m: [[u32; C]; R]) -> [[u32; R]; C] {
    std::array::from_fn(|c| m.map(|row| row[c]))
}

cases! {
    fn subslices(x) -> ([u64; 8], [Option<u32>; 5]) {
        let (a, n) = (sample(x), x as usize % 7);
        let (front, back) = a.split_at(n);
        let parts = [
            hash(&a[n..]), hash(&a[..n]), hash(&a[n / 2..=n]), hash(&a[..=n][n / 3..]), hash(&a[..]),
            hash(front) ^ hash(back), a.get(n..9 - n).map_or(1, hash), hash(a.as_slice()),
        ];
        let ends = [
            front.first().copied(), front.last().copied(), a.get(x as usize).copied(),
            front.split_first().map(|(v, rest)| v + rest.len() as u32),
            front.split_last().map(|(v, rest)| v + rest.is_empty() as u32),
        ];
        (parts, ends)
    }

    fn changes_in_place(x) -> [u32; 7] {
        let (mut a, n) = (sample(x), x as usize % 7);
        a.swap(0, n);
        a[1..].reverse();
        a.rotate_left(n);
        a[..5].rotate_right(n % 3);
        let (front, back) = a.as_mut_slice().split_at_mut(2);
        front.copy_from_slice(&back[3..]);
        std::mem::swap(&mut front[0], &mut back[n % 5]);
        back[n / 2..4].fill(x);
        *a.first_mut().unwrap() += 100;
        *a.last_mut().unwrap() *= 2;
        if let Some(v) = a.get_mut(x as usize) {
            *v += std::mem::replace(v, 1);
        }
        a
    }

    fn pieces(x) -> ([u64; 4], [u32; 7]) {
        let (mut a, n) = (sample(x), x as usize % 8 + 1);
        let weigh = |piece: &[u32]| hash(piece) as u32;
        let hashes = [
            digest(a.windows(n).map(weigh)), digest(a.chunks(n).map(weigh)),
            digest(a.chunks_exact(n).map(weigh)), digest(a.chunks(n).rev().map(weigh)),
        ];
        a.chunks_mut(n).for_each(|piece| piece.reverse());
        for piece in a.chunks_exact_mut(2) {
            piece[0] += piece[1];
        }
        (hashes, a)
    }

    fn constant_tables(x) -> (u64, bool, usize, usize, i8, Option<bool>) {
        let (n, (numbers, flag)) = (x as usize % 3, TABLE[x as usize % 3]);
        let searched = match PRIMES.binary_search(&x) { Ok(i) => i, Err(i) => 100 + i };
        let by_half = PRIMES.binary_search_by(|p| (p / 4).cmp(&x)).unwrap_or(50);
        (hash(ROWS[n]), PRIMES.contains(&x), searched + by_half, PRIMES.partition_point(|&p| p < x), numbers[n % 2], flag)
    }

    fn nested_and_long_arrays(x) -> ([[u32; 2]; 3], u64, bool) {
        let mut grid = [[x; 40]; 30];
        grid[x as usize % 30][x as usize % 40] = 1;
        let before = grid;
        grid[3] = grid[x as usize % 30].map(|v| v + 1);
        let none: [u32; 0] = [];
        (transposed([[x, 1, 2], [3, x, 5]]), hash(&grid[3]) ^ hash(&before[3]) ^ hash(&none), grid[4] == before[4] && grid != before)
    }
}

#[test]
fn arrays_inside_the_elements_of_an_argument() {
    #[kernel]
    fn pick(x: &u32, rows: &[(u8, [[u16; 3]; 2], f64)]) -> (u16, u16, f64) {
        let row = &rows[*x as usize % rows.len()];
        let copy = row.1;
        let tail: u16 =
            rows[1..].iter().map(|row| row.1[1][*x as usize % 3..].iter().sum::<u16>()).sum();
        (copy[*x as usize % 2][*x as usize % 3], tail, row.2 + f64::from(row.0))
    }
    let rows: Vec<_> =
        (0..5u16).map(|i| (i as u8, [[i, 10 * i, 7], [3, i * i, 100 + i]], f64::from(i))).collect();
    assert_agrees!(pick, super::seeds(), &rows);
}
