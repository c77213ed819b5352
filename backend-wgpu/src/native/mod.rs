//! What a program brings of its own: WGSL, a device with its queue, and buffers.

mod interface;
mod kernel;

use crate::device::{Memory, Wgpu};
use crate::discovery::info_of;
use crate::driver::Driver;
use anykern_core::backend::{Backend, Build, DriverError};
use anykern_core::native::Refusal;
use wgpu::BufferUsages;

impl Wgpu {
    /// A device with the features and limits that this one was opened with. It keeps to plain WGSL.
    pub fn wrap(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        build: Build<Wgpu>,
    ) -> Result<Wgpu, Refusal> {
        let mut info = info_of(device.adapter_info());
        // Code is cached under this text, and is not that of the same adapter opened by us.
        info.driver += ", plain WGSL";
        Ok(Wgpu::with_driver(Driver::wrap(device, queue)?, info, build)?)
    }

    /// Its device and its queue.
    pub fn handles(&self) -> (&wgpu::Device, &wgpu::Queue) {
        (&self.driver.device, &self.driver.queue)
    }

    /// Runs `work`, whose submissions take their place in our order: after all that has been queued,
    /// and before the next fence.
    pub fn in_order<T>(&self, work: impl FnOnce() -> T) -> Result<T, DriverError> {
        self.fence()?;
        let result = work();
        self.queue().record(&self.driver, |_| {}).map(|()| result)
    }

    /// Shares a buffer that has at least so many bytes.
    pub fn wrap_memory(&self, buffer: &wgpu::Buffer, size: u64) -> Result<Memory, Refusal> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let problem = "the buffer's usage must include STORAGE, COPY_SRC and COPY_DST";
        Refusal::unless(buffer.usage().contains(usage), problem)?;
        let (size, room) = (size.saturating_add(3) / 4 * 4, buffer.size());
        let problem = format_args!(
            "the elements take {size} bytes in whole words, but the buffer has {room}"
        );
        Refusal::unless(size <= room, problem)?;
        // A buffer that is mapped, destroyed or another device's would take a whole batch with it.
        let mut encoder = self.driver.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(buffer, 0, Some(0));
        self.driver.submit(Some(encoder))?;
        Ok(Memory(buffer.clone()))
    }
}

impl Memory {
    /// Its buffer.
    pub fn raw(&self) -> &wgpu::Buffer {
        &self.0
    }
}
