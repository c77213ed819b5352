//! Unmarked inherent methods that rustc cannot be asked about. Each is called on the host, so a
//! kernel must be refused, and nothing else may be.

use anykern::prelude::*;
use std::ops::Add;

#[device]
pub(super) trait Size {
    fn size(&self) -> u32;
    fn scaled<T: Into<u32>>(&self, by: T) -> u32 {
        self.size() * by.into()
    }
}

#[device]
trait Extra {
    fn twice(&self) -> u32;
    fn thrice(&self) -> u32;
}

#[device]
impl<T: Size> Extra for T {
    fn twice(&self) -> u32 {
        2 * self.size()
    }

    fn thrice(&self) -> u32 {
        3 * self.size()
    }
}

#[device]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Crate<T>(pub(super) T);

#[device]
impl<T: Into<u32> + Copy> Size for Crate<T> {
    fn size(&self) -> u32 {
        self.0.into()
    }
}

#[device]
impl<T: Add<Output = T>> Add for Crate<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Crate(self.0 + other.0)
    }
}

#[device]
impl From<Crate<u32>> for u32 {
    fn from(from: Crate<u32>) -> u32 {
        from.0
    }
}

impl<T> Crate<T> {
    fn twice(&self) -> u32 {
        7
    }

    fn scaled<U>(&self, _: U) -> u32 {
        7
    }

    fn max(self, _: Self) -> Self {
        self
    }

    fn add(self, _: Self) -> Self {
        self
    }

    fn into(self) -> u32 {
        7
    }
}

type Usual = Crate<u32>;

impl Usual {
    fn default() -> Self {
        Crate(7)
    }
}

#[device]
impl<T> Crate<T> {
    fn thrice(&self) -> u32 {
        8
    }
}

#[device]
fn generic(x: &impl Extra) -> u32 {
    x.thrice()
}

macro_rules! declare {
    ($name:ident) => {
        #[device]
        #[derive(PartialEq)]
        struct $name<T>(T);

        impl<T> $name<T> {
            fn ne(&self, _: &Self) -> bool {
                false
            }
        }
    };
}
declare!(Made);

mod namesake {
    use super::{Size, device};

    #[device]
    pub(super) struct Crate<T>(pub(super) T);

    #[device]
    impl<T> Size for Crate<T> {
        fn size(&self) -> u32 {
            5
        }
    }
}

#[device]
#[expect(dead_code, reason = "the host calls std's")]
trait Digit {
    fn is_ascii_digit(&self) -> bool;
}

#[device]
impl Digit for u8 {
    fn is_ascii_digit(&self) -> bool {
        false
    }
}

mod anything {
    #[anykern::device]
    trait Sine: Sized {
        fn sinh(self) -> Self {
            self
        }
    }

    #[anykern::device]
    impl<T: anykern::DeviceType> Sine for T {}

    #[anykern::device]
    pub(super) fn sine_of(re: f32) -> f32 {
        Sine::sinh(re) + num_complex::Complex::new(re, 1.0).sinh().re
    }
}

macro_rules! refused {
    ($($method:literal: $name:ident($x:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn case($x: &u32) -> u32 $body
            let error = case::on(&crate::devices()[0]).collect(&[1]).unwrap_err().to_string();
            assert!(error.contains("hiding.rs:") && error.contains(concat!("`", $method, "` is both")), "{error}");
        }
    )*};
}

refused! {
    "twice": a_blanket_impl(x) { Crate(*x).twice() }
    "twice": a_blanket_impl_by_its_path(x) { Crate::twice(&Crate(*x)) }
    "scaled": a_generic_default(x) { Crate(*x).scaled(2_u8) }
    "max": a_derived_trait(x) { Crate(*x).max(Crate(9)).0 }
    "add": an_operators_method(x) { Crate(*x).add(Crate(9)).0 }
    "default": one_instance_under_an_alias(x) { Usual::default().0 + x }
    "into": a_conversion(x) { Crate(*x).into() }
    "ne": a_type_from_a_macro(x) { u32::from(Made(*x).ne(&Made(9))) }
    "is_ascii_digit": a_method_of_a_number_that_kernels_lack(x) { u32::from((*x as u8).is_ascii_digit()) }
    "sinh": a_method_of_another_crates_type(x) { anything::sine_of(*x as f32) as u32 }
    "lt": another_file(x) { u32::from(Crate(*x).lt(&Crate(9))) }
}

cases! {
    fn the_rest_of_the_type_and_its_namesakes_still_work(x) -> [u32; 7] {
        let (a, b, other) = (Crate(x), Crate(9), namesake::Crate(x));
        [(a + b).0, a.min(b).0, u32::from(a < b), a.clone().thrice(), generic(&a), other.twice(), other.scaled(2_u8)]
    }
}
