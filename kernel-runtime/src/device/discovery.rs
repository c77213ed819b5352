//! Finds devices, and chooses among them.

use super::Device;
use super::driver::{Driver, erase};
use crate::{Error, Result, lock};
use anykern_core::backend::{DeviceInfo, DeviceKind, DriverError};
use anykern_core::interpret::Interpreter;
use std::fmt::{self, Write};
use std::sync::{Mutex, OnceLock};

/// A backend with no device that can be used, or one device that could not be opened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingBackend {
    /// The backend, such as "cuda", or the device, such as "opencl:1".
    pub name: String,
    /// Why, and what would help.
    pub reason: String,
}

impl fmt::Display for MissingBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.reason)
    }
}

impl Device {
    /// The device that `ANYKERN_DEVICE` names, or else the best of this machine.
    ///
    /// That is the first discrete GPU that CUDA, OpenCL or wgpu finds, then an integrated one, then
    /// the CPU. It is never a driver that imitates a GPU in software. A rank of an MPI job gets its
    /// own GPU, once it has joined a cluster.
    ///
    /// # Errors
    /// A device that is asked for and missing is an error, never a fallback.
    pub fn best() -> Result<Device> {
        static CHOICE: OnceLock<Result<Device>> = OnceLock::new();
        static CLAIMED: OnceLock<Result<Device>> = OnceLock::new();
        let (choice, seat) = SEAT.get().map_or((&CHOICE, 0), |&seat| (&CLAIMED, seat));
        let chosen = || choice.get_or_init(|| choose(&FAMILIES, seat)).clone();
        Device::asked_for().unwrap_or_else(chosen)
    }

    /// The device that `ANYKERN_DEVICE` names, if it is set.
    pub(crate) fn asked_for() -> Option<Result<Device>> {
        let seat = SEAT.get().copied().unwrap_or(0);
        let setting = std::env::var_os("ANYKERN_DEVICE").unwrap_or_default();
        match setting.to_string_lossy().trim() {
            "" => None,
            name => Some(open(&FAMILIES, name, seat).map_err(|error| match error {
                Error::NoDevice { message } => {
                    Error::NoDevice { message: format!("ANYKERN_DEVICE: {message}") }
                }
                other => other,
            })),
        }
    }

    /// Opens "cuda", "opencl", "wgpu", "cpu" or "check", with an optional number: "opencl:1".
    ///
    /// Without a number it is that backend's best device. Case and spaces do not matter.
    ///
    /// # Errors
    /// If there is no such device, the error lists those that exist.
    pub fn open(name: &str) -> Result<Device> {
        open(&FAMILIES, name, 0)
    }

    /// Opens every device that can be used, with `check` last.
    ///
    /// One GPU appears once for each backend that can drive it.
    pub fn all() -> Vec<Device> {
        let devices = FAMILIES.iter().flat_map(|family| {
            (0..family.devices().len()).filter_map(|ordinal| family.device(ordinal).ok())
        });
        devices.collect()
    }

    /// What [`all`](Device::all) leaves out, and why.
    pub fn missing() -> Vec<MissingBackend> {
        let mut missing = Vec::new();
        for family in &FAMILIES {
            if let Err(reason) = family.probe() {
                missing.push(MissingBackend { name: family.name.into(), reason: reason.clone() });
            }
            for ordinal in 0..family.devices().len() {
                missing.extend(family.device(ordinal).err().map(|error| MissingBackend {
                    name: format!("{}:{ordinal}", family.name),
                    reason: error.to_string(),
                }));
            }
        }
        missing
    }
}

/// The place of this process among those that share the machine's GPUs.
static SEAT: OnceLock<usize> = OnceLock::new();

/// Makes [`Device::best`] the GPU of the process in this seat, and opens no other. A process keeps
/// its first seat.
pub fn claim_device(seat: usize) -> Result<Device> {
    SEAT.get_or_init(|| seat);
    Device::best()
}

type Probe = fn() -> Result<Vec<DeviceInfo>, DriverError>;
type Open = fn(usize) -> Result<Box<dyn Driver>, DriverError>;

/// A backend and its devices. It starts its driver only when it is first asked about them.
pub(crate) struct Family {
    name: &'static str,
    /// None if its cargo feature is off.
    entry_points: Option<(Probe, Open)>,
    probed: OnceLock<Result<Vec<DeviceInfo>, String>>,
    opened: Mutex<Vec<Device>>,
}

macro_rules! family {
    ($name:literal, $backend:ident, with its own kernels cached) => {
        family!($name, $backend::probe, |n| $backend::open_with(n, crate::cache::build).map(erase))
    };
    ($name:literal, $probe:expr, $open:expr) => {
        Family::new($name, cfg_select! { feature = $name => Some(($probe, $open)), _ => None })
    };
    ($name:literal, $backend:ident) => {
        family!($name, $backend::probe, |ordinal| $backend::open(ordinal).map(erase))
    };
}

pub(super) const CHECKER: &str = "check";

/// In the order of preference.
static FAMILIES: [Family; 5] = [
    family!("cuda", anykern_cuda),
    family!("opencl", anykern_opencl, with its own kernels cached),
    family!("wgpu", anykern_wgpu, with its own kernels cached),
    family!("cpu", probe_cpu, open_cpu),
    Family::new(CHECKER, Some((|| Ok(vec![interpreter().info().clone()]), |_| Ok(interpreter())))),
];

