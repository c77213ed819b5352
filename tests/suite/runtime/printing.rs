//! What kernels print, against what the same functions print on the host.

use super::child::{Child, is_child};
use crate::devices;
use anykern::prelude::*;
use num_complex::Complex;

/// Gives what `part` prints in a process of its own, on each device.
fn on_each_device(part: impl Fn(Option<&Device>)) -> Option<Vec<(Device, String)>> {
    let part =
        |number: &str| part(number.parse().ok().map(|n: usize| devices().swap_remove(n)).as_ref());
    let printed = |(number, device): (usize, _)| (device, Child::new(&number.to_string()).run());
    (!is_child(part)).then(|| devices().into_iter().enumerate().map(printed).collect())
}

/// `part` is given no device where it should call its kernel as a plain function.
fn prints_like_the_host(part: impl Fn(Option<&Device>)) {
    let Some(all) = on_each_device(part) else { return };
    let expected = Child::new("host").run();
    assert!(!expected.is_empty());
    for (device, printed) in all {
        assert_eq!(printed, expected, "{device}");
    }
}

#[kernel]
fn numbers(t: Thread, case: &(i64, f64)) {
    let (long, x) = *case;
    let (small, y, odd, w) = (long as i8, x as f32, long % 2 != 0, t.index());
    println!(
        "{{{long}}} {long:+} {long:#x} {0:e} {0:.2E} {0:^+9}| {small:#010b} {small:o} {small:#X?}",
        long as u64
    );
    println!("{x} {x:?} {x:+e} {x:010.2} {y} {y:?} {y:é<+12.3E}| {y:+09} {y:x?}");
    print!(
        "{x:w$.*}|{:>3$}|{odd:6}|{odd:*^7.2}|{small:<05}|{name:>4}{:?}",
        3,
        long as u16,
        "q\"",
        4,
        name = "ab"
    );
    println!();
}

#[test]
fn numbers_are_formatted_as_std_does() {
    let floats = [0.0, -0.0, 1.0, -2.5, 0.1, 1e21, 1e-7, f64::NAN, f64::NEG_INFINITY, f64::MAX];
    let longs = [0, -1, 1, 127, -128, 1250, i64::MIN, i64::MAX, -99_999, 1 << 32];
    let cases: Vec<_> = longs.into_iter().zip(floats).collect();
    prints_like_the_host(|device| match device {
        Some(device) => numbers::on(device).run(&cases).unwrap(),
        None => (0..10).for_each(|i| numbers(Thread::at([i], [10]), &cases[i])),
    });
}

#[derive(Clone, Copy, Debug, DeviceType)]
enum Shape {
    Dot,
    Line(u8, bool),
    Disc { centre: [f32; 2] },
}

#[device]
fn doubled(x: u32) -> u32 {
    dbg!(x + 1, [x, 2].len()).0 * 2
}

#[kernel]
fn aggregates(t: Thread, shape: &Shape, row: &[u32]) -> u32 {
    let i = t.index();
    println!("{shape:.1?} {:3?} {:?} {:?}", &row[..i], row.get(i), ((), (i,), 0..i));
    eprintln!("{:#?} {}", (shape, &row[..i]), Complex::new(1.5, i as f32 - 1.0));
    doubled(i as u32)
}

#[test]
fn aggregates_are_formatted_as_derive_does() {
    let shapes = [Shape::Dot, Shape::Line(7, true), Shape::Disc { centre: [0.25, -1.0] }];
    prints_like_the_host(|device| {
        let total = match device {
            Some(device) => aggregates::on(device).sum(&shapes, &[4, 5]).unwrap(),
            None => (0..3).map(|i| aggregates(Thread::at([i], [3]), &shapes[i], &[4, 5])).sum(),
        };
        println!("{total}");
    });
}

#[test]
fn a_flood_keeps_its_first_threads_and_says_that_it_is_cut() {
    let flood = |device: Option<&Device>| {
        let row = [7_u64; 16];
        anykern::parallel!(
            device = device.unwrap(),
            for i in 0..40_000 {
                println!("{i} {row:?}");
            }
        )
        .unwrap()
    };
    for (device, printed) in on_each_device(flood).unwrap_or_default() {
        let (lines, notice) = printed.rsplit_once('\n').unwrap();
        assert!(notice.contains("is cut here, at its limit of 4 MiB"), "{device}: {notice}");
        let expected = (0..(4 << 20) / (12 + 4 + 16 * 8)).map(|i| format!("{i} {:?}", [7; 16]));
        assert!(lines.lines().eq(expected), "{device}");
    }
}

#[kernel]
fn failing(t: Thread, x: &mut f32) {
    let total = t.sum(*x);
    if t.index() == 2 {
        println!("total {total}");
        assert!(*x < 0.0, "x = {x:+08.2e}, {0:#06x} {0} {1:?} {total}", t.index(), [true]);
    }
}

#[test]
fn output_comes_before_a_fault_whose_message_is_formatted() {
    let fail = |device: Option<&Device>| {
        let mut x = device.unwrap().full([4], 12.5).unwrap();
        failing::on(device.unwrap()).group(4).run(&mut x).unwrap();
        println!("{}", x.to_vec().unwrap_err());
    };
    for (device, printed) in on_each_device(fail).unwrap_or_default() {
        assert!(printed.starts_with("total 50\nkernel `failing` failed"), "{device}: {printed}");
        assert!(printed.ends_with("x = +01.25e1, 0x0002 2 [true] 50"), "{device}: {printed}");
    }
}
