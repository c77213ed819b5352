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

    fn volume(&self) -> u32 {
        8
    }

    fn scaled(&self, _: u8) -> u32 {
        9
    }
}

#[device]
struct Generic<T>(T);

#[device]
impl<T: Into<u32> + Copy> Area for Generic<T> {
    fn area(&self) -> u32 {
        self.0.into()
    }

    fn scaled<U: Into<u32>>(&self, by: U) -> u32 {
        self.area() * by.into()
    }
}

impl<T> Generic<T> {
    fn volume(&self) -> u32 {
        8
    }

    fn scaled<U>(&self, _: U) -> u32 {
        9
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Level(u32);

impl Level {
    fn max(self, _: Level) -> Level {
        Level(5)
    }
}

/// Not `Copy`, so a closure that uses it up must own it.
#[device]
struct Token(u32);

#[device]
fn spend(token: Token) -> u32 {
    token.0
}

#[device]
struct Pointer<'a>(&'a u32);

#[device]
fn bump<T: std::ops::AddAssign + Copy>(values: &mut [T; 3], by: T) {
    let mut i = 0;
    values[i] += {
        i += 1;
        by
    };
    values[i + 1] += by;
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
    Near { by: u32 },
    Far { by: u32 },
}

#[device]
enum Either<A, B> {
    First(A),
    Second(B),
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

    fn variants_under_their_siblings_names(x) -> [u32; 6] {
        let x = x % 3;
        [renamed::unit(x), renamed::built(x), renamed::matched(x), renamed::braces(x), renamed::generic(x), Generic(x).area()]
    }

    fn the_order_of_a_compound_assignment_depends_on_what_rustc_sees(x) -> [[u32; 3]; 3] {
        let ([mut generic, mut plain, mut borrowed], mut i) = ([[1; 3]; 3], 0);
        bump(&mut generic, x);
        plain[i] += { i += 1; x };
        borrowed[i] += { i += 1; &x };
        generic[i] += 1;
        [generic, plain, borrowed]
    }

    fn a_closure_borrows_only_the_fields_that_it_names(x) -> u32 {
        let mut pair = (Token(x), Token(1));
        let mut grow = || { pair.0.0 += 1; pair.0.0 };
        for _ in 0..3 {
            pair.1.0 += grow();
        }
        pair.0.0 += 1;
        spend(pair.0) + spend(pair.1)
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
    fn an_unmarked_method_hides_a_default(x) { Unmarked(*x).volume() }
    fn an_unmarked_method_of_a_generic_type_hides_a_default(x) { Generic(*x).volume() }
    fn an_unmarked_method_of_a_generic_type_hides_a_generic_one(x) { Generic(*x).scaled(2_u8) }
    fn an_unmarked_method_hides_one_of_cores(x) { Level(*x).max(Level(1)).0 }
    fn an_unmarked_function_has_the_name_of_one_of_cores(x) { min(*x, 1) }
    fn a_closure_consumes_what_is_then_assigned(x) {
        let mut token = Token(*x);
        let later = || spend(token);
        token = Token(50);
        later() + spend(token)
    }
    fn a_closure_reads_through_a_field_that_a_loop_assigns(x) {
        let (mut pointer, mut total) = (Pointer(x), 0);
        let read = || *pointer.0;
        for _ in 0..2 {
            total += read();
            pointer.0 = &50;
        }
        total + *pointer.0
    }
}

fn min(a: u32, b: u32) -> u32 {
    a + b
}

mod renamed {
    use super::Either::{self, First as Second};
    use super::Side::{self, Left as Right, Near as Far, Over as Under};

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

    #[anykern::device]
    pub(super) fn matched(x: u32) -> u32 {
        match &(0, [Side::Over(3), Side::Under(4), Side::Near { by: 5 }][x as usize]) {
            (_, Under(n) | Far { by: n }) if *n > 0 => *n,
            _ => 0,
        }
    }

    #[anykern::device]
    pub(super) fn braces(x: u32) -> u32 {
        matches!(Far { by: x }, Side::Near { .. }).into()
    }

    #[anykern::device]
    pub(super) fn generic(x: u32) -> u32 {
        let Second(n) = (if x > 0 { Either::First(x) } else { Either::Second(true) }) else {
            return 9;
        };
        n
    }
}

/// For the test in which the type is declared in another file.
impl<T> super::hiding::Crate<T> {
    pub(super) fn lt(&self, _: &Self) -> bool {
        false
    }
}
