//! A kernel so small that its time is that of its launch. Each launch needs the one before.

use super::rival::Rival;
use super::{A, arrays, check, play, saxpy};
use crate::Result;
use crate::contest::{Bench, Outcome, Work};
use crate::timing::Runs;
use anykern::{Buffer, DeviceKind};
use rayon::prelude::*;

const LEN: usize = 1024;
/// In one recording, and in the baseline's graph.
const RECORDED: u32 = 200;

fn buffers(bench: &Bench) -> Result<[Buffer<f32>; 2]> {
    let [x, y] = arrays(LEN);
    Ok([bench.device.upload(&x)?, bench.device.upload(&y)?])
}

/// Each run is so many launches.
fn launches(bench: &Bench, each: u32) -> Result<Runs<'_>> {
    let [x, mut y] = buffers(bench)?;
    saxpy::run(A, &x, &mut y)?;
    check("anykern", &y.to_vec()?, 1)?;
    Ok(Box::new(move |count| {
        (0..count * each).try_for_each(|_| saxpy::run(A, &x, &mut y))?;
        Ok(bench.device.sync()?)
    }))
}

fn replays(bench: &Bench) -> Result<Runs<'_>> {
    let [x, mut y] = buffers(bench)?;
    let work = || (0..RECORDED).try_for_each(|_| saxpy::run(A, &x, &mut y));
    let recording = bench.device.record(work)?;
    recording.replay()?;
    check("the replay", &y.to_vec()?, 2 * RECORDED)?;
    Ok(Box::new(move |count| {
        (0..count).try_for_each(|_| recording.replay())?;
        Ok(bench.device.sync()?)
    }))
}

/// `runs` is the number of launches in one run of the function.
fn in_cuda(bench: &Bench, function: &'static str, runs: u32) -> Result<Option<Runs<'static>>> {
    let Some(rival) = Rival::open(bench, LEN)? else { return Ok(None) };
    rival.call(function, 1)?;
    rival.check(runs)?;
    Ok(Some(Box::new(move |count| rival.call(function, count))))
}

fn in_rayon() -> Result<Runs<'static>> {
    let run = |x: &[f32], y: &mut [f32]| y.par_iter_mut().zip(x).for_each(|(y, x)| *y += A * x);
    let [x, mut y] = arrays(LEN);
    run(&x, &mut y);
    check("rayon", &y, 1)?;
    Ok(Box::new(move |count| {
        (0..count).for_each(|_| run(&x, &mut y));
        Ok(())
    }))
}

pub(super) fn queued(bench: &Bench) -> Result<Outcome> {
    let rival = match bench.device.kind() {
        DeviceKind::Cpu => Some(("par_iter".into(), in_rayon()?)),
        _ => in_cuda(bench, "launch", 1)?.map(|runs| ("<<<>>>".into(), runs)),
    };
    play(bench, Work::Launch, launches(bench, 1)?, rival)
}

pub(super) fn replay_against_launches(bench: &Bench) -> Result<Outcome> {
    let rival = ("anykern".into(), launches(bench, RECORDED)?);
    play(bench, Work::Launch, replays(bench)?, [rival]).map(for_one_launch)
}

pub(super) fn replay_against_graph(bench: &Bench) -> Result<Outcome> {
    let rival = in_cuda(bench, "replay", RECORDED)?.map(|runs| ("CUDA graph".into(), runs));
    play(bench, Work::Launch, replays(bench)?, rival).map(for_one_launch)
}

fn for_one_launch(mut outcome: Outcome) -> Outcome {
    let baseline = outcome.baseline.as_mut().map(|(_, seconds)| seconds);
    baseline.into_iter().chain([&mut outcome.seconds]).for_each(|it| *it /= f64::from(RECORDED));
    outcome
}
