//! Where the witness could resolve a name or a type otherwise than the real function does.

use anykern::prelude::*;

#[device]
trait Root {
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
}

#[device]
impl Root for f32 {
    fn sqrt(self) -> f32 {
        f32::sqrt(self) + 1.0
    }

    fn abs(self) -> f32 {
        -1.0
    }
}

#[device]
impl Root for u32 {
    fn sqrt(self) -> u32 {
        self.isqrt()
    }

    fn abs(self) -> u32 {
        self + 1
    }
}

#[device]
fn root<T: Root>(x: T) -> T {
    x.sqrt()
}

#[device]
trait Area {
    fn area(&self) -> u32;
    fn volume(&self) -> u32 {
        1
    }
    fn scaled<T: Into<u32>>(&self, by: T) -> u32;
}

#[device]
struct Marked(u32);
#[device]
struct Unmarked(u32);

macro_rules! impl_area {
    ($($ty:ty),*) => {$(
        #[device]
        impl Area for $ty {
            fn area(&self) -> u32 {
                self.0
            }

            fn scaled<T: Into<u32>>(&self, by: T) -> u32 {
                self.0 * by.into()
            }
        }
    )*};
}
impl_area!(Marked, Unmarked);

#[device]
impl Marked {
    fn area(&self) -> u32 {
        self.0 + 100
    }
}

impl Unmarked {
    fn area(&self) -> u32 {
        7
    }

    fn scaled(&self, _: u8) -> u32 {
        9
    }
}

#[device]
trait Field {
    fn area(&self) -> u32;
}

#[device]
impl Field for Marked {
    fn area(&self) -> u32 {
        self.0 * 4047
    }
}

#[device]
fn generic_area(shape: &impl Area) -> u32 {
    shape.area() + shape.volume() + shape.scaled(2_u8)
}

#[device]
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
    Over(u32),
    Under(u32),
}

cases! {
    fn literals_take_the_type_of_their_cast(x) -> (u64, i64, u64, f64, f32, u8, i8) {
        let f = 16_777_217.000_000_001 as f32;
        (0x1_0000_0001 as u64 + x as u64, -(0x1_0000_0001) as i64, { !0x1_0000_0000 } as u64, 3 as f64, f, 300.7 as u8, -1.5 as i8)
    }

    fn a_users_trait_with_the_name_of_a_builtin(x) -> [f32; 5] {
        let y = x as f32;
        [y.sqrt(), root(y), y.abs(), x.abs() as f32, Root::abs(y)]
    }

    fn an_inherent_method_wins_over_a_traits(x) -> (u32, u32, u32) {
        (Marked(x).area(), Field::area(&Marked(x)), generic_area(&Marked(x)))
    }
}

#[test]
fn names_from_a_macro_are_its_own() {
    macro_rules! with_own_t {
        ($outer:ident, $value:expr) => {
            #[kernel]
            fn hygienic($outer: &u32) -> u32 {
                let t = 1000;
                t + $value
            }
        };
    }
    with_own_t!(t, *t * 2);
    assert_agrees!(hygienic, super::seeds());
}

/// Each kernel is refused, or else gives what the host gives.
macro_rules! never_wrong {
    ($(fn $name:ident($x:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn case($x: &u32) -> u32 $body
            for device in crate::devices() {
                match case::on(&device).collect(&[0, 1, 2]) {
                    Ok(found) => assert_eq!(found, [0, 1, 2].each_ref().map(case), "on {device}"),
                    Err(error) => assert!(error.to_string().contains("traps.rs:"), "{error}"),
                }
            }
        }
    )*};
}

never_wrong! {
    fn an_unmarked_method_hides_a_traits(x) { Unmarked(*x).area() }
    fn an_unmarked_method_hides_a_generic_one(x) { Unmarked(*x).scaled(2_u8) }
    fn an_unmarked_function_hides_a_traits(x) { Unmarked::area(&Unmarked(*x)) }
    fn a_unit_variant_under_a_siblings_name(x) { renamed::unit(*x) }
    fn a_variant_built_under_a_siblings_name(x) { renamed::built(*x) }
}

mod renamed {
    use super::Side::{self, Left as Right, Over as Under};

    #[anykern::device]
    pub(super) fn unit(x: u32) -> u32 {
        match [Side::Left, Side::Right, Side::Under(1)][x as usize] {
            Right => 1,
            _ => 0,
        }
    }

    #[anykern::device]
    pub(super) fn built(x: u32) -> u32 {
        if let Side::Over(n) = Under(x) { n + 10 } else { 0 }
    }
}
