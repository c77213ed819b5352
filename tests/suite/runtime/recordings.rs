//! Sequences that are recorded once and replayed.

use super::assert_fails;
use super::kernels::{axpy, divide, load};
use crate::devices;
use anykern::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Its first argument is too large for parameters, and the others are too many.
#[kernel]
fn weigh(table: [u32; 300], a: [u32; 15], b: [u32; 15], c: [u32; 15], y: &mut u32) {
    *y += table[*y as usize % 300];
    for n in 0..15 {
        *y += a[n] + b[n] + c[n];
    }
}

fn buffers<const N: usize>(device: &Device, values: [u32; N]) -> [Buffer<u32>; N] {
    values.map(|value| device.full([4], value).unwrap())
}

#[test]
fn a_replay_does_what_the_work_did_on_what_the_buffers_hold_now() {
    for device in devices() {
        let [mut a, mut b] = buffers(&device, [1, 0]);
        let two_steps = device.record(|| {
            for _ in 0..2 {
                axpy::run(1, &a, &mut b)?;
                std::mem::swap(&mut a, &mut b);
            }
            Ok(())
        });
        let two_steps = two_steps.unwrap();
        assert_eq!(a.to_vec(), Ok(vec![2; 4]), "{device}");
        (0..4).for_each(|_| two_steps.replay().unwrap());
        assert_eq!([a.to_vec(), b.to_vec()], [89, 55].map(|n| Ok(vec![n; 4])), "{device}");

        a.copy_from(&[1, 2, 3, 4]).unwrap();
        b.copy_from(&[0; 4]).unwrap();
        // The recording keeps its memory from the next buffer of that size.
        drop(b);
        let [bystander] = buffers(&device, [7]);
        two_steps.replay().unwrap();
        drop(two_steps);
        assert_eq!([a.to_vec(), bystander.to_vec()], [Ok(vec![2, 4, 6, 8]), Ok(vec![7; 4])]);
    }
}

#[test]
fn copies_new_buffers_slices_and_values_are_replayed() {
    for device in devices() {
        let [mut total, mut weighed] = buffers(&device, [0, 0]);
        let mut host = vec![1, 2, 3, 4];
        let recording = device.record(|| {
            for start in [0, 100, 1000] {
                let mut sum = device.full([4], start)?;
                axpy::run(1, &device.upload(&host)?, &mut sum)?;
                axpy::run(1, &sum.slice(1..3)?, &mut total.slice_mut(2..)?)?;
                axpy::run(1, &sum.slice(..0)?, &mut total.slice_mut(..0)?)?;
            }
            weighed.copy_from(&total)?;
            weighed.slice_mut(..1)?.copy_from(&[9])?;
            weigh::run([2; 300], [1; 15], [2; 15], [3; 15], &mut weighed)
        });
        host.fill(0);
        weighed.copy_from(&host).unwrap();
        recording.unwrap().replay().unwrap();
        assert_eq!(total.to_vec(), Ok(vec![0, 0, 2212, 2218]), "{device}");
        assert_eq!(weighed.to_vec(), Ok(vec![101, 92, 2304, 2310]), "{device}");
    }
}

#[test]
fn each_replay_reports_its_own_fault_to_the_data_that_it_spoilt() {
    for device in devices() {
        let [mut by, ones, mut later, mut apart] = buffers(&device, [1, 1, 0, 0]);
        let recording = device.record(|| {
            let mut quotients = device.full([4], 6)?;
            divide::run(&by, &mut quotients)?;
            later.copy_from(&quotients)?;
            axpy::run(1, &ones, &mut apart)?;
            divide::run(&ones, &mut apart)
        });
        let recording = recording.unwrap();
        let results = [[1, 0, 1, 1], [1, 2, 3, 6], [1, 1, 1, 0]].map(|divisors| {
            by.copy_from(&divisors).unwrap();
            recording.replay().unwrap();
            device.upload(&later).unwrap()
        });
        assert_fails!(results[2].to_vec(), Fault, "`divide`", "thread 3");
        assert_eq!(results[1].to_vec(), Ok(vec![6, 3, 2, 1]), "{device}");
        assert_eq!(apart.to_vec(), Ok(vec![4; 4]), "{device}");
        assert_fails!(device.sync(), Fault, "thread 1");

        by.copy_from(&[2; 4]).unwrap();
        recording.replay().unwrap();
        assert_eq!((later.to_vec(), device.sync()), (Ok(vec![3; 4]), Ok(())), "{device}");
    }
}

