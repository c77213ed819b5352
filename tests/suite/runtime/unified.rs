//! Buffers that the host uses as slices.

use super::kernels::{axpy, divide, load, stir};
use super::{assert_fails, is_gpu};
use crate::devices;
use anykern::UnifiedBuffer;
use anykern::prelude::*;

#[kernel]
fn negate(x: &mut Option<bool>) {
    *x = Some(*x != Some(true));
}

fn unified(device: &Device, values: &[u32]) -> UnifiedBuffer<u32> {
    let mut buffer = device.unified(values.len()).unwrap();
    buffer.write().unwrap().copy_from_slice(values);
    buffer
}

#[test]
fn the_host_and_kernels_see_each_other_s_writes() {
    for device in devices() {
        let mut y = device.unified::<u32, 2>([2, 2]).unwrap().reshape(4).unwrap();
        assert_eq!(y.is_in_place(), !matches!(device.backend(), "check" | "wgpu"), "{device}");
        assert_eq!(*y.read().unwrap(), [0; 4], "{device}");
        let x = unified(&device, &[1, 2, 3, 4]);
        for round in 1..=3 {
            y.write().unwrap()[0] += 100;
            // Readers keep no kernel from reading.
            let (first, second) = (x.read().unwrap(), x.read().unwrap());
            axpy::run(1, &x, &mut y).unwrap();
            assert_eq!(*y.read().unwrap(), [101, 2, 3, 4].map(|n| n * round), "{device}");
            assert_eq!((first[3], second[0]), (4, 1));
        }
        y.write().unwrap().fill(1);
        assert_eq!((y.read().unwrap()[3], load::sum(&y)), (1, Ok(4)), "{device}");
        axpy::run(2, &x.slice(2..).unwrap(), &mut y.slice_mut(..2).unwrap()).unwrap();
        assert_eq!(*y.read().unwrap(), [7, 9, 1, 1], "{device}");
        y.copy_from(&x).unwrap();
        y.write().unwrap()[1] = 0;
        assert_eq!(y.to_vec(), Ok(vec![1, 0, 3, 4]), "{device}");
        assert!(unified(&device, &[]).read().unwrap().is_empty());
    }
}

#[test]
fn a_slice_waits_for_queued_work() {
    for device in devices() {
        let (len, steps) = if is_gpu(&device) { (4 << 20, 2000) } else { (64, 50) };
        let (mut x, mut total) = (unified(&device, &vec![1; len]), device.full([len], 0).unwrap());
        let mut expected = 1;
        stir(steps, &mut expected);
        stir::run(steps, &mut x).unwrap();
        assert!(x.read().unwrap().iter().all(|&x| x == expected), "{device}");

        // The same goes for work that only reads, if the slice is to be written.
        stir::run(steps, &mut total).unwrap();
        total.copy_from(&x).unwrap();
        x.write().unwrap().fill(0);
        assert!(total.to_vec().unwrap().iter().all(|&x| x == expected), "{device}");
    }
}

#[test]
fn the_library_takes_them() {
    for device in
        devices().iter().filter(|it| matches!(it.backend(), "check" | "cpu") || is_gpu(it))
    {
        let mut x = unified(device, &[3, 1, 2]);
        anykern::algo::exclusive_scan(&mut x).unwrap();
        assert_eq!(*x.read().unwrap(), [0, 3, 4], "{device}");
    }
}

#[test]
fn a_slice_reports_the_fault_that_spoilt_it() {
    for device in devices() {
        let (by, mut y) = (unified(&device, &[1, 0]), unified(&device, &[6, 6]));
        divide::run(&by, &mut y).unwrap();
        assert_fails!(y.read(), Fault, "thread 1");
        assert_fails!(y.write(), Fault, "thread 1");
        y.copy_from(&[1, 2]).unwrap();
        assert_eq!((&*y.read().unwrap(), device.sync()), (&[1, 2][..], Ok(())), "{device}");
    }
}

#[test]
fn types_with_invalid_bits_go_through_a_copy() {
    #[derive(Clone, Copy, DeviceType)]
    #[repr(align(4096))]
    struct Page(u8);

    for device in devices() {
        let mut x = device.unified::<Option<bool>, 1>(3).unwrap();
        assert!(!x.is_in_place());
        x.write().unwrap()[1..].copy_from_slice(&[Some(false), Some(true)]);
        negate::run(&mut x).unwrap();
        assert_eq!(*x.read().unwrap(), [Some(true), Some(true), Some(false)], "{device}");

        let pages = device.unified::<Page, 1>(2).unwrap();
        assert!(pages.read().is_ok_and(|it| it.as_ptr().is_aligned() && it[1].0 == 0), "{device}");
    }
}

