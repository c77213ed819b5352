use anykern::prelude::*;

macro_rules! twice {
    ($x:expr) => {
        $x * 2
    };
}

#[kernel]
fn own_macro(x: &mut u32) {
    *x = twice!(*x);
}

#[kernel]
fn conditional(x: &mut u32) {
    #[cfg(windows)]
    let x = &mut 0;
    *x = 1;
}

fn main() {}
