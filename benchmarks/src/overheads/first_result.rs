//! The time from the start of a process to saxpy's first result on host arrays.
//!
//! On a GPU the baseline is a process that calls the driver itself. The CPU has no driver, so there
//! only a small first launch is timed, and the baseline is a later launch on ten million elements.

use super::{A, bare, check, outcome, saxpy, x_at, y_at};
use crate::Result;
use crate::contest::{Bench, Outcome, Work};
use anykern::Device;
use std::process::Command;
use std::time::Instant;

/// What a child does: "anykern", or a backend to drive bare, then a space and the device's name.
const ROLE: &str = "ANYKERN_BENCHMARK_CHILD";
const ROUNDS: usize = 5;

/// Each driver's own cache, switched off.
const COLD_DRIVERS: [(&str, &str); 4] = [
    ("CUDA_CACHE_DISABLE", "1"),
    ("__GL_SHADER_DISK_CACHE", "0"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("POCL_KERNEL_CACHE", "0"),
];

/// In a child, prints the seconds that its part took.
pub(crate) fn as_child() -> Option<Result<()>> {
    let role = std::env::var(ROLE).ok()?;
    Some(play_part(&role).map(|seconds| println!("{seconds}")))
}

fn play_part(role: &str) -> Result<f64> {
    let (who, name) = role.split_once(' ').ok_or("a child needs a role and a device")?;
    let len = match (who, name) {
        ("cpu", _) => 10_000_000,
        (_, "cpu:0") => 1024,
        _ => 1 << 20,
    };
    // Not through rayon, whose pool would then be running already.
    let [x, mut y] = [x_at, y_at].map(|element| Vec::from_iter((0..len).map(element)));
    if name == "cpu:0" {
        Device::open(name)?;
    }
    let start = Instant::now();
    match who {
        "cuda" => bare::cuda(&x, &mut y)?,
        "opencl" => bare::opencl(name, &x, &mut y)?,
        #[cfg(feature = "wgpu")]
        "wgpu" => bare::wgpu(name, &x, &mut y)?,
        "cpu" => return later_launch(&x, &mut y),
        _ => saxpy::on(&Device::open(name)?).run(A, &x, &mut y)?,
    }
    let seconds = start.elapsed().as_secs_f64();
    check(who, &y, 1).map(|()| seconds)
}

fn later_launch(x: &[f32], y: &mut [f32]) -> Result<f64> {
    let (launch, mut least) = (saxpy::on(&Device::open("cpu")?), f64::INFINITY);
    for _ in 0..5 {
        let start = Instant::now();
        launch.run(A, x, y)?;
        least = least.min(start.elapsed().as_secs_f64());
    }
    check("anykern", y, 5).map(|()| least)
}

pub(super) fn cold(bench: &Bench) -> Result<Outcome> {
    race_children(bench, true)
}

pub(super) fn warm(bench: &Bench) -> Result<Outcome> {
    race_children(bench, false)
}

fn race_children(bench: &Bench, cold: bool) -> Result<Outcome> {
    let (device, program) = (&bench.device, std::env::current_exe()?);
    let cache = program.with_file_name("baselines").join(format!("cache-{}", std::process::id()));
    let time = |role: &str| -> Result<f64> {
        let mut child = Command::new(&program);
        child.env(ROLE, role).env("ANYKERN_CACHE", &cache);
        let output =
            child.envs(COLD_DRIVERS.into_iter().filter(|_| cold && !bench.small)).output()?;
        if cold {
            _ = std::fs::remove_dir_all(&cache);
        }
        let seconds = String::from_utf8_lossy(&output.stdout).trim().parse();
        seconds.map_err(|_| String::from_utf8_lossy(&output.stderr).into())
    };
    let rival = match device.backend() {
        "check" => None,
        "cpu" => Some("10⁷ elements").filter(|_| !bench.small),
        _ => Some("the bare driver"),
    };
    let (mut ours, mut theirs) = (f64::INFINITY, f64::INFINITY);
    // If it is warm, the first round fills the caches.
    for _ in 0..if bench.small { 1 } else { ROUNDS } {
        ours = ours.min(time(&format!("anykern {}", device.id()))?);
        if rival.is_some() {
            theirs = theirs.min(time(&format!("{} {}", device.backend(), device.name()))?);
        }
    }
    _ = std::fs::remove_dir_all(&cache);
    Ok(outcome(Work::Launch, ours, rival.map(|name| (name.into(), theirs))))
}
