//! Solves a sparse system from a Matrix Market file by conjugate gradients, and plots the residual.
//!
//! `solve matrix.mtx [tolerance]` takes a symmetric, definite matrix. The right side is that whose
//! solution is all ones, so the error is known too.

mod market;
mod plot;
#[path = "../support/mod.rs"]
mod support;

use anykern::linalg::{self, ConjugateGradients, Csr};
use anykern::prelude::*;
use std::path::PathBuf;
use std::process::ExitCode;

const USAGE: &str = "usage: solve MATRIX.mtx [TOLERANCE], such as examples/solve/plate.mtx 1e-10";

#[kernel]
fn error(x: &f64) -> f64 {
    (x - 1.0).abs()
}

fn run() -> support::Result {
    let mut arguments = std::env::args_os().skip(1);
    let path = PathBuf::from(arguments.next().ok_or(USAGE)?);
    let tolerance = match arguments.next() {
        Some(text) => text.to_str().and_then(|text| text.parse().ok()).ok_or(USAGE)?,
        None => 1e-10,
    };
    let (n, triplets) =
        market::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;

    let device = Device::best()?;
    let a = Csr::from_triplets(&device, [n, n], triplets)?;
    println!("{n} rows and {} entries on {device}", a.values().len());
    let (mut b, mut x) = (device.zeros([n])?, device.zeros([n])?);
    linalg::spmv(&a, &device.full([n], 1.0)?, &mut b)?;
    if linalg::norm(&b)? == 0.0 {
        return Err("every row adds up to zero, so the matrix is singular".into());
    }

    let result = ConjugateGradients::new(&a).tolerance(tolerance).jacobi()?.solve(&b, &mut x)?;
    plot::save("residual.png", &result.history)?;
    if !result.converged() {
        return Err(format!("conjugate gradients {result}").into());
    }
    println!("{result}\nthe largest error in the solution is {:.2e}", error::max(&x)?);
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
