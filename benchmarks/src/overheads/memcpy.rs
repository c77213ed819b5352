//! Kernels that stream, against the CUDA driver's own copy of as many bytes.

use super::{A, arrays, check, play};
use crate::Result;
use crate::contest::{Bench, Outcome, Sizes, Work};
use crate::timing::Runs;
use anykern::prelude::*;
use cudarc::driver::CudaStream;
use std::sync::Arc;

const LEN: Sizes = Sizes { small: 1003, cpu: 1 << 26, gpu: 1 << 26 };

#[kernel]
fn copy(from: &f32, to: &mut f32) {
    *to = *from;
}

/// A copy that reads and writes so many bytes in all.
fn memcpy<'a>(stream: Arc<CudaStream>, traffic: usize) -> Result<(String, Runs<'a>)> {
    // SAFETY: one stream uses these arrays, so they need no events, which would slow each copy.
    unsafe { stream.context().disable_event_tracking() };
    let bytes: Vec<u8> = (0..traffic / 2).map(|at| at as u8).collect();
    let (from, mut to) = (stream.clone_htod(&bytes)?, stream.alloc_zeros::<u8>(bytes.len())?);
    stream.memcpy_dtod(&from, &mut to)?;
    if stream.clone_dtoh(&to)? != bytes {
        return Err("the driver's copy is wrong".into());
    }
    let runs = move |count| {
        (0..count).try_for_each(|_| stream.memcpy_dtod(&from, &mut to))?;
        Ok(stream.synchronize()?)
    };
    Ok(("memcpy".into(), Box::new(runs)))
}

fn against_memcpy(bench: &Bench, traffic: usize, ours: Runs<'_>) -> Result<Outcome> {
    let stream = bench.tool.as_ref().and_then(|tool| tool.cuda());
    let stream = stream.map(|stream| stream.context().new_stream()).transpose()?;
    let rival = stream.map(|stream| memcpy(stream, traffic)).transpose()?;
    play(bench, Work::Bytes(traffic), ours, rival)
}

pub(super) fn copying(bench: &Bench) -> Result<Outcome> {
    let (device, len) = (&bench.device, bench.size(LEN));
    let [other, values] = arrays(len);
    let (from, mut to) = (device.upload(&values)?, device.upload(&other)?);
    copy::run(&from, &mut to)?;
    check("anykern", &to.to_vec()?, 0)?;
    let runs = |count| {
        (0..count).try_for_each(|_| copy::run(&from, &mut to))?;
        Ok(device.sync()?)
    };
    against_memcpy(bench, 2 * len * size_of::<f32>(), Box::new(runs))
}

#[kernel]
fn triad(a: &mut f32, b: &f32, c: &f32, scalar: f32) {
    *a = b + scalar * c;
}

pub(super) fn triads(bench: &Bench) -> Result<Outcome> {
    let (device, len) = (&bench.device, bench.size(LEN));
    let [x, y] = arrays(len);
    let (x, y, mut sum) = (device.upload(&x)?, device.upload(&y)?, device.zeros::<f32, 1>(len)?);
    triad::run(&mut sum, &y, &x, A)?;
    check("anykern", &sum.to_vec()?, 1)?;
    let runs = |count| {
        (0..count).try_for_each(|_| triad::run(&mut sum, &y, &x, A))?;
        Ok(device.sync()?)
    };
    against_memcpy(bench, 3 * len * size_of::<f32>(), Box::new(runs))
}
