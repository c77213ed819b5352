//! Launches that take the size of their grid from a buffer.

use super::kernels::{axpy, divide};
use super::{assert_fails, is_gpu};
use crate::devices;
use anykern::prelude::*;

/// Its check goes only if the whole grid fits `from`, and it needs the grid's real size.
#[kernel]
fn mirror(t: Thread, from: &[u32], to: &mut u32) {
    let [len] = t.grid_shape();
    *to = from[len - 1 - t.index()];
}

#[kernel]
fn locate<const N: usize>(t: Thread, to: &mut u32) {
    let mut digits = t.grid_shape::<N>()[0];
    for coordinate in t.coords::<N>() {
        digits = 100 * digits + coordinate;
    }
    *to = digits as u32;
}

#[kernel]
fn flip(t: Thread, x: &mut u32) {
    let mut tile = t.shared::<[u32; 64]>();
    tile[t.local_index()] += *x;
    t.barrier();
    *x = 1_000_000 / tile[63 - t.local_index()];
}

#[kernel]
fn tally(t: Thread, bins: &[Atomic<u32>]) {
    bins[t.index() % 2].fetch_add(1);
}

#[kernel]
fn clear(x: &mut u32) -> u32 {
    *x = 0;
    1
}

/// More threads than a device runs at once, so that its groups take turns.
fn many(device: &Device) -> usize {
    match device.backend() {
        "check" => 1600,
        _ if is_gpu(device) => 5_000_000,
        _ => 20_032,
    }
}

#[test]
fn just_so_many_threads_run_and_see_that_size() {
    for device in devices() {
        let most = many(&device);
        let from = device.upload(&Vec::from_iter(1..=most as u32)).unwrap();
        let mut counts = device.zeros::<u32, 1>(3).unwrap();
        let mut to = device.zeros::<u32, 1>(most).unwrap();
        let launch = mirror::on(&device).grid_from(&counts.slice(1..2).unwrap(), most);
        let recording = device.record(|| launch.run(&from, &mut to)).unwrap();
        for (nth, count) in [0, 1, 255, 256, 257, most - 3, most].into_iter().enumerate() {
            counts.copy_from(&[9, count as u32, 9]).unwrap();
            to.copy_from(&vec![0; most]).unwrap();
            if nth % 2 == 0 { recording.replay() } else { launch.run(&from, &mut to) }.unwrap();
            let expected = (0..most).map(|at| count.saturating_sub(at) as u32);
            assert!(to.to_vec().unwrap().into_iter().eq(expected), "{count} on {device}");
        }
    }
}

#[test]
fn a_count_past_the_limit_runs_nothing_and_its_error_travels_with_the_data() {
    for device in devices() {
        let (x, mut count) = (device.full([4], 1).unwrap(), device.upload(&[0]).unwrap());
        for bad in [5, u32::MAX] {
            let [mut y, mut later] = [(); 2].map(|()| device.full([4], 7).unwrap());
            count.copy_from(&[bad]).unwrap();
            axpy::on(&device).grid_from(&count, 4).run(1, &x, &mut y).unwrap();
            later.copy_from(&y).unwrap();
            assert_fails!(later.to_vec(), Shape, "`axpy`", format!("is {bad},"), "limit of 4");
            assert_eq!(x.to_vec(), Ok(vec![1; 4]), "{device}");
        }

        let (none, mut y) = (x.slice(..0).unwrap(), device.zeros::<u32, 1>(0).unwrap());
        let empty = axpy::on(&device).grid_from(&count, 0);
        count.copy_from(&[0]).unwrap();
        assert_eq!(empty.run(1, &none, &mut y).and_then(|()| y.to_vec()), Ok(Vec::new()));
        count.copy_from(&[1]).unwrap();
        empty.run(1, &none, &mut y).unwrap();
        assert_fails!(device.sync(), Shape, "limit of 0");

        // So does an error that the count itself carries.
        let mut y = device.full([4], 7).unwrap();
        divide::run(&device.upload(&[0]).unwrap(), &mut count).unwrap();
        axpy::on(&device).grid_from(&count, 4).run(1, &x, &mut y).unwrap();
        assert_fails!(y.to_vec(), Fault, "`divide`");
    }
}

#[test]
fn checks_hold_for_the_threads_that_run() {
    for device in devices() {
        let (from, mut to) = (device.upload(&[1, 2, 3]).unwrap(), device.full([5], 0).unwrap());
        let mut run = |count| {
            mirror::on(&device).grid_from(&device.upload(&[count])?, 5).run(&from, &mut to)?;
            to.to_vec()
        };
        assert_eq!(run(3), Ok(vec![3, 2, 1, 0, 0]), "{device}");
        assert_fails!(run(4), Fault, "thread 0", "the len is 3 but the index is 3");
    }
}

