//! MG, of the NAS Parallel Benchmarks: multigrid V-cycles for Poisson's equation in a periodic
//! cube, with every level on the device. Give it a class: S, W, A or B.

use anykern::prelude::*;
use std::process::ExitCode;
use std::time::Instant;

/// What a stencil gives to a point itself, and to its neighbours over a face, an edge and a corner.
type Weights = [f64; 4];

/// The operator, negated.
const MINUS_LAPLACIAN: Weights = [8.0 / 3.0, 0.0, -1.0 / 6.0, -1.0 / 12.0];
const RESTRICTION: Weights = [1.0 / 2.0, 1.0 / 4.0, 1.0 / 8.0, 1.0 / 16.0];
const SMOOTHER: Weights = [-3.0 / 8.0, 1.0 / 32.0, -1.0 / 64.0, 0.0];
const GENTLE_SMOOTHER: Weights = [-3.0 / 17.0, 1.0 / 33.0, -1.0 / 61.0, 0.0];

struct Class {
    name: &'static str,
    side: usize,
    cycles: usize,
    smoother: Weights,
    /// NASA's norm of the last residual.
    norm: f64,
}

const CLASSES: [Class; 4] = [
    Class { name: "S", side: 32, cycles: 4, smoother: SMOOTHER, norm: 0.5307707005734e-04 },
    Class { name: "W", side: 128, cycles: 4, smoother: SMOOTHER, norm: 0.6467329375339e-05 },
    Class { name: "A", side: 256, cycles: 4, smoother: SMOOTHER, norm: 0.2433365309069e-05 },
    Class {
        name: "B",
        side: 256,
        cycles: 20,
        smoother: GENTLE_SMOOTHER,
        norm: 0.1800564401355e-05,
    },
];

/// The weighted sum of the 27 points round one.
#[device]
fn stencil(weights: Weights, field: View<f64, 3>, centre: [usize; 3]) -> f64 {
    let last = field.shape()[0] - 1;
    let [xs, ys, zs] =
        centre.map(|i| [if i == 0 { last } else { i - 1 }, i, if i == last { 0 } else { i + 1 }]);
    let mut sums = [0.0; 4];
    for n in 0..27 {
        let [i, j, k] = [n / 9, n / 3 % 3, n % 3];
        sums[3 - i % 2 - j % 2 - k % 2] += field[[xs[i], ys[j], zs[k]]];
    }
    weights.iter().zip(sums).filter(|(w, _)| **w != 0.0).map(|(w, sum)| w * sum).sum()
}

/// As the weights are constants, the points that get none are never read.
#[kernel(specialise(weights))]
fn add_stencil(t: Thread, weights: Weights, from: View<f64, 3>, to: &mut f64) {
    *to += stencil(weights, from, t.coords());
}

#[kernel]
fn restrict(t: Thread, fine: View<f64, 3>, coarse: &mut f64) {
    *coarse = stencil(RESTRICTION, fine, t.coords().map(|i| 2 * i + 1));
}

/// An odd coordinate lies on a coarse point, and an even one between two.
#[kernel]
fn prolong(t: Thread, adds: bool, coarse: View<f64, 3>, fine: &mut f64) {
    let last = coarse.shape()[0] - 1;
    let [xs, ys, zs] = t.coords().map(|i| [if i == 0 { last } else { (i - 1) / 2 }, i / 2]);
    let sum: f64 = (0..8).map(|n| coarse[[xs[n / 4], ys[n / 2 % 2], zs[n % 2]]]).sum();
    *fine = if adds { *fine + sum / 8.0 } else { sum / 8.0 };
}

#[kernel]
fn square(x: &f64) -> f64 {
    x * x
}

/// +1 where NASA's generator gives its ten greatest numbers, and −1 at its ten least.
fn charges(points: usize) -> Vec<f64> {
    let (mut state, mut extremes) = (314_159_265_u64, Vec::new());
    for index in 0..points {
        state = state.wrapping_mul(5_u64.pow(13)) % (1 << 46);
        if extremes.len() < 20 || (state, index) < extremes[9] || (state, index) > extremes[10] {
            extremes.push((state, index));
            extremes.sort_unstable();
            if extremes.len() > 20 {
                extremes.remove(10);
            }
        }
    }
    let mut charges = vec![0.0; points];
    for (rank, (_, index)) in extremes.into_iter().enumerate() {
        charges[index] = if rank < 10 { -1.0 } else { 1.0 };
    }
    charges
}

struct Level {
    solution: Buffer<f64, 3>,
    residual: Buffer<f64, 3>,
}

/// Improves the solution of the first level by what its residual asks for, with the help of the
/// coarser ones. Only the finest level has `charges`, and the others start from zero.
fn cycle(
    levels: &mut [Level],
    charges: Option<&Buffer<f64, 3>>,
    smoother: Weights,
) -> anykern::Result<()> {
    let [Level { solution, residual }, coarser @ ..] = levels else { return Ok(()) };
    if coarser.is_empty() {
        *solution = solution.device().zeros(solution.shape())?;
    } else {
        restrict::run(residual, &mut coarser[0].residual)?;
        cycle(coarser, None, smoother)?;
        prolong::run(charges.is_some(), &coarser[0].solution, solution)?;
        if let Some(charges) = charges {
            residual.copy_from(charges)?;
        }
        add_stencil::run(MINUS_LAPLACIAN, solution, residual)?;
    }
    add_stencil::run(smoother, residual, solution)
}

/// Returns the norm of the last residual.
fn run(&Class { name, side, cycles, smoother, .. }: &Class) -> anykern::Result<f64> {
    let device = Device::best()?;
    println!("NPB MG, class {name}: {side}³ points and {cycles} cycles on {device}");
    let charges = device.upload(&charges(side.pow(3)))?.reshape([side; 3])?;
    let mut levels = Vec::new();
    for shape in (0..side.ilog2()).map(|level| [side >> level; 3]) {
        levels.push(Level { solution: device.zeros(shape)?, residual: device.zeros(shape)? });
    }

    let start = Instant::now();
    levels[0].residual.copy_from(&charges)?;
    for _ in 0..cycles {
        cycle(&mut levels, Some(&charges), smoother)?;
        let Level { solution, residual } = &mut levels[0];
        residual.copy_from(&charges)?;
        add_stencil::run(MINUS_LAPLACIAN, solution, residual)?;
    }
    let norm = (square::sum(&levels[0].residual)? / charges.len() as f64).sqrt();
    println!("L2 norm   {norm:.12e}");
    println!("time      {:.3} s, with compilation", start.elapsed().as_secs_f64());
    Ok(norm)
}

fn main() -> ExitCode {
    let asked = std::env::args_os().nth(1).unwrap_or("S".into());
    let Some(class) = CLASSES.iter().find(|class| asked.eq_ignore_ascii_case(class.name)) else {
        eprintln!("there is no class {asked:?}; give S, W, A or B");
        return ExitCode::from(2);
    };
    match run(class) {
        Ok(norm) if (norm / class.norm - 1.0).abs() <= 1e-8 => {
            println!("verified: the norm is NASA's");
            return ExitCode::SUCCESS;
        }
        Ok(_) => eprintln!("FAILED: NASA's norm is {:.12e}", class.norm),
        Err(error) => eprintln!("{error}"),
    }
    ExitCode::FAILURE
}
