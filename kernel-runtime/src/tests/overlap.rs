//! Launches on host arrays that are large, as the tests of this crate count.

use super::kernels::{add, divide, load, place};
use super::stand_in::{self, Panel};
use crate::{Device, DeviceKind, Error, ViewMut};
use anykern_core::backend::Capabilities;
use std::sync::atomic::Ordering::Relaxed;

const LEN: u32 = 20_011;

fn device() -> (Device, &'static Panel) {
    stand_in::device_of(DeviceKind::DiscreteGpu, Capabilities::ALL)
}

/// The bytes that went up and down.
fn traffic(panel: &Panel) -> [usize; 2] {
    let asides = std::mem::take(&mut *panel.asides.lock().unwrap());
    [true, false].map(|up| asides.iter().filter(|copy| copy.0 == up).map(|copy| copy.1).sum())
}

#[test]
fn copies_overlap_the_work_and_each_byte_moves_once() {
    let (device, panel) = device();
    let (x, mut y) = (Vec::from_iter(0..LEN), vec![1; LEN as usize]);
    add::on(&device).run(&x, &mut y).unwrap();
    assert!(y.iter().copied().eq(1..=LEN));
    assert!(panel.asides.lock().unwrap().iter().any(|&(up, _, launches)| up && launches > 0));
    assert_eq!(traffic(panel), [2, 1].map(|arrays| arrays * size_of_val(&x[..])));

    assert_eq!(load::on(&device).collect(&x).as_ref(), Ok(&x));
    add::on(&device).group(3).run(&x[1..], &mut y[1..]).unwrap();
    assert!(y.iter().zip(&x).all(|(y, x)| *y == 2 * x + 1));
    assert_eq!(device.upload(&x).unwrap().slice(3..).unwrap().to_vec().unwrap(), x[3..]);
}

#[test]
fn what_is_only_overwritten_is_not_uploaded_whatever_the_grid() {
    let (device, panel) = device();
    for (shape, group) in
        [([1, 70, 33], None), ([9, 9, 31], None), ([700, 2, 3], None), ([2, 40, 32], Some([2; 3]))]
    {
        let mut cells = vec![(0, false); shape.iter().product()];
        let launch =
            group.into_iter().fold(place::on(&device), |launch, group| launch.group(group));
        launch.run(&mut ViewMut::new(&mut cells, shape).unwrap()).unwrap();
        for (n, &cell) in cells.iter().enumerate() {
            let [z, y, x] = [n / shape[2] / shape[1], n / shape[2] % shape[1], n % shape[2]];
            assert_eq!(cell, ((z * 1_000_000 + y * 1000 + x) as u32, x == y), "{shape:?}");
        }
        assert_eq!(traffic(panel), [0, 8 * cells.len()], "{shape:?}");
    }
}

#[test]
fn errors_come_back_and_stay_with_the_buffers() {
    let (device, panel) = device();
    let (mut x, mut y) = (vec![1; LEN as usize], vec![1; LEN as usize]);
    x[17_000] = 0;
    let mut buffer = device.upload(&y).unwrap();
    let error = divide::run(&x, &mut buffer).unwrap_err();
    assert!(matches!(error, Error::Fault { thread: 17_000, .. }));
    assert_eq!(add::run(&buffer, &mut y), Err(error));
    assert!(y.iter().all(|&y| y == 1) && device.sync().is_ok());

    // Threads that wait for a stage must hear that it will never run.
    let waits_for_an_upload = || while panel.asides.lock().unwrap().is_empty() {};
    add::on(&device).run(&x, &mut y).unwrap();
    traffic(panel);
    std::thread::scope(|scope| {
        scope.spawn(|| (waits_for_an_upload(), panel.lost.store(true, Relaxed)));
        let outcome = (0..100).try_for_each(|_| add::on(&device).run(&x, &mut y));
        assert!(matches!(outcome, Err(Error::Driver { .. })));
    });
}

#[test]
fn a_copy_between_devices_goes_in_parts_that_share_no_word() {
    let bytes = Vec::from_iter((0..LEN).map(|n| (n % 251) as u8));
    let kinds = [DeviceKind::DiscreteGpu, DeviceKind::IntegratedGpu];
    for (from, to) in kinds.into_iter().flat_map(|from| kinds.map(|to| (from, to))) {
        let [(source, read), (target, written)] =
            [from, to].map(|kind| stand_in::device_of(kind, Capabilities::ALL));
        let (x, mut y) =
            (source.upload(&bytes).unwrap(), target.zeros::<u8, 1>(bytes.len()).unwrap());
        traffic(read);
        y.slice_mut(1..).unwrap().copy_from(&x.slice(..bytes.len() - 1).unwrap()).unwrap();

        let parts = written.asides.lock().unwrap().clone();
        assert!(parts.iter().filter(|part| part.1 % 4 != 0).count() <= 2, "{parts:?}");
        let aside = |kind| if kind == DeviceKind::DiscreteGpu { bytes.len() - 1 } else { 0 };
        assert_eq!([traffic(read), traffic(written)], [[0, aside(from)], [aside(to), 0]]);
        assert!(y.to_vec().unwrap() == [&[0], &bytes[..bytes.len() - 1]].concat());
    }
}
