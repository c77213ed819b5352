//! Launches under a device's timer, and their way from there to the ledger.

use super::ledger::Identity;
use super::trace::{Category, now};
use super::{LEDGER, exit};
use crate::device::{Program, Span, Timer};
use crate::kernel::worker;
use crate::{Device, Result, lock};
use anykern_core::advice::{Hint, Launched, Traffic};
use anykern_core::host;
use anykern_core::mapping::ExtraBinding;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// After so many launches the host waits, and reads their times.
const MAX_PENDING: usize = 1024;

static LANES: Mutex<Vec<(Device, Arc<Mutex<Lane>>)>> = Mutex::new(Vec::new());

/// The arguments of one call of a driver's `launch`.
#[derive(Clone, Copy)]
pub(crate) struct Dispatch<'a> {
    pub(crate) program: &'a Program,
    pub(crate) bindings: &'a [Span<'a>],
    pub(crate) params: &'a [u64],
    pub(crate) groups: [u32; 3],
    /// Whether it starts its grid. Only that one counts as a call.
    pub(crate) is_first: bool,
}

struct Lane {
    /// Without one, the host's clock serves.
    timer: Option<Box<dyn Timer>>,
    /// By the address of the program, and the logarithm of the number of threads.
    studies: FxHashMap<(usize, u32), Arc<Study>>,
    pending: Vec<Pending>,
    /// When the last launch ended, by the host's clock.
    free_since: u64,
}

/// What the analyses say of a program.
struct Study {
    kernel: Identity,
    /// What the host's part is called in a trace.
    launch: Arc<str>,
    traffic: Traffic,
    calls_host: bool,
    /// Each with its file.
    hints: Vec<(String, Hint)>,
}

struct Pending {
    study: Arc<Study>,
    /// From before the driver was called to after that.
    queued: Range<u64>,
    is_first: bool,
    bytes: u64,
}

/// Queues a dispatch of a launch, and times it.
///
/// # Safety
/// As for `Backend::launch`.
#[cold]
pub(crate) unsafe fn launch(
    device: &Device,
    launched: Launched<'_>,
    dispatch: Dispatch<'_>,
) -> Result<()> {
    let Dispatch { program, bindings, params, groups, is_first } = dispatch;
    let (shared, driver) = (lane_of(device)?, device.driver());
    let mut lane = lock(&shared);
    let threads: u64 = launched.grid.iter().map(|&extent| extent as u64).product();
    let key = (std::ptr::from_ref(program).addr(), threads.ilog2());
    let study = match lane.studies.get(&key) {
        Some(study) => study.clone(),
        None => {
            let launched = Launched { spilled_bytes: driver.spilled_bytes(program), ..launched };
            let study = worker::run(|| Ok(Arc::new(Study::of(&launched))))?;
            lane.studies.entry(key).or_insert(study).clone()
        }
    };
    let results = bindings[ExtraBinding::Output.number(launched.signature) as usize].size;
    let bytes = study.traffic.bytes(threads, bindings.iter().map(|span| span.size)) + results;

    if lane.timer.is_none() {
        driver.finish()?;
    }
    let start = now();
    match &mut lane.timer {
        // SAFETY: the caller's promise.
        Some(timer) => unsafe { timer.launch(program, bindings, params, groups) }?,
        // The function may launch kernels too.
        None if study.calls_host => {
            drop(lane);
            // SAFETY: as above.
            unsafe { driver.launch(program, bindings, params, groups) }?;
            lane = lock(&shared);
        }
        // SAFETY: as above.
        None => unsafe { driver.launch(program, bindings, params, groups) }
            .and_then(|()| driver.finish())?,
    }
    let (queued, bytes) = (start..now(), if is_first { bytes } else { 0 });
    lock(&LEDGER).trace.add(None, Category::Launch, study.launch.clone(), queued.clone(), 0);
    lane.pending.push(Pending { study, queued, is_first, bytes });
    if lane.pending.len() < MAX_PENDING { Ok(()) } else { lane.settle(device) }
}

fn lane_of(device: &Device) -> Result<Arc<Mutex<Lane>>> {
    let mut lanes = lock(&LANES);
    if let Some((_, lane)) = lanes.iter().find(|(own, _)| own == device) {
        return Ok(lane.clone());
    }
    let (studies, pending, free_since) = Default::default();
    let lane = Lane { timer: device.driver().timer()?, studies, pending, free_since };
    exit::go_first();
    Ok(lanes.push_mut((device.clone(), Arc::new(Mutex::new(lane)))).1.clone())
}

/// Waits for the launches on all devices, and enters them in the ledger.
pub(super) fn settle_all() -> Result<()> {
    let lanes = lock(&LANES).clone();
    let outcomes = lanes.iter().map(|(device, lane)| lock(lane).settle(device));
    outcomes.fold(Ok(()), Result::and)
}

impl Lane {
    fn settle(&mut self, device: &Device) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let laps = match &mut self.timer {
            Some(timer) if !pending.is_empty() => timer.laps()?,
            _ => pending.iter().map(|launch| launch.queued.clone()).collect(),
        };
        // The clocks differ by an unknown amount, but no launch began before it was queued.
        let lead = |(launch, lap): (&Pending, &Range<u64>)| {
            i128::from(launch.queued.start) - i128::from(lap.start)
        };
        let shift = pending.iter().zip(&laps).map(lead).max().unwrap_or(0);

        let mut ledger = lock(&LEDGER);
        for (Pending { study, is_first, bytes, .. }, lap) in pending.into_iter().zip(laps) {
            let (kernel, time) = (&study.kernel, lap.end.saturating_sub(lap.start));
            let totals = ledger.kernels.entry((kernel.clone(), device.clone())).or_default();
            totals.calls += u64::from(is_first);
            totals.nanoseconds += time;
            totals.bytes += bytes;
            let start = ((i128::from(lap.start) + shift) as u64).max(self.free_since);
            self.free_since = start + time;
            let span = start..self.free_since;
            ledger.trace.add(Some(device), Category::Kernel, kernel.name.clone(), span, bytes);
            for (file, Hint { topic, at, message }) in &study.hints {
                let key = (file.clone(), at.line, kernel.name.to_string(), *topic);
                ledger.advice.entry(key).or_insert_with(|| message.clone());
            }
        }
        Ok(())
    }
}

impl Study {
    fn of(launched: &Launched<'_>) -> Study {
        let (module, kernel) = (launched.module, Identity::of(launched.module));
        let with_file = |hint: Hint| (module.files[hint.at.file as usize].clone(), hint);
        Study {
            launch: format!("launch {}", kernel.name).into(),
            kernel,
            traffic: Traffic::of(module, launched.signature.arguments.len()),
            calls_host: host::first_call(module).is_some(),
            hints: launched.hints().into_iter().map(with_file).collect(),
        }
    }
}
