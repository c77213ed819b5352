//! The [`Backend`] over one wgpu device.

use crate::driver::Driver;
use crate::program::Program;
use crate::queue::{self, Fence, Queue, Range};
use crate::staging::Staging;
use crate::timer::Timestamps;
use crate::vulkan::Vulkan;
use crate::wgsl::{self, Dialect};
use crate::{interface, trial};
use anykern_core::backend::{
    Backend, Build, Capabilities, Code, DeviceInfo, DeviceKind, DriverError, Span, Timer,
};
use anykern_core::ir::Module;
use anykern_core::legalise;
use anykern_core::target::Offer;
use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use wgpu::{BufferUsages, Features};

/// An open wgpu device.
pub struct Wgpu {
    queue: Mutex<Queue>,
    /// Buffers through which earlier reads came back.
    pub(crate) read_buffers: Mutex<Vec<wgpu::Buffer>>,
    /// For the threads that write beside the queue.
    pub(crate) idle_staging: Mutex<Vec<Staging>>,
    build: Build<Wgpu>,
    /// Copies bytes that are not whole words.
    pub(crate) copier: OnceLock<Program>,
    pub(crate) driver: Driver,
    info: DeviceInfo,
    pub(crate) capabilities: Capabilities,
    pub(crate) dialect: Dialect,
}

/// An allocation.
#[derive(Debug)]
pub struct Memory(pub(crate) wgpu::Buffer);

impl Wgpu {
    pub(crate) fn new(
        adapter: &wgpu::Adapter,
        info: DeviceInfo,
        vulkan: Option<Vulkan>,
        build: Build<Wgpu>,
    ) -> Result<Wgpu, DriverError> {
        Wgpu::with_driver(Driver::open(adapter, vulkan)?, info, build)
    }

    pub(crate) fn with_driver(
        driver: Driver,
        info: DeviceInfo,
        build: Build<Wgpu>,
    ) -> Result<Wgpu, DriverError> {
        let mut capabilities = advertised(info.kind, driver.device.features(), &driver.limits);
        if driver.vulkan.as_ref().is_some_and(Vulkan::keeps_calls) {
            capabilities.max_inlined_size = u64::MAX;
        }
        let dialect = Dialect {
            stores_components: driver.vulkan.is_some(),
            immediate_bytes: if driver.vulkan.is_some() {
                driver.limits.max_immediate_size
            } else {
                0
            },
            atomic64: capabilities.atomic64,
            max_nesting: info.name.starts_with("llvmpipe").then_some(Dialect::LAVAPIPE_NESTING),
            ..Dialect::PORTABLE
        };
        let (queue, read_buffers, copier) =
            (Mutex::new(Queue::new(&driver)?), Mutex::default(), OnceLock::new());
        let mut device = Wgpu {
            queue,
            read_buffers,
            idle_staging: Mutex::default(),
            build,
            copier,
            driver,
            info,
            capabilities,
            dialect,
        };
        trial::adapt(&mut device)?;
        Ok(device)
    }

    /// How modules are spelt for this device.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Lets a test take this device for one that lacks the capabilities in a comma list.
    pub fn without(mut self, names: &str) -> Wgpu {
        self.capabilities = legalise::without(&self.capabilities, names);
        self
    }

    /// Builds one of the backend's own kernels.
    pub(crate) fn own_program(&self, module: &Module) -> Result<Program, DriverError> {
        (self.build)(self, &self.emit(module)?)
    }

    /// A buffer that kernels can use.
    pub(crate) fn storage(&self, size: u64) -> Result<wgpu::Buffer, DriverError> {
        DriverError::within("bytes in one array", size, self.driver.limits.max_buffer_size)?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.driver.buffer(size, usage).or_else(|_| {
            // wgpu frees a dropped buffer only when it has seen the work on it finish.
            self.queue().scratch = None;
            self.wait(&self.fence()?)?;
            self.driver.buffer(size, usage)
        })
    }

