//! A backend that wraps the interpreter, and fails, fills up or lags as a test tells it to.

use crate::Device;
use crate::device::{Family, erase};
use anykern_core::backend::{
    Backend, Capabilities, Code, Command, DeviceInfo, DeviceKind, DriverError, Sequence, Span,
};
use anykern_core::interpret::Interpreter;
use anykern_core::ir::Module;
use std::ptr::from_ref;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

/// What a test sets, and what it can observe.
#[derive(Default)]
pub(super) struct Panel {
    /// What the backend says that it is, if not the interpreter.
    info: Option<DeviceInfo>,
    /// The most bytes that it has, or zero for no limit.
    pub(super) capacity: AtomicU64,
    pub(super) builds_fail: AtomicBool,
    pub(super) loads_fail: AtomicBool,
    pub(super) lost: AtomicBool,
    pub(super) has_inboxes: AtomicBool,
    /// With a watchdog, the time that each group takes.
    pub(super) micros_per_group: AtomicU64,

    pub(super) bytes: AtomicU64,
    pub(super) most_bytes: AtomicU64,
    pub(super) allocations: AtomicU64,
    pub(super) builds: AtomicU64,
    pub(super) loads: AtomicU64,
    pub(super) launches: AtomicU64,
    pub(super) inboxes: AtomicU64,
    pub(super) reads: AtomicU64,
    /// The sequences that were queued.
    pub(super) sequences: AtomicU64,
    /// For each copy beside the queue: whether it went up, its size, and the launches before it.
    pub(super) asides: Mutex<Vec<(bool, usize, u64)>>,
    pub(super) most_groups: AtomicU64,
    /// The calls that wait for the device.
    pub(super) waits: AtomicU64,
    /// The launches that the host has seen finish, and the most that it has had in flight.
    finished: AtomicU64,
    pub(super) most_ahead: AtomicU64,
}

struct StandIn {
    inner: Interpreter,
    panel: &'static Panel,
}

type Inner = <Interpreter as Backend>::Memory;

