//! `sum`, `min`, `max` and `collect`.

use super::assert_fails;
use super::kernels::index;
use crate::devices;
use anykern::prelude::*;

/// Values of both signs and many sizes, so that any other order gives other bits.
fn rough(len: usize) -> Vec<f32> {
    let value = |i: u32| {
        let bits = i.wrapping_mul(0x9e37_79b9).rotate_left(13).wrapping_mul(0x85eb_ca6b);
        bits as i32 as f32 / (1u32 << (bits % 20)) as f32
    };
    (1..=len as u32).map(value).collect()
}

/// The order that the manual promises.
fn ordered_sum(values: &[f32]) -> f32 {
    let lanes = values.chunks(4096).flat_map(|block| {
        (0..128).map(|lane| block.iter().skip(lane).step_by(128).fold(-0.0, |sum, x| sum + x))
    });
    let mut sums: Vec<f32> = lanes.collect();
    while sums.len() > 1 {
        sums = sums.chunks(2).map(|pair| pair[0] + pair.get(1).unwrap_or(&-0.0)).collect();
    }
    sums[0]
}

#[kernel]
fn value<T>(x: &T) -> T
where
    T: DeviceType,
{
    *x
}

/// Its loop makes the runtime spread it over the device in another way.
#[kernel]
fn negated(times: u32, x: &f32) -> f32 {
    let mut x = *x;
    for _ in 0..times {
        x = -x;
    }
    x
}

#[kernel]
fn at_coordinates(t: Thread, x: &[f32]) -> f32 {
    let ([row, column], [_, width]) = (t.coords::<2>(), t.grid_shape::<2>());
    x[row * width + column]
}

#[test]
fn the_order_of_a_sum_depends_on_the_length_alone() {
    for [height, width] in [[1, 1], [1, 127], [3, 43], [64, 64], [17, 241], [101, 211]] {
        let x = rough(height * width);
        let expected = ordered_sum(&x).to_bits();
        for device in devices() {
            let sums = [
                value::on(&device).sum(&x),
                negated::on(&device).sum(2, &x),
                at_coordinates::on(&device).grid([height, width]).sum(&x),
                value::on(&device).group(width).sum(&x),
            ];
            assert_eq!(sums.map(|sum| sum.unwrap().to_bits()), [expected; 4], "{device}");
        }
    }
}

#[kernel]
fn many_columns(x: &f32) -> [f32; 48] {
    let mut columns = [-0.0; 48];
    columns[47] = *x;
    columns
}

#[test]
fn partial_sums_that_are_folded_on_the_device_keep_that_order() {
    let x = rough(45 * 4096 + 5);
    for device in devices() {
        let sums = many_columns::on(&device).sum(&x).unwrap();
        assert_eq!(
            [sums[0], sums[47]].map(f32::to_bits),
            [-0.0, ordered_sum(&x)].map(f32::to_bits)
        );
    }
}

#[kernel]
fn moments(x: &mut i32) -> (u8, [i64; 2], f64) {
    *x += 1;
    (1, [*x as i64, *x as i64 * *x as i64], 0.5)
}

#[test]
fn tuples_and_arrays_are_summed_while_the_kernel_writes() {
    for device in devices() {
        let mut x: Vec<i32> = (0..5000).collect();
        let sums = moments::on(&device).sum(&mut x).unwrap();
        assert_eq!(sums, (5000u32 as u8, [12_502_500, 41_679_167_500], 2500.0), "{device}");
        assert_eq!(x, Vec::from_iter(1..=5000), "{device}");
    }
}

#[test]
fn min_and_max_know_signs_and_widths() {
    macro_rules! check {
        ($device:ident: $($ty:ty)*) => {$(
            let mut x = vec![1 as $ty; 4200];
            assert_eq!(value::on(&$device).min(&x), Ok(1 as $ty), "{}", $device);
            (x[4199], x[77]) = (<$ty>::MIN, <$ty>::MAX);
            assert_eq!(value::on(&$device).min(&x), Ok(<$ty>::MIN), "{}", $device);
            assert_eq!(value::on(&$device).max(&x), Ok(<$ty>::MAX), "{}", $device);
        )*};
    }
    for device in devices() {
        check!(device: i8 u16 i32 u64 f64);
    }
}

#[test]
fn min_and_max_pass_over_nan_and_order_the_zeros() {
    for device in devices() {
        let on = value::on(&device);
        assert_eq!(on.min(&[f32::NAN, 2.0, f32::NAN, 3.0]), Ok(2.0), "{device}");
        assert_eq!(on.max(&[f32::NAN, f32::NEG_INFINITY]), Ok(f32::NEG_INFINITY), "{device}");
        assert!(on.max(&[f32::NAN; 3]).unwrap().is_nan(), "{device}");
        assert!(on.sum(&[1.0, f32::NAN]).unwrap().is_nan(), "{device}");
        for zeros in [[0.0f32, -0.0], [-0.0, 0.0]] {
            assert!(on.min(&zeros).unwrap().is_sign_negative(), "{device}");
            assert!(on.max(&zeros).unwrap().is_sign_positive(), "{device}");
        }
    }
}

