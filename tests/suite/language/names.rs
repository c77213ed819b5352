//! Names whose case is not the usual one, and functions that are passed by their names.
#![allow(non_upper_case_globals)]

use super::sample;
use anykern::prelude::*;
use std::iter::Sum;
use std::marker::PhantomData;
use std::ops::{BitXor, Not};

const k_B: f64 = 1.380_649e-23;
static weights: [u32; 3] = [5, 7, 11];

mod earth {
    pub(super) const g: f32 = 9.81;

    #[anykern::device]
    pub(super) fn double(n: u32) -> u32 {
        2 * n
    }
}

#[derive(Clone, Copy, Debug, DeviceType)]
struct V(u32);

#[derive(Clone, Copy, Debug, DeviceType)]
enum Step<T> {
    Stay,
    Up(T),
    Across(T, u8),
}

#[derive(Clone, Copy, Debug, DeviceType)]
enum Amount {
    None,
    Some,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, DeviceType)]
struct Tagged<Unit>(u32, PhantomData<Unit>);

#[device]
impl From<u8> for V {
    fn from(code: u8) -> V {
        V(100 + u32::from(code))
    }
}

#[device]
fn small(n: u32) -> Result<u32, u8> {
    if n < 10 { Ok(n) } else { Err(n as u8) }
}

#[device]
fn passed_on<E>(outcome: Result<u32, E>) -> Result<u32, E> {
    Ok(outcome? + 1)
}

#[device]
fn converted(n: u32) -> Result<u32, V> {
    let widened = || -> Result<u32, u64> { Ok(small(n / 2)?) };
    Ok(passed_on(small(n))? + widened().unwrap_or_else(|code| code as u32))
}

#[device]
fn of_two(build: impl Fn(u32, u8) -> Step<u32>) -> Step<u32> {
    build(3, 4)
}

#[device]
fn overflowing(n: u32) -> Result<i64, i64> {
    let mut power = 1;
    for _ in 0..n.min(30) {
        power = 3_i32.wrapping_mul(power);
    }
    n.checked_sub(4).ok_or(1 << 31)?;
    Ok(power as i64)
}

#[device]
fn mean<T: Copy + Sum<T> + Into<u64>, const n: usize>(values: [T; n]) -> u64 {
    values.into_iter().sum::<T>().into() / n as u64
}

cases! {
    fn a_question_mark_leaves_an_integer_its_own_type(x) -> i64 {
        overflowing(x).unwrap_or_else(|error| error)
    }

    fn cores_traits_are_called_by_their_paths(x) -> (u32, u64, [Amount; 2]) {
        let mixed = sample(x).iter().map(Clone::clone).fold(0, BitXor::bitxor);
        (Not::not(mixed), mean(sample(x)), [Amount::Some, <Amount>::None])
    }

    fn an_iterator_that_has_ended_is_not_asked_again(x) -> [Option<u32>; 5] {
        let small = || sample(x).into_iter().map_while(|n| (n < 7).then_some(n));
        let mut flat = small().flat_map(Some);
        [small().nth(2), small().skip(2).max(), small().step_by(2).last(), flat.by_ref().last(), flat.next()]
    }

    fn constants_may_be_in_lower_case(x) -> (f64, f32, u32, [u32; 7]) {
        const own: u32 = 3;
        let weight = weights[x as usize % 3] * own + weights.iter().sum::<u32>();
        (k_B * f64::from(x) / self::k_B.sqrt(), -earth::g, weight, sample(x).map(earth::double))
    }

    fn constructors_are_functions(x) -> ([V; 7], [Step<u32>; 3], u32) {
        let odd = (x % 2 == 1).then_some(x);
        let steps = [odd.map_or(Step::Stay, Step::Up), of_two(Step::Across), <Step<u32>>::Up(x)];
        (sample(x).map(V), steps, odd.map(Ok).unwrap_or(Err(1_u8)).unwrap_or(7))
    }

    fn a_question_mark_converts_its_error(x) -> u32 {
        converted(x).unwrap_or_else(|V(code)| code)
    }

    fn floats_are_sorted_by_total_cmp(x) -> ([f64; 7], Option<f32>, bool) {
        let mut values = sample(x).map(|n| (5.0 - f64::from(n)) * -0.5);
        values.sort_by(f64::total_cmp);
        let greatest = values.iter().map(|&value| value as f32).max_by(f32::total_cmp);
        (values, greatest, f64::total_cmp(&values[3], &0.0).is_lt())
    }

    fn byte_strings_and_tags_are_data(x) -> (u8, Tagged<u8>, bool) {
        let tagged = Tagged(x, PhantomData);
        (b"ACGT"[x as usize % 4], tagged, tagged < Tagged(9, PhantomData))
    }

    fn a_flattened_iterator_has_two_ends(x) -> (u64, [Option<u32>; 3]) {
        let mut all = (0..x % 4).flat_map(|n| 0..n + 1);
        let ends = [all.next_back(), all.next(), all.next_back()];
        (all.rev().fold(0, |hash, n| super::mix(hash, n.into())), ends)
    }
}
