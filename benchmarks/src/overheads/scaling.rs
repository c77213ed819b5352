//! A kernel that streams, against ten runs of itself on a tenth of the arrays.

use super::{A, outcome, play, saxpy};
use crate::Result;
use crate::contest::{Bench, Outcome, Sizes, Work};
use crate::timing::Runs;
use anykern::prelude::*;

/// Several times the largest cache. Ten times as many still fit one binding of wgpu.
const LEN: Sizes = Sizes { small: 1003, cpu: 3 << 24, gpu: 3 << 24 };

#[kernel]
fn both_are(x: &f32, y: &f32, wanted_x: f32, wanted_y: f32) -> u32 {
    (*x == wanted_x && *y == wanted_y) as u32
}

type Job = fn(&Buffer<f32>, &mut Buffer<f32>) -> anykern::Result<()>;

fn at_both_sizes(bench: &Bench, arrays_moved: usize, job: Job) -> Result<Outcome> {
    let (device, len) = (&bench.device, bench.size(LEN));
    let side = |len: usize| -> Result<Runs<'_>> {
        let (x, mut y) = (device.full([len], 3.0)?, device.full([len], 1.0)?);
        saxpy::run(A, &x, &mut y)?;
        let right = both_are::sum(&x, &y, 3.0, 1.0 + A * 3.0)?;
        if right as usize != len {
            return Err(format!("{right} of {len} elements are right").into());
        }
        Ok(Box::new(move |count| {
            (0..count).try_for_each(|_| job(&x, &mut y))?;
            Ok(device.sync()?)
        }))
    };
    let work = Work::Bytes(arrays_moved * 10 * len * size_of::<f32>());
    let played = play(bench, work, side(10 * len)?, [("10 of a tenth".into(), side(len)?)])?;
    Ok(outcome(work, played.seconds, played.baseline.map(|(name, tenth)| (name, 10.0 * tenth))))
}

pub(super) fn stream(bench: &Bench) -> Result<Outcome> {
    at_both_sizes(bench, 3, |x, y| saxpy::run(A, x, y))
}

pub(super) fn reduction(bench: &Bench) -> Result<Outcome> {
    at_both_sizes(bench, 1, |x, _| both_are::sum(x, x, 0.0, 0.0).map(drop))
}