struct Memory(Inner, u64, &'static Panel);

impl Drop for Memory {
    fn drop(&mut self) {
        self.2.bytes.fetch_sub(self.1, Relaxed);
    }
}

pub(super) fn info(name: &str, kind: DeviceKind) -> DeviceInfo {
    DeviceInfo { name: name.into(), driver: "stand-in".into(), kind, memory: None }
}

/// A new device with these capabilities.
pub(super) fn device(capabilities: Capabilities) -> (Device, &'static Panel) {
    device_of(DeviceKind::IntegratedGpu, capabilities)
}

pub(super) fn device_of(kind: DeviceKind, capabilities: Capabilities) -> (Device, &'static Panel) {
    let panel = Box::leak(Box::default());
    let driver = erase(StandIn { inner: Interpreter::with_capabilities(capabilities), panel });
    let info = info("stand-in", kind);
    (Device::new("stand-in", 0, info, driver).unwrap(), panel)
}

/// A new backend, with no device around it.
pub(super) fn backend(info: DeviceInfo) -> (impl Backend, &'static Panel) {
    let panel = &*Box::leak(Box::new(Panel { info: Some(info), ..Panel::default() }));
    (StandIn { inner: Interpreter::new(), panel }, panel)
}

/// A backend whose devices open, unless their number is zero.
pub(super) fn family(
    name: &'static str,
    probe: fn() -> Result<Vec<DeviceInfo>, DriverError>,
) -> Family {
    let open =
        |ordinal| if ordinal == 0 { Err(failed("open")) } else { Ok(erase(Interpreter::new())) };
    Family::new(name, Some((probe, open)))
}

fn failed(call: &'static str) -> DriverError {
    DriverError::Call { call, code: "BROKEN".into(), log: format!("the log of {call}") }
}

fn inner(Span { memory, offset, size }: Span<'_, Memory>) -> Span<'_, Inner> {
    Span { memory: &memory.0, offset, size }
}

/// Its references last only as long as the contract of [`Sequence::queue`] says.
struct Commands(StandIn, Vec<Command<'static, Memory, <StandIn as Backend>::Program>>);

impl Sequence for Commands {
    unsafe fn queue(&self) -> Result<(), DriverError> {
        self.0.panel.sequences.fetch_add(1, Relaxed);
        self.1.iter().try_for_each(|command| match command {
            // SAFETY: the caller's promise.
            Command::Launch { program, bindings, params, groups } => unsafe {
                self.0.launch(program, bindings, params, *groups)
            },
            Command::Copy { from, to } => self.0.copy(*from, *to),
            Command::Zero(span) => self.0.zero(*span),
        })
    }
}

impl StandIn {
    fn note_aside(&self, up: bool, size: usize) {
        self.panel.asides.lock().unwrap().push((up, size, self.panel.launches.load(Relaxed)));
    }

    fn alive(&self, call: &'static str) -> Result<&Interpreter, DriverError> {
        if self.panel.lost.load(Relaxed) { Err(failed(call)) } else { Ok(&self.inner) }
    }
}

impl Backend for StandIn {
    type Memory = Memory;
    type Program = <Interpreter as Backend>::Program;
    type Fence = u64;

    fn info(&self) -> &DeviceInfo {
        self.panel.info.as_ref().unwrap_or(self.inner.info())
    }

    fn capabilities(&self) -> &Capabilities {
        self.inner.capabilities()
    }

    fn has_watchdog(&self) -> bool {
        self.panel.micros_per_group.load(Relaxed) != 0
    }

    fn emit(&self, module: &Module) -> Result<Code, DriverError> {
        self.inner.emit(module)
    }

    fn build(&self, code: &Code) -> Result<Self::Program, DriverError> {
        if self.panel.builds_fail.load(Relaxed) {
            return Err(failed("build"));
        }
        self.panel.builds.fetch_add(1, Relaxed);
        self.alive("build")?.build(code)
    }

    fn binary(&self, _: &Self::Program) -> Option<Vec<u8>> {
        Some(self.info().name.clone().into_bytes())
    }

    unsafe fn load(&self, code: &Code, binary: &[u8]) -> Result<Self::Program, DriverError> {
        assert_eq!(binary, self.info().name.as_bytes(), "drivers trust what they load");
        self.panel.loads.fetch_add(1, Relaxed);
        if self.panel.loads_fail.load(Relaxed) {
            Err(failed("load"))
        } else {
            self.inner.build(code)
        }
    }

    fn allocate(&self, size: u64) -> Result<Memory, DriverError> {
        let capacity = self.panel.capacity.load(Relaxed);
        if capacity != 0 && self.panel.bytes.load(Relaxed) + size > capacity {
            return Err(DriverError::OutOfMemory);
        }
        let memory = self.alive("allocate")?.allocate(size)?;
        self.panel.most_bytes.fetch_max(self.panel.bytes.fetch_add(size, Relaxed) + size, Relaxed);
        self.panel.allocations.fetch_add(1, Relaxed);
        Ok(Memory(memory, size, self.panel))
    }

    fn allocate_inbox(&self, size: u64) -> Result<Option<Memory>, DriverError> {
        let inbox = self.panel.has_inboxes.load(Relaxed).then(|| self.allocate(size));
        self.panel.inboxes.fetch_add(inbox.is_some().into(), Relaxed);
        inbox.transpose()
    }

    fn map(&self, span: Span<'_, Memory>, _written: bool) -> Result<*mut u8, DriverError> {
        let copy = vec![0; span.size as usize].leak();
        self.inner.read(&span.memory.0, span.offset, copy).map(|()| copy.as_mut_ptr())
    }

    fn write(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        self.alive("write")?.write(&to.0, offset, bytes)
    }

    fn read(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        self.panel.reads.fetch_add(1, Relaxed);
        self.wait(&self.fence()?)?;
        self.inner.read(&from.0, offset, bytes)
    }

    fn write_aside(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        self.note_aside(true, bytes.len());
        self.write(to, offset, bytes)
    }

    fn read_aside(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        self.note_aside(false, bytes.len());
        self.read(from, offset, bytes)
    }

    fn copy(&self, from: Span<'_, Memory>, to: Span<'_, Memory>) -> Result<(), DriverError> {
        self.alive("copy")?.copy(inner(from), inner(to))
    }

    fn zero(&self, span: Span<'_, Memory>) -> Result<(), DriverError> {
        self.alive("zero")?.zero(inner(span))
    }

    unsafe fn launch(
        &self,
        program: &Self::Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        let (panel, count) = (self.panel, groups.iter().map(|&n| u64::from(n)).product());
        let launches = panel.launches.fetch_add(1, Relaxed) + 1;
        panel.most_ahead.fetch_max(launches - panel.finished.load(Relaxed), Relaxed);
        panel.most_groups.fetch_max(count, Relaxed);
        std::thread::sleep(Duration::from_micros(count * panel.micros_per_group.load(Relaxed)));
        let bindings: Vec<_> = bindings.iter().copied().map(inner).collect();
        // SAFETY: the caller keeps the same contract.
        unsafe { self.alive("launch")?.launch(program, &bindings, params, groups) }
    }

    fn sequence(
        &self,
        commands: &[Command<'_, Memory, Self::Program>],
    ) -> Result<Option<Box<dyn Sequence>>, DriverError> {
        let keep = |span: &Span<'_, Memory>| Span {
            // SAFETY: they are used only while the caller of `queue` keeps them alive.
            memory: unsafe { &*from_ref(span.memory) },
            offset: span.offset,
            size: span.size,
        };
        let kept = commands.iter().map(|command| match command {
            Command::Launch { program, bindings, params, groups } => Command::Launch {
                // SAFETY: as above.
                program: unsafe { &*from_ref(*program) },
                bindings: bindings.iter().map(keep).collect(),
                params: params.clone(),
                groups: *groups,
            },
            Command::Copy { from, to } => Command::Copy { from: keep(from), to: keep(to) },
            Command::Zero(span) => Command::Zero(keep(span)),
        });
        let inner = Interpreter::with_capabilities(self.capabilities().clone());
        Ok(Some(Box::new(Commands(StandIn { inner, panel: self.panel }, kept.collect()))))
    }

    fn fence(&self) -> Result<u64, DriverError> {
        self.alive("fence").map(|_| self.panel.launches.load(Relaxed))
    }

    fn reached(&self, &fence: &u64) -> Result<bool, DriverError> {
        self.alive("reached").map(|_| self.panel.finished.load(Relaxed) >= fence)
    }

    fn wait(&self, &fence: &u64) -> Result<(), DriverError> {
        self.panel.waits.fetch_add(1, Relaxed);
        self.panel.finished.fetch_max(fence, Relaxed);
        self.alive("wait").map(drop)
    }
}
