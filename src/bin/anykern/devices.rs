//! `anykern devices`.

use crate::Failure;
use crate::json::Json;
use anykern::{Device, DeviceKind, MissingBackend};
use anykern_runtime::support;
use std::io::{self, Write};

/// It fails, after its report, if kernels have no device to run on.
pub(crate) fn report(out: &mut dyn Write, as_json: bool) -> Result<(), Failure> {
    let (devices, missing, chosen) = (Device::all(), Device::missing(), Device::best());
    let choice = match &chosen {
        Ok(device) => (Some(device), reason(device, &devices)),
        Err(error) => (None, error.to_string()),
    };
    match as_json {
        true => writeln!(out, "{}", json(&devices, &missing, choice))?,
        false => text(out, &devices, &missing, choice)?,
    }
    Ok(chosen.map(drop)?)
}

type Choice<'a> = (Option<&'a Device>, String);

fn text(
    out: &mut dyn Write,
    devices: &[Device],
    missing: &[MissingBackend],
    (chosen, reason): Choice<'_>,
) -> io::Result<()> {
    for device in devices {
        writeln!(out, "{:9} {}", device.id(), summary(device))?;
        let limits = limits(device).into_iter();
        let limits = limits.filter_map(|(_, what, limit)| Some(format!("{} {what}", limit?)));
        let named = |wanted: bool| {
            let features = features(device).into_iter().filter(|&(.., native)| native == wanted);
            features.map(|(_, name, _)| name).collect::<Vec<_>>().join(", ")
        };
        let rows = [
            ("has", named(true)),
            ("lacks", named(false)),
            ("up to", limits.collect::<Vec<_>>().join(", ")),
            ("bundles", support::targets(device).join(", ")),
        ];
        for (title, row) in rows.iter().filter(|(_, row)| !row.is_empty()) {
            writeln!(out, "{:9} {title}: {row}", "")?;
        }
    }
    for backend in missing {
        writeln!(out, "{:9} missing: {}", backend.name, backend.reason)?;
        writeln!(out, "{:9} to enable it: {}", "", remedy(backend))?;
    }
    chosen.map_or(Ok(()), |device| writeln!(out, "\nKernels run on {device}: {reason}."))
}

fn json(devices: &[Device], missing: &[MissingBackend], (chosen, reason): Choice<'_>) -> Json {
    let number = |number: Option<u64>| number.map_or(Json::Null, Json::Number);
    let devices = devices.iter().map(|device| {
        let features = features(device).map(|(key, _, native)| (key, Json::Bool(native)));
        let limits = limits(device).map(|(key, _, limit)| (key, number(limit)));
        let targets = support::targets(device).into_iter().map(Json::Text);
        Json::Object(vec![
            ("id", Json::text(device.id())),
            ("backend", Json::text(device.backend())),
            ("name", Json::text(device.name())),
            ("kind", Json::text(kind(device).to_lowercase().replace(' ', "_"))),
            ("driver", Json::text(device.driver_version())),
            ("memory_bytes", number(device.memory())),
            ("capabilities", Json::Object(features.into())),
            ("limits", Json::Object(limits.into())),
            ("targets", Json::List(targets.collect())),
        ])
    });
    let missing = missing.iter().map(|backend| {
        Json::Object(vec![
            ("name", Json::text(&backend.name)),
            ("reason", Json::text(&backend.reason)),
            ("remedy", Json::text(remedy(backend))),
        ])
    });
    let id = chosen.map_or(Json::Null, |device| Json::text(device.id()));
    Json::Object(vec![
        ("version", Json::text(env!("CARGO_PKG_VERSION"))),
        ("devices", Json::List(devices.collect())),
        ("missing", Json::List(missing.collect())),
        ("choice", Json::Object(vec![("id", id), ("reason", Json::Text(reason))])),
    ])
}

/// The name, the kind, the driver and the memory.
pub(crate) fn summary(device: &Device) -> String {
    let memory = device.memory().map(|bytes| format!(", {} MiB", bytes >> 20)).unwrap_or_default();
    format!("{}: {}, {}{memory}", device.name(), kind(device), device.driver_version())
}

fn kind(device: &Device) -> &'static str {
    match device.kind() {
        DeviceKind::DiscreteGpu => "discrete GPU",
        DeviceKind::IntegratedGpu => "integrated GPU",
        DeviceKind::Cpu => "CPU",
        _ => "software",
    }
}

/// The key and the name of what a device may have in hardware, and whether it does. Routines stand in
/// for all but the last.
fn features(device: &Device) -> [(&'static str, &'static str, bool); 7] {
    let can = support::capabilities(device);
    [
        ("int64", "64-bit integers", can.int64),
        ("float64", "f64", can.float64),
        ("fma32", "f32 mul_add", can.fma32),
        ("fma64", "f64 mul_add", can.float64 && can.fma64),
        ("exact_division32", "exact f32 division", can.exact_division32),
        ("exact_division64", "exact f64 division", can.float64 && can.exact_division64),
        ("atomic64", "64-bit atomics", can.atomic64),
    ]
}

/// The key, what is counted, and the limit unless only memory sets it.
fn limits(device: &Device) -> [(&'static str, &'static str, Option<u64>); 4] {
    let can = support::capabilities(device);
    let finite = |limit: u32| (limit != u32::MAX).then_some(limit.into());
    let array_bytes = Some(can.max_binding_bytes).filter(|&bytes| bytes != u64::MAX);
    [
        ("group_threads", "threads in a group", finite(can.max_group_threads)),
        ("shared_bytes", "bytes of shared memory", finite(can.max_shared_bytes)),
        ("arrays", "arrays in a launch", finite(can.max_bindings)),
        ("array_bytes", "bytes in one", array_bytes),
    ]
}

/// Why `Device::best` gives this device.
fn reason(chosen: &Device, devices: &[Device]) -> String {
    let setting = std::env::var("ANYKERN_DEVICE").unwrap_or_default();
    let has_imitations =
        devices.iter().any(|it| it.kind() == DeviceKind::Software && it.backend() != "check");
    match chosen.kind() {
        _ if !setting.trim().is_empty() => {
            return format!("ANYKERN_DEVICE is {:?}", setting.trim());
        }
        DeviceKind::DiscreteGpu => "it is the first discrete GPU, in the order CUDA, OpenCL, wgpu",
        DeviceKind::IntegratedGpu => "there is no discrete GPU, and it is the first integrated one",
        _ if has_imitations => {
            "there is no GPU, and drivers that imitate one are slower than the CPU"
        }
        _ => "there is no GPU",
    }
    .into()
}

fn remedy(MissingBackend { name, reason, .. }: &MissingBackend) -> String {
    let backend = name.split(':').next().unwrap_or(name);
    if reason.contains("anykern's feature") {
        return format!("build with `--features {backend}`");
    }
    match backend {
        "cuda" => "install NVIDIA's driver, for CUDA 11 or later, on a machine with its GPU; no toolkit is needed",
        "opencl" => "install or update the OpenCL driver of the GPU's maker, and a loader such as ocl-icd-libopencl1",
        "wgpu" => "install or update the graphics driver; on Linux, its Vulkan driver and the loader libvulkan1",
        _ => "correct the setting that is named, or remove it",
    }
    .into()
}
