//! What rustc lets through and no device runs. Each is the same error everywhere, at the first launch.

use anykern::prelude::*;
use std::ops::{Deref, Index, IndexMut};

macro_rules! refusals {
    ($(fn $name:ident($x:ident) $body:block => $text:literal)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn case($x: &u32) -> u32 $body
            for device in crate::devices() {
                let error = case::on(&device).collect(&[1]).unwrap_err().to_string();
                assert!(error.contains($text) && error.contains("refusals.rs:"), "on {device}: {error}");
            }
        }
    )*};
}

#[derive(Clone, Copy, DeviceType)]
struct Turns(u32);

mod rounded {
    #[expect(non_snake_case)]
    pub(super) fn Turns(n: u32) -> super::Turns {
        super::Turns(n + 1)
    }
}

#[device]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * previous_factorial(n) }
}

#[device]
fn previous_factorial(n: u32) -> u32 {
    factorial(n - 1)
}

#[device]
fn count_down(n: u32, total: &mut [Option<u32>]) {
    if n > 0 {
        self::count_down(n - 1, total);
    }
}

#[device]
struct Inner {
    value: u32,
}

#[device]
impl Inner {
    fn get(&self) -> u32 {
        self.value
    }
}

#[device]
struct Wrapper(u32, Inner);

impl Deref for Wrapper {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.1
    }
}

impl Iterator for Inner {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.value = self.value.checked_sub(1)?;
        Some(self.value)
    }
}

#[device]
impl Index<u32> for Wrapper {
    type Output = u32;

    fn index(&self, _: u32) -> &u32 {
        &self.0
    }
}

impl IndexMut<u32> for Wrapper {
    fn index_mut(&mut self, _: u32) -> &mut u32 {
        &mut self.1.value
    }
}

#[device]
struct Guard<'a>(&'a mut u32);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        *self.0 += 1;
    }
}

refusals! {
    fn function_named_like_a_struct(x) { [*x].map(rounded::Turns)[0].0 } => "lower case"
    fn recursion(x) { factorial(*x) } => "`factorial` calls itself"
    fn inlined_recursion(x) { count_down(*x, &mut [None; 2]); 0 } => "recursion"
    fn field_through_deref(x) { Wrapper(0, Inner { value: *x }).value } => "`Deref`"
    fn method_through_deref(x) { Wrapper(0, Inner { value: *x }).get() } => "`Deref`"
    fn own_iterator(x) { Inner { value: *x }.sum() } => "`sum`"
    fn for_over_own_iterator(x) { for _ in (Inner { value: *x }) {} 0 } => "write a `while` loop"
    fn unmarked_index_mut(x) { let mut w = Wrapper(0, Inner { value: 0 }); w[0] = *x; w.0 } => "`impl IndexMut` needs `#[device]`"
    fn destructor(x) { let mut n = *x; { let _guard = Guard(&mut n); } n } => "`Drop`"
    fn huge_array(x) { [*x; 1 << 25][*x as usize] } => "at most 16777216 elements"
}
