//! Times launches with timestamp queries, which a compute pass writes at both its ends.

use crate::device::{Memory, Wgpu};
use crate::program::Program;
use anykern_core::backend::{Backend, DriverError, Span, Timer};
use std::ops::Range;
use wgpu::{BufferUsages, ComputePassTimestampWrites, Features, QuerySet};

/// The launches that one set of queries has room for.
const LAUNCHES: u32 = 256;
const BYTES: u64 = 2 * LAUNCHES as u64 * wgpu::QUERY_SIZE as u64;

pub(crate) struct Timestamps {
    queries: QuerySet,
    resolved: wgpu::Buffer,
    used: u32,
    /// Those that have been read, to make room.
    laps: Vec<Range<u64>>,
}

impl Timestamps {
    pub(crate) fn new(Wgpu { driver, .. }: &Wgpu) -> Result<Option<Timestamps>, DriverError> {
        if !driver.device.features().contains(Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let (ty, count) = (wgpu::QueryType::Timestamp, 2 * LAUNCHES);
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty, count };
        Ok(Some(Timestamps {
            queries: driver
                .checked("create_query_set", || driver.device.create_query_set(&descriptor))?,
            resolved: driver.buffer(BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?,
            used: 0,
            laps: Vec::new(),
        }))
    }

    /// Waits, and frees the queries.
    fn read(&mut self, device: &Wgpu) -> Result<(), DriverError> {
        let count = 2 * std::mem::take(&mut self.used);
        if count == 0 {
            return Ok(());
        }
        device.wait(&device.fence()?)?;
        device.queue().record(&device.driver, |encoder| {
            encoder.resolve_query_set(&self.queries, 0..count, &self.resolved, 0);
        })?;
        let mut bytes = vec![0; (count * wgpu::QUERY_SIZE) as usize];
        device.download(&self.resolved, 0, &mut bytes)?;
        let period = f64::from(device.driver.queue.get_timestamp_period());
        // An `f64` could not hold all the digits of the ticks themselves.
        let ticks: Vec<u64> =
            bytes.as_chunks().0.iter().map(|&it| u64::from_le_bytes(it)).collect();
        let origin = (ticks[0] as f64 * period) as u64;
        let time = |tick: u64| origin + (tick.saturating_sub(ticks[0]) as f64 * period) as u64;
        self.laps.extend(ticks.as_chunks().0.iter().map(|&[start, end]| time(start)..time(end)));
        Ok(())
    }
}

impl Timer<Wgpu> for Timestamps {
    unsafe fn launch(
        &mut self,
        device: &Wgpu,
        program: &Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        if self.used == LAUNCHES {
            self.read(device)?;
        }
        let stamps = ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(2 * self.used),
            end_of_pass_write_index: Some(2 * self.used + 1),
        };
        device.dispatch(program, bindings, params, groups, Some(stamps))?;
        self.used += 1;
        Ok(())
    }

    fn laps(&mut self, device: &Wgpu) -> Result<Vec<Range<u64>>, DriverError> {
        let read = self.read(device);
        let laps = std::mem::take(&mut self.laps);
        read.map(|()| laps)
    }
}
