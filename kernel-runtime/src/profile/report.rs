//! The figures of a profile, as users get them.

use super::Topic;
use crate::Device;
use std::fmt;
use std::time::Duration;

/// What the profiler has measured. Printing it gives the table of `ANYKERN_PROFILE=summary`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// For each kernel and device, the longest first.
    pub kernels: Vec<KernelTime>,
    /// For each direction and device, the longest first.
    pub copies: Vec<CopyTime>,
    /// For each kernel, the longest first.
    pub compilations: Vec<CompileTime>,
    /// By file and line.
    pub advice: Vec<Advice>,
}

/// All launches of one kernel on one device. The instances of a generic kernel count together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KernelTime {
    /// The function's name. Those of anykern's own kernels begin with `anykern::`.
    pub name: String,
    /// Where it ran.
    pub device: Device,
    /// How often it ran, in replays too.
    pub calls: u64,
    /// By the device's own clock.
    pub time: Duration,
    /// What it has read and written of its arrays. In one call, no byte counts twice for either.
    pub bytes: u64,
}

/// All copies in one direction, for one device.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CopyTime {
    /// From where to where.
    pub direction: Direction,
    /// The device.
    pub device: Device,
    /// How many arrays were copied.
    pub calls: u64,
    /// For how long at least one copy was under way, by the host's clock.
    pub time: Duration,
    /// The sum of their sizes.
    pub bytes: u64,
}

/// The way that a copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// From the host to a device.
    ToDevice,
    /// From a device to the host.
    ToHost,
    /// Into a buffer, from one on any device.
    BetweenBuffers,
    /// One value all over a buffer.
    Fill,
}

/// All compiling of one kernel, by anykern and by drivers, and its loading from the cache.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CompileTime {
    /// As [`KernelTime::name`].
    pub name: String,
    /// By the host's clock.
    pub time: Duration,
}

/// Something that slows the program down, and that its author can fix.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    /// What it is about.
    pub topic: Topic,
    /// The kernel's name.
    pub kernel: String,
    /// The source file.
    pub file: String,
    /// The line in it.
    pub line: u32,
    /// What is wrong, and what to do.
    pub message: String,
}

impl KernelTime {
    /// The bytes for each nanosecond.
    pub fn gigabytes_per_second(&self) -> f64 {
        rate(self.bytes, self.time)
    }
}

impl CopyTime {
    /// The bytes for each nanosecond.
    pub fn gigabytes_per_second(&self) -> f64 {
        rate(self.bytes, self.time)
    }
}

pub(super) fn rate(bytes: u64, time: Duration) -> f64 {
    if time.is_zero() { 0.0 } else { bytes as f64 / time.as_nanos() as f64 }
}

impl Direction {
    pub(super) fn name(self) -> &'static str {
        match self {
            Direction::ToDevice => "host to device",
            Direction::ToHost => "device to host",
            Direction::BetweenBuffers => "buffer to buffer",
            Direction::Fill => "fill",
        }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// ``file.rs:12: in `kernel`, the message``.
impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: in `{}`, {}", self.file, self.line, self.kernel, self.message)
    }
}
