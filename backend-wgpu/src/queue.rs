//! Gathers commands into batches, since a submission costs as much as many launches.
//!
//! After the host has waited, the first command goes to the device at once. Each batch is then
//! twice as long as the one before, up to a limit, so the device is kept busy in both cases.

use crate::driver::Driver;
use crate::interface;
use crate::program::Program;
use crate::staging::Staging;
use anykern_core::backend::DriverError;
use std::collections::VecDeque;
use wgpu::BufferUsages;

const LONGEST_BATCH: usize = 64;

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
            staging: Staging::default(),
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
        self.recorded(driver)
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
        let (mut immediates, mut at) = (Vec::new(), 0);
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
            interface::pack(starts, params, &mut immediates);
        }

        let mut entries = Vec::with_capacity(ranges.len() + 2);
        for (position, (range, binding)) in ranges.iter().zip(&program.bindings).enumerate() {
            // Whole vectors, which the allocation always has room for.
            let (start, end) = (
                range.offset - range.offset % alignment,
                (range.offset + range.size).next_multiple_of(16),
            );
            entries.push(match range.size {
                0 => entry(position, &self.placeholders[usize::from(binding.written)], 0, 16),
                _ => entry(position, range.buffer, start, end - start),
            });
        }
        if let Some(tables) = &program.tables {
            entries.push(entry(entries.len(), tables, 0, tables.size()));
        }
        if let Some(size) = program.uniform_size {
            entries.push(entry(entries.len(), &self.uniform_buffer, at as u64, size as u64));
        }
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout: &program.layout, entries: &entries };
        let group =
            driver.checked("create_bind_group", || driver.device.create_bind_group(&descriptor))?;

        let encoder = self
            .encoder
            .get_or_insert_with(|| driver.device.create_command_encoder(&Default::default()));
        let pass = self.pass.get_or_insert_with(|| {
            encoder.begin_compute_pass(&Default::default()).forget_lifetime()
        });
        pass.set_pipeline(&program.pipeline);
        pass.set_bind_group(0, &group, &[]);
        if !immediates.is_empty() {
            pass.set_immediates(0, &immediates);
        }
        pass.dispatch_workgroups(x, y, z);
        self.recorded(driver)
    }

    /// Starts all work so far, and marks its end.
    pub(crate) fn fence(&mut self, driver: &Driver) -> Result<Fence, DriverError> {
        if self.commands > 0 {
            self.submit(driver)?;
        }
        self.batch = 1;
        Ok(self.latest)
    }

    fn recorded(&mut self, driver: &Driver) -> Result<(), DriverError> {
        self.commands += 1;
        if self.commands >= self.batch || self.staging.room() == 0 {
            self.batch = LONGEST_BATCH.min(2 * self.batch);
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

fn entry(
    position: usize,
    buffer: &wgpu::Buffer,
    offset: u64,
    size: u64,
) -> wgpu::BindGroupEntry<'_> {
    let range = wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) };
    wgpu::BindGroupEntry {
        binding: position as u32,
        resource: wgpu::BindingResource::Buffer(range),
    }
}