#[test]
fn a_replay_is_refused_while_a_slice_is_in_its_way() {
    for device in devices() {
        let (mut x, mut y) = (unified(&device, &[1, 2]), unified(&device, &[0, 0]));
        let mut count = unified(&device, &[2]);
        let launch = axpy::on(&device).grid_from(&count, 2);
        let step = device.record(|| {
            assert_fails!(x.read(), Unrecordable, "unified");
            assert_fails!(device.unified::<u32, 1>(1), Unrecordable, "unified");
            launch.run(1, &x, &mut y)
        });
        let step = step.unwrap();

        let seen = y.read().unwrap();
        assert_fails!(step.replay(), Argument, "writes a unified buffer", "`read`");
        assert_fails!(step.repeat_while(&count, 1), Argument, "unified");
        assert_eq!(*seen, [1, 2], "{device}");
        drop(seen);
        let mut changed = count.write().unwrap();
        assert_fails!(step.replay(), Argument, "reads a unified buffer", "`write`");
        assert_fails!(launch.run(1, &x, &mut y), Argument, "`write`");
        changed[0] = 1;
        drop(changed);

        x.write().unwrap()[0] = 10;
        let _reader = x.read().unwrap();
        step.replay().unwrap();
        assert_eq!(step.repeat_while(&count, 3).unwrap().steps, 3);
        assert_eq!(*y.read().unwrap(), [41, 2], "{device}");
    }
}

#[test]
fn a_leaked_slice_loses_nothing() {
    for device in devices() {
        let (mut x, mut y) = (unified(&device, &[1]), unified(&device, &[0]));
        let step = device.record(|| axpy::run(1, &x, &mut y)).unwrap();
        let leak = |x: &mut UnifiedBuffer<u32>, value| {
            let mut slice = x.write().unwrap();
            slice[0] = value;
            std::mem::forget(slice);
        };
        leak(&mut x, 10);
        std::mem::forget(y.read());
        assert_fails!(step.replay(), Argument);
        axpy::run(1, &x, &mut y).unwrap();
        step.replay().unwrap();
        leak(&mut x, 100);
        drop(x);
        step.replay().unwrap();
        assert_eq!(*y.read().unwrap(), [121], "{device}");
    }
}

#[test]
fn a_slice_holds_still_while_another_thread_replays() {
    for device in devices() {
        let (x, mut y) = (device.full([64], 1).unwrap(), unified(&device, &[0; 64]));
        let step = device.record(|| axpy::run(1, &x, &mut y)).unwrap();
        let replays = std::thread::scope(|scope| {
            let replays = scope.spawn(|| (0..100).filter(|_| step.replay().is_ok()).count());
            while !replays.is_finished() {
                let (seen, _) = (y.read().unwrap(), std::thread::yield_now());
                assert!(seen.iter().all(|&n| n == seen[0]), "{device}");
                drop(seen);
                std::thread::yield_now();
            }
            replays.join().unwrap()
        });
        assert_eq!(*y.read().unwrap(), [1 + replays as u32; 64], "{device}");
    }
}

/// On the stand-in, whose card has 1 GiB, with 1 MiB of it free. It prints what it is asked for.
#[test]
#[cfg(target_os = "linux")]
#[cfg(all(feature = "cpu", feature = "cuda", feature = "opencl", feature = "wgpu"))]
fn cuda_is_asked_for_managed_memory_only_if_that_is_free_and_can_be_shared() {
    use super::machine::{Machine, order};

    if super::child::is_child(|_| {
        let device = Device::open("cuda").unwrap();
        assert_eq!(device.name(), "Stand-in");
        for len in [(1 << 20) + 1, 1 << 29, usize::MAX] {
            assert_fails!(device.unified::<u8, 1>(len), OutOfMemory, len.to_string());
        }
        assert!(device.unified::<u8, 1>(1 << 20).unwrap().is_in_place());
        order("no concurrent access");
        let x = unified(&device, &[1, 2]);
        assert_eq!((x.is_in_place(), x.to_vec()), (false, Ok(vec![1, 2])));
    }) {
        return;
    }
    assert_eq!(Machine::with_cuda().child("", "").run(), "managed: 1048576");
}
