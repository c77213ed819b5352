//! The fault: a closure is pasted in at its call site, so it sees later bindings, and captures by
//! value act like references.

use anykern::prelude::*;

#[device]
fn twice<F: Fn(u32) -> u32>(f: F, v: u32) -> u32 {
    f(f(v))
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut scale = x % 7 + 2;
    let frozen = move |v: u32| v.wrapping_mul(scale);
    scale += 100;
    let offset = x ^ 3;
    let shifted = |v: u32| v.wrapping_add(offset);
    let offset = 5u32;
    let mut total = 0u32;
    let mut gather = |v: u32| {
        if v % 3 == 0 {
            return;
        }
        total = total.wrapping_mul(31).wrapping_add(v);
    };
    gather(frozen(offset));
    gather(twice(shifted, scale));
    gather(x);
    (total as u64) << 8 | scale as u64
}
