//! Copies from one device to another.

use super::kernels::{axpy, divide};
use super::{assert_fails, is_gpu};
use crate::devices;
use anykern::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Event {
    Quiet,
    Hit { wire: u8, energy: f64, late: bool },
}

fn pairs() -> Vec<(Device, Device)> {
    let to_all = |from: Device| devices().into_iter().map(move |to| (from.clone(), to));
    devices().into_iter().flat_map(to_all).collect()
}

#[test]
fn rows_of_any_type_go_between_any_two_devices() {
    let hit = |n: u8| Event::Hit { wire: n, energy: f64::from(n) / 3.0, late: n > 5 };
    let events = Vec::from_iter((0..12).map(hit));
    for (from, to) in pairs() {
        let source = from.upload(&events).unwrap().reshape([4, 3]).unwrap();
        assert_eq!(to.upload(&source).unwrap().to_vec().unwrap(), events, "{from} to {to}");

        let mut target = to.full([3, 3], Event::Quiet).unwrap();
        source.slice(2..).unwrap().copy_to(&mut target.slice_mut(1..).unwrap()).unwrap();
        target.slice_mut(..0).unwrap().copy_from(&source.slice(4..).unwrap()).unwrap();
        assert_fails!(target.copy_from(&source), Shape, "[4, 3]", "[3, 3]");
        let expected = [&[Event::Quiet; 3], &events[6..]].concat();
        assert_eq!(target.to_vec().unwrap(), expected, "{from} to {to}");
    }
}

#[test]
fn long_copies_may_start_and_end_inside_a_word() {
    let pattern = Vec::from_iter(0..251u8);
    for (from, to) in pairs() {
        let bytes = pattern.repeat(if is_gpu(&from) || is_gpu(&to) { 160_001 } else { 17_001 });
        let (source, len) = (from.upload(&bytes).unwrap(), bytes.len());
        let mut target = to.zeros::<u8, 1>(len).unwrap();
        target.slice_mut(1..len - 2).unwrap().copy_from(&source.slice(3..).unwrap()).unwrap();
        assert!(
            target.to_vec().unwrap() == [&[0], &bytes[3..], &[0; 2]].concat(),
            "{from} to {to}"
        );
    }
}

#[test]
fn an_error_crosses_with_the_data() {
    for (from, to) in pairs().into_iter().filter(|(from, to)| from != to) {
        let (mut source, mut target) = (from.full(2, 8).unwrap(), to.full(2, 1).unwrap());
        divide::run(&from.upload(&[1, 0]).unwrap(), &mut source).expect("it is only queued");
        assert_fails!(target.copy_from(&source), Fault, "`divide`", "thread 1");
        assert_fails!(target.to_vec(), Fault, "`divide`", "thread 1");

        source.copy_from(&[5, 6]).unwrap();
        source.copy_to(&mut target).unwrap();
        assert_eq!((target.to_vec(), from.sync(), to.sync()), (Ok(vec![5, 6]), Ok(()), Ok(())));
    }
}

#[test]
fn threads_copy_in_all_directions_at_once() {
    let len = if devices().iter().any(is_gpu) { 5 << 20 } else { 100 };
    let bounce = |(here, there): (Device, Device)| {
        let [ones, mut near] = [1, 0].map(|n| here.full(len, n).unwrap());
        let mut far = there.zeros::<u32, 1>(len).unwrap();
        for _ in 0..5 {
            axpy::run(1, &ones, &mut near).unwrap();
            far.copy_from(&near).unwrap();
            axpy::run(1, &ones, &mut near).unwrap();
            near.copy_from(&far).unwrap();
        }
        assert!(near.to_vec().unwrap() == vec![5; len], "{here} and {there}");
    };
    std::thread::scope(|scope| {
        for pair in pairs() {
            scope.spawn(move || bounce(pair));
        }
    });
}
