//! Lists the devices of this machine, and says why each missing backend is missing.

use anykern::prelude::*;

fn main() -> anykern::Result<()> {
    println!("Found:");
    for device in Device::all() {
        let memory = device.memory().map(|bytes| format!(", {} MiB", bytes >> 20));
        let (kind, driver) = (device.kind(), device.driver_version());
        println!("  {:9} {}", device.id(), device.name());
        println!("  {:9} {kind:?}, {driver}{}", "", memory.unwrap_or_default());
    }

    let missing = Device::missing();
    if !missing.is_empty() {
        println!("Missing:");
    }
    for backend in missing {
        println!("  {:9} {}", backend.name, backend.reason);
    }

    println!("Kernels run on {}", Device::best()?);
    Ok(())
}
