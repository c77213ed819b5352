//! The fault: Rust names that are keywords, built-ins or macros in a target language are emitted
//! unchanged.

use anykern::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Texture {
    int: u32,
    default: u32,
}

#[device]
fn select(global: u32, local: u32) -> u32 {
    global.wrapping_mul(7) ^ local
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let kernel = x.wrapping_add(1);
    let var = kernel ^ 0x21;
    let half = var / 2;
    let uint = select(half, kernel);
    let switch = Texture { int: uint, default: var };
    let r#loop = switch.int.wrapping_sub(switch.default);
    let __private = r#loop >> 1;
    let min = __private.min(half);
    let _1 = min ^ uint;
    let get_global_id = _1.wrapping_add(r#loop);
    let target = get_global_id as u64;
    target << 32 | min as u64
}