    /// [`Backend::launch`], perhaps between two timestamps.
    pub(crate) fn dispatch(
        &self,
        program: &Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
        stamps: Option<wgpu::ComputePassTimestampWrites<'_>>,
    ) -> Result<(), DriverError> {
        // A launch that wgpu refused would take its whole batch with it.
        for (count, limit) in groups.into_iter().zip(self.capabilities.max_groups) {
            DriverError::within("groups along one axis", count.into(), limit.into())?;
        }
        let scratch =
            (program.scratch > 0).then(|| self.scratch_for(program, groups)).transpose()?;
        let supplied = &program.bindings[..program.bindings.len() - usize::from(scratch.is_some())];
        let spans = supplied.iter().map(|used| range(bindings[used.binding as usize]));
        let ranges: Vec<Range> = spans.collect();
        let written = |n: usize| program.bindings[n].written && ranges[n].size > 0;

        // A kernel reaches bytes through whole words, and wgpu does not let it read a buffer
        // through one binding and write it through another. Such spans are used through a copy.
        let mut copies = Vec::new();
        for (n, range) in ranges.iter().enumerate().filter(|(_, range)| range.size > 0) {
            DriverError::within(
                "bytes in one array",
                range.size,
                self.capabilities.max_binding_bytes,
            )?;
            let clashes = !written(n)
                && (0..ranges.len()).any(|m| written(m) && ranges[m].buffer == range.buffer);
            // Only a buffer that the program has brought can end inside a vector.
            let is_cut = (range.offset + range.size).next_multiple_of(16) > range.buffer.size();
            if clashes || is_cut || range.offset % 4 != 0 {
                let offset = if range.offset % 4 == 0 { range.offset % 16 } else { 0 };
                copies.push((n, self.storage((offset + range.size).next_multiple_of(16))?, offset));
            }
        }
        let (mut queue, mut bound) = (self.queue(), Cow::from(&ranges));
        for &(n, ref buffer, offset) in &copies {
            self.copy_range(&mut queue, ranges[n], buffer, offset)?;
            bound.to_mut()[n] = Range { buffer, offset, size: ranges[n].size };
        }
        queue.between(&self.driver, stamps, |queue| match &scratch {
            Some(scratch) => {
                self.dispatch_in_turns(queue, program, (&bound, scratch), params, groups)
            }
            None => queue.dispatch(&self.driver, program, &bound, params, groups),
        })?;
        for &(n, ..) in copies.iter().filter(|(n, ..)| written(*n)) {
            self.copy_range(&mut queue, bound[n], ranges[n].buffer, ranges[n].offset)?;
        }
        Ok(())
    }

