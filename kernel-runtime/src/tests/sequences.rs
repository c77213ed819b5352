//! Recordings on a device that queues many commands as one.

use super::kernels::{add, divide, triple};
use super::stand_in;
use crate::Error;
use anykern_core::backend::Capabilities;
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn a_replay_is_one_command_and_its_faults_need_no_wait() {
    let (device, panel) = stand_in::device(Capabilities::ALL);
    let [mut by, ones, mut y, mut apart] = [(); 4].map(|()| device.upload(&[1u32; 2]).unwrap());
    let recording = device.record(|| {
        y.copy_from(&[6, 6])?;
        divide::run(&ones, &mut apart)?;
        divide::run(&by, &mut y)?;
        add::run(&ones, &mut y)
    });
    let recording = recording.unwrap();
    let results = [[0, 1], [2, 3], [1, 0]].map(|divisors| {
        by.copy_from(&divisors).unwrap();
        recording.replay().unwrap();
        device.upload(&y).unwrap()
    });
    assert_eq!((panel.sequences.load(Relaxed), panel.waits.load(Relaxed)), (3, 0));
    assert!(matches!(results[0].to_vec(), Err(Error::Fault { thread: 0, .. })));
    assert!(matches!(results[2].to_vec(), Err(Error::Fault { thread: 1, .. })));
    assert_eq!([results[1].to_vec(), apart.to_vec()], [Ok(vec![4, 3]), Ok(vec![1, 1])]);

    // `y` is now known to be spoilt, until the replay overwrites it.
    by.copy_from(&[6, 1]).unwrap();
    recording.replay().unwrap();
    assert_eq!((y.to_vec(), device.sync()), (Ok(vec![2, 7]), Ok(())));
}

#[test]
fn a_recording_may_have_more_launches_that_can_fault_than_a_round() {
    let (device, panel) = stand_in::device(Capabilities::ALL);
    let [mut last, ones, mut y] = [(); 3].map(|()| device.upload(&[1u32]).unwrap());
    let one = divide::on(&device).group(1);
    let recording = device.record(|| {
        (0..600).try_for_each(|_| one.run(&ones, &mut y))?;
        one.run(&last, &mut y)
    });
    last.copy_from(&[0]).unwrap();
    recording.unwrap().replay().unwrap();
    assert_eq!(panel.sequences.load(Relaxed), 2);
    assert!(matches!(y.to_vec(), Err(Error::Fault { .. })));
}

#[test]
fn a_recording_reuses_the_buffers_that_it_drops_and_frees_them_with_itself() {
    let (device, panel) = stand_in::device(Capabilities::ALL);
    let mut y = device.zeros::<u32, 1>(1).unwrap();
    let before = panel.allocations.load(Relaxed);
    let mut work = || (0..20).try_for_each(|_| add::run(&device.zeros::<u32, 1>(1)?, &mut y));
    (0..3).for_each(|_| device.record(&mut work).unwrap().replay().unwrap());
    assert_eq!(panel.allocations.load(Relaxed), before + 1);
}

#[test]
fn launches_that_a_watchdog_would_mind_are_still_paced() {
    let (device, panel) = stand_in::device(Capabilities::ALL);
    panel.micros_per_group.store(1000, Relaxed);
    let mut y = device.full([600 * 128], 1).unwrap();
    let recording = device.record(|| y.copy_from(&vec![2; 600 * 128]).and(triple::run(1, &mut y)));
    recording.unwrap().replay().unwrap();
    assert!(panel.sequences.load(Relaxed) == 0 && panel.most_groups.load(Relaxed) <= 300);
    assert_eq!(y.to_vec().unwrap(), vec![6; 600 * 128]);
}
