//! Times launches with events.
//!
//! Events round a kernel measure more than the kernel, in two ways. On an idle device, the first is
//! stamped while the host is still queuing the kernel, so a short delay goes ahead of it. And the
//! events take time themselves, which is taken off: it is what they show for one empty kernel, less
//! what each further one adds.

use crate::context::{Context, Handle, Release};
use crate::device::{Cuda, Memory};
use crate::driver::{NOT_READY, call};
use crate::program::Program;
use crate::sys::{CUevent, CUevent_flags};
use anykern_core::backend::{Backend, Code, DriverError, Span, Timer};
use anykern_core::ir::Type;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

/// Spins for so many cycles.
const DELAY: &str = "\
.version 6.0
.target sm_50
.address_size 64
.visible .entry anykern_profiler_delay(.param .b32 cycles)
{
\t.reg .b32 %cycles, %start, %now;
\t.reg .pred %early;
\tld.param.b32 %cycles, [cycles];
\tmov.u32 %start, %clock;
$again:
\tmov.u32 %now, %clock;
\tsub.u32 %now, %now, %start;
\tsetp.lt.u32 %early, %now, %cycles;
\t@%early bra $again;
\tret;
}
";

/// About 15 µs.
const DELAY_CYCLES: u64 = 30_000;
/// So many waiting launches, however short, take about as long.
const BACKLOG: usize = 4;

pub(crate) struct Events {
    context: Arc<Context>,
    delay: Program,
    /// A start and an end for each launch. Those beyond `used` wait to be used again.
    pairs: Vec<[Handle<CUevent>; 2]>,
    used: usize,
    /// The nanoseconds that the events add to a kernel's time.
    overhead: u64,
}

impl Events {
    pub(crate) fn new(cuda: &Cuda, context: &Arc<Context>) -> Result<Events, DriverError> {
        let delay = cuda.build(&Code {
            bytes: DELAY.into(),
            entry: "anykern_profiler_delay".into(),
            group: [1; 3],
            params: vec![Type::I32],
            bindings: Vec::new(),
            scratch: 0,
        })?;
        let mut events =
            Events { context: context.clone(), delay, pairs: Vec::new(), used: 0, overhead: 0 };
        let one = events.time_of_empty_kernels(cuda, 1)?;
        let each = events.time_of_empty_kernels(cuda, 5)?.saturating_sub(one) / 4;
        Ok(Events { overhead: one.saturating_sub(each), ..events })
    }

    /// The nanoseconds between events round so many kernels that do nothing: a mean, without outliers.
    fn time_of_empty_kernels(&mut self, cuda: &Cuda, count: u64) -> Result<u64, DriverError> {
        for _ in 0..40 {
            self.delay(cuda, DELAY_CYCLES * (count + 1))?;
            self.around(|this| (0..count).try_for_each(|_| this.delay(cuda, 0)))?;
        }
        let mut times: Vec<_> = self.laps(cuda)?.iter().map(|lap| lap.end - lap.start).collect();
        times.sort_unstable();
        Ok(times[10..30].iter().sum::<u64>() / 20)
    }

    fn delay(&self, cuda: &Cuda, cycles: u64) -> Result<(), DriverError> {
        // SAFETY: it accesses no memory.
        unsafe { cuda.launch(&self.delay, &[], &[cycles], [1; 3]) }
    }

    /// Whether the device has so much ahead of it that the host will have queued a launch in time.
    fn has_backlog(&self) -> Result<bool, DriverError> {
        let _entered = self.context.enter()?;
        let query = self.context.driver.cuEventQuery;
        let earlier = self.pairs[..self.used].iter().nth_back(BACKLOG - 1);
        // SAFETY: the event is alive.
        Ok(earlier.is_some_and(|[start, _]| unsafe { query(start.raw) } == NOT_READY))
    }

    fn around(
        &mut self,
        work: impl FnOnce(&Self) -> Result<(), DriverError>,
    ) -> Result<(), DriverError> {
        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        let event = || {
            let mut raw = null_mut();
            // SAFETY: the pointer is valid for the call, and the event is new.
            unsafe {
                call!(driver, cuEventCreate(&mut raw, CUevent_flags::CU_EVENT_DEFAULT as u32))?;
                Ok(Handle::new(&self.context, raw, driver.cuEventDestroy_v2, Release::AtOnce))
            }
        };
        if self.used == self.pairs.len() {
            self.pairs.push([event()?, event()?]);
        }
        // SAFETY: the event and the stream are alive.
        let record =
            |event: &Handle<_>| unsafe { call!(driver, cuEventRecord(event.raw, *stream)) };
        let [start, end] = &self.pairs[self.used];
        record(start).and_then(|()| work(self)).and_then(|()| record(end))?;
        self.used += 1;
        Ok(())
    }
}

impl Timer<Cuda> for Events {
    unsafe fn launch(
        &mut self,
        cuda: &Cuda,
        program: &Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        if !self.has_backlog()? {
            self.delay(cuda, DELAY_CYCLES)?;
        }
        // SAFETY: the caller's promise.
        self.around(|_| unsafe { cuda.launch(program, bindings, params, groups) })
    }

    fn laps(&mut self, _: &Cuda) -> Result<Vec<Range<u64>>, DriverError> {
        let events = self.pairs[..std::mem::take(&mut self.used)].as_flattened();
        let (driver, _entered) = (self.context.driver, self.context.enter()?);
        self.context.finish()?;
        // The driver gives an `f32`, so each event is measured from the one before.
        let mut times = vec![0];
        for pair in events.windows(2) {
            let mut milliseconds = 0.0;
            // SAFETY: the pointer is valid for the call, and both events have been reached.
            unsafe {
                call!(driver, cuEventElapsedTime(&mut milliseconds, pair[0].raw, pair[1].raw))
            }?;
            times.push(times[times.len() - 1] + (f64::from(milliseconds) * 1e6) as u64);
        }
        let lap = |&[start, end]: &[u64; 2]| (start + self.overhead).min(end)..end;
        Ok(times.as_chunks().0.iter().map(lap).collect())
    }
}
