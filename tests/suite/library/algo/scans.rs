use super::{assert_same, lengths, quick_devices, random};
use crate::devices;
use anykern::prelude::*;
use anykern::{Error, algo};

/// Round the ends of runs and tiles.
const LENGTHS: &[usize] = &[0, 1, 32, 33, 1025, 2048, 2049, 7936, 8193, 32_768, 70_001];

/// One element after another. It is exclusive if it has an initial value.
fn serial<T: Copy>(x: &[T], starts: &[bool], initial: Option<T>, op: fn(T, T) -> T) -> Vec<T> {
    let mut running = initial;
    let step = |(i, &x): (usize, &T)| {
        let before = if starts.get(i) == Some(&true) { initial } else { running };
        running = Some(before.map_or(x, |before| op(before, x)));
        if initial.is_some() { before } else { running }.unwrap()
    };
    x.iter().enumerate().map(step).collect()
}

/// What `change` makes of a copy of `x` on a device.
fn changed<T: DeviceType>(
    device: &Device,
    x: &[T],
    change: impl FnOnce(&mut Buffer<T>) -> anykern::Result<()>,
) -> Vec<T> {
    let mut buffer = device.upload(x).unwrap();
    change(&mut buffer).unwrap();
    buffer.to_vec().unwrap()
}

#[test]
fn integers_wrap() {
    for device in devices() {
        for len in lengths(&device, LENGTHS) {
            let x = random(len, |rng| rng.bits() as i32);
            let sums = changed(&device, &x, algo::inclusive_scan);
            assert_same(&sums, &serial(&x, &[], None, i32::wrapping_add), &device);
            let sums = changed(&device, &x, algo::exclusive_scan);
            assert_same(&sums, &serial(&x, &[], Some(0), i32::wrapping_add), &device);
        }
    }
}

#[test]
fn a_slice_of_bytes_leaves_its_neighbours_alone() {
    for device in quick_devices() {
        for len in lengths(&device, &[40, 20_003]) {
            let mut x = random(len, |rng| rng.bits() as u8);
            let sums =
                changed(&device, &x, |x| algo::inclusive_scan(&mut x.slice_mut(3..len - 2)?));
            let inner = serial(&x[3..len - 2], &[], None, u8::wrapping_add);
            x[3..len - 2].copy_from_slice(&inner);
            assert_same(&sums, &x, &device);
        }
    }
}

/// The order that the manual promises.
fn in_runs(x: &[f32]) -> Vec<f32> {
    let add = |a: f32, b: f32| a + b;
    if x.len() <= 32 {
        return serial(x, &[], None, add);
    }
    let totals: Vec<f32> = x.chunks(32).map(|run| run.iter().sum()).collect();
    let before = [-0.0].into_iter().chain(in_runs(&totals));
    let run = |(run, before): (&[f32], f32)| {
        serial(&[&[before], run].concat(), &[], None, add).split_off(1)
    };
    x.chunks(32).zip(before).flat_map(run).collect()
}

#[test]
fn floats_are_added_in_one_order() {
    for device in devices() {
        for len in lengths(&device, &[33, 2049, 70_001]) {
            let x = random(len, |rng| rng.bits() as i32 as f32 / 3e5);
            assert_same(&changed(&device, &x, algo::inclusive_scan), &in_runs(&x), &device);
        }
    }
}

/// Composes two maps `x ↦ scale × x + shift`, which do not commute.
#[device]
fn then(first: (u32, u16), second: (u32, u16)) -> (u32, u16) {
    (first.0.wrapping_mul(second.0), first.1.wrapping_mul(second.0 as u16).wrapping_add(second.1))
}

#[test]
fn segments_take_an_operator_that_does_not_commute() {
    let scans = algo::with::<then>();
    for device in quick_devices() {
        for (len, rarity) in lengths(&device, LENGTHS).into_iter().zip([3, 3000].iter().cycle()) {
            let x = random(len, |rng| (rng.bits() as u32 | 1, rng.bits() as u16));
            let starts = random(len, |rng| rng.below(*rarity) == 0);
            let found = changed(&device, &x, |x| scans.segmented_inclusive_scan(x, &starts));
            assert_same(&found, &serial(&x, &starts, None, then), &device);
            let found =
                changed(&device, &x, |x| scans.segmented_exclusive_scan((3, 7), x, &starts));
            assert_same(&found, &serial(&x, &starts, Some((3, 7)), then), &device);
        }
    }
}

#[device]
fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if b > a { b } else { a }
}

#[test]
fn an_operator_may_be_generic_and_its_values_large() {
    for device in quick_devices() {
        for len in lengths(&device, &[100, 5000]) {
            let x = random(len, |rng| [rng.bits() % 3, rng.bits(), rng.bits(), rng.bits()]);
            let found = changed(&device, &x, |x| algo::with::<larger>().inclusive_scan(x));
            assert_same(&found, &serial(&x, &[], None, larger), &device);
            let found = changed(&device, &x, |x| algo::with::<larger>().exclusive_scan([1; 4], x));
            assert_same(&found, &serial(&x, &[], Some([1; 4]), larger), &device);
        }
    }
}

#[test]
fn host_arrays_go_where_the_buffers_are() {
    for device in quick_devices() {
        let starts = device.upload(&[false, false, true, false, true]).unwrap();
        let mut x = [1.5, 2.0, 3.0, 4.0, 5.0];
        algo::segmented_inclusive_scan(&mut x, &starts).unwrap();
        assert_eq!(x, [1.5, 3.5, 3.0, 7.0, 5.0]);
        algo::segmented_exclusive_scan(&mut x, &starts).unwrap();
        assert_eq!(x, [0.0, 1.5, 0.0, 3.0, 0.0]);

        let error = algo::segmented_inclusive_scan(&mut x[..4], &starts).unwrap_err();
        assert!(matches!(error, Error::Shape { .. }));
        assert!(
            error.to_string().contains("`x` has shape [4] and `starts` has shape [5]"),
            "{error}"
        );
    }
}

#[device]
fn checked_sum(a: u8, b: u8) -> u8 {
    a.checked_add(b).expect("too much")
}

#[test]
fn a_fault_in_an_operator_names_its_line() {
    for device in quick_devices() {
        let mut x = device.full([100], 3).unwrap();
        let scanned = algo::with::<checked_sum>().inclusive_scan(&mut x);
        let error = scanned.and_then(|()| x.to_vec()).unwrap_err().to_string();
        assert!(error.contains("scans.rs") && error.contains("too much"), "{device}: {error}");
    }
}
