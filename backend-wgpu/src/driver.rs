//! A wgpu device whose failures are values.
//!
//! wgpu panics on an error outside an error scope and on a poll of a lost device, and says nothing
//! of a call on a lost one. Here every call is inside scopes, polls go through `wgpu-core`, which
//! returns its errors, and a loss is remembered.

use crate::vulkan::Vulkan;
use anykern_core::backend::DriverError;
use anykern_core::native::Refusal;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;
use wgpu::{ErrorFilter, Features, wgc, wgt};

pub(crate) struct Driver {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub vulkan: Option<Vulkan>,
    core_device: Arc<wgc::device::Device>,
    core_queue: Arc<wgc::device::queue::Queue>,
    /// Why the device can no longer be trusted.
    lost: Arc<OnceLock<String>>,
    /// Whether the device is the program's, whose callbacks do not tell us of a loss.
    wrapped: bool,
}

impl Driver {
    /// Opens an adapter with its own limits, and all of its features that kernels can use.
    pub(crate) fn open(
        adapter: &wgpu::Adapter,
        vulkan: Option<Vulkan>,
    ) -> Result<Driver, DriverError> {
        let mut wanted = Features::SHADER_F64
            | Features::SHADER_INT64
            | Features::TIMESTAMP_QUERY
            | Features::SHADER_INT64_ATOMIC_ALL_OPS
            | Features::SHADER_INT64_ATOMIC_MIN_MAX
            | Features::PIPELINE_CACHE;
        wanted.set(Features::PASSTHROUGH_SHADERS | Features::IMMEDIATES, vulkan.is_some());
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = match &vulkan {
            Some(vulkan) => vulkan.open(adapter, &descriptor)?,
            None => pollster::block_on(adapter.request_device(&descriptor))
                .map_err(|why| failed("request_device", why))?,
        };
        let (Some(core_device), Some(core_queue)) = (device.as_core(), queue.as_core()) else {
            return Err(DriverError::Unavailable("this adapter is not a native one".into()));
        };
        let lost = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (lost.clone(), lost.clone());
        device
            .set_device_lost_callback(move |why, text| _ = on_loss.set(format!("{why:?} {text}")));
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        Ok(Driver {
            limits: device.limits(),
            device,
            queue,
            vulkan,
            core_device,
            core_queue,
            lost,
            wrapped: false,
        })
    }

    /// Shares a device that the program has opened.
    pub(crate) fn wrap(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Driver, Refusal> {
        let (Some(core_device), Some(core_queue)) = (device.as_core(), queue.as_core()) else {
            return Err(Refusal::Unfit("the device is not a native one".into()));
        };
        let is_its_own = core_device.get_queue().is_some_and(|own| Arc::ptr_eq(&own, &core_queue));
        Refusal::unless(is_its_own, "the queue belongs to another device")?;
        let computes =
            core_device.downlevel().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS);
        Refusal::unless(computes, "the device has no compute shaders")?;
        let (device, queue, lost) = (device.clone(), queue.clone(), Arc::default());
        Ok(Driver {
            limits: device.limits(),
            device,
            queue,
            vulkan: None,
            core_device,
            core_queue,
            lost,
            wrapped: true,
        })
    }

    /// Runs calls of wgpu on this thread, and gives the error that they raised.
    pub(crate) fn checked<T>(
        &self,
        call: &'static str,
        work: impl FnOnce() -> T,
    ) -> Result<T, DriverError> {
        let (mut work, mut result) = (Some(work), None);
        self.watch(call, &mut || result = work.take().map(|work| work()))?;
        Ok(result.expect("the work has run"))
    }

