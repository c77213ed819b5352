//! Gathers commands into batches, since a submission costs as much as many launches.
//!
//! After the host has waited, the first command goes to the device at once. Each batch is then
//! twice as long as the one before, up to a limit, so the device is kept busy in both cases.

use crate::bind_groups::BindGroups;
use crate::driver::Driver;
use crate::interface;
use crate::program::Program;
use crate::staging::Staging;
use anykern_core::backend::DriverError;
use std::collections::VecDeque;
use wgpu::BufferUsages;

/// A batch is measured in launches of at most [`FEW_GROUPS`]. Other commands may take long, and
/// count for more.
const LONGEST_BATCH: usize = 256;
const FEW_GROUPS: u64 = 256;
const LONG_COMMAND: usize = 4;

/// With more submissions than this unfinished, the host waits, so that memory stays bounded.
const MAX_IN_FLIGHT: usize = 64;

/// The bytes for the uniform buffers of one batch.
pub(crate) const UNIFORM_BYTES: usize = 64 << 10;

/// A point in the queue.
#[derive(Clone, Copy, Debug)]
pub struct Fence(pub(crate) u64);

/// A part of a buffer, at any byte.
#[derive(Clone, Copy)]
pub(crate) struct Range<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub offset: u64,
    pub size: u64,
}

pub(crate) struct Queue {
    /// Its pass, if one is open, comes first so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    commands: usize,
    batch: usize,
    staging: Staging,
    bind_groups: BindGroups,
    /// Room for one launch's values.
    immediates: Vec<u8>,
    /// The uniform buffers of this batch's launches. They go to `uniform_buffer` just ahead of it.
    uniforms: Vec<u8>,
    uniform_buffer: wgpu::Buffer,
    /// Bound for empty spans, which wgpu refuses: one to read and one to write.
    placeholders: [wgpu::Buffer; 2],
    /// Kept from the last launch that needed one.
    pub scratch: Option<wgpu::Buffer>,
    in_flight: VecDeque<u64>,
    latest: Fence,
}

impl Queue {
    pub(crate) fn new(driver: &Driver) -> Result<Queue, DriverError> {
        let placeholder = || driver.buffer(16, BufferUsages::STORAGE);
        Ok(Queue {
            pass: None,
            encoder: None,
            commands: 0,
            batch: 1,
            staging: Staging::new(8),
            bind_groups: BindGroups::default(),
            immediates: Vec::new(),
            uniforms: Vec::new(),
            uniform_buffer: driver
                .buffer(UNIFORM_BYTES as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST)?,
            placeholders: [placeholder()?, placeholder()?],
            scratch: None,
            in_flight: VecDeque::new(),
            latest: Fence(driver.submit(None)?),
        })
    }

    /// Queues a write of whole words.
    pub(crate) fn write(
        &mut self,
        driver: &Driver,
        to: &wgpu::Buffer,
        mut offset: u64,
        mut bytes: &[u8],
    ) -> Result<(), DriverError> {
        while !bytes.is_empty() {
            let piece;
            (piece, bytes) = bytes.split_at(bytes.len().min(self.staging.room()));
            let from = self.staging.stage(driver, piece)?;
            let (buffer, start, size) = (from.buffer.clone(), from.offset, from.size);
            self.record(driver, |encoder| {
                encoder.copy_buffer_to_buffer(&buffer, start, to, offset, size);
            })?;
            offset += size;
        }
        Ok(())
    }

