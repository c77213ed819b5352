//! A cloud of stars under its own gravity, by the leapfrog method. It checks that energy is kept.

use anykern::prelude::*;
use std::ops::{Add, Mul, Sub};
use std::time::Instant;

const STARS: usize = 2048;
const STEPS: usize = 50;
const TIME_STEP: f32 = 0.005;
/// Its square is added to every squared distance, so that close pairs pull gently.
const SOFTENING: f32 = 0.05;

#[derive(Clone, Copy, DeviceType)]
struct Vector(f32, f32, f32);

#[device]
impl Vector {
    const ZERO: Vector = Vector(0.0, 0.0, 0.0);

    fn square(self) -> f32 {
        self.0 * self.0 + self.1 * self.1 + self.2 * self.2
    }
}

#[device]
impl Add for Vector {
    type Output = Vector;

    fn add(self, other: Vector) -> Vector {
        Vector(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

#[device]
impl Sub for Vector {
    type Output = Vector;

    fn sub(self, other: Vector) -> Vector {
        Vector(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

#[device]
impl Mul<f32> for Vector {
    type Output = Vector;

    fn mul(self, factor: f32) -> Vector {
        Vector(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Star {
    position: Vector,
    mass: f32,
}

#[device]
fn inverse_distance(offset: Vector) -> f32 {
    1.0 / (offset.square() + SOFTENING * SOFTENING).sqrt()
}

#[kernel]
fn kick(velocity: &mut Vector, star: &Star, stars: &[Star], time: f32) {
    let mut acceleration = Vector::ZERO;
    for other in stars {
        let offset = other.position - star.position;
        let inverse = inverse_distance(offset);
        acceleration = acceleration + offset * (other.mass * inverse * inverse * inverse);
    }
    *velocity = *velocity + acceleration * time;
}

#[kernel]
fn drift(star: &mut Star, velocity: &Vector, time: f32) {
    star.position = star.position + *velocity * time;
}

/// A star's kinetic energy, and its half of the potential energy of each pair that it is in.
#[kernel]
fn energy(t: Thread, star: &Star, velocity: &Vector, stars: &[Star]) -> f64 {
    let others = stars.iter().enumerate().filter(|(i, _)| *i != t.index());
    let depth: f32 = others
        .map(|(_, other)| other.mass * inverse_distance(other.position - star.position))
        .sum();
    f64::from(0.5 * star.mass * (velocity.square() - depth))
}

fn main() -> anykern::Result<()> {
    // Multiples of irrational numbers fill the unit cube evenly.
    let spread = |i: usize, n: f64| (i as f64 * n.sqrt()).fract() as f32;
    let place = |i| Vector(spread(i, 2.0), spread(i, 3.0), spread(i, 5.0));
    let cloud: Vec<_> =
        (0..STARS).map(|i| Star { position: place(i), mass: 1.0 / STARS as f32 }).collect();

    let device = Device::best()?;
    let mut stars = device.upload(&cloud)?;
    let mut velocities = device.full([STARS], Vector::ZERO)?;
    let before = energy::sum(&stars, &velocities, &stars)?;

    let start = Instant::now();
    for _ in 0..STEPS {
        drift::run(&mut stars, &velocities, 0.5 * TIME_STEP)?;
        kick::run(&mut velocities, &stars, &stars, TIME_STEP)?;
        drift::run(&mut stars, &velocities, 0.5 * TIME_STEP)?;
    }
    let after = energy::sum(&stars, &velocities, &stars)?;

    println!("{STEPS} steps of {STARS} stars in {:.2?} on {device}", start.elapsed());
    println!("energy {before:.9} before, {after:.9} after");
    assert!(((after - before) / before).abs() < 1e-4, "energy was not kept");
    Ok(())
}
