//! Sums and extremes over ranks, against those of the whole array.

use anykern::mpi::Cluster;
use anykern::{Device, Error, algo, random};
use std::ops::Range;

/// This rank's part, where the first three cuts of four parts are given.
fn part_of(cluster: &Cluster, [a, b, c]: [usize; 3], len: usize) -> Range<usize> {
    let cut = |rank: usize| if rank == cluster.ranks() { len } else { [0, a, b, c][rank].min(len) };
    cut(cluster.rank())..cut(cluster.rank() + 1)
}

fn draw(n: usize) -> usize {
    random::philox4x32([n as u32, 0, 0, 0], [7, 7])[0] as usize
}

/// Nearly any change in the order of these changes their sum.
fn term(n: usize) -> (f64, f32, i8) {
    let (sign, size) = (draw(n) as i32, f64::from(1 << (draw(n) % 30)));
    (f64::from(sign) / 3.0 * size, sign as f32 / 7.0, sign as i8)
}

pub(super) fn have_the_bits_of_one_device(cluster: &Cluster) {
    // The interpreter is slow, so it only takes part where the arrays are short.
    let is_slow = cluster.max(&[u32::from(cluster.device().backend() == "check")]) == Ok(1);
    let longest = if is_slow { 13_000 } else { 50_000 };
    let terms = Vec::from_iter((0..longest).map(term));
    let whole = cluster.device().upload(&terms).unwrap();
    let chosen = [
        ([0; 3], 0),
        ([0, 1, 1], 3),
        ([4095, 4096, 4097], 4098),
        ([100, 100, 200], 8192),
        ([4096, 8192, 8192], 8192),
        ([1, 4000, 12_289], longest),
    ];
    let random = (0..if is_slow { 0 } else { 12 }).map(|seed| {
        let len = 1 + draw(4 * seed) % longest;
        let mut cuts = [1, 2, 3].map(|nth| draw(4 * seed + nth) % len);
        cuts.sort();
        (cuts, len)
    });
    for (cuts, len) in chosen.into_iter().chain(random) {
        let found = cluster.sum(&whole.slice(part_of(cluster, cuts, len)).unwrap()).unwrap();
        let expected = in_order(&terms[..len]);
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{cluster:?}, {cuts:?}, {len}");
    }
    let (own, zeros) = (cluster.share(5000), [(-0.0f64, -0.0f32, 0i8); 5000]);
    assert_eq!(format!("{:?}", cluster.sum(&zeros[own.clone()])), "Ok((-0.0, -0.0, 0))");
    assert_eq!(cluster.sum(&terms[own]), algo::sum(&terms[..5000]));
}

/// The order that `algo::sum` promises, in plain Rust.
fn in_order(terms: &[(f64, f32, i8)]) -> (f64, f32, i8) {
    type Term = (f64, f32, i8);
    let add = |a: Term, b: Term| (a.0 + b.0, a.1 + b.1, a.2.wrapping_add(b.2));
    let lane = |block: &[Term], lane: usize| {
        block.iter().copied().skip(lane).step_by(128).fold((-0.0, -0.0, 0), add)
    };
    let lanes = terms.chunks(4096).flat_map(|block| (0..128).map(move |n| lane(block, n)));
    let mut level = Vec::from_iter(lanes);
    while level.len() > 1 {
        level = level.chunks(2).filter_map(|pair| pair.iter().copied().reduce(add)).collect();
    }
    level.pop().unwrap_or_default()
}

pub(super) fn extremes_and_gathering_pass_over_empty_parts(cluster: &Cluster) {
    let whole = [7u32, 9, 3, 8];
    let part = Device::best().unwrap().upload(&whole[part_of(cluster, [0, 3, 3], 4)]).unwrap();
    assert_eq!((cluster.min(&part), cluster.max(&part)), (Ok(3), Ok(9)));
    assert!(matches!(cluster.max(&whole[..0]), Err(Error::Empty { .. })));
    assert_eq!(cluster.gather(&part), Ok((cluster.rank() == 0).then(|| whole.to_vec())));

    let shares = cluster.gather(&Vec::from_iter(cluster.share(10).map(Some))).unwrap();
    assert!(shares.is_none_or(|shares| shares.into_iter().eq((0..10).map(Some))));
}