    pub(crate) fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What a device claims. How exact its floats are is for a trial to find.
fn advertised(kind: DeviceKind, features: Features, limits: &wgpu::Limits) -> Capabilities {
    let int64 = features.contains(Features::SHADER_INT64);
    let binding_bytes = limits.max_storage_buffer_binding_size.min(u32::MAX.into()) / 16 * 16;
    Capabilities {
        int64,
        atomic64: int64 && features.contains(Features::SHADER_INT64_ATOMIC_ALL_OPS),
        float64: int64 && features.contains(Features::SHADER_F64),
        float_atomics: false,
        mul_high: false,
        narrow_cells: false,
        far_exits: false,
        // lavapipe compiles slowly, and each `mul_add` there is a routine.
        max_inlined_size: if kind == DeviceKind::Software { 20_000 } else { 100_000 },
        cheap_private_arrays: kind != DeviceKind::Software,
        max_group_threads: limits
            .max_compute_invocations_per_workgroup
            .min(limits.max_compute_workgroup_size_x),
        max_groups: [limits.max_compute_workgroups_per_dimension; 3],
        max_shared_bytes: limits.max_compute_workgroup_storage_size,
        // Two are kept for tables and scratch, and the uniform buffer has a place in the group too.
        max_bindings: limits
            .max_storage_buffers_per_shader_stage
            .min(limits.max_bindings_per_bind_group - 1)
            .min(limits.max_buffers_and_acceleration_structures_per_shader_stage.saturating_sub(1))
            .saturating_sub(2),
        // A bound range may start a little before its span.
        max_binding_bytes: binding_bytes.saturating_sub(queue::binding_alignment(limits)),
        ..Capabilities::ALL
    }
}

fn range(span: Span<'_, Memory>) -> Range<'_> {
    Range { buffer: &span.memory.0, offset: span.offset, size: span.size }
}

impl Backend for Wgpu {
    type Memory = Memory;
    type Program = Program;
    type Fence = Fence;

    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn offer(&self) -> Offer {
        crate::ahead::offer(self.dialect, self.driver.vulkan.is_some())
    }

    fn emit(&self, module: &Module) -> Result<Code, DriverError> {
        let limits = &self.driver.limits;
        let axes = [
            limits.max_compute_workgroup_size_x,
            limits.max_compute_workgroup_size_y,
            limits.max_compute_workgroup_size_z,
        ];
        for (threads, limit) in module.group.into_iter().zip(axes) {
            DriverError::within("threads along one axis of a group", threads.into(), limit.into())?;
        }
        let code = wgsl::emit(module, self.dialect)?;
        let limit = limits.max_uniform_buffer_binding_size.min(queue::UNIFORM_BYTES as u64);
        let size = interface::values_size(code.bindings.len(), code.params.len());
        DriverError::within("bytes of parameters", size as u64, limit)?;
        let limit = self.capabilities.max_binding_bytes;
        DriverError::within("bytes of private arrays in one group", code.scratch, limit)?;
        Ok(code)
    }

    fn build(&self, code: &Code) -> Result<Program, DriverError> {
        // SAFETY: nothing stored is passed.
        unsafe { Program::build(&self.driver, code, None) }
    }

    fn binary(&self, program: &Program) -> Option<Vec<u8>> {
        program.cache.as_ref()?.get_data()
    }

    unsafe fn load(&self, code: &Code, binary: &[u8]) -> Result<Program, DriverError> {
        // SAFETY: the caller's promise.
        unsafe { Program::build(&self.driver, code, Some(binary)) }
    }

    fn allocate(&self, size: u64) -> Result<Memory, DriverError> {
        self.storage(size).map(Memory)
    }

    fn write(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        self.upload(&to.0, offset, bytes)
    }

    fn write_aside(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        let whole_words = offset.is_multiple_of(4) && bytes.len().is_multiple_of(4);
        match whole_words.then(|| self.upload_aside(&to.0, offset, bytes)) {
            None | Some(Err(DriverError::OutOfMemory)) => self.upload(&to.0, offset, bytes),
            Some(outcome) => outcome,
        }
    }

    fn read(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        self.download(&from.0, offset, bytes)
    }

    fn copy(&self, from: Span<'_, Memory>, to: Span<'_, Memory>) -> Result<(), DriverError> {
        self.copy_range(&mut self.queue(), range(from), &to.memory.0, to.offset)
    }

    fn zero(&self, span: Span<'_, Memory>) -> Result<(), DriverError> {
        if span.size == 0 {
            return Ok(());
        }
        self.queue().record(&self.driver, |encoder| {
            encoder.clear_buffer(&span.memory.0, span.offset, Some(span.size))
        })
    }

    unsafe fn launch(
        &self,
        program: &Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        self.dispatch(program, bindings, params, groups, None)
    }

    fn timer(&self) -> Result<Option<Box<dyn Timer<Self>>>, DriverError> {
        Ok(Timestamps::new(self)?.map(|timer| Box::new(timer) as _))
    }

    fn fence(&self) -> Result<Fence, DriverError> {
        self.queue().fence(&self.driver)
    }

    fn reached(&self, fence: &Fence) -> Result<bool, DriverError> {
        self.driver.wait(fence.0, Some(Duration::ZERO))
    }

    fn wait(&self, fence: &Fence) -> Result<(), DriverError> {
        self.queue().note_wait(*fence);
        while !self.driver.wait(fence.0, None)? {}
        Ok(())
    }
}
