//! The iterations of conjugate gradients, which the host queues without seeing their scalars.
//!
//! The device decides when to stop. Iterations that were queued beyond that leave `x` alone.

use super::{Preconditioner, epsilon, wide};
use crate::linalg::scalar::inner;
use crate::linalg::{Csr, Scalar, spmv};
use crate::prelude::*;
use anykern_runtime::support::scratch;
use anykern_runtime::{BufferSliceMut, DeviceKind};

const GROUP: usize = 128;
/// The elements of which one group sums the products.
const CHUNK: usize = 16 * GROUP;
/// The most iterations between two looks by the host.
const BATCH: usize = 32;

#[device]
#[derive(Clone, Copy, PartialEq, DeviceType)]
pub(super) enum Status {
    Running,
    /// The residual that the iterations carry has met their goal.
    Done,
    IndefiniteMatrix,
    IndefinitePreconditioner,
    NotFinite,
}

#[derive(Clone, Copy, DeviceType)]
struct Scalars<R> {
    status: Status,
    iterations: usize,
    /// The `r · r` that suffices.
    goal: R,
    r_dot_z: R,
    /// The signs that `r · z` and `p · a × p` have had so far, and must keep.
    signs: [R; 2],
    /// How far to move along `p`.
    alpha: R,
    /// How much of the last direction the next one keeps.
    beta: R,
    /// `r · r` before each of the latest iterations.
    history: [R; BATCH],
}

pub(super) struct Iterations<'a, 'p, T: Scalar> {
    a: &'a Csr<T>,
    preconditioner: Option<&'a mut Preconditioner<'p, T>>,
    /// The residual.
    pub(super) r: Buffer<T>,
    /// The preconditioned residual, and later `a × p`.
    work: Buffer<T>,
    partial_sums: Buffer<[T::Real; 2]>,
}

impl<'a, 'p, T: Scalar> Iterations<'a, 'p, T> {
    pub(super) fn new(
        a: &'a Csr<T>,
        preconditioner: Option<&'a mut Preconditioner<'p, T>>,
    ) -> Result<Self> {
        let (device, n) = (a.device(), a.shape()[0]);
        let (r, work) = (scratch(device, n)?, device.zeros(n)?);
        let partial_sums = scratch(device, n.div_ceil(CHUNK))?;
        Ok(Iterations { a, preconditioner, r, work, partial_sums })
    }

    /// Iterates from the residual in `r` until its norm is `goal`, and notes it before each iteration.
    pub(super) fn run(
        &mut self,
        x: &mut BufferSliceMut<'_, T>,
        r_norm: f64,
        goal: f64,
        most: usize,
        note: &mut dyn FnMut(f64),
    ) -> Result<Status> {
        // With `r` scaled to a norm near one, its squares neither overflow nor underflow.
        let (device, real) = (self.a.device(), <T::Real as Float>::from_f64);
        let unit = power_of_two_near::<T::Real>(r_norm);
        cg_scale::run(real(1.0 / unit), &mut self.r)?;
        let goal = (goal / unit).max(epsilon::<T::Real>() * epsilon::<T::Real>());
        let first = Scalars {
            status: Status::Running,
            iterations: 0,
            goal: real(goal * goal),
            // So that the first direction keeps nothing of another.
            r_dot_z: real(f64::INFINITY),
            signs: [real(0.0); 2],
            alpha: real(0.0),
            beta: real(0.0),
            history: [real(0.0); BATCH],
        };
        let (mut scalars, mut p) = (device.upload(&[first])?, device.zeros(x.len())?);

        let mut done = 0;
        loop {
            // A look makes a GPU wait, and an iteration that was queued in vain wastes its time.
            let batch = match device.kind() {
                DeviceKind::Cpu => 1,
                _ => (done / 4).clamp(8, BATCH),
            };
            for _ in 0..batch.min(most - done) {
                self.queue(&mut scalars, &mut p, real(unit), x)?;
            }
            let Scalars { status, iterations, history, .. } = scalars.to_vec()?[0];
            (done..iterations).for_each(|nth| note(wide(history[nth % BATCH]).sqrt() * unit));
            done = iterations;
            if status != Status::Running || done == most {
                return Ok(status);
            }
        }
    }

