//! Times launches with events.
//!
//! Events round a kernel measure more than the kernel, in two ways. On an idle device, the first is
//! stamped while the host is still queuing the kernel, so a short delay goes ahead of it. And each
//! event takes time itself, which is measured once and taken off.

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

/// About 10 µs.
const DELAY_CYCLES: u64 = 20_000;

pub(crate) struct Events {
    context: Arc<Context>,
    delay: Program,
    /// A start and an end for each launch. Those beyond `used` wait to be used again.
    pairs: Vec<[Handle<CUevent>; 2]>,
    used: usize,
    /// The nanoseconds between two events with nothing between them.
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
        for _ in 0..15 {
            events.delay(cuda)?;
            events.around(|| Ok(()))?;
        }
        let overhead = events.laps(cuda)?.iter().map(|lap| lap.end - lap.start).min().unwrap_or(0);
        Ok(Events { overhead, ..events })
    }

    fn delay(&self, cuda: &Cuda) -> Result<(), DriverError> {
        // SAFETY: it accesses no memory.
        unsafe { cuda.launch(&self.delay, &[], &[DELAY_CYCLES], [1; 3]) }
    }

    /// Whether the device has yet to start the launch before, and so will be busy for a while.
    fn has_backlog(&self) -> Result<bool, DriverError> {
        let _entered = self.context.enter()?;
        let query = self.context.driver.cuEventQuery;
        // SAFETY: the event is alive.
        Ok(self.pairs[..self.used]
            .last()
            .is_some_and(|it| unsafe { query(it[0].raw) } == NOT_READY))
    }

    fn around(
        &mut self,
        work: impl FnOnce() -> Result<(), DriverError>,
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
        record(start).and_then(|()| work()).and_then(|()| record(end))?;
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
            self.delay(cuda)?;
        }
        // SAFETY: the caller's promise.
        self.around(|| unsafe { cuda.launch(program, bindings, params, groups) })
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
