//! Parameters, grids, and where a launch runs.

use super::assert_fails;
use super::kernels::{axpy, index, load};
use crate::devices;
use anykern::prelude::*;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Rule {
    shift: u8,
    scale: f64,
    negate: bool,
}

#[kernel]
fn every_kind(t: Thread, rule: Rule, x: &u32, y: &mut f64, table: &[f64], reversed: &mut [u32]) {
    let value = table[(x >> rule.shift) as usize % table.len()] * rule.scale;
    *y += if rule.negate { -value } else { value };
    reversed[reversed.len() - 1 - t.index()] = *x;
}

#[test]
fn every_kind_of_parameter_takes_host_arrays_and_buffers() {
    let (rule, table) = (Rule { shift: 2, scale: 0.1, negate: true }, [1.5, 2.5, 1e300]);
    let x: Vec<u32> = (0..1031).map(|i| i * 7).collect();
    let expected: Vec<f64> = x.iter().map(|x| 1.0 - table[(x >> 2) as usize % 3] * 0.1).collect();
    let backwards: Vec<u32> = x.iter().rev().copied().collect();
    for device in devices() {
        let (mut y, mut reversed) = (vec![1.0; x.len()], vec![0; x.len()]);
        every_kind::on(&device).run(rule, &x, &mut y, &table, &mut reversed[..]).unwrap();
        assert_eq!((&y, &reversed), (&expected, &backwards), "{device}");

        let (mut y, table) = (device.full([x.len()], 1.0).unwrap(), device.upload(&table).unwrap());
        reversed.fill(0);
        every_kind::run(rule, &x, &mut y, &table, &mut reversed).unwrap();
        assert_eq!((&y.to_vec().unwrap(), &reversed), (&expected, &backwards), "{device}");
    }
}

#[test]
fn arrays_may_be_behind_pointers() {
    for device in devices() {
        let (x, mut y): (Arc<[u32]>, Box<[u32]>) = (Arc::new([1, 2]), Box::new([5, 5]));
        axpy::on(&device).run(1, &x, &mut y).unwrap();
        axpy::run(1, &Arc::new(device.upload(&x).unwrap()), &mut &mut y[..]).unwrap();
        assert_eq!(*y, [7, 9], "{device}");
    }
}

#[kernel]
fn set_odd(t: Thread, y: &mut u32) {
    if t.index() % 2 == 1 {
        *y = 1;
    }
}

#[kernel]
fn set_second(y: &mut (u32, u32)) {
    y.1 = 1;
}

#[test]
fn what_a_kernel_does_not_write_stays_as_it_was() {
    for device in devices() {
        let (mut y, mut pairs) = ([7; 5], [(7, 7); 3]);
        set_odd::on(&device).run(&mut y).unwrap();
        set_second::on(&device).run(&mut pairs).unwrap();
        assert_eq!((y, pairs), ([7, 1, 7, 1, 7], [(7, 1); 3]), "{device}");
    }
}

#[kernel]
fn add_bytes(x: &u8, y: &mut u8) {
    *y = y.wrapping_add(*x);
}

#[test]
fn a_host_slice_may_start_anywhere() {
    let x: Vec<u8> = (0..100).collect();
    for device in devices() {
        for start in [1, 2, 4, 7] {
            let mut y = [200; 100];
            add_bytes::on(&device).run(&x[3..73], &mut y[start..start + 70]).unwrap();
            let mut expected = [200; 100];
            x[3..73].iter().zip(&mut expected[start..]).for_each(|(x, y)| add_bytes(x, y));
            assert_eq!(y, expected, "{device}");
        }
    }
}

#[test]
fn shapes_that_differ_are_an_error_before_anything_is_written() {
    for device in devices() {
        let mut y = [5; 6];
        assert_fails!(axpy::on(&device).run(1, &[1; 7], &mut y), Shape, "axpy", "[7]", "[6]");
        assert_fails!(axpy::on(&device).grid(5).run(1, &[1; 6], &mut y), Shape, "[5]", "[6]");
        assert_eq!(y, [5; 6]);

        let x = device.full([2, 3], 1).unwrap();
        let mut y = device.full([3, 2], 5).unwrap();
        assert_fails!(axpy::run(1, &x, &mut y), Shape, "`x`", "[2, 3]", "`y`", "[3, 2]");
        assert_eq!(y.to_vec().unwrap(), [5; 6]);
    }
}

#[test]
fn a_grid_must_come_from_somewhere() {
    for device in devices() {
        assert_fails!(index::on(&device).sum(), Shape, "index", ".grid(");
        assert_fails!(index::on(&device).grid([usize::MAX, 2]).sum(), Shape, "overflows");
        assert_eq!(index::on(&device).grid([2, 3]).collect().unwrap(), [0, 1, 2, 3, 4, 5]);
    }
}

#[test]
fn only_an_explicit_group_must_divide_the_grid() {
    for device in devices() {
        let on = |group| index::on(&device).grid(96).group(group);
        assert_eq!(on(48).collect().unwrap(), Vec::from_iter(0..96), "{device}");
        assert_eq!(on(3).sum(), Ok(96 * 95 / 2), "{device}");
        assert_fails!(on(64).sum(), Shape, "[96]", "[64]");
        assert_fails!(on(0).sum(), Shape, "[0]");
        assert_fails!(index::on(&device).grid(1 << 16).group(1 << 16).sum(), Limit, "65536");
    }
}

#[test]
fn buffers_choose_the_device_and_must_agree_on_it() {
    let check = Device::open("check").unwrap();
    let x = check.upload(&[1]).unwrap();
    for device in devices().iter().filter(|&device| *device != check) {
        let mut y = device.upload(&[2]).unwrap();
        assert_fails!(axpy::run(1, &x, &mut y), Argument, "`y`", "check:0", device.id());
        assert_fails!(load::on(device).sum(&x), Argument, "`x`", "check:0", device.id());
        assert_eq!(load::sum(&y), Ok(2));
    }
}

#[kernel]
fn window(from: usize, t: Thread, x: &[u32]) -> u32 {
    x[from + t.index()]
}

#[test]
fn code_that_was_safe_for_one_launch_is_not_trusted_for_the_next() {
    let x: Vec<u32> = (0..40).collect();
    for device in devices() {
        for (from, threads, len) in [(0, 8, 40), (32, 8, 40), (33, 8, 40), (0, 41, 40), (0, 8, 7)]
            .into_iter()
            .chain([(1 << 32, 8, 40), (usize::MAX - 8, 8, 40), (5, 8, 13)])
        {
            let result = window::on(&device).grid(threads).collect(from, &x[..len]);
            match x[..len].get(from..from + threads) {
                Some(expected) => assert_eq!(result.unwrap(), expected, "{device}"),
                None => assert_fails!(result, Fault, "out of bounds"),
            }
        }
    }
}