#[test]
fn with_several_axes_the_count_is_along_the_first() {
    fn check<const N: usize>(device: &Device, most: [usize; N], group: Option<[usize; N]>) {
        let (mut grid, mut to) = (most, device.zeros::<u32, N>(most).unwrap());
        grid[0] -= 6;
        let launch = locate::on(device).grid_from(&device.upload(&[grid[0] as u32]).unwrap(), most);
        group.map_or(launch.clone(), |group| launch.group(group)).run::<N>(&mut to).unwrap();
        let mut expected = vec![0; to.len()];
        for (index, to) in expected[..grid.iter().product()].iter_mut().enumerate() {
            let below = |axis: usize| grid[axis + 1..].iter().product::<usize>();
            locate::<N>(
                Thread::at::<N>(std::array::from_fn(|a| index / below(a) % grid[a]), grid),
                to,
            );
        }
        assert!(to.to_vec().unwrap() == expected, "{most:?} {group:?} on {device}");
    }
    for device in devices() {
        let rows = many(&device).min(2_000_000) / 80 * 2;
        check(&device, [rows, 40], None);
        if matches!(device.backend(), "check" | "cpu") || is_gpu(&device) {
            check(&device, [rows, 5], None);
            check(&device, [rows, 40], Some([2, 8]));
            check(&device, [rows / 4 + 6, 9, 33], None);
            check(&device, [10, 3, 8, 24], Some([2, 1, 4, 8]));
        }
    }
}

#[test]
fn groups_are_whole_and_each_has_fresh_shared_memory() {
    for device in devices() {
        let values = Vec::from_iter(1..=many(&device) as u32);
        let run = |count: usize, values: &[u32]| {
            let (count, mut x) = (device.upload(&[count as u32])?, device.upload(values)?);
            flip::on(&device).grid_from(&count, values.len()).group(64).run(&mut x)?;
            x.to_vec()
        };
        let (count, mut expected) = (values.len() - 64, values.clone());
        expected[..count].chunks_mut(64).for_each(<[u32]>::reverse);
        expected[..count].iter_mut().for_each(|x| *x = 1_000_000 / *x);
        assert!(run(count, &values) == Ok(expected), "{device}");
        assert_fails!(run(65, &values), Shape, "is 65", "a multiple of 64");

        let mut values = values.clone();
        values[count - 1] = 0;
        assert_fails!(run(count, &values), Fault, format!("thread {}", count - 64));
    }
}

#[test]
fn a_launch_may_write_its_own_count() {
    for device in devices() {
        let most = many(&device);
        let mut bins = device.upload(&[most as u32 - 1, 0]).unwrap();
        let launch = tally::on(&device).grid_from(&bins.slice(..1).unwrap(), most);
        launch.run(&mut bins).unwrap();
        let half = most as u32 / 2;
        assert_eq!(bins.to_vec(), Ok(vec![3 * half - 1, half - 1]), "{device}");
    }
}

#[test]
fn host_arrays_and_results_keep_to_the_count() {
    for device in devices() {
        let launch = |count| clear::on(&device).grid_from(&device.upload(&[count]).unwrap(), 4);
        let mut x = [5; 4];
        assert_eq!((launch(1).sum(&mut x), x), (Ok(1), [0, 5, 5, 5]), "{device}");
        assert_eq!((launch(2).collect(&mut x), x), (Ok(vec![1, 1]), [0, 0, 5, 5]), "{device}");
        assert_fails!(launch(5).sum(&mut x), Shape, "limit of 4");
        assert_eq!(launch(0).grid(4).sum(&mut x), Ok(4), "a later grid takes its place");
    }
}

#[test]
fn a_count_that_is_not_one_word_of_the_device_is_refused() {
    for device in devices() {
        let (x, mut y) = (device.full([4], 1).unwrap(), device.full([4], 0).unwrap());
        let (on, one) = (axpy::on(&device), x.slice(..1).unwrap());
        assert_fails!(on.clone().grid_from(&[4], 4).run(1, &x, &mut y), Argument, "in a buffer");
        assert_fails!(on.clone().grid_from(&x, 4).run(1, &x, &mut y), Shape, "one element");
        assert_fails!(on.clone().grid_from(&one, 5).run(1, &x, &mut y), Shape, "[5]", "[4]");
        assert_fails!(tally::on(&device).grid_from(&one, []).run(&mut y), Shape, "no axes");
        if device.backend() != "check" {
            let elsewhere = Device::open("check").unwrap().upload(&[1]).unwrap();
            assert_fails!(on.grid_from(&elsewhere, 4).run(1, &x, &mut y), Argument, "check:0");
        }
        assert_eq!(y.to_vec(), Ok(vec![0; 4]), "{device}");
    }
}

#[test]
fn a_limit_that_no_count_can_reach_costs_no_time() {
    for device in devices() {
        let (count, mut bins) = (device.upload(&[3]).unwrap(), device.upload(&[0; 2]).unwrap());
        tally::on(&device).grid_from(&count, usize::MAX).run(&mut bins).unwrap();
        assert_eq!(bins.to_vec().unwrap(), [2, 1], "{device}");
    }
}
