//! Recordings that repeat until a flag on the device says stop.

use super::assert_fails;
use super::kernels::{axpy, divide};
use crate::devices;
use anykern::prelude::*;
use anykern::{Repeats, Result};

#[kernel]
fn count_down(left: &mut u32, done: &mut u32) {
    *left = left.wrapping_sub(1);
    *done = u32::from(*left == 0) * 7;
}

fn words<const N: usize>(device: &Device, values: [u32; N]) -> [Buffer<u32>; N] {
    values.map(|value| device.upload(&[value]).unwrap())
}

fn ended(repeats: Result<Repeats>) -> (usize, bool) {
    repeats.map(|it| (it.steps, it.stopped)).unwrap()
}

#[test]
fn nothing_runs_after_the_flag_or_the_bound() {
    for device in devices() {
        let [mut left, mut done, mut last] = words(&device, [1, 0, 0]);
        let (ones, mut totals) = (device.full([60], 1).unwrap(), device.full([60], 0).unwrap());
        let [mut bytes, mut spare] = [(); 2].map(|()| device.upload(&[0u8; 60]).unwrap());
        // Each of its commands would leave a trace if it ran once more.
        let step = device.record(|| {
            let mut own = device.zeros([60])?;
            axpy::on(&device).grid_from(&left, 60).run(1, &ones, &mut own)?;
            axpy::run(1, &own, &mut totals)?;
            last.copy_from(&left)?;
            spare.slice_mut(..59)?.copy_from(&bytes.slice(1..)?)?;
            bytes.copy_from(&spare)?;
            count_down::run(&mut left, &mut done)
        });
        let step = step.unwrap();

        let cases = [(0, 9), (1, 9), (7, 0), (8, 8), (9, 8), (9, usize::MAX), (50, 33), (50, 99)];
        for (nth, (start, most)) in cases.into_iter().enumerate() {
            left.copy_from(&[start]).unwrap();
            done.copy_from(&[u32::from(start == 0)]).unwrap();
            totals.copy_from(&[0; 60]).unwrap();
            bytes.copy_from(&Vec::from_iter(0..60)).unwrap();
            let repeats = match nth / 2 % 2 {
                0 => step.repeat_while(&left, most),
                _ => step.repeat_until(&done, most),
            };
            let (steps, at) = (most.min(start as usize), format!("{start}, {most} on {device}"));
            assert_eq!(ended(repeats), (steps, steps == start as usize), "{at}");
            let counts = start + 1 - steps as u32..=start;
            let expected =
                (0..60).map(|n| counts.clone().filter(|&count| n < count).count() as u32);
            assert_eq!(totals.to_vec(), Ok(expected.collect()), "{at}");
            assert_eq!(bytes.to_vec().unwrap()[0], steps as u8, "{at}");
            assert!(steps == 0 || last.to_vec() == Ok(vec![*counts.start()]), "{at}");
        }
        assert_eq!(ended(step.repeat_while(&ones.slice(5..6).unwrap(), 1)), (1, false));
        assert_fails!(step.repeat_while(&ones.slice(..1).unwrap(), 9), Shape, "limit of 60");
    }
}

#[test]
fn a_fault_ends_the_loop_after_its_step() {
    for device in devices() {
        let [one, mut left, mut done, mut steps, mut kept] = words(&device, [1, 9, 0, 0, 0]);
        let [mut quotient] = words(&device, [0]);
        for keeps_it in [true, false] {
            left.copy_from(&[9]).unwrap();
            let step = device.record(|| {
                count_down::run(&mut left, &mut done)?;
                quotient.copy_from(&one)?;
                divide::run(&left, &mut quotient)?;
                kept.copy_from(if keeps_it { &quotient } else { &one })?;
                quotient.copy_from(&one)?;
                axpy::run(1, &one, &mut steps)
            });
            let step = step.unwrap();
            for start in [20, 3] {
                left.copy_from(&[start]).unwrap();
                steps.copy_from(&[0]).unwrap();
                assert_fails!(step.repeat_while(&one, usize::MAX), Fault, "`divide`");
                assert_eq!([steps.to_vec(), left.to_vec()], [Ok(vec![start]), Ok(vec![0])]);
                assert_eq!((kept.to_vec().is_err(), device.sync()), (keeps_it, Ok(())), "{device}");
            }
            assert_eq!(ended(step.repeat_while(&one, 12)), (12, false), "{device}");
            assert_eq!(kept.to_vec(), Ok(vec![u32::from(!keeps_it)]), "{device}");
        }
    }
}

#[test]
fn an_error_that_comes_with_the_data_ends_the_loop() {
    for device in devices() {
        let [zero, one, mut x, mut y] = words(&device, [0, 1, 1, 0]);
        let step = device.record(|| axpy::run(1, &x, &mut y)).unwrap();
        divide::run(&zero, &mut x).unwrap();
        assert_fails!(step.repeat_while(&one, usize::MAX), Fault, "`divide`");
        assert_fails!(y.to_vec(), Fault, "`divide`");
        assert_fails!(step.repeat_until(&x, 0), Fault, "`divide`");
    }
}

#[test]
fn a_flag_that_is_not_one_word_of_the_device_is_refused() {
    for device in devices() {
        let ([one], nothing) = (words(&device, [1]), device.record(|| Ok(())).unwrap());
        assert_eq!(ended(nothing.repeat_while(&one, 3)), (3, false), "{device}");
        assert_fails!(nothing.repeat_while(&[1], 3), Argument, "flag", "in a buffer");
        assert_fails!(nothing.repeat_while(&one.slice(..0).unwrap(), 3), Shape, "one element");
        assert_fails!(device.record(|| nothing.repeat_while(&one, 3).map(drop)), Unrecordable);
        if device.backend() != "check" {
            let [elsewhere] = words(&Device::open("check").unwrap(), [1]);
            assert_fails!(nothing.repeat_while(&elsewhere, 3), Argument, "check:0");
        }
    }
}
