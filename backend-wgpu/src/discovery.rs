//! Finds the adapters, once for the process.

use crate::device::Wgpu;
use crate::vulkan::Vulkan;
use anykern_core::backend::{Backend, Build, DeviceInfo, DeviceKind, DriverError};
use std::sync::LazyLock;

/// The best first. They are never dropped, so the drivers' libraries are never unloaded.
static ADAPTERS: LazyLock<Vec<(wgpu::Adapter, DeviceInfo)>> = LazyLock::new(|| {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY,
        // A debug build would otherwise load the drivers' validation layers.
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let computes = |adapter: &wgpu::Adapter| {
        adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
    };
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
    let mut found: Vec<_> = adapters.into_iter().filter(computes).map(describe).collect();
    found.sort_by_key(|(_, info)| info.kind);
    found
});

/// Lists the adapters, the best first, or says why there are none.
pub fn probe() -> Result<Vec<DeviceInfo>, DriverError> {
    if ADAPTERS.is_empty() {
        let why = "no Vulkan, Metal or Direct3D 12 driver offers a device. On Linux, install the \
                   Vulkan loader (libvulkan1) and the Vulkan driver of the GPU";
        return Err(DriverError::Unavailable(why.into()));
    }
    Ok(ADAPTERS.iter().map(|(_, info)| info.clone()).collect())
}

/// Opens the adapter at this position in [`probe`]'s list, and tries its arithmetic.
pub fn open(ordinal: usize) -> Result<Wgpu, DriverError> {
    open_with(ordinal, Wgpu::build)
}

/// As [`open`], with a way to build the kernels of the trial.
pub fn open_with(ordinal: usize, build: Build<Wgpu>) -> Result<Wgpu, DriverError> {
    let (adapter, info) = find(ordinal)?;
    Wgpu::new(adapter, info.clone(), Vulkan::of(adapter), build)
}

/// As [`open`], but with nothing that WGSL does not offer everywhere. Tests use it to take, on
/// Vulkan, the way that kernels take on Metal and Direct3D 12.
pub fn open_portable(ordinal: usize) -> Result<Wgpu, DriverError> {
    let (adapter, info) = find(ordinal)?;
    Wgpu::new(adapter, info.clone(), None, Wgpu::build)
}

fn find(ordinal: usize) -> Result<&'static (wgpu::Adapter, DeviceInfo), DriverError> {
    let last = probe()?.len() - 1;
    let why = || format!("there is no wgpu device {ordinal}: the last is {last}");
    ADAPTERS.get(ordinal).ok_or_else(|| DriverError::Unavailable(why()))
}

fn describe(adapter: wgpu::Adapter) -> (wgpu::Adapter, DeviceInfo) {
    let info = info_of(adapter.get_info());
    (adapter, info)
}

pub(crate) fn info_of(adapter: wgpu::AdapterInfo) -> DeviceInfo {
    let wgpu::AdapterInfo { name, device_type, backend, driver, driver_info, .. } = adapter;
    let kind = match device_type {
        wgpu::DeviceType::DiscreteGpu => DeviceKind::DiscreteGpu,
        wgpu::DeviceType::IntegratedGpu | wgpu::DeviceType::VirtualGpu => DeviceKind::IntegratedGpu,
        wgpu::DeviceType::Cpu | wgpu::DeviceType::Other => DeviceKind::Software,
    };
    let driver = format!("{backend:?} {driver} {driver_info}").trim().to_owned();
    DeviceInfo { name, driver, kind, memory: None }
}