#[test]
fn what_a_replay_could_not_repeat_is_refused_and_does_nothing() {
    for device in devices() {
        let other = Device::open(if device.backend() == "check" { "cpu" } else { "check" });
        let elsewhere = other.ok().map(|other| buffers(&other, [1, 1]));
        let [x, mut y] = buffers(&device, [1, 0]);
        let recording = device.record(|| {
            assert_fails!(x.to_vec(), Unrecordable, "a copy to the host");
            assert_fails!(load::sum(&x), Unrecordable, "`load`");
            assert_fails!(axpy::run(1, &[1; 4], &mut y), Unrecordable, "`axpy`", "buffers alone");
            if let Some([a, mut b]) = elsewhere {
                assert_fails!(axpy::run(1, &a, &mut b), Unrecordable, a.device().id());
                assert_fails!(y.copy_from(&a), Unrecordable);
                assert_fails!(a.device().upload(&[1]), Unrecordable);
            }
            axpy::run(1, &x, &mut y)
        });
        recording.unwrap().replay().unwrap();
        assert_eq!(y.to_vec(), Ok(vec![2; 4]), "{device}");

        assert_fails!(device.record(|| x.to_vec().map(drop)), Unrecordable);
        let panicking =
            AssertUnwindSafe(|| device.record(|| std::panic::resume_unwind(Box::new(()))));
        assert!(catch_unwind(panicking).is_err());
        assert_eq!(x.to_vec(), Ok(vec![1; 4]), "the recording has ended");
        device.record(|| Ok(())).unwrap().replay().unwrap();
    }
}

#[test]
fn recordings_nest_and_leave_other_threads_alone() {
    for device in devices() {
        let [x, mut y, mut theirs] = buffers(&device, [1, 0, 0]);
        let outer = device.record(|| {
            let inner = device.record(|| axpy::run(1, &x, &mut y))?;
            let meanwhile = || axpy::run(5, &x, &mut theirs).and_then(|()| load::sum(&theirs));
            assert_eq!(std::thread::scope(|scope| scope.spawn(meanwhile).join().unwrap()), Ok(20));
            inner.replay()
        });
        let outer = outer.unwrap();
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    (0..10).for_each(|_| outer.replay().and(y.to_vec()).map(drop).unwrap())
                });
            }
        });
        assert_eq!([y.to_vec(), theirs.to_vec()], [62, 5].map(|n| Ok(vec![n; 4])), "{device}");
    }
}

#[test]
fn the_device_check_inspects_each_replay() {
    let device = Device::open("check").unwrap();
    let [mut x, mut y] = buffers(&device, [1, 0]);
    let recording = device.record(|| axpy::run(2, &x, &mut y)).unwrap();
    x.copy_from(&[0, 0, u32::MAX, 0]).unwrap();
    assert_fails!(recording.replay(), Fault, "overflow", "thread 2");
}

#[test]
fn calls_of_the_library_are_recorded_on_buffers_and_refused_on_host_arrays() {
    for device in devices() {
        let mut host = [num_complex::Complex::new(1f32, 0.0); 16];
        let mut z = device.upload(&host).unwrap();
        let recording = device.record(|| {
            assert_fails!(anykern::fft::forward(&mut host), Unrecordable, "host array");
            anykern::fft::forward(&mut z)
        });
        // Two transforms reverse an array, and scale it by its length.
        recording.unwrap().replay().unwrap();
        assert_eq!(z.to_vec().unwrap(), host.map(|z| z * 16.0), "{device}");
    }
}
