//! The kernels of the stored bundles. On the host, they give what those must give.

use anykern::prelude::*;
use anykern::{BundleBuilder, Float};

pub(super) fn add_all(builder: BundleBuilder) -> BundleBuilder {
    builder
        .kernel(axpy::source::<f32>().named("saxpy"))
        .kernel(advance::source())
        .kernel(smooth::source())
        .kernel(ratio::source().for_collect().for_sum())
        .kernel(scatter::source().for_min().for_reduce::<highest>())
        .kernel(flip::source().group([4, 8]).for_sum())
        .kernel(count::source())
}

#[kernel]
pub(super) fn axpy<T: Float>(a: T, x: &T, y: &mut T) {
    *y = a * *x + *y;
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C)]
pub(super) struct Body {
    pub(super) position: [f32; 2],
    pub(super) age: u16,
    pub(super) charge: Option<i8>,
}

const PRIMES: [u32; 5] = [2, 3, 5, 7, 11];

/// Has a table, a large array of its own, and more scalars than there is room for in parameters.
#[kernel]
pub(super) fn advance(body: &mut Body, wind: Body, small: [u8; 33], large: [u32; 40]) {
    let mut trail = [0; 3000];
    trail[usize::from(body.age)] = large[usize::from(body.age) % 40];
    let mut pull = trail[7] + PRIMES[usize::from(body.age) % 5];
    for part in small {
        pull += u32::from(part);
    }
    body.position = [body.position[0] + wind.position[1], pull as f32];
    body.charge = body.charge.or(wind.charge);
    body.age += wind.age;
}

#[kernel]
pub(super) fn smooth(t: Thread, field: View<f32, 2>, mut smoothed: ViewMut<f32, 2>) {
    let [i, j] = t.coords();
    smoothed[[i, j]] = field[[i, j]] * 0.3 + field[[i.saturating_sub(1), j]];
}

#[kernel]
pub(super) fn ratio(at: &u32, table: &[f32]) -> f32 {
    assert!(*at != 13, "unlucky {:#06x}", *at);
    table[*at as usize] * 0.1 + 1.0
}

#[kernel]
pub(super) fn scatter(t: Thread, seed: i64) -> i64 {
    (t.index() as i64 + seed).wrapping_mul(0x2545_f491_4f6c_dd1d)
}

#[device]
pub(super) fn highest(a: i64, b: i64) -> i64 {
    a.max(b)
}

#[kernel]
pub(super) fn flip(t: Thread, x: &mut u32) -> u32 {
    let mut tile = t.shared::<[u32; 32]>();
    tile[t.local_index()] = *x;
    t.barrier();
    *x = tile[31 - t.local_index()];
    t.group_coords::<2>()[0] as u32
}

#[kernel]
pub(super) fn count(value: &u8, bins: &[Atomic<u32>]) {
    bins[usize::from(*value)].fetch_add(1);
}
