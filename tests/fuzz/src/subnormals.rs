//! A driver may flush `f32` subnormals, so inputs that lead to one prove nothing there.

use anykern::prelude::*;

pub(crate) fn are_flushed(device: &Device) -> bool {
    #[kernel]
    fn halve(x: &f32) -> f32 {
        x * 0.5
    }

    halve::on(device).collect(&[f32::MIN_POSITIVE]).unwrap() == [0.0]
}

/// Whether the host has used or made a subnormal since the last call on this thread.
#[cfg(target_arch = "x86_64")]
pub(crate) fn were_met() -> bool {
    const DENORMAL_AND_UNDERFLOW: u32 = 0b1_0010;
    let mut status = 0_u32;
    // SAFETY: this reads MXCSR into a local, and clears only exception flags, which Rust allows.
    unsafe {
        std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut status);
        std::arch::asm!("ldmxcsr [{}]", in(reg) &(status & !DENORMAL_AND_UNDERFLOW));
    }
    status & DENORMAL_AND_UNDERFLOW != 0
}

/// Elsewhere it is not known, and every input is tried.
#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn were_met() -> bool {
    false
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_host_notices_subnormals() {
    use std::hint::black_box;
    let meets = |a: f32, b: f32| (were_met(), black_box(black_box(a) * b), were_met()).2;
    assert_eq!([meets(1e-40, 1e30), meets(1e-30, 1e-10), meets(0.1, 0.3)], [true, true, false]);
}
