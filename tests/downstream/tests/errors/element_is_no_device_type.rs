use anykern::prelude::*;

#[derive(Clone, Copy)]
struct Particle {
    mass: f32,
}

#[kernel]
fn mass(particle: &Particle) -> f32 {
    particle.mass
}

fn main() {}
