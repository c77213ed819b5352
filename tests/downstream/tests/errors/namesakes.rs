#![allow(non_snake_case)]

use anykern::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Energy(f32);

#[device]
fn V(r: f32) -> Energy {
    Energy(-1.0 / r)
}

#[kernel]
fn function_with_a_capital(r: &f32) -> Energy {
    V(*r)
}

impl Energy {
    fn Twice(x: f32) -> Energy {
        Energy(2.0 * x)
    }
}

#[kernel]
fn method_with_a_capital(x: &f32) -> Energy {
    <Energy>::Twice(*x)
}

macro_rules! debug_assert {
    ($condition:expr) => {
        assert!($condition)
    };
}

#[kernel]
fn own_macro_with_stds_name(x: &f32) {
    debug_assert!(*x > 0.0);
}

fn main() {}
