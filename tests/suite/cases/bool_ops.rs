//! The fault: `&`, `|`, `^` and `!` on bool become integer operations, short-circuit, or have no
//! spelling in the target.

use anykern::prelude::*;

#[device]
fn counted(calls: &mut u32, v: bool) -> bool {
    *calls += 1;
    v
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let (a, b, c) = (x & 1 != 0, x & 2 != 0, x & 4 != 0);
    let mut calls = 0u32;
    let mut folded = a;
    folded ^= b;
    folded |= c & !a;
    folded &= counted(&mut calls, b | c);
    let results = [
        a ^ b,
        !a | c,
        (a == b) != c,
        folded,
        a & counted(&mut calls, c),
        b | counted(&mut calls, c),
    ];
    let mut h = calls as u64;
    for i in 0..6 {
        h = h * 4 + results[i] as u64;
    }
    h
}
