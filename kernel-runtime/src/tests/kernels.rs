use anykern_core::lang::Thread;
use anykern_macros::kernel;

/// Only overwrites, and takes a tiled plan.
#[kernel]
pub(super) fn place(t: Thread, cell: &mut (u32, bool)) {
    let [z, y, x] = t.coords();
    *cell = ((z * 1_000_000 + y * 1000 + x) as u32, x == y);
}

#[kernel]
pub(super) fn add(x: &u32, y: &mut u32) {
    *y += x;
}

#[kernel]
pub(super) fn divide(x: &u32, y: &mut u32) {
    *y /= x;
}

/// Its loop could take any time, even if the launch is known.
#[kernel]
pub(super) fn triple(times: u32, y: &mut u32) {
    for _ in 0..times.min(*y + 1) {
        *y *= 3;
    }
}

#[kernel]
pub(super) fn load(x: &u32) -> u32 {
    *x
}