    fn watch(&self, call: &'static str, work: &mut dyn FnMut()) -> Result<(), DriverError> {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        work();
        let mut first = None;
        for scope in scopes.into_iter().rev() {
            first = first.or(pollster::block_on(scope.pop()));
        }
        self.alive(call)?;
        let (code, log) = match first {
            None => return Ok(()),
            Some(wgpu::Error::OutOfMemory { .. }) => return Err(DriverError::OutOfMemory),
            Some(wgpu::Error::Validation { description, .. }) => {
                ("a validation error", description)
            }
            Some(wgpu::Error::Internal { description, .. }) => ("an internal error", description),
        };
        Err(DriverError::Call { call, code: code.into(), log })
    }

    /// Makes every later call fail.
    pub(crate) fn give_up(&self, why: &DriverError) {
        _ = self.lost.set(why.to_string());
    }

    pub(crate) fn alive(&self, call: &'static str) -> Result<(), DriverError> {
        if self.wrapped && !self.core_device.is_valid() {
            _ = self.lost.set(String::new());
        }
        match self.lost.get() {
            Some(why) => Err(DriverError::Call {
                call,
                code: "a lost device".into(),
                log: why.trim().into(),
            }),
            None => Ok(()),
        }
    }

    /// A new buffer. One that the host may write starts mapped.
    pub(crate) fn buffer(
        &self,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer, DriverError> {
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation };
        self.checked("create_buffer", || self.device.create_buffer(&descriptor))
    }

    /// Asks for the start of a buffer on the host, after the last submission that uses it.
    pub(crate) fn map(
        &self,
        buffer: &wgpu::Buffer,
        mode: wgpu::MapMode,
        size: u64,
        submission: u64,
    ) -> Result<Mapping, DriverError> {
        let (sender, outcome) = mpsc::channel();
        let report = move |outcome| _ = sender.send(outcome);
        self.checked("map_async", || buffer.map_async(mode, ..size, report))?;
        Ok(Mapping { submission, outcome })
    }

    /// Submits the queue's pending writes and then these commands. Gives the submission's number.
    pub(crate) fn submit(&self, encoder: Option<wgpu::CommandEncoder>) -> Result<u64, DriverError> {
        let number = self.checked("submit", || {
            let commands = encoder.map(wgpu::CommandEncoder::finish);
            self.core_queue
                .submit(commands.as_ref().and_then(wgpu::CommandBuffer::as_core).as_slice())
        })?;
        number.ok_or_else(|| failed("submit", "a lost device"))
    }

    /// Whether a submission finishes within a time, or ever.
    pub(crate) fn wait(
        &self,
        submission: u64,
        timeout: Option<Duration>,
    ) -> Result<bool, DriverError> {
        let status = self
            .core_device
            .poll(wgt::PollType::Wait { submission_index: Some(submission), timeout });
        self.alive("poll")?;
        match status {
            Ok(_) => Ok(true),
            Err(error) if matches!(error.to_poll_error(), Some(wgpu::PollError::Timeout)) => {
                Ok(false)
            }
            Err(error) => Err(failed("poll", error)),
        }
    }
}

/// A buffer on its way into the host's address space.
pub(crate) struct Mapping {
    submission: u64,
    outcome: mpsc::Receiver<Result<(), wgpu::BufferAsyncError>>,
}

impl Mapping {
    /// Whether the device has finished with the buffer.
    pub(crate) fn is_due(&self, driver: &Driver) -> Result<bool, DriverError> {
        driver.wait(self.submission, Some(Duration::ZERO))
    }

    pub(crate) fn wait(self, driver: &Driver) -> Result<(), DriverError> {
        // The report comes from a poll, which may be that of another thread.
        loop {
            driver.wait(self.submission, None)?;
            match self.outcome.try_recv() {
                Ok(outcome) => return outcome.map_err(|why| failed("map_async", why)),
                Err(mpsc::TryRecvError::Empty) => std::thread::yield_now(),
                Err(why) => return Err(failed("map_async", why)),
            }
        }
    }
}

pub(crate) fn failed(call: &'static str, why: impl ToString) -> DriverError {
    DriverError::Call { call, code: why.to_string(), log: String::new() }
}
