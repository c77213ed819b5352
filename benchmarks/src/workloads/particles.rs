//! One step of damped oscillators, in an array of structs.

use crate::Result;
use crate::baseline::Call;
use crate::check::{Agreement, Element};
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::{tabulate, unit};
use anykern::prelude::*;
use bytemuck::{Pod, Zeroable};

const STEP: f32 = 1e-3;

#[derive(Clone, Copy, Debug, DeviceType, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
    drag: f32,
    age: f32,
}

impl Element for Particle {
    type Number = f32;
}

exact_and_fast! {
    fn advance(p: &mut Particle, dt: f32) {
        for axis in 0..3 {
            p.velocity[axis] -= (p.position[axis] + p.drag * p.velocity[axis]) * dt;
            p.position[axis] += p.velocity[axis] * dt;
        }
        p.age += dt;
    }
}

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 1009, cpu: 1 << 23, gpu: 1 << 23 });
    let particle = |i| Particle {
        position: [1, 2, 3].map(|seed| unit(seed, i)),
        velocity: [4, 5, 6].map(|seed| unit(seed, i)),
        drag: unit(7, i),
        age: 0.0,
    };
    let expected = |i| {
        let mut moved = particle(i);
        exact::advance(&mut moved, STEP);
        moved
    };
    let contest = Contest {
        work: Work::Bytes(2 * n * size_of::<Particle>()),
        baseline: Call::new("particles", &[n]).scalar(STEP).count(n),
        check: &Agreement::EXACT.with(expected),
    };
    bench.update(contest, [n], tabulate(n, particle), |all| chosen!(bench, advance::run(all, STEP)))
}