fn interpreter() -> Box<dyn Driver> {
    erase(Interpreter::new())
}

/// Where the CPU backend cannot run, the interpreter stands in for it, and its name says so.
#[cfg(feature = "cpu")]
fn probe_cpu() -> Result<Vec<DeviceInfo>, DriverError> {
    anykern_cpu::probe().or_else(|why| {
        let name = format!("slow interpreter, since {why}");
        Ok(vec![DeviceInfo { name, kind: DeviceKind::Cpu, ..interpreter().info().clone() }])
    })
}

#[cfg(feature = "cpu")]
fn open_cpu(ordinal: usize) -> Result<Box<dyn Driver>, DriverError> {
    match anykern_cpu::probe() {
        Ok(_) => anykern_cpu::open(ordinal).map(erase),
        Err(_) => Ok(interpreter()),
    }
}

impl Family {
    pub(crate) const fn new(name: &'static str, entry_points: Option<(Probe, Open)>) -> Family {
        Family { name, entry_points, probed: OnceLock::new(), opened: Mutex::new(Vec::new()) }
    }

    /// At least one device, or why there is none.
    fn probe(&self) -> &Result<Vec<DeviceInfo>, String> {
        self.probed.get_or_init(|| match self.entry_points.map(|(probe, _)| probe()) {
            None => {
                Err(format!("this program was built without anykern's feature `{}`", self.name))
            }
            Some(Ok(devices)) if devices.is_empty() => Err("the driver lists no device".into()),
            Some(probed) => probed.map_err(|error| error.to_string()),
        })
    }

    fn devices(&self) -> &[DeviceInfo] {
        self.probe().as_deref().unwrap_or_default()
    }

    /// Opens one of [`devices`](Family::devices).
    fn device(&self, ordinal: usize) -> Result<Device> {
        let mut opened = lock(&self.opened);
        if let Some(device) = opened.iter().find(|device| device.0.ordinal == ordinal) {
            return Ok(device.clone());
        }
        let (_, open) = self.entry_points.expect("a backend that is off has no devices");
        let driver = open(ordinal).map_err(Error::from_driver)?;
        let device = Device::new(self.name, ordinal, self.devices()[ordinal].clone(), driver)?;
        opened.push(device.clone());
        Ok(device)
    }

    /// The devices of a kind, from that of a seat on. Seats go round those of the first driver,
    /// since two drivers may list one card.
    fn ordinals_of(&self, kind: DeviceKind, seat: usize) -> impl Iterator<Item = usize> {
        let devices = self.devices();
        let driver = devices.iter().find(|info| info.kind == kind).map(|info| &info.driver);
        let (mut first, others): (Vec<_>, Vec<_>) = (0..devices.len())
            .filter(|&ordinal| devices[ordinal].kind == kind)
            .partition(|&ordinal| Some(&devices[ordinal].driver) == driver);
        let turn = seat.checked_rem(first.len()).unwrap_or(0);
        first.rotate_left(turn);
        first.into_iter().chain(others)
    }
}

pub(crate) fn choose(families: &[Family], seat: usize) -> Result<Device> {
    let mut why = "the CPU backend is off".to_owned();
    for kind in [DeviceKind::DiscreteGpu, DeviceKind::IntegratedGpu, DeviceKind::Cpu] {
        for family in families {
            for ordinal in family.ordinals_of(kind, seat) {
                match family.device(ordinal) {
                    Ok(device) => return Ok(device),
                    Err(error) if kind == DeviceKind::Cpu => {
                        why = format!("the CPU fails: {error}")
                    }
                    Err(_) => {}
                }
            }
        }
    }
    let problem = format!("found no GPU, and {why}; ANYKERN_DEVICE can name another device");
    Err(no_device(families, &problem))
}

pub(crate) fn open(families: &[Family], name: &str, seat: usize) -> Result<Device> {
    let missing = |why: &str| no_device(families, &format!("cannot open {:?}: {why}", name.trim()));
    let (backend, number) = name.split_once(':').map_or((name, None), |(a, b)| (a, Some(b)));
    let family = families.iter().find(|family| family.name.eq_ignore_ascii_case(backend.trim()));
    let (Some(family), Ok(number)) = (family, number.map(|n| n.trim().parse()).transpose()) else {
        return Err(missing("expected cuda, opencl, wgpu, cpu or check, with an optional `:N`"));
    };
    let devices = family.probe().as_ref().map_err(|why| missing(why))?;
    let best = || family.ordinals_of(devices.iter().map(|info| info.kind).min()?, seat).next();
    match number.or_else(best) {
        Some(ordinal) if ordinal < devices.len() => family.device(ordinal),
        _ => Err(missing("there is no device with that number")),
    }
}

fn no_device(families: &[Family], problem: &str) -> Error {
    let mut message = format!("{problem}\nThese devices exist:");
    for family in families {
        for (ordinal, info) in family.devices().iter().enumerate() {
            let _ = write!(message, "\n  {}:{ordinal} ({})", family.name, info.name);
        }
    }
    Error::NoDevice { message }
}
