//! What would panic in Rust is an error, which travels with the data.

use super::assert_fails;
use super::kernels::{axpy, divide, exercise, load};
use crate::devices;
use anykern::Error;
use anykern::prelude::*;

const LOOK_UP_LINE: u32 = line!() + 3;
#[device]
fn look_up(table: &[u32], at: u32) -> u32 {
    table[at as usize]
}

#[kernel]
fn gather(table: &[u32], at: &u32, y: &mut u32) {
    *y = look_up(table, *at);
}

#[kernel]
fn gathered(table: &[u32], at: &u32) -> u32 {
    look_up(table, *at)
}

#[test]
fn an_error_names_the_kernel_the_line_the_thread_and_the_values() {
    let mut at = vec![1; 5000];
    at[4321] = 77;
    for device in devices() {
        let error = gather::on(&device).run(&[5; 3], &at, &mut vec![0; 5000]).unwrap_err();
        let (place, cause) =
            (format!("{}:{LOOK_UP_LINE}", file!()), "the len is 3 but the index is 77");
        let text = format!("failed at {place} in thread 4321: index out of bounds: {cause}");
        assert_eq!(error.to_string(), format!("kernel `gather` {text}"), "{device}");
        assert!(matches!(error, Error::Fault { line: LOOK_UP_LINE, thread: 4321, .. }));

        let on = gathered::on(&device);
        assert_fails!(on.sum(&[5; 3], &at), Fault, "`gathered`", text);
        assert_fails!(on.max(&[5; 3], &at), Fault, text);
        assert_fails!(on.collect(&[5; 3], &at), Fault, text);
        assert_fails!(divide::on(&device).run(&[1, 0], &mut [1, 1]), Fault, "thread 1", "by zero");
        exercise(&device);
    }
}

#[test]
fn when_all_threads_fail_the_values_are_those_of_the_thread_that_is_named() {
    let at: Vec<u32> = (1000..21_000).collect();
    for device in devices() {
        let error = gathered::on(&device).collect(&[], &at).unwrap_err();
        let Error::Fault { thread, message, .. } = error else { panic!("{error}") };
        assert!(message.ends_with(&format!("the index is {}", thread + 1000)), "{device}");
    }
}

#[kernel]
fn scatter(at: &usize, y: &mut [u32]) {
    y[*at] = 9;
}

#[test]
fn nothing_outside_the_arrays_is_touched() {
    for device in devices() {
        for outside in [4, 5, 1 << 30, 1 << 32, 1 << 62, usize::MAX] {
            let (at, mut y) = (device.upload(&[outside]).unwrap(), [7; 12]);
            assert_fails!(scatter::run(&at, &mut y[4..8]), Fault, format!("index is {outside}"));
            assert_eq!((y, at.to_vec().unwrap()), ([7; 12], vec![outside]), "{device}");
        }
    }
}

/// A buffer that a queued launch has spoilt.
fn spoilt(device: &Device) -> Buffer<u32> {
    let mut y = device.full([4], 8).unwrap();
    divide::run(&device.upload(&[1, 2, 0, 4]).unwrap(), &mut y).expect("it is only queued");
    y
}

#[test]
fn an_error_travels_with_the_data_until_that_is_overwritten() {
    for device in devices() {
        let [ones, mut computed, mut copied, mut other] =
            [1; 4].map(|n| device.full([4], n).unwrap());
        let mut y = spoilt(&device);
        axpy::run(1, &y, &mut computed).unwrap();
        copied.copy_from(&computed).unwrap();
        axpy::run(1, &ones, &mut other).unwrap();
        assert_eq!(other.to_vec().unwrap(), [2; 4], "{device}");

        let error = y.to_vec().unwrap_err();
        assert!(matches!(error, Error::Fault { thread: 2, .. }), "{device}: {error}");
        let reads = [
            y.to_vec().map(drop),
            y.slice(..1).unwrap().copy_to(&mut [0]),
            copied.to_vec().map(drop),
            load::sum(&computed).map(drop),
            axpy::run(1, &computed, &mut [0; 4]),
            Device::open("check").unwrap().upload(&y).and_then(|copy| copy.to_vec()).map(drop),
        ];
        assert!(reads.iter().all(|read| read.as_ref() == Err(&error)), "{device}: {reads:?}");

        y.slice_mut(..2).unwrap().copy_from(&[3, 3]).unwrap();
        assert_eq!(y.to_vec(), Err(error.clone()), "half of it is still spoilt");
        y.copy_from(&[3; 4]).unwrap();
        copied.copy_from(&ones).unwrap();
        assert_eq!((y.to_vec(), copied.to_vec()), (Ok(vec![3; 4]), Ok(vec![1; 4])), "{device}");
        assert_eq!((computed.to_vec(), device.sync()), (Err(error), Ok(())), "{device}");
    }
}

#[test]
fn the_first_cause_outlasts_many_later_launches() {
    for device in devices() {
        let [ones, zeros, mut good] = [1, 0, 5].map(|n| device.full([4], n).unwrap());
        let (mut y, mut at) = (spoilt(&device), device.full([4], 100).unwrap());
        axpy::run(1, &y, &mut at).unwrap();
        gather::run(&zeros, &at, &mut y).unwrap();
        (0..1100).for_each(|_| divide::run(&ones, &mut good).unwrap());
        assert_fails!(y.to_vec(), Fault, "`divide`", "thread 2");
        assert_eq!((good.to_vec(), device.sync()), (Ok(vec![5; 4]), Ok(())), "{device}");
    }
}

#[test]
fn sync_reports_once_an_error_that_nobody_read() {
    for device in devices() {
        drop(spoilt(&device));
        assert_eq!(device.full([4], 8u32).unwrap().to_vec().unwrap(), [8; 4], "it is reused");
        assert_fails!(device.sync(), Fault, "`divide`");
        assert_eq!(device.sync(), Ok(()));

        let kept = spoilt(&device);
        assert_fails!(device.sync(), Fault, "`divide`");
        assert_fails!(kept.to_vec(), Fault, "`divide`");
    }
}

#[test]
fn other_host_threads_notice_nothing() {
    for device in devices() {
        let y = spoilt(&device);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                exercise(&device);
                assert_eq!(device.sync(), Ok(()), "{device}");
            });
        });
        assert_fails!(device.sync(), Fault, "`divide`");
        std::thread::spawn(move || assert_fails!(y.to_vec(), Fault, "`divide`")).join().unwrap();
    }
}
