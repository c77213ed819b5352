//! The gravity of all bodies on each of them.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::{tabulate, unit};
use anykern::prelude::*;
use bytemuck::{Pod, Zeroable};

const SOFTENING: f32 = 1e-3;

#[derive(Clone, Copy, DeviceType, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Body {
    x: f32,
    y: f32,
    z: f32,
    mass: f32,
}

#[device]
#[allow(clippy::needless_range_loop, reason = "it is indexed, as its baseline is")]
pub(crate) fn gravity(me: &Body, bodies: &[Body], softening: f32) -> [f32; 3] {
    let mut sum = [0.0; 3];
    for j in 0..bodies.len() {
        let other = bodies[j];
        let (dx, dy, dz) = (other.x - me.x, other.y - me.y, other.z - me.z);
        let inverse = 1.0 / (dx * dx + dy * dy + dz * dz + softening).sqrt();
        let pull = other.mass * (inverse * inverse * inverse);
        sum[0] += dx * pull;
        sum[1] += dy * pull;
        sum[2] += dz * pull;
    }
    sum
}

exact_and_fast! {
    fn nbody(acceleration: &mut [f32; 3], me: &Body, bodies: &[Body], softening: f32) {
        *acceleration = gravity(me, bodies, softening);
    }
}

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 301, cpu: 1 << 14, gpu: 1 << 17 });
    let mass = 1.0 / n as f32;
    let bodies = tabulate(n, |i| Body { x: unit(1, i), y: unit(2, i), z: unit(3, i), mass });
    let there = bench.device.upload(&bodies)?;
    let agreement = Agreement::EXACT.if_fast(1e-3);
    let contest = Contest {
        work: Work::Items(n * n, "pairs"),
        baseline: Call::new("nbody", &[n]).input(&bodies).scalar(SOFTENING).count(n),
        check: &agreement.sampled(512).with(|i| gravity(&bodies[i], &bodies, SOFTENING)),
    };
    bench.fill(contest, [n], |output| chosen!(bench, nbody::run(output, &there, &there, SOFTENING)))
}
