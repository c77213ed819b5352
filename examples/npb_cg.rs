//! CG, of the NAS Parallel Benchmarks: it finds an eigenvalue of a random sparse matrix by inverse
//! iteration, and solves each step by conjugate gradients. Give it a class: S, W, A or B.

mod support;

use anykern::linalg::{self, ConjugateGradients, Csr, Outcome};
use anykern::prelude::*;
use std::process::ExitCode;
use std::time::Instant;

const SEED: u64 = 314_159_265;
/// The weight of the matrix's last outer product. That of its first is one.
const CONDITION: f64 = 0.1;
const CG_ITERATIONS: usize = 25;

struct Class {
    name: &'static str,
    rows: usize,
    /// The random entries in the vector of each outer product.
    entries: usize,
    steps: usize,
    shift: f64,
    /// NASA's eigenvalue.
    zeta: f64,
}

const CLASSES: [Class; 4] = [
    Class { name: "S", rows: 1400, entries: 7, steps: 15, shift: 10.0, zeta: 8.5971775078648 },
    Class { name: "W", rows: 7000, entries: 8, steps: 15, shift: 12.0, zeta: 10.362595087124 },
    Class { name: "A", rows: 14000, entries: 11, steps: 15, shift: 20.0, zeta: 17.130235054029 },
    Class { name: "B", rows: 75000, entries: 13, steps: 75, shift: 60.0, zeta: 22.712745482631 },
];

/// A weighted sum of the outer products of sparse vectors, with its diagonal shifted.
fn matrix(device: &Device, class: &Class) -> anykern::Result<Csr<f64>> {
    // The generator is x ← 5¹³ x mod 2⁴⁶, and its first number is not used.
    let mut state = SEED;
    let mut draw = || {
        state = state.wrapping_mul(5_u64.pow(13)) % (1 << 46);
        state as f64 / (1_u64 << 46) as f64
    };
    draw();

    let n = class.rows;
    let (mut triplets, mut weight) = (Vec::new(), 1.0);
    for row in 0..n {
        let mut vector: Vec<(usize, f64)> = Vec::new();
        while vector.len() < class.entries {
            let (value, at) = (draw(), (draw() * n.next_power_of_two() as f64) as usize);
            if at < n && vector.iter().all(|&(taken, _)| taken != at) {
                vector.push((at, value));
            }
        }
        vector.retain(|&(at, _)| at != row);
        vector.push((row, 0.5));
        for &(i, left) in &vector {
            triplets.extend(vector.iter().map(|&(j, right)| (i, j, weight * left * right)));
        }
        triplets.push((row, row, CONDITION - class.shift));
        weight *= anykern::math::powf(CONDITION, 1.0 / n as f64);
    }
    Csr::from_triplets(device, [n, n], triplets)
}

#[kernel]
fn normalise(length: f64, z: &mut f64, x: &mut f64) {
    (*x, *z) = (*z / length, 0.0);
}

fn run(class: &Class) -> support::Result {
    let device = Device::best()?;
    let a = matrix(&device, class)?;
    let Class { name, rows, .. } = *class;
    println!("NPB CG, class {name}: {rows} rows and {} entries on {device}", a.values().len());

    let start = Instant::now();
    let (mut x, mut z) = (device.full([rows], 1.0)?, device.zeros([rows])?);
    let mut solver = ConjugateGradients::new(&a).tolerance(0.0).max_iterations(CG_ITERATIONS);
    let mut zeta = 0.0;
    for step in 1..=class.steps {
        let result = solver.solve(&x, &mut z)?;
        if !matches!(result.outcome, Outcome::IterationLimit | Outcome::Converged) {
            return Err(format!("conjugate gradients {result}").into());
        }
        zeta = class.shift + 1.0 / linalg::dot(&x, &z)?;
        println!("step {step:2}   residual {:.3e}   zeta {zeta:.13}", result.residual);
        normalise::run(linalg::norm(&z)?, &mut z, &mut x)?;
    }
    println!("time      {:.3} s, with compilation", start.elapsed().as_secs_f64());

    let error = (zeta / class.zeta - 1.0).abs();
    if error <= 1e-10 {
        println!("verified: zeta is NASA's {}, to a relative {error:.1e}", class.zeta);
        return Ok(());
    }
    Err(format!("FAILED: NASA's zeta is {}", class.zeta).into())
}

fn main() -> ExitCode {
    let asked = std::env::args_os().nth(1).unwrap_or("S".into());
    let Some(class) = CLASSES.iter().find(|class| asked.eq_ignore_ascii_case(class.name)) else {
        eprintln!("there is no class {asked:?}; give S, W, A or B");
        return ExitCode::from(2);
    };
    run(class)
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
