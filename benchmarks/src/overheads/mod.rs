//! What it costs to launch, to replay, to move host arrays and to start, and how speed holds up
//! with size. Most of them run saxpy.

mod bare;
mod first_result;
mod launches;
mod memcpy;
mod rival;
mod scaling;
mod transfers;

pub(crate) use first_result::as_child;

use crate::Result;
use crate::baseline::Arithmetic;
use crate::check::Agreement;
use crate::contest::{Bench, Outcome, Work};
use crate::data::tabulate;
use crate::selection::{Workload, workload};
use crate::timing::{Effort, Runs, race};
use anykern::prelude::*;

pub(crate) const ALL: &[Workload] = &[
    workload("queued launch", launches::queued),
    workload("replay against launches", launches::replay_against_launches),
    workload("replay against a graph", launches::replay_against_graph),
    workload("upload", transfers::upload),
    workload("download", transfers::download),
    workload("saxpy on host arrays", transfers::saxpy_on_host),
    workload("first result, cold", first_result::cold),
    workload("first result, warm", first_result::warm),
    workload("copying against memcpy", memcpy::copying),
    workload("a triad against memcpy", memcpy::triads),
    workload("saxpy, ten times the size", scaling::stream),
    workload("sum, ten times the size", scaling::reduction),
];

#[kernel]
fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y += a * x;
}

/// The baselines have this too.
const A: f32 = 2.0;

/// Small integers, so that many runs give exact results.
fn x_at(index: usize) -> f32 {
    (index % 251) as f32
}

fn y_at(index: usize) -> f32 {
    (index % 509) as f32
}

fn arrays(len: usize) -> [Vec<f32>; 2] {
    [x_at, y_at].map(|element| tabulate(len, element))
}

/// Checks `y` after so many runs of saxpy.
fn check(who: &str, y: &[f32], runs: u32) -> Result<()> {
    let check = Agreement::EXACT.with(|i| y_at(i) + runs as f32 * A * x_at(i));
    check(y, Arithmetic::Exact).map_err(|error| format!("{who}: {error}").into())
}

/// Times ours and its rivals in turns, and keeps the best of those.
fn play<'a>(
    bench: &Bench,
    work: Work,
    ours: Runs<'a>,
    rivals: impl IntoIterator<Item = (String, Runs<'a>)>,
) -> Result<Outcome> {
    let (names, mut sides): (Vec<_>, Vec<_>) = rivals.into_iter().unzip();
    sides.push(ours);
    let times = race(&mut sides, if bench.small { Effort::GLANCE } else { Effort::FINAL })?;
    let seconds = times[names.len()];
    Ok(outcome(work, seconds, names.into_iter().zip(times).min_by(|a, b| a.1.total_cmp(&b.1))))
}

fn outcome(work: Work, seconds: f64, baseline: Option<(String, f64)>) -> Outcome {
    Outcome { work, arithmetic: Arithmetic::Exact, seconds, baseline }
}
