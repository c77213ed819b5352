//! Launches, buffers, faults and the choice of a device, as an application sees them.

mod atomics;
#[cfg(target_os = "linux")]
mod broken_machines;
mod buffers;
#[cfg(target_os = "linux")]
mod cache;
pub(crate) mod child;
mod counts;
mod crossings;
mod dumps;
mod faults;
mod groups;
mod kernels;
mod launching;
#[cfg(target_os = "linux")]
mod machine;
#[cfg(target_os = "linux")]
mod memory;
mod native;
mod ndarrays;
#[cfg(target_os = "linux")]
mod overheads;
mod printing;
mod profiling;
mod recordings;
mod reductions;
mod repeats;
mod settings;
mod sizes;
mod specialising;
mod threads;
mod transfers;
mod unified;
mod views;

use anykern::{Device, DeviceKind};

fn is_gpu(device: &Device) -> bool {
    matches!(device.kind(), DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu)
}

/// Asserts that a call failed with this kind of error, whose text has all of these parts.
macro_rules! assert_fails {
    ($call:expr, $kind:ident $(, $part:expr)* $(,)?) => {
        match $call.map(drop) {
            Err(error @ anykern::Error::$kind { .. }) => {
                $(assert!(error.to_string().contains(&$part[..]), "no {:?} in: {error}", $part);)*
                _ = error;
            }
            other => panic!("expected `Error::{}`, got {other:?}", stringify!($kind)),
        }
    };
}
use assert_fails;