#[test]
fn nothing_sums_to_zero_and_has_no_extremes() {
    for device in devices() {
        let nothing = index::on(&device).grid(0);
        assert_eq!((nothing.sum(), nothing.collect()), (Ok(0), Ok(Vec::new())));
        assert_eq!(value::on(&device).sum(&[0.0f32; 0]).map(f32::to_bits), Ok(0));
        assert_fails!(nothing.min(), Empty, "index");
        assert_fails!(nothing.max(), Empty, "index");
    }
}

#[kernel]
fn classify(t: Thread) -> (bool, Option<u16>) {
    let n = t.index() as u16;
    (n.is_multiple_of(2), if n.is_multiple_of(3) { None } else { Some(n) })
}

#[test]
fn collect_gives_any_type_in_order() {
    let expected: Vec<_> = (0..1031).map(|n| (n % 2 == 0, (n % 3 != 0).then_some(n))).collect();
    for device in devices() {
        assert_eq!(classify::on(&device).grid(1031).collect().unwrap(), expected, "{device}");
    }
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Bounds {
    low: [f32; 2],
    high: [f32; 2],
}

const EMPTY: Bounds = Bounds { low: [f32::INFINITY; 2], high: [f32::NEG_INFINITY; 2] };

#[device]
fn enclose(a: Bounds, b: Bounds) -> Bounds {
    let low = [a.low[0].min(b.low[0]), a.low[1].min(b.low[1])];
    Bounds { low, high: [a.high[0].max(b.high[0]), a.high[1].max(b.high[1])] }
}

#[kernel]
fn bounds(point: &[f32; 2]) -> Bounds {
    Bounds { low: *point, high: *point }
}

#[device]
fn greater(a: Option<(f32, usize)>, b: Option<(f32, usize)>) -> Option<(f32, usize)> {
    match (a, b) {
        (Some((x, i)), Some((y, j))) if y > x || (y == x && j < i) => b,
        (None, _) => b,
        _ => a,
    }
}

#[kernel]
fn negative_entry(t: Thread, x: &f32) -> Option<(f32, usize)> {
    if *x < 0.0 { Some((*x, t.index())) } else { None }
}

#[test]
fn any_type_is_reduced_with_a_function() {
    for len in [0, 1, 130, 4097, 20_011] {
        let x = rough(2 * len);
        let points = x.as_chunks().0;
        let entries = (0..x.len()).map(|i| negative_entry(Thread::at([i], [x.len()]), &x[i]));
        let expected =
            (points.iter().map(bounds).fold(EMPTY, enclose), entries.fold(None, greater));
        for device in devices() {
            let found = (
                bounds::on(&device).reduce::<enclose>(EMPTY, points).unwrap(),
                negative_entry::on(&device).reduce::<greater>(None, &x).unwrap(),
            );
            assert_eq!(found, expected, "{device}, {len}");
        }
    }
}

#[device]
fn add(a: f32, b: f32) -> f32 {
    assert!(!b.is_nan(), "not a number");
    a + b
}

#[test]
fn a_function_merges_in_one_order_and_may_fault() {
    let x = rough(21_311);
    let check = Device::open("check").unwrap();
    let expected = negated::on(&check).reduce::<add>(0.0, 0, &x).unwrap();
    assert!((expected - ordered_sum(&x)).abs() < 1e-4 * expected.abs());
    for device in devices() {
        let sums = [
            negated::on(&device).reduce::<add>(0.0, 2, &x),
            at_coordinates::on(&device).grid([101, 211]).reduce::<add>(0.0, &x),
        ];
        assert_eq!(sums, [Ok(expected), Ok(expected)], "{device}");
        let faulty = negated::on(&device).reduce::<add>(0.0, 0, &[1.0, f32::NAN]);
        assert_fails!(faulty, Fault, "reductions.rs", "not a number");
    }
}

#[kernel]
fn one_hot(x: &u32) -> [u32; 100] {
    let mut counts = [0; 100];
    counts[*x as usize] = 1;
    counts
}

#[device]
fn add_counts(mut a: [u32; 100], b: [u32; 100]) -> [u32; 100] {
    for i in 0..100 {
        a[i] += b[i];
    }
    a
}

#[test]
fn what_is_merged_may_be_large() {
    let x: Vec<u32> = (0..300).map(|i| i % 100).collect();
    for device in devices() {
        assert_eq!(
            one_hot::on(&device).reduce::<add_counts>([0; 100], &x),
            Ok([3; 100]),
            "{device}"
        );
    }
}
