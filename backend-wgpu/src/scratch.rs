//! Launches of kernels whose private arrays are in a buffer.
//!
//! Drivers give a thread far less private memory than a kernel may need, and do not say how much.
//! Large arrays therefore live in one *scratch* buffer, and a launch runs as many groups at a time
//! as it has room for.

use crate::device::Wgpu;
use crate::program::Program;
use crate::queue::{Queue, Range};
use anykern_core::backend::DriverError;

/// The buffer grows to this size, unless one group needs more.
const USUAL_LIMIT: u64 = 512 << 20;

impl Wgpu {
    /// A buffer for some of a launch's groups, and for one at the least.
    pub(crate) fn scratch_for(
        &self,
        program: &Program,
        groups: [u32; 3],
    ) -> Result<wgpu::Buffer, DriverError> {
        DriverError::within("groups with large private arrays", count(groups), u32::MAX.into())?;
        let limit = USUAL_LIMIT.min(self.capabilities.max_binding_bytes);
        let mut at_once = (limit / program.scratch).clamp(1, count(groups));
        let kept = self.queue().scratch.clone();
        if let Some(buffer) = kept.filter(|buffer| buffer.size() >= at_once * program.scratch) {
            return Ok(buffer);
        }
        loop {
            match self.storage(at_once * program.scratch) {
                Err(DriverError::OutOfMemory) if at_once > 1 => at_once /= 2,
                made => return made.inspect(|buffer| self.queue().scratch = Some(buffer.clone())),
            }
        }
    }

    /// Queues a launch as a row of dispatches, which use the buffer in turn.
    pub(crate) fn dispatch_in_turns(
        &self,
        queue: &mut Queue,
        program: &Program,
        (ranges, scratch): (&[Range<'_>], &wgpu::Buffer),
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        let ranges =
            [ranges, &[Range { buffer: scratch, offset: 0, size: scratch.size() }]].concat();
        let at_once =
            (scratch.size() / program.scratch).min(self.capabilities.max_groups[0].into());
        for first in (0..count(groups)).step_by(at_once as usize) {
            let params = [params, &[first, groups[0].into(), groups[1].into()]].concat();
            let turn = [at_once.min(count(groups) - first) as u32, 1, 1];
            queue.dispatch(&self.driver, program, &ranges, &params, turn)?;
        }
        Ok(())
    }
}

fn count(groups: [u32; 3]) -> u64 {
    groups.into_iter().fold(1, |product, n| product.saturating_mul(n.into()))
}
