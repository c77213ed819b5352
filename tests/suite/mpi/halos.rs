//! The exchange of halos, against the whole array.

use anykern::mpi::{Cluster, Halo};
use anykern::prelude::*;

/// Slabs that are even, uneven, thinner than a halo, and empty.
const OWN_ROWS: [[usize; 4]; 5] = [[3; 4], [1, 5, 2, 4], [0, 2, 0, 1], [1, 0, 0, 0], [0; 4]];

pub(super) fn hold_the_rows_of_the_whole_array(cluster: &Cluster) {
    let cases = OWN_ROWS.iter().flat_map(|rows| [0, 2, 7].map(|width| (rows, width)));
    for ((rows, width), periodic) in cases.flat_map(|case| [(case, false), (case, true)]) {
        let sum = |ranks: usize| rows[..ranks].iter().sum::<usize>() as isize;
        let (own, total) = (sum(cluster.rank())..sum(cluster.rank() + 1), sum(cluster.ranks()));
        let numbers = own.start - width as isize..own.end + width as isize;
        // A row has 18 bytes, which are not whole words.
        let row = |number: Option<isize>| {
            [0, 1, 2].map(|column| (number.is_some(), [number.unwrap_or(-1) as i16, column]))
        };
        let before = numbers.clone().flat_map(|n| row(own.contains(&n).then_some(n)));
        let after = numbers.clone().flat_map(|n| match periodic {
            true => row(n.checked_rem_euclid(total)),
            false => row((0..total).contains(&n).then_some(n)),
        });
        let (mut host, expected) = (Vec::from_iter(before), Vec::from_iter(after));

        let (shape, device) = ([numbers.len(), 3], cluster.device());
        let halo = if periodic { Halo::periodic(width) } else { Halo::new(width) };
        let mut slab = device.upload(&host).unwrap().reshape(shape).unwrap();
        cluster.exchange(&mut slab, halo).unwrap();
        cluster.exchange(&mut ViewMut::new(&mut host, shape).unwrap(), halo).unwrap();
        assert_eq!(slab.to_vec().unwrap(), expected, "{cluster:?}, {rows:?}, {halo:?}");
        assert_eq!(host, expected, "{cluster:?}, {rows:?}, {halo:?}");
    }
}

pub(super) fn may_be_longer_than_a_message(cluster: &Cluster) {
    if cluster.ranks() <= 2 {
        exchange_rows_of(cluster, (16 << 20) + 1000);
    }
}

fn exchange_rows_of(cluster: &Cluster, bytes: usize) {
    let row_of =
        |rank: usize| Vec::from_iter((0..251u8).map(|n| n ^ rank as u8)).repeat(bytes / 251);
    let own = row_of(cluster.rank());
    let mut slab = cluster.device().zeros::<u8, 2>([3, own.len()]).unwrap();
    slab.slice_mut(1..2).unwrap().copy_from(&own).unwrap();
    cluster.exchange(&mut slab, Halo::periodic(1)).unwrap();
    let other = row_of((cluster.rank() + 1) % cluster.ranks());
    for (at, expected) in [&other, &own, &other].into_iter().enumerate() {
        assert!(slab.slice(at..=at).unwrap().to_vec().unwrap() == *expected, "{cluster:?}");
    }
}

#[test]
#[ignore = "it takes 30 GiB of memory"]
fn halos_may_have_more_than_2_gib() {
    super::launch(2, || exchange_rows_of(&Cluster::world().unwrap(), (2 << 30) + 1000));
}
