//! Preconditioned conjugate gradients.
//!
//! The residual that the iterations carry drifts from the true one. So the solver computes the true
//! one whenever they stop, judges by that alone, and starts them afresh while that helps.

mod iteration;

use super::{Csr, Form, Scalar, check_vectors, norm, spmv};
use crate::prelude::*;
use anykern_runtime::support::{
    Input, Output, argument_error, device_for, home_of, scratch, shape_error, shape_of,
};
use anykern_runtime::{BufferSlice, BufferSliceMut};
use iteration::{Iterations, Status};
use std::fmt;

const CALL: &str = "ConjugateGradients";

type Preconditioner<'a, T> = dyn FnMut(&Buffer<T>, &mut Buffer<T>) -> Result<()> + 'a;

/// Solves `a × x = b`, where `a` is symmetric or Hermitian, and positive or negative definite.
///
/// Vectors and scalars stay on the device of `a`. The host only looks in every few iterations, which
/// changes no result.
#[must_use = "nothing runs until `solve` is called"]
pub struct ConjugateGradients<'a, T> {
    a: &'a Csr<T>,
    tolerance: f64,
    max_iterations: usize,
    preconditioner: Option<Box<Preconditioner<'a, T>>>,
}

/// How a solver ended. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[must_use = "the solver may not have converged"]
#[non_exhaustive]
pub struct Convergence {
    /// Why it ended.
    pub outcome: Outcome,
    /// How many iterations changed `x`.
    pub iterations: usize,
    /// `‖b − a × x‖ / ‖b‖`, computed afresh from the `x` that was returned.
    pub residual: f64,
    /// The same before each iteration, as the method estimates it, and then `residual`.
    pub history: Vec<f64>,
}

/// Why a solver ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The residual is within the tolerance.
    Converged,
    /// The iterations ran out first.
    IterationLimit,
    /// Rounding errors keep the residual above the tolerance.
    Stalled,
    /// The matrix is neither positive nor negative definite.
    IndefiniteMatrix,
    /// The preconditioner is neither positive nor negative definite.
    IndefinitePreconditioner,
    /// An infinity or a NaN was among the inputs, or arose.
    NotFinite,
}

impl Convergence {
    /// Whether the residual is within the tolerance.
    pub fn converged(&self) -> bool {
        self.outcome == Outcome::Converged
    }
}

impl fmt::Display for Convergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, cause) = match self.outcome {
            Outcome::Converged => ("converged", ""),
            Outcome::IterationLimit => ("had not converged", ": that is the limit"),
            Outcome::Stalled => ("stalled", ": rounding errors keep it above the tolerance"),
            Outcome::IndefiniteMatrix => ("broke down", ": the matrix is not definite"),
            Outcome::IndefinitePreconditioner => {
                ("broke down", ": the preconditioner is not definite")
            }
            Outcome::NotFinite => ("broke down", ": a value is infinite or NaN"),
        };
        let Convergence { iterations, residual, .. } = *self;
        let plural = if iterations == 1 { "" } else { "s" };
        write!(f, "{verb} after {iterations} iteration{plural}, ")?;
        write!(f, "with a relative residual of {residual:.2e}{cause}")
    }
}

impl<'a, T: Scalar> ConjugateGradients<'a, T> {
    /// A solver with no preconditioner.
    pub fn new(a: &'a Csr<T>) -> Self {
        let (tolerance, max_iterations) = (epsilon::<T::Real>().sqrt(), 10 * a.shape()[0]);
        ConjugateGradients { a, tolerance, max_iterations, preconditioner: None }
    }

    /// Sets the `‖b − a × x‖ / ‖b‖` that suffices. The default is the root of the type's epsilon.
    pub fn tolerance(self, tolerance: f64) -> Self {
        ConjugateGradients { tolerance, ..self }
    }

