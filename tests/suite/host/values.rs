//! What crosses to a function and back.

use super::{assert_says, hosts};
use anykern::prelude::*;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Reading {
    Missing,
    Level(i8, f64),
    Flags { on: bool, mask: [u16; 3] },
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Padded {
    small: i16,
    large: u64,
    single: f32,
}

#[host]
impl Padded {
    fn new(seed: u32) -> Self {
        Padded { small: -(seed as i16), large: u64::MAX / (u64::from(seed) + 1), single: -0.5 }
    }

    fn digits(self, radix: u8) -> usize {
        format!("{self:?}").chars().filter(|it| it.is_digit(radix.into())).count()
    }
}

#[host]
fn turn(reading: Reading, padded: Padded) -> (Option<Reading>, i8) {
    let turned = match reading {
        Reading::Missing => None,
        Reading::Level(n, x) => Some(Reading::Flags { on: x < 9.0, mask: [n as u16, 1, 65_535] }),
        Reading::Flags { on, mask } => {
            Some(Reading::Level(-i8::from(on), f64::from(mask[2]) / padded.large as f64))
        }
    };
    (turned, padded.small as i8)
}

#[host]
fn distinct<T: Ord + Copy, const N: usize>(values: [T; N]) -> usize {
    BTreeSet::from(values).len()
}

#[host]
#[expect(clippy::too_many_arguments, reason = "they are more than a tuple has fields")]
#[rustfmt::skip]
fn many(a: u8, b: i8, c: u16, d: i16, e: u32, f: i32, g: u64, h: i64, i: f32, j: f64, k: bool, (): (), m: usize) -> u32 {
    let text = format!("{a} {b} {c} {d} {e} {f} {g} {h} {i} {j} {k} {m}");
    text.bytes().fold(0, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}

#[host]
fn by_c(x: i32) -> i32 {
    unsafe extern "C" {
        safe fn abs(x: i32) -> i32;
    }
    abs(x)
}

#[kernel]
fn mixed(x: &u32, reading: &Reading) -> (Option<Reading>, [i64; 6], Option<i32>) {
    let (x, n) = (*x, -(*x as i64));
    let padded = &Padded::new(x);
    let (turned, small) = turn(*reading, *padded);
    #[rustfmt::skip]
    let hash = many(x as u8, n as i8, 65_000, n as i16, x, n as i32, u64::MAX, n << 40, 0.1, n as f64, x > 3, (), 7);
    let sets = [distinct([x % 2, x % 3, 1]), distinct::<i8, 2>([small, -1])];
    let (a, b) = (sets[0] as i64, sets[1] as i64);
    let numbers = [small.into(), hash.into(), padded.digits(8) as i64, a, b, padded.small.into()];
    (turned, numbers, (n as i32).checked_add(0).map(by_c))
}

#[test]
fn every_kind_of_value_crosses_both_ways() {
    let x: Vec<u32> = (0..77).collect();
    let reading = |&x: &u32| match x % 3 {
        0 => Reading::Missing,
        1 => Reading::Level(-(x as i8), x.into()),
        _ => Reading::Flags { on: x % 2 == 0, mask: [0, 1, x as u16 * 800] },
    };
    let readings: Vec<_> = x.iter().map(reading).collect();
    let expected: Vec<_> = x.iter().zip(&readings).map(|(x, reading)| mixed(x, reading)).collect();
    for device in hosts() {
        // With a group, a gang's lanes are all in use.
        for launch in [mixed::on(&device), mixed::on(&device).group(77)] {
            assert_eq!(launch.collect(&x, &readings).unwrap(), expected, "on {device}");
        }
    }
}

#[test]
fn too_large_an_argument_is_refused() {
    #[kernel]
    fn large(x: &u32) -> usize {
        distinct([*x; 5000])
    }
    for device in hosts() {
        assert_says(large::on(&device).collect(&[1]), &["`distinct`", "16384 bytes", "values.rs"]);
    }
}

/// A race can join the tag of one write to the payload of none. Safe code cannot force that.
#[test]
fn bits_that_are_no_value_never_reach_the_function() {
    use anykern::__private::{Callee, host_function};
    let Callee::Host(id) = host_function::<(Option<u8>,), u8>("f", |(x,)| x.unwrap()) else {
        unreachable!()
    };
    // The tags of two lanes, and then their payloads.
    let mut words = [1, 2, 5, 6];
    assert!(anykern_core::host::function(id).unwrap().call(&mut words, 2, 0..2).is_err());
    assert_eq!(words[..3], [5, 0, 0]);
    assert_ne!(words[3], 0, "the second lane has failed");
}
