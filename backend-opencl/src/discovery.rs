//! Finds the usable devices, and reads what each of them claims to offer.

use crate::handle::failed;
use crate::source::Dialect;
use crate::{process, turns};
use anykern_core::backend::{Capabilities, DeviceInfo, DeviceKind, DriverError};
use opencl3::device::{
    CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_INF_NAN, CL_FP_ROUND_TO_NEAREST, Device,
};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};
use std::sync::OnceLock;

/// Lists the devices, the most preferred kind first, or says why there are none.
pub fn probe() -> Result<Vec<DeviceInfo>, DriverError> {
    Ok(survey()?.iter().map(|found| found.info.clone()).collect())
}

/// A device, as its driver describes it.
#[derive(Clone)]
pub(crate) struct Found {
    pub(crate) platform: Platform,
    pub(crate) device: Device,
    pub(crate) info: DeviceInfo,
    pub(crate) capabilities: Capabilities,
    pub(crate) dialect: Dialect,
    pub(crate) has_watchdog: bool,
}

/// The usable devices, of which there is at least one. The loader reads its list of drivers once,
/// and so do we.
pub(crate) fn survey() -> Result<&'static [Found], DriverError> {
    static FOUND: OnceLock<Result<Vec<Found>, String>> = OnceLock::new();
    let found = FOUND.get_or_init(|| process::undisturbed(walk_platforms));
    found.as_deref().map_err(|why| DriverError::Unavailable(why.clone()))
}

/// A platform or a device that fails is passed over, and mentioned only if nothing else is left.
fn walk_platforms() -> Result<Vec<Found>, String> {
    const NO_DRIVER: &str = "no OpenCL driver is installed";
    let platforms = get_platforms().map_err(|status| match status.0 {
        DLOPEN_RUNTIME_LOAD_FAILED => format!("{NO_DRIVER}: the OpenCL library was not found"),
        CL_PLATFORM_NOT_FOUND_KHR => NO_DRIVER.to_owned(),
        _ => failed("clGetPlatformIDs")(status).to_string(),
    })?;
    let (mut usable, mut reasons) = (Vec::new(), Vec::new());
    for platform in platforms {
        let name = platform.name().unwrap_or_else(|_| "a platform with no name".to_owned());
        if name.contains("Oclgrind") {
            turns::require();
        }
        match platform.get_devices(CL_DEVICE_TYPE_ALL) {
            Err(status) => reasons.push(format!("{name}: {}", failed("clGetDeviceIDs")(status))),
            Ok(ids) if ids.is_empty() => reasons.push(format!("{name} has no device")),
            Ok(ids) => {
                for device in ids.into_iter().map(Device::new) {
                    match describe(platform, &name, device) {
                        Ok(Ok(found)) => usable.push(found),
                        Ok(Err(lack)) => reasons.push(format!("a device of {name} {lack}")),
                        Err(status) => {
                            reasons.push(format!("{name}: {}", failed("clGetDeviceInfo")(status)));
                        }
                    }
                }
            }
        }
    }
    usable.sort_by_key(|found| found.info.kind);
    match (usable.is_empty(), reasons.is_empty()) {
        (false, _) => Ok(usable),
        (true, true) => Err(NO_DRIVER.to_owned()),
        (true, false) => Err(format!("no OpenCL device is usable: {}", reasons.join("; "))),
    }
}

/// A device's description, or what it lacks.
pub(crate) fn describe(
    platform: Platform,
    platform_name: &str,
    device: Device,
) -> Result<Result<Found, &'static str>, ClError> {
    let single = device.single_fp_config()?;
    let ieee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    let &[width, height, depth, ..] = device.max_work_item_sizes()?.as_slice() else {
        return Ok(Err("has fewer than three axes"));
    };
    if !device.available()? {
        return Ok(Err("is switched off"));
    } else if !device.compiler_available()? {
        return Ok(Err("has no compiler"));
    } else if language_version(&device.opencl_c_version()?) < Some((1, 2)) {
        return Ok(Err("is older than OpenCL C 1.2"));
    } else if !device.endian_little()? {
        return Ok(Err("is big-endian"));
    } else if single & ieee != ieee {
        return Ok(Err("does not round floats as IEEE 754 says"));
    }

    let extensions = device.extensions()?;
    let has = |wanted: &str| extensions.split_whitespace().any(|name| name == wanted);
    let int64 = device.profile()?.starts_with("FULL") || has("cles_khr_int64");
    let float64 = int64 && has("cl_khr_fp64");
    let small = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
    let max_group_threads = small(device.max_work_group_size()?.min(width))
        .clamp(1, Capabilities::ALL.max_group_threads);
    let max_param_bytes = device.max_parameter_size()? as u64;
    let kind = kind_of(device)?;
    let capabilities = Capabilities {
        int64,
        atomic64: int64 && has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        float_atomics: false,
        float64,
        fma64: float64,
        exact_division32: single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        // PoCL inlines every call.
        max_inlined_size: if kind == DeviceKind::Software { 100_000 } else { u64::MAX },
        max_group_threads,
        // No query gives these. Some drivers count an axis's threads in 32 bits, and NVIDIA's has
        // CUDA's limits.
        max_groups: [i32::MAX as u32 / max_group_threads, 65_535, 65_535],
        max_shared_bytes: u32::try_from(device.local_mem_size()?).unwrap_or(u32::MAX),
        // Three quarters of the room for parameters, at 16 bytes each.
        max_bindings: small(max_param_bytes as usize / 64 * 3),
        max_binding_bytes: device.max_mem_alloc_size()?.min(if int64 { u64::MAX } else { 1 << 31 }),
        ..Capabilities::ALL
    };

    let software = kind == DeviceKind::Software;
    let dialect = Dialect {
        wide_offsets: int64,
        fuses_regardless: false,
        volatile_is_atomic: !software && device.address_bits()? == 64,
        rounds_reliably: !software,
        max_group: [width, height, depth].map(small),
        max_param_bytes,
        max_private_bytes: if software { process::spare_stack_bytes() } else { u64::MAX },
    };
    let info = DeviceInfo {
        name: device.name()?.trim().to_owned(),
        driver: format!("{platform_name} {}", device.driver_version()?.trim()),
        kind,
        memory: Some(device.global_mem_size()?),
    };
    // Only NVIDIA's driver says whether a display is attached.
    let has_watchdog = match has("cl_nv_device_attribute_query") {
        true => device.compute_kernel_exec_timeout_nv().ok() != Some(0),
        false => !software,
    };
    Ok(Ok(Found { platform, device, info, capabilities, dialect, has_watchdog }))
}

fn kind_of(device: Device) -> Result<DeviceKind, ClError> {
    let (types, name) = (device.dev_type()?, device.name()?.to_lowercase());
    // Simulators, and layers over a software rasteriser, call themselves GPUs or accelerators.
    let imitation = ["oclgrind", "llvmpipe", "swiftshader", "basic render", "emulation"];
    Ok(
        if types & CL_DEVICE_TYPE_CPU != 0
            || types & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR) == 0
            || imitation.iter().any(|word| name.contains(word))
        {
            DeviceKind::Software
        } else if device.host_unified_memory().unwrap_or(false) {
            DeviceKind::IntegratedGpu
        } else {
            DeviceKind::DiscreteGpu
        },
    )
}

/// Reads the numbers in "OpenCL C 1.2 and so on".
fn language_version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_whitespace().nth(2)?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