    /// Sets the most iterations. The default is ten for each row.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        ConjugateGradients { max_iterations, ..self }
    }

    /// Preconditions with a function of `(r, z)` that overwrites `z` with roughly the solution of
    /// `a × z = r`. It must be linear, symmetric and definite, and should only queue work.
    pub fn preconditioner(
        self,
        apply: impl FnMut(&Buffer<T>, &mut Buffer<T>) -> Result<()> + 'a,
    ) -> Self {
        ConjugateGradients { preconditioner: Some(Box::new(apply)), ..self }
    }

    /// Preconditions with the diagonal of the matrix.
    ///
    /// # Errors
    /// The matrix must be square, and its diagonal all positive or all negative.
    pub fn jacobi(self) -> Result<Self> {
        let a = self.a;
        let mut diagonal = scratch::<T::Real, 1>(a.device(), order(a)?)?;
        cg_diagonal::run(a.starts(), a.columns(), a.values(), &mut diagonal)?;
        let elements = diagonal.to_vec()?;
        let spoils = |&value: &T::Real| {
            wide(value).is_nan() || wide(value) * wide(elements[0]).signum() <= 0.0
        };
        if let Some(row) = elements.iter().position(spoils) {
            let first =
                if row > 0 { format!("{} in row 0 and ", elements[0]) } else { String::new() };
            let problem = format_args!(
                "the matrix is not definite: its diagonal has {first}{} in row {row}, counted from 0",
                elements[row]
            );
            return Err(argument_error(CALL, problem));
        }
        Ok(self.preconditioner(move |r, z| cg_jacobi::run::<T>(&diagonal, r, z)))
    }

    /// Improves `x`, which holds a first guess such as zeros, and says how far that got.
    ///
    /// # Errors
    /// The matrix must be square, `b` and `x` as long as its side, and the tolerance not negative.
    /// A method that breaks down or does not converge is no error, but an [`Outcome`].
    pub fn solve(
        &mut self,
        b: &(impl Array<T> + ?Sized),
        x: &mut (impl ArrayMut<T> + ?Sized),
    ) -> Result<Convergence> {
        let shape = [order(self.a)?; 2];
        check_vectors(CALL, shape, Form::Plain, [("x", shape_of(x)), ("b", shape_of(b))])?;
        if self.tolerance < 0.0 || self.tolerance.is_nan() {
            let problem =
                format_args!("the tolerance is {}, but must be 0 or more", self.tolerance);
            return Err(argument_error(CALL, problem));
        }
        let homes = [("a", home_of(self.a.values())), ("b", home_of(b)), ("x", home_of(x))];
        let device = device_for(CALL, &homes)?;
        let (b, mut x) = (Input::read(&device, b)?, Output::update(&device, x)?);
        let convergence = self.converge(&b.flat(), &mut x.flat_mut())?;
        x.finish().map(|()| convergence)
    }

    fn converge(
        &mut self,
        b: &BufferSlice<'_, T>,
        x: &mut BufferSliceMut<'_, T>,
    ) -> Result<Convergence> {
        let (a, tolerance, b_norm) = (self.a, self.tolerance, wide(norm(b)?));
        if b_norm == 0.0 {
            x.copy_from(&a.device().zeros::<T, 1>(b.len())?)?;
        }
        let mut iterations = Iterations::new(a, self.preconditioner.as_deref_mut())?;
        let (mut history, mut status) = (Vec::new(), Status::Running);
        // The residual from which the iterations last started afresh.
        let mut restarted_at = f64::INFINITY;
        loop {
            spmv(a, x, &mut iterations.r)?;
            cg_residual::run(b, &mut iterations.r)?;
            let r_norm = wide(norm(&iterations.r)?);
            let residual = if r_norm == 0.0 { 0.0 } else { r_norm / b_norm };
            let outcome = match status {
                _ if !(r_norm.is_finite() && b_norm.is_finite()) => Outcome::NotFinite,
                _ if residual <= tolerance => Outcome::Converged,
                Status::IndefiniteMatrix => Outcome::IndefiniteMatrix,
                Status::IndefinitePreconditioner => Outcome::IndefinitePreconditioner,
                Status::NotFinite => Outcome::NotFinite,
                _ if history.len() == self.max_iterations => Outcome::IterationLimit,
                _ if residual >= restarted_at / 2.0 => Outcome::Stalled,
                _ => {
                    let mut goal = tolerance * b_norm;
                    if status == Status::Done {
                        (restarted_at, goal) = (residual, goal / 4.0);
                    }
                    let left = self.max_iterations - history.len();
                    let mut note = |r_norm| history.push(r_norm / b_norm);
                    status = iterations.run(x, r_norm, goal, left, &mut note)?;
                    continue;
                }
            };
            let iterations = history.len();
            history.push(residual);
            return Ok(Convergence { outcome, iterations, residual, history });
        }
    }
}

impl<T: Scalar> fmt::Debug for ConjugateGradients<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(CALL)
            .field("a", self.a)
            .field("tolerance", &self.tolerance)
            .field("max_iterations", &self.max_iterations)
            .finish_non_exhaustive()
    }
}

/// The side of a matrix that must be square.
fn order<T: Scalar>(a: &Csr<T>) -> Result<usize> {
    match a.shape() {
        [rows, columns] if rows == columns => Ok(rows),
        shape => {
            Err(shape_error(CALL, format_args!("`a` has shape {shape:?}, but must be square")))
        }
    }
}

fn wide<R: Float>(x: R) -> f64 {
    x.to_f64().unwrap_or(f64::NAN)
}

fn epsilon<R: Float>() -> f64 {
    wide(R::epsilon())
}

/// `r` holds `a × x` before.
#[kernel]
fn cg_residual<T: Scalar>(b: &T, r: &mut T) {
    *r = b.plus(r.times_real(-<T::Real as Float>::ONE));
}

#[kernel]
fn cg_diagonal<T: Scalar>(
    t: Thread,
    starts: &[u32],
    columns: &[u32],
    values: &[T],
    diagonal: &mut T::Real,
) {
    let (row, mut sum) = (t.index(), T::NOUGHT);
    for entry in starts[row] as usize..starts[row + 1] as usize {
        if columns[entry] as usize == row {
            sum = sum.plus(values[entry]);
        }
    }
    *diagonal = sum.real_part();
}

#[kernel]
fn cg_jacobi<T: Scalar>(diagonal: &T::Real, r: &T, z: &mut T) {
    *z = r.times_real(<T::Real as Float>::ONE / *diagonal);
}
