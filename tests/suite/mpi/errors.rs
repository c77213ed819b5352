//! No error on one rank leaves the others waiting.

use anykern::Error;
use anykern::mpi::{Cluster, Halo};
use anykern::prelude::*;
use mpi::topology::SimpleCommunicator;

#[kernel]
fn divide(by: u32, x: &mut u32) {
    *x /= by;
}

#[track_caller]
fn assert_says<T>(outcome: anykern::Result<T>, parts: &[&str]) -> Error {
    let error = outcome.map(drop).unwrap_err();
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "no {parts:?} in: {error}");
    error
}

pub(super) fn reach_every_rank(cluster: &Cluster) {
    let (device, last, halo) = (cluster.device(), cluster.ranks() - 1, Halo::new(1));
    let is_last = cluster.rank() == last;
    let blames_last = |error: &Error| matches!(error, Error::Rank { rank, .. } if *rank == last);

    let mut slab = device.full([3, 2], 6u32).unwrap();
    divide::run(if is_last { 0 } else { 2 }, &mut slab).unwrap();
    let reads = [
        cluster.exchange(&mut slab, halo),
        cluster.sum(&slab).map(drop),
        cluster.min(&slab.slice(..0).unwrap()).map(drop),
        cluster.gather(&slab).map(drop),
        cluster.agree(slab.to_vec()).map(drop),
    ];
    for read in reads {
        let error = assert_says(read, &["`divide`", "errors.rs:10"]);
        assert!(if is_last { matches!(error, Error::Fault { .. }) } else { blames_last(&error) });
    }

    let zeros = |usual, odd| device.zeros::<u32, 2>(if is_last { odd } else { usual }).unwrap();
    let thin = assert_says(cluster.exchange(&mut zeros([3, 2], [1, 2]), halo), &["[1, 2]"]);
    assert_eq!(blames_last(&thin), !is_last);
    assert_says(cluster.exchange(&mut [0u32; 3], Halo::new(usize::MAX)), &["two halos"]);
    if last != 0 {
        let other_halo = if is_last { Halo::periodic(1) } else { halo };
        let differences = [
            (cluster.exchange(&mut zeros([3, 2], [3, 5]), halo), "shape [5]"),
            (cluster.exchange(&mut [0u32; 3], other_halo), "periodic: true"),
            (
                if is_last {
                    cluster.sum(&[1i32]).map(drop)
                } else {
                    cluster.sum(&[1u32]).map(drop)
                },
                "`i32`",
            ),
            (if is_last { cluster.agree(Ok(0)) } else { cluster.max(&[1u32]) }.map(drop), "`max`"),
        ];
        for (outcome, part) in differences {
            let error = assert_says(outcome, &[&format!("rank {last} calls"), part]);
            assert!(matches!(error, Error::Shape { .. }));
        }
    }
    assert_eq!(cluster.max(&[cluster.rank() as u32]), Ok(last as u32));
}

#[test]
fn a_rank_that_leaves_early_is_an_error_on_the_others() {
    super::launch(2, || {
        let (first, second) = (Cluster::world().unwrap(), Cluster::world().unwrap());
        let elsewhere = std::thread::spawn(|| Cluster::world().map(drop)).join().unwrap();
        assert_says(elsewhere, &["another thread"]);
        // Rank 1 leaves `second` while rank 0 waits in `first`.
        if first.rank() == 0 {
            assert_says(first.exchange(&mut [0; 3], Halo::periodic(1)), &["rank 1", "dropped"]);
            assert_says(first.sum(&[1]), &["rank 1", "dropped"]);
            assert_says(second.agree(Ok(())), &["rank 1", "dropped"]);
        }
        drop((second, first));
        assert_says(Cluster::world(), &["MPI has ended"]);
    });
}

#[test]
fn an_application_may_start_and_end_mpi_itself() {
    super::launch(2, || {
        let universe = mpi::initialize().unwrap();
        assert_eq!(Cluster::new(&universe.world()).unwrap().agree(Ok(5)), Ok(5));
        let alone = Cluster::new(&SimpleCommunicator::self_comm()).unwrap();
        assert_eq!((alone.rank(), alone.ranks(), alone.share(7)), (0, 1, 0..7));
        drop(universe);
        assert_says(alone.agree(Ok(())), &["MPI has ended"]);
    });
}
