use anykern_macros::kernel;

#[kernel]
pub(super) fn add(x: &u32, y: &mut u32) {
    *y += x;
}

#[kernel]
pub(super) fn divide(x: &u32, y: &mut u32) {
    *y /= x;
}

/// Its loop could take any time.
#[kernel]
pub(super) fn triple(times: u32, y: &mut u32) {
    for _ in 0..times {
        *y *= 3;
    }
}

#[kernel]
pub(super) fn load(x: &u32) -> u32 {
    *x
}
