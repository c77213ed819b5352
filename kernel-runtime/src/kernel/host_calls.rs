//! Where a kernel that calls a `#[host]` function can run.

use super::Prepared;
use crate::{Device, DeviceKind, Error, Result};
use anykern_core::host::HostCall;

fn can_call_host(device: &Device) -> bool {
    device.kind() == DeviceKind::Cpu || device.is_checker()
}

impl Prepared {
    /// Whether a launch may run the user's own code, which may use any device in turn.
    pub(crate) fn calls_host(&self) -> bool {
        self.host_call.is_some()
    }

    /// Where it runs if neither the launch nor a buffer says so.
    pub(crate) fn best_device(&self) -> Result<Device> {
        let Some(HostCall { name, .. }) = self.host_call else { return Device::best() };
        // Only a setting can make `check` the best, and looking for a GPU takes long.
        if let Some(asked) = Device::asked_for().transpose()?.filter(can_call_host) {
            return Ok(asked);
        }
        Device::open("cpu").map_err(|error| Error::NoDevice {
            message: format!(
                "kernel `{}` calls the `#[host]` function `{name}`, so it needs the CPU: {error}",
                self.name()
            ),
        })
    }

    /// An error if the device cannot make the kernel's calls.
    pub(crate) fn admit(&self, device: &Device) -> Result<()> {
        let Some(HostCall { name, at }) = self.host_call.filter(|_| !can_call_host(device)) else {
            return Ok(());
        };
        Err(Error::Unsupported {
            kernel: self.name().into(),
            file: self.module().files.get(at.file as usize).cloned().unwrap_or_default(),
            line: at.line,
            message: format!(
                "`{name}` is a `#[host]` function, which {device} cannot call; launch on the \
                 device `cpu`, or make it a `#[device]` function"
            ),
        })
    }
}
