//! Moves charges in a magnetic field with glam, and sums their inertia tensor with nalgebra.
//!
//! `cargo run --example vectors --features glam,nalgebra`

use anykern::prelude::*;
use glam::Vec3;
use nalgebra::{Matrix3, Vector3};

#[derive(Clone, Copy, Debug, DeviceType, PartialEq)]
struct Charge {
    position: Vec3,
    velocity: Vec3,
}

/// Boris's method, which turns the velocity and keeps its length.
#[kernel]
fn push(charge: &mut Charge, field: Vec3, dt: f32, steps: u32) {
    let t = field * (dt / 2.0);
    let s = 2.0 * t / (1.0 + t.length_squared());
    for _ in 0..steps {
        let halfway = charge.velocity + charge.velocity.cross(t);
        charge.velocity += halfway.cross(s);
        charge.position += charge.velocity * dt;
    }
}

#[kernel]
fn inertia(charge: &Charge) -> Matrix3<f64> {
    let r = Vector3::from(charge.position.as_dvec3().to_array());
    Matrix3::identity() * r.norm_squared() - r * r.transpose()
}

fn main() -> anykern::Result<()> {
    let (field, dt, steps) = (Vec3::new(0.0, 0.3, 1.0), 0.05, 20);
    let start =
        |i| Charge { position: Vec3::ZERO, velocity: Vec3::new(1.0, i as f32 / 500.0, 0.1) };
    let mut charges: Vec<_> = (0..500).map(start).collect();
    let mut expected = charges.clone();

    push::run(&mut charges, field, dt, steps)?;
    let tensor = inertia::sum(&charges)?;

    // The same functions on the host, where glam and nalgebra do the arithmetic.
    expected.iter_mut().for_each(|charge| push(charge, field, dt, steps));
    assert_eq!(charges, expected);
    assert!((tensor - expected.iter().map(inertia).sum::<Matrix3<f64>>()).norm() < 1e-9);
    println!("the inertia tensor, on {}:{tensor:.2}", Device::best()?);
    Ok(())
}
