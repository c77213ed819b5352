//! The fault: 8- and 16-bit values live in 32-bit registers and are not wrapped before a compare,
//! shift or divide.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let a = (x as u8).wrapping_mul(37).wrapping_add(200);
    let half = a.wrapping_add(a) >> 1;
    let inverted = !a / 3;
    let s = (a as i8).wrapping_sub(100);
    let w = (x as u16).wrapping_mul(40503).wrapping_mul(65535);
    let t = (w as i16).wrapping_add(30000) / 7;
    let flags = (a < 128) as u64 | ((s < 0) as u64) << 1 | (((a << 3) > 100) as u64) << 2;
    half as u64
        | (inverted as u64) << 8
        | ((s >> 2) as u8 as u64) << 16
        | ((w >> 3) as u64) << 24
        | (t as u16 as u64) << 40
        | flags << 56
}
