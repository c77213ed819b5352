//! Every kind of `DeviceType`, as an argument, an element and a result.

use anykern::prelude::*;
use std::fmt::Debug;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Padded {
    small: u8,
    large: f64,
    middle: i16,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(align(32))]
struct Aligned(i8);

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Nothing;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Tree<T> {
    Bare,
    Leaf(T, bool),
    Fork { sides: [Option<T>; 2], weight: i64 },
}

#[kernel]
fn pass<T: Copy>(
    t: Thread,
    value: T,
    own: &T,
    all: &[T],
    own_out: &mut T,
    all_out: &mut [T],
) -> (T, T) {
    let mirror = all.len() - 1 - t.index();
    *own_out = all[mirror];
    all_out[mirror] = *own;
    (value, *own)
}

fn survives<T: DeviceType + PartialEq + Debug>(values: &[T]) {
    let reversed: Vec<_> = values.iter().rev().copied().collect();
    for device in crate::devices() {
        for &value in values {
            let (mut own, mut all) = (values.to_vec(), values.to_vec());
            let results =
                pass::on(&device).collect(value, values, values, &mut own, &mut all).unwrap();
            assert_eq!(
                results,
                values.iter().map(|&own| (value, own)).collect::<Vec<_>>(),
                "on {device}"
            );
            assert_eq!((&own, &all), (&reversed, &reversed), "on {device}");
        }
    }
}

#[test]
fn scalars() {
    survives(&[true, false, false]);
    survives(&[0, 200, u8::MAX, 7, 9]);
    survives(&[i8::MIN, -1, 5]);
    survives(&[i16::MIN, -1, i16::MAX]);
    survives(&[isize::MIN, -1, 1 << 40]);
}

#[test]
fn structs_and_tuples() {
    survives(&[1, 100, -3].map(|n: i16| Padded {
        small: n as u8,
        large: 0.1 * f64::from(n),
        middle: n,
    }));
    survives(&[Packed(1, u32::MAX), Packed(255, 2)]);
    survives(&[Aligned(-1), Aligned(2)]);
    survives(&[(true, 1_u16, (), -2.5_f32), (false, u16::MAX, (), 0.0)]);
    survives(&[Nothing, Nothing]);
}

#[test]
fn enums() {
    survives(&[None, Some(None), Some(Some(-1_i8))]);
    survives(&[
        Tree::Bare,
        Tree::Leaf(-2_i16, true),
        Tree::Fork { sides: [None, Some(7)], weight: i64::MIN },
    ]);
}

#[test]
fn arrays() {
    survives(&[[1_u8, 2, 3], [4, 5, 255], [7, 8, 9]]);
    survives(&[[0_u32; 0]; 2]);
    survives(
        &[0, 1].map(|n| std::array::from_fn::<_, 40, _>(|i| (i as f32 + n as f32, i % 3 == n))),
    );
}
