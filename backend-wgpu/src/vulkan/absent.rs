//! Stands for the `vulkan` module on platforms where wgpu has no Vulkan.

use anykern_core::backend::DriverError;

#[derive(Clone, Debug)]
pub(crate) enum Vulkan {}

impl Vulkan {
    pub(crate) fn of(_: &wgpu::Adapter) -> Option<Vulkan> {
        None
    }

    pub(crate) fn keeps_calls(&self) -> bool {
        match *self {}
    }

    pub(crate) fn open(
        &self,
        _: &wgpu::Adapter,
        _: &wgpu::DeviceDescriptor<'_>,
    ) -> Result<(wgpu::Device, wgpu::Queue), DriverError> {
        match *self {}
    }

    pub(crate) fn adapt(&self, _: Vec<u32>, _: bool) -> Vec<u32> {
        match *self {}
    }
}

pub(crate) fn translate(_: &str) -> Result<Vec<u32>, DriverError> {
    Err(DriverError::Unavailable(
        "SPIR-V is made only on Linux, Windows, Android and FreeBSD".into(),
    ))
}
