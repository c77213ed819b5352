//! Generics, traits, operators and derives.

use anykern::prelude::*;
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, DeviceType)]
struct Pair<T> {
    a: T,
    b: T,
}

#[device]
impl<T: Add<Output = T>> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Pair { a: self.a + other.a, b: self.b + other.b }
    }
}

#[device]
impl<T: AddAssign + Copy> AddAssign<&Pair<T>> for Pair<T> {
    fn add_assign(&mut self, other: &Self) {
        self.a += other.a;
        self.b += other.b;
    }
}

#[device]
impl Mul<Pair<f32>> for f32 {
    type Output = Pair<f32>;

    fn mul(self, pair: Pair<f32>) -> Pair<f32> {
        Pair { a: self * pair.a, ..pair }
    }
}

#[device]
impl<T: Neg<Output = T> + Copy> Neg for &Pair<T> {
    type Output = Pair<T>;

    fn neg(self) -> Pair<T> {
        Pair { a: -self.a, b: -self.b }
    }
}

#[device]
impl<T> Index<bool> for Pair<T> {
    type Output = T;

    fn index(&self, second: bool) -> &T {
        if second { &self.b } else { &self.a }
    }
}

#[device]
impl<T> IndexMut<bool> for Pair<T> {
    fn index_mut(&mut self, second: bool) -> &mut Self::Output {
        if second { &mut self.b } else { &mut self.a }
    }
}

#[device]
impl From<u32> for Pair<u32> {
    fn from(x: u32) -> Self {
        Self { a: x % 3, b: x % 2 }
    }
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
enum Rank {
    Number(u8, bool),
    #[default]
    Jack,
    Pile([u8; 2]),
}

/// Ordered backwards.
#[device]
#[derive(Clone, Copy, PartialEq)]
struct Reversed(u32);

#[device]
impl PartialOrd for Reversed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

#[device]
trait Solid: Copy {
    const FACES: u32;
    type Size: Into<f64> + Copy;

    fn unit() -> Self;
    fn edge(&self) -> Self::Size;

    fn surface(&self) -> u32 {
        Self::FACES
    }

    fn scaled<const N: u32>(&self, by: impl Fn(u32) -> u32) -> u32 {
        by(self.surface()) * N
    }
}

#[device]
#[derive(Clone, Copy)]
struct Cube<U>(u16, PhantomData<U>);

#[device]
impl<U: Copy> Solid for Cube<U> {
    const FACES: u32 = 6;
    type Size = u16;

    fn unit() -> Self {
        Cube(1, PhantomData)
    }

    fn edge(&self) -> u16 {
        self.0
    }
}

#[device]
impl Solid for f32 {
    const FACES: u32 = 1;
    type Size = f32;

    fn unit() -> f32 {
        1.0
    }

    fn edge(&self) -> f32 {
        self.abs()
    }

    fn surface(&self) -> u32 {
        (4.0 * self * self) as u32
    }
}

#[device]
trait Measure<T> {
    fn measure(&self, unit: T) -> T;
}

#[device]
impl Measure<u32> for Pair<u32> {
    fn measure(&self, unit: u32) -> u32 {
        self.a * unit
    }
}

#[device]
impl Measure<f32> for Pair<u32> {
    fn measure(&self, unit: f32) -> f32 {
        self.b as f32 / unit
    }
}

#[device]
fn total<S: Solid>(solid: S, x: u32) -> u32 {
    solid.scaled::<2>(|s| s + x) + S::unit().surface() + Solid::surface(&solid)
}

#[device]
fn largest<T: PartialOrd + Copy, const N: usize>(values: [T; N]) -> T {
    let mut best = values[0];
    for value in &values[1..] {
        if *value > best {
            best = *value;
        }
    }
    best
}

#[device]
fn first(pair: impl Into<Pair<u32>>) -> u32 {
    pair.into().a
}

#[device]
fn rank(x: u32) -> Rank {
    match x % 4 {
        0 => Rank::default(),
        1 => Rank::Pile([x as u8 % 3, x as u8 % 5]),
        _ => Rank::Number(x as u8 % 3, x % 5 < 2),
    }
}

cases! {
    fn operators(x) -> (Pair<Pair<f32>>, Pair<u32>) {
        let p = Pair { a: x as f32, b: 0.5 };
        let mut q = 2.5 * p + -&p;
        q += &p;
        let mut r: Pair<u32> = x.into();
        r[x % 2 == 0] += r[true] + Pair::from(x + 1).add(r).a;
        (Pair { a: p, b: q } + Pair { a: q, ..Default::default() }, r)
    }

    fn conversions_by_path_and_to_the_same_type(x) -> (u32, [u64; 2], f32) {
        (first(x) + first(Pair { a: x, b: 1 }), [x, 2].map(Into::into), Into::<f32>::into(x as u8) + <f32 as From<u8>>::from(3))
    }

    fn derived_comparisons(x) -> ([bool; 9], i8, Rank, Rank) {
        let (a, b) = (rank(x), rank(x * 7 / 3));
        let (p, q) = (Pair { a: (x % 2) as f32, b: 0.0 / (x % 3) as f32 }, Pair::default());
        let tests = [
            a == b, a < b, &a >= &b, p == q, p <= q, (x % 2, a) > (1, b), Some(a) != Some(Rank::Jack),
            Reversed(x) < Reversed(5), [x, 1][..x as usize % 3] < [x, 0][..],
        ];
        (tests, a.cmp(&b) as i8, a.max(b).clone(), a.clamp(Rank::Number(1, true), Rank::Pile([1, 1])))
    }

    fn traits_with_defaults_and_generics(x) -> (u32, u32, f64, (u32, f32), u32) {
        let (cube, pair) = (Cube::<()>(x as u16, PhantomData), Pair::from(x));
        let measured = (pair.measure(7u32), pair.measure(4.0f32));
        (total(cube, x), total(x as f32, 1), cube.edge().into(), measured, largest([Reversed(x), Reversed(9)]).0)
    }
}

#[test]
fn generic_kernels() {
    #[kernel]
    fn repeated<T: Add<Output = T> + Copy, const N: usize>(x: &T) -> [T; N] {
        let mut sum = *x;
        std::array::from_fn(|_| {
            sum = sum + *x;
            sum
        })
    }
    assert_agrees!(repeated::<i16, 3>, [1, -7]);
    assert_agrees!(repeated::<_, 12>, [Pair { a: 0.1, b: 2.0_f64 }]);
}
