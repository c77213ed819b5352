//! Devices, and the policy that all backends share: reuse of memory, back-pressure and faults.

pub(crate) mod crew;
mod discovery;
mod driver;
#[cfg(unix)]
mod exit;
mod faults;
mod helpers;
mod inbox;
mod pool;
mod staged;
mod transfer;

#[cfg(test)]
pub(crate) use discovery::{Family, choose, open};
pub use discovery::{MissingBackend, claim_device};
pub(crate) use driver::{Command, Driver, Fence, Memory, Program, Span, Spans, Timer, erase};
pub(crate) use faults::{Queue, Record, SLOTS, Taint};
pub(crate) use inbox::{INBOX_BYTES, Results};
pub(crate) use pool::Lease;
pub(crate) use staged::Staged;
pub(crate) use transfer::{repeated, whole_words};

use crate::{Result, profile};
use anykern_core::backend::{Capabilities, DeviceInfo, DeviceKind};
use anykern_core::legalise;
use anykern_core::target::Offer;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

/// Something that runs kernels: a GPU, the host's processors, or the checking interpreter.
///
/// It is a handle that is cheap to clone, and any thread may use it. Opening one device twice gives
/// equal handles, which share one ordered queue. A device stays open until the process ends.
#[derive(Clone)]
pub struct Device(&'static State);

struct State {
    backend: &'static str,
    ordinal: usize,
    info: DeviceInfo,
    driver: Box<dyn Driver>,
    capabilities: Capabilities,
    /// The same, for a launch whose spans are not all aligned for runs.
    capabilities_unaligned: Capabilities,
    offer: Offer,
    /// What the empty spans of a launch refer to.
    placeholder: Memory,
    pool: Mutex<pool::Pool>,
    idle_inboxes: Mutex<Vec<Memory>>,
    ledger: Mutex<faults::Ledger>,
    /// Work queued since the host last let the device catch up, in bytes or their equivalent.
    queued: AtomicU64,
}

/// The ordinals from this on are those of devices that wrap a program's own handles.
pub(crate) const FIRST_WRAPPED: usize = usize::MAX / 2;

/// The host runs ahead of the device by at most twice this much work.
const QUEUE_STRIDE: u64 = 256 << 20;
/// What any command counts for, so that about a thousand can be queued.
const COMMAND_COST: u64 = QUEUE_STRIDE / 512;

impl Device {
    pub(crate) fn new(
        backend: &'static str,
        ordinal: usize,
        info: DeviceInfo,
        driver: Box<dyn Driver>,
    ) -> Result<Device> {
        let capabilities = legalise::reduced_for_tests(driver.capabilities());
        Ok(Device(Box::leak(Box::new(State {
            backend,
            ordinal,
            info,
            capabilities_unaligned: Capabilities { widest_run: 0, ..capabilities.clone() },
            capabilities,
            offer: driver.offer(),
            placeholder: driver.allocate(16)?,
            driver,
            pool: Mutex::default(),
            idle_inboxes: Mutex::default(),
            ledger: Mutex::default(),
            queued: AtomicU64::new(0),
        }))))
    }

    /// The maker's name for it, such as "NVIDIA H100".
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// The backend that drives it: "cuda", "opencl", "wgpu", "cpu" or "check".
    pub fn backend(&self) -> &'static str {
        self.0.backend
    }

    /// What [`open`](Device::open) and `ANYKERN_DEVICE` call it, such as "opencl:1". One that
    /// wraps a program's own context has a name like "cuda:wrapped-0", which they do not take.
    pub fn id(&self) -> String {
        match self.0.ordinal.checked_sub(FIRST_WRAPPED) {
            Some(number) => format!("{}:wrapped-{number}", self.0.backend),
            None => format!("{}:{}", self.0.backend, self.0.ordinal),
        }
    }

    /// What sort of hardware it is.
    pub fn kind(&self) -> DeviceKind {
        self.0.info.kind
    }

    /// The driver and its version, or the instruction set.
    pub fn driver_version(&self) -> &str {
        &self.0.info.driver
    }

    /// Its memory in bytes, where the driver says.
    pub fn memory(&self) -> Option<u64> {
        self.0.info.memory
    }

    /// Waits until all queued work has finished.
    ///
    /// # Errors
    /// If launches that this thread queued have failed, and no read has returned their errors, this
    /// returns the first of them, once. Their buffers still carry the errors.
    pub fn sync(&self) -> Result<()> {
        profile::waiting(self)?;
        self.report_unread()
    }

    /// Whether it is the interpreter that looks for races and other mistakes before each launch.
    pub(crate) fn is_checker(&self) -> bool {
        self.0.backend == discovery::CHECKER
    }

    /// All that its emitted code depends on, beside the module and the capabilities.
    pub(crate) fn identity(&self) -> [&str; 3] {
        [self.backend(), self.name(), self.driver_version()]
    }

    pub(crate) fn driver(&self) -> &'static dyn Driver {
        &*self.0.driver
    }

    pub(crate) fn capabilities(&self, aligned: bool) -> &'static Capabilities {
        if aligned { &self.0.capabilities } else { &self.0.capabilities_unaligned }
    }

    pub(crate) fn offer(&self) -> &'static Offer {
        &self.0.offer
    }

    pub(crate) fn empty_span(&self) -> Span<'static> {
        Span { memory: &self.0.placeholder, offset: 0, size: 0 }
    }

    /// Counts so many commands that are queued as one.
    pub(crate) fn note_commands(&self, count: usize) -> Result<()> {
        self.note_queued(COMMAND_COST.saturating_mul(count as u64))
    }

    /// Counts a command that keeps so many bytes alive, and holds back a host that is far ahead.
    pub(crate) fn note_queued(&self, bytes: u64) -> Result<()> {
        #[cfg(unix)]
        if self.kind() == DeviceKind::Software {
            exit::wait_before_ending(self);
        }
        let cost = bytes.clamp(COMMAND_COST, QUEUE_STRIDE);
        let before = self.0.queued.fetch_add(cost, Ordering::Relaxed);
        if before % QUEUE_STRIDE + cost >= QUEUE_STRIDE { self.driver().catch_up() } else { Ok(()) }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// The id and the name: `cuda:0 (NVIDIA H100)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} ({})", self.id(), self.name()))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

// A panic cannot leave the queue, the pool or the ledger half changed.
impl std::panic::RefUnwindSafe for State {}
