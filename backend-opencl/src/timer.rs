//! Times launches by the profiling of their events.
//!
//! A queue profiles all its commands or none, and that slows them. So timed launches have a queue
//! of their own, and each is tied into the device's queue at both ends.

use crate::device::{Memory, OpenCl};
use crate::handle::{Handle, failed, queued};
use crate::kernel::Program;
use crate::turns;
use anykern_core::backend::{DriverError, Span, Timer};
use opencl3::types::cl_device_id;
use opencl3::{command_queue as queue, event};
use std::ops::Range;
use std::ptr::null;

pub(crate) struct Events {
    queue: Handle,
    launches: Vec<Handle>,
}

impl Events {
    /// The device must belong to the context.
    pub(crate) fn new(context: &Handle, device: cl_device_id) -> Result<Events, DriverError> {
        let _turn = turns::take();
        // SAFETY: the context is alive, and the queue is new.
        let queue = unsafe {
            #[allow(deprecated, reason = "its successor needs OpenCL 2.0")]
            let made = queue::create_command_queue(
                context.raw(),
                device,
                queue::CL_QUEUE_PROFILING_ENABLE,
            );
            Handle::new("clCreateCommandQueue", made, queue::release_command_queue)
        }?;
        Ok(Events { queue, launches: Vec::new() })
    }
}

/// Holds back what comes next in `later` until an event of `earlier` is over.
fn tie(earlier: &Handle, event: &Handle, later: &Handle) -> Result<(), DriverError> {
    queue::flush(earlier.raw()).map_err(failed("clFlush"))?;
    // SAFETY: the queue is alive, and the list has one event of its context.
    let barrier = unsafe { queue::enqueue_barrier_with_wait_list(later.raw(), 1, &event.raw()) };
    queued("clEnqueueBarrierWithWaitList", barrier).map(drop)
}

impl Timer<OpenCl> for Events {
    unsafe fn launch(
        &mut self,
        device: &OpenCl,
        program: &Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        let _turn = turns::take();
        // SAFETY: the queue is alive, and the list of events is empty.
        let marker = unsafe { queue::enqueue_marker_with_wait_list(device.queue.raw(), 0, null()) };
        tie(&device.queue, &queued("clEnqueueMarkerWithWaitList", marker)?, &self.queue)?;
        let offsets = device.found.dialect.offset_type();
        // SAFETY: the caller's promise.
        let launch = unsafe { program.launch(&self.queue, offsets, bindings, params, groups) }?;
        // The launch must not outrun its place in the device's queue, even if it cannot be tied.
        tie(&self.queue, &launch, &device.queue)
            .inspect_err(|_| _ = queue::finish(self.queue.raw()))?;
        self.launches.push(launch);
        Ok(())
    }

    fn laps(&mut self, _: &OpenCl) -> Result<Vec<Range<u64>>, DriverError> {
        let (_turn, launches) = (turns::take(), std::mem::take(&mut self.launches));
        queue::finish(self.queue.raw()).map_err(failed("clFinish"))?;
        let lap = |launch: &Handle| {
            let time = |which| event::get_event_profiling_info(launch.raw(), which).map(u64::from);
            Ok(time(event::CL_PROFILING_COMMAND_START)?..time(event::CL_PROFILING_COMMAND_END)?)
        };
        let laps: Result<_, i32> = launches.iter().map(lap).collect();
        laps.map_err(failed("clGetEventProfilingInfo"))
    }
}
