//! The feature `mpi`. Each test starts itself again under `mpirun`.

mod errors;
mod halos;
mod sums;

use crate::runtime::child::{Child, is_child};
use anykern::mpi::Cluster;
use anykern::prelude::*;
use std::process::Command;

/// Runs `part` on so many ranks. They go round the devices under test, from the last to the first.
fn launch(ranks: usize, part: impl FnOnce()) {
    if is_child(|_| part()) {
        return;
    }
    let devices = Vec::from_iter(crate::devices().iter().rev().map(Device::id));
    let choose =
        r#"ids=($IDS); ANYKERN_DEVICE=${ids[OMPI_COMM_WORLD_RANK % ${#ids[@]}]} exec "$@""#;
    let mut command = Command::new("bash");
    command.args(["-c", include_str!("../../../scripts/mpirun-here"), "mpirun-here"]);
    command.args(["-n", &ranks.to_string(), "bash", "-c", choose, "rank"]);
    command.arg(std::env::current_exe().unwrap());
    Child::through(command, "").env("IDS", devices.join(" ")).run();
}

/// Runs `part` on a cluster of four ranks, and then on those of three, two and one among them.
fn on_clusters(part: impl Fn(&Cluster)) {
    use mpi::topology::{Color, Communicator, SimpleCommunicator};
    launch(4, || {
        let world = Cluster::world().unwrap();
        assert_eq!((world.ranks(), Device::best().as_ref()), (4, Ok(world.device())));
        assert_eq!(Ok(world.device().id()), std::env::var("ANYKERN_DEVICE"));
        part(&world);
        for cut in [3, 2] {
            let colour = Color::with_value((world.rank() < cut).into());
            part(
                &Cluster::new(&SimpleCommunicator::world().split_by_color(colour).unwrap())
                    .unwrap(),
            );
        }
    });
}

#[test]
fn halos_sums_and_errors_on_one_to_four_ranks() {
    on_clusters(|cluster| {
        halos::hold_the_rows_of_the_whole_array(cluster);
        halos::may_be_longer_than_a_message(cluster);
        sums::have_the_bits_of_one_device(cluster);
        sums::extremes_and_gathering_pass_over_empty_parts(cluster);
        errors::reach_every_rank(cluster);
    });
}