    /// Queues a command other than a launch.
    pub(crate) fn record(
        &mut self,
        driver: &Driver,
        command: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<(), DriverError> {
        self.pass = None;
        command(
            self.encoder
                .get_or_insert_with(|| driver.device.create_command_encoder(&Default::default())),
        );
        self.recorded(driver, LONG_COMMAND)
    }

    /// Queues a launch, with one range for each of the program's bindings.
    pub(crate) fn dispatch(
        &mut self,
        driver: &Driver,
        program: &Program,
        ranges: &[Range<'_>],
        params: &[u64],
        [x, y, z]: [u32; 3],
    ) -> Result<(), DriverError> {
        let alignment = binding_alignment(&driver.limits);
        let starts =
            ranges.iter().map(|range| if range.size == 0 { 0 } else { range.offset % alignment });
        let mut at = 0;
        self.immediates.clear();
        if let Some(size) = program.uniform_size {
            at = self
                .uniforms
                .len()
                .next_multiple_of(driver.limits.min_uniform_buffer_offset_alignment as usize);
            if at + size > UNIFORM_BYTES {
                self.submit(driver)?;
                at = 0;
            }
            self.uniforms.resize(at, 0);
            interface::pack(starts, params, &mut self.uniforms);
        } else {
            interface::pack(starts, params, &mut self.immediates);
        }

        let spans = ranges.iter().zip(&program.bindings).map(|(range, binding)| {
            // Whole vectors. Only the copier, which needs just words, may find no room for them.
            let (start, end) = (
                range.offset - range.offset % alignment,
                (range.offset + range.size).next_multiple_of(16).min(range.buffer.size() / 4 * 4),
            );
            match range.size {
                0 => whole(&self.placeholders[usize::from(binding.written)]),
                _ => Range { buffer: range.buffer, offset: start, size: end - start },
            }
        });
        let uniforms = program.uniform_size.map(|size| Range {
            buffer: &self.uniform_buffer,
            offset: at as u64,
            size: size as u64,
        });
        let entries = spans.chain(program.tables.as_ref().map(whole)).chain(uniforms);
        let group = self.bind_groups.get(driver, &program.layout, entries)?;

        let encoder = self
            .encoder
            .get_or_insert_with(|| driver.device.create_command_encoder(&Default::default()));
        let pass = self.pass.get_or_insert_with(|| {
            encoder.begin_compute_pass(&Default::default()).forget_lifetime()
        });
        pass.set_pipeline(&program.pipeline);
        pass.set_bind_group(0, group, &[]);
        if !self.immediates.is_empty() {
            pass.set_immediates(0, &self.immediates);
        }
        pass.dispatch_workgroups(x, y, z);
        let groups = (u64::from(x) * u64::from(y)).saturating_mul(z.into());
        self.recorded(driver, if groups <= FEW_GROUPS { 1 } else { LONG_COMMAND })
    }

    /// Queues dispatches. With timestamps, they get a pass of their own, in one batch.
    pub(crate) fn between(
        &mut self,
        driver: &Driver,
        timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>,
        dispatches: impl FnOnce(&mut Queue) -> Result<(), DriverError>,
    ) -> Result<(), DriverError> {
        if timestamp_writes.is_none() {
            return dispatches(self);
        }
        if !self.uniforms.is_empty() {
            self.submit(driver)?;
        }
        self.pass = None;
        let encoder = self
            .encoder
            .get_or_insert_with(|| driver.device.create_command_encoder(&Default::default()));
        let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
        self.pass = Some(encoder.begin_compute_pass(&descriptor).forget_lifetime());
        let batch = std::mem::replace(&mut self.batch, usize::MAX);
        let outcome = dispatches(self);
        (self.pass, self.batch) = (None, batch);
        outcome.and_then(|()| self.recorded(driver, 0))
    }

    /// Starts all work so far, and marks its end.
    pub(crate) fn fence(&mut self, driver: &Driver) -> Result<Fence, DriverError> {
        if self.commands > 0 {
            self.submit(driver)?;
        }
        self.bind_groups.clear();
        Ok(self.latest)
    }

    /// Notes that the host waits for a fence. If that is the last, the device will be idle.
    pub(crate) fn note_wait(&mut self, fence: Fence) {
        if fence.0 == self.latest.0 {
            self.batch = 1;
        }
    }

    fn recorded(&mut self, driver: &Driver, weight: usize) -> Result<(), DriverError> {
        self.commands += weight;
        if self.commands >= self.batch || self.staging.room() == 0 {
            self.batch = LONGEST_BATCH.min(2 * self.batch.max(weight));
            self.submit(driver)?;
        }
        Ok(())
    }

    fn submit(&mut self, driver: &Driver) -> Result<(), DriverError> {
        (self.pass, self.commands) = (None, 0);
        let (encoder, uniforms) = (self.encoder.take(), std::mem::take(&mut self.uniforms));
        let submitted = self.staging.send(driver, || {
            if !uniforms.is_empty() {
                driver.checked("write_buffer", || {
                    driver.queue.write_buffer(&self.uniform_buffer, 0, &uniforms)
                })?;
            }
            driver.submit(encoder)
        });
        // Launches that were reported as queued are gone, so nothing after them can be believed.
        self.latest = Fence(submitted.inspect_err(|why| driver.give_up(why))?);
        self.in_flight.push_back(self.latest.0);
        if self.in_flight.len() > MAX_IN_FLIGHT
            && let Some(oldest) = self.in_flight.pop_front()
        {
            driver.wait(oldest, None)?;
        }
        Ok(())
    }
}

/// What the start of a bound range must be a multiple of.
pub(crate) fn binding_alignment(limits: &wgpu::Limits) -> u64 {
    limits.min_storage_buffer_offset_alignment.max(16).into()
}

fn whole(buffer: &wgpu::Buffer) -> Range<'_> {
    Range { buffer, offset: 0, size: buffer.size() }
}
