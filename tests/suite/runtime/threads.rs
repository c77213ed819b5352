//! Many host threads, several devices, and the end of the process.

use super::assert_fails;
use super::child::{self, Child, is_child};
use super::kernels::{axpy, divide, exercise, load, stir};
use crate::devices;
use anykern::prelude::*;
use rayon::prelude::*;
use std::cell::OnceCell;
use std::sync::{Barrier, OnceLock};
use std::thread;

#[test]
fn sixteen_threads_share_a_device_from_its_first_use() {
    if is_child(|id| {
        let (start, shared) = (Barrier::new(16), OnceLock::new());
        let work = |n: u32| {
            start.wait();
            let device = Device::open(id).unwrap();
            let x = shared.get_or_init(|| device.upload(&Vec::from_iter(1..=500)).unwrap());
            let zeros = device.zeros::<u32, 1>(500).unwrap();
            for round in 0..12 {
                let mut y = device.zeros::<u32, 1>(500).unwrap();
                axpy::run(n, x, &mut y).unwrap();
                if (n + round).is_multiple_of(4) {
                    divide::run(&zeros, &mut y).unwrap();
                    assert_fails!(load::sum(&y), Fault, "by zero");
                } else {
                    divide::run(x, &mut y).unwrap();
                    assert_eq!(load::sum(&y), Ok(500 * n));
                }
                assert_eq!(device.sync(), Ok(()));
            }
        };
        thread::scope(|scope| (0..16).for_each(|n| drop(scope.spawn(move || work(n)))));
    }) {
        return;
    }
    devices().iter().for_each(|device| drop(Child::new(&device.id()).run()));
}

#[test]
fn launches_work_inside_rayon() {
    for device in devices() {
        let launch_all = || {
            (0..24u32).into_par_iter().for_each(|n| {
                let mut y = vec![n; 9000];
                divide::on(&device).run(&vec![1; 9000], &mut y).unwrap();
                assert_eq!(load::on(&device).sum(&y), Ok(9000 * n), "{device}");
            });
        };
        launch_all();
        rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(launch_all);
    }
}

#[kernel]
fn first_used_on_a_small_stack(x: &mut f64) {
    *x = (*x + 3.0).sqrt();
}

#[test]
fn a_buffer_passes_through_threads_that_end_at_once() {
    for device in devices() {
        let mut x = device.full([10], 1.0).unwrap();
        for _ in 0..20 {
            let step = move || first_used_on_a_small_stack::run(&mut x).map(|()| x);
            let small = thread::Builder::new().stack_size(256 << 10);
            x = small.spawn(step).unwrap().join().unwrap().unwrap();
        }
        let expected = (0..20).fold(1.0f64, |x, _| (x + 3.0).sqrt());
        assert_eq!(x.to_vec().unwrap(), [expected; 10], "{device}");
    }
}

#[test]
fn all_devices_work_at_once() {
    thread::scope(|scope| {
        for device in devices() {
            scope.spawn(move || (0..20).for_each(|_| exercise(&device)));
        }
    });
}

#[test]
fn a_buffer_may_be_dropped_while_its_work_is_queued() {
    let mut stirred = 1;
    stir(300, &mut stirred);
    for device in devices() {
        let mut total = device.zeros::<u32, 1>(256).unwrap();
        for _ in 0..8 {
            let mut x = device.full([256], 1).unwrap();
            stir::run(300, &mut x).unwrap();
            divide::run(&device.full([256], 64).unwrap(), &mut x).unwrap();
            axpy::run(1, &x, &mut total).unwrap();
        }
        assert_eq!(total.to_vec().unwrap(), [stirred / 64 * 8; 256], "{device}");
    }
}

#[test]
fn the_process_exits_cleanly_with_handles_alive_and_work_queued() {
    static KEPT: OnceLock<Buffer<u32>> = OnceLock::new();
    thread_local!(static LOCAL: OnceCell<Buffer<u32>> = const { OnceCell::new() });
    if is_child(|argument| {
        let (id, how) = argument.split_once(' ').unwrap();
        // It is made first, so that it is dropped after any thread-locals of the drivers.
        LOCAL.with(|local| {
            let device = Device::open(id).unwrap();
            let [mut x, mut y] = [1, 2].map(|n| device.full([512], n).unwrap());
            (0..4).for_each(|_| stir::run(200, &mut x).unwrap());
            divide::run(&x, &mut y).unwrap();
            KEPT.set(x).unwrap();
            local.set(y).unwrap();
        });
        if how == "exit" {
            child::exit();
        }
    }) {
        return;
    }
    for device in devices() {
        for how in ["return", "exit"] {
            // Without its cache, PoCL is still compiling when the process ends.
            let child = Child::new(&format!("{} {how}", device.id())).env("POCL_KERNEL_CACHE", "0");
            assert_eq!(child.run(), "", "{device}");
        }
    }
}