    fn queue(
        &mut self,
        scalars: &mut Buffer<Scalars<T::Real>>,
        p: &mut Buffer<T>,
        unit: T::Real,
        x: &mut BufferSliceMut<'_, T>,
    ) -> Result<()> {
        let Iterations { a, preconditioner, r, work, partial_sums } = self;
        let products = cg_products::on(a.device()).grid(partial_sums.len() * GROUP).group(GROUP);
        let decide = cg_decide::on(a.device()).grid(GROUP).group(GROUP);
        let z = match preconditioner {
            Some(apply) => apply(r, work).map(|()| &*work)?,
            None => &*r,
        };
        products.run::<T>(r, z, partial_sums)?;
        decide.run(false, partial_sums, scalars)?;
        cg_turn::run::<T>(scalars, z, p)?;
        spmv(a, p, work)?;
        products.run::<T>(p, work, partial_sums)?;
        decide.run(true, partial_sums, scalars)?;
        cg_advance::run::<T>(scalars, unit, p, work, x, r)
    }
}

/// Both it and its reciprocal are normal numbers of `R`.
fn power_of_two_near<R: Float>(x: f64) -> f64 {
    let least = wide(R::min_positive_value());
    f64::from_bits(x.to_bits() >> 52 << 52).clamp(least, 1.0 / least)
}

#[kernel]
fn cg_scale<T: Scalar>(factor: T::Real, r: &mut T) {
    *r = r.times_real(factor);
}

/// Each group's part of `u · v` and of `u · u`.
#[kernel]
fn cg_products<T: Scalar>(t: Thread, u: &[T], v: &[T], partial_sums: &mut [[T::Real; 2]]) {
    let mut sums = [<T::Real as Float>::ZERO; 2];
    let (mut at, end) = (t.group_index() * CHUNK + t.local_index(), (t.group_index() + 1) * CHUNK);
    while at < end.min(u.len()) {
        sums = [sums[0] + inner(u[at], v[at]), sums[1] + inner(u[at], u[at])];
        at += GROUP;
    }
    let totals = t.sum(sums);
    if t.local_index() == 0 {
        partial_sums[t.group_index()] = totals;
    }
}

/// Chooses `beta` from the products of `r` and `z`, or `alpha` from those of `p` and `a × p`.
#[kernel]
fn cg_decide<R: Float>(t: Thread, advances: bool, partial_sums: &[[R; 2]], all: &mut [Scalars<R>]) {
    let (mut sums, mut at) = ([R::ZERO; 2], t.local_index());
    while at < partial_sums.len() {
        sums = [sums[0] + partial_sums[at][0], sums[1] + partial_sums[at][1]];
        at += GROUP;
    }
    let [product, square] = t.sum(sums);
    let scalars = &mut all[0];
    if t.local_index() != 0 || scalars.status != Status::Running {
        return;
    }
    if !advances && square <= scalars.goal {
        scalars.status = Status::Done;
    } else if !product.is_finite() {
        scalars.status = Status::NotFinite;
    } else if product == R::ZERO || product * scalars.signs[advances as usize] < R::ZERO {
        scalars.status =
            if advances { Status::IndefiniteMatrix } else { Status::IndefinitePreconditioner };
    } else if advances {
        scalars.alpha = scalars.r_dot_z / product;
        scalars.iterations += 1;
    } else {
        (scalars.beta, scalars.r_dot_z) = (product / scalars.r_dot_z, product);
        scalars.history[scalars.iterations % BATCH] = square;
    }
    scalars.signs[advances as usize] = product.signum();
}

#[kernel]
fn cg_turn<T: Scalar>(scalars: &[Scalars<T::Real>], z: &T, p: &mut T) {
    *p = z.plus(p.times_real(scalars[0].beta));
}

/// `r` and `p` are measured in `unit`s.
#[kernel]
fn cg_advance<T: Scalar>(
    scalars: &[Scalars<T::Real>],
    unit: T::Real,
    p: &T,
    a_p: &T,
    x: &mut T,
    r: &mut T,
) {
    if scalars[0].status == Status::Running {
        let alpha = scalars[0].alpha;
        *x = x.plus(p.times_real(alpha).times_real(unit));
        *r = r.plus(a_p.times_real(-alpha));
    }
}
