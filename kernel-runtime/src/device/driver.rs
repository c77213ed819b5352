//! A [`Backend`] with its types erased, so that the runtime is compiled once for all of them.

use crate::{Error, Result, cache};
use anykern_core::backend::{self, Backend, Capabilities, Code, DeviceInfo, Sequence};
use anykern_core::ir::Module;
use anykern_core::target::Offer;
use smallvec::SmallVec;
use std::any::Any;
use std::ops::Range;
use std::sync::Mutex;

/// A [`Backend::Memory`].
pub(crate) struct Memory(Box<dyn Any + Send + Sync>);

impl Memory {
    pub(crate) fn of(memory: impl Any + Send + Sync) -> Memory {
        Memory(Box::new(memory))
    }

    pub(crate) fn get<M: Any>(&self) -> &M {
        self.0.downcast_ref().expect("memory stays with its device")
    }
}

/// A [`Backend::Program`].
pub(crate) struct Program(Box<dyn Any + Send + Sync>);

/// A [`Backend::Fence`].
pub(crate) struct Fence(Box<dyn Any + Send + Sync>);

pub(crate) type Command<'a> = backend::Command<'a, Memory, Program>;

pub(crate) type Span<'a> = backend::Span<'a, Memory>;

/// The spans of a launch. Only a kernel with very many arguments makes this allocate.
pub(crate) type Spans<'a, M = Memory> = SmallVec<[backend::Span<'a, M>; 20]>;

/// The methods of [`Backend`], under the same contracts.
pub(crate) trait Driver: Send + Sync {
    /// The [`Backend`] itself.
    fn backend(&self) -> &dyn Any;

    fn info(&self) -> &DeviceInfo;
    fn capabilities(&self) -> &Capabilities;
    fn offer(&self) -> Offer;
    fn has_watchdog(&self) -> bool;
    fn emit(&self, module: &Module) -> Result<Code>;
    fn listing(&self, module: &Module) -> Result<Option<String>>;
    fn build(&self, code: &Code) -> Result<Program>;
    unsafe fn load(&self, code: &Code, binary: &[u8]) -> Result<Program>;
    fn allocate(&self, size: u64) -> Result<Memory>;
    fn allocate_unified(&self, size: u64) -> Result<Option<Memory>>;
    fn allocate_inbox(&self, size: u64) -> Result<Option<Memory>>;
    fn map(&self, span: Span<'_>, written: bool) -> Result<*mut u8>;
    unsafe fn unmap(&self, span: Span<'_>, start: *mut u8, soon: bool) -> Result<()>;
    unsafe fn borrow_host(&self, start: *mut u8, size: usize) -> Option<Memory>;
    fn write(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<()>;
    fn read(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<()>;
    fn write_aside(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<()>;
    fn read_aside(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<()>;
    fn copy(&self, from: Span<'_>, to: Span<'_>) -> Result<()>;
    fn zero(&self, span: Span<'_>) -> Result<()>;
    unsafe fn launch(
        &self,
        program: &Program,
        bindings: &[Span<'_>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<()>;
    fn sequence(&self, commands: Vec<Command<'_>>) -> Result<Option<Box<dyn Sequence>>>;
    fn repetition(
        &self,
        launches: Vec<Command<'_>>,
        again: Span<'_>,
    ) -> Result<Option<Box<dyn Sequence>>>;
    fn spilled_bytes(&self, program: &Program) -> u64;
    fn timer(&'static self) -> Result<Option<Box<dyn Timer>>>;
    fn fence(&self) -> Result<Fence>;
    fn wait(&self, fence: &Fence) -> Result<()>;

    /// Hands the work that is queued to the device, apart from any that follows.
    fn flush(&self) -> Result<()>;

    /// Waits for all work that is queued.
    fn finish(&self) -> Result<()>;

    /// Waits for the work that was queued before the last call of this method.
    fn catch_up(&self) -> Result<()>;
}

pub(crate) fn erase<B: Backend>(backend: B) -> Box<dyn Driver> {
    Box::new(Erased { backend, last_fence: Mutex::new(None) })
}

struct Erased<B: Backend> {
    backend: B,
    last_fence: Mutex<Option<B::Fence>>,
}

impl<B: Backend> Erased<B> {
    fn memory(memory: &Memory) -> &B::Memory {
        memory.get()
    }

    fn program(program: &Program) -> &B::Program {
        program.0.downcast_ref().expect("a program stays with its device")
    }

    fn span(Span { memory, offset, size }: Span<'_>) -> backend::Span<'_, B::Memory> {
        backend::Span { memory: Self::memory(memory), offset, size }
    }

    fn commands(commands: Vec<Command<'_>>) -> Vec<backend::Command<'_, B::Memory, B::Program>> {
        use backend::Command::{Copy, Launch, Zero};
        let typed = commands.into_iter().map(|command| match command {
            Launch { program, bindings, params, groups } => {
                let bindings = bindings.into_iter().map(Self::span).collect();
                Launch { program: Self::program(program), bindings, params, groups }
            }
            Copy { from, to } => Copy { from: Self::span(from), to: Self::span(to) },
            Zero(span) => Zero(Self::span(span)),
        });
        typed.collect()
    }
}

impl<B: Backend> Driver for Erased<B> {
    fn backend(&self) -> &dyn Any {
        &self.backend
    }

    fn info(&self) -> &DeviceInfo {
        self.backend.info()
    }

    fn capabilities(&self) -> &Capabilities {
        self.backend.capabilities()
    }

    fn offer(&self) -> Offer {
        self.backend.offer()
    }

    fn has_watchdog(&self) -> bool {
        self.backend.has_watchdog()
    }

    fn emit(&self, module: &Module) -> Result<Code> {
        self.backend.emit(module).map_err(Error::from_driver)
    }

    fn listing(&self, module: &Module) -> Result<Option<String>> {
        self.backend.listing(module).map_err(Error::from_driver)
    }

    fn build(&self, code: &Code) -> Result<Program> {
        Ok(Program(Box::new(cache::build(&self.backend, code).map_err(Error::from_driver)?)))
    }

    unsafe fn load(&self, code: &Code, binary: &[u8]) -> Result<Program> {
        // SAFETY: the caller keeps the same contract.
        let program = unsafe { self.backend.load(code, binary) };
        Ok(Program(Box::new(program.map_err(Error::from_driver)?)))
    }

    fn allocate(&self, size: u64) -> Result<Memory> {
        Ok(Memory(Box::new(self.backend.allocate(size).map_err(Error::from_driver)?)))
    }

    fn allocate_unified(&self, size: u64) -> Result<Option<Memory>> {
        let memory = self.backend.allocate_unified(size).map_err(Error::from_driver)?;
        Ok(memory.map(|memory| Memory(Box::new(memory))))
    }

    fn allocate_inbox(&self, size: u64) -> Result<Option<Memory>> {
        Ok(self.backend.allocate_inbox(size).map_err(Error::from_driver)?.map(Memory::of))
    }

    fn map(&self, span: Span<'_>, written: bool) -> Result<*mut u8> {
        self.backend.map(Self::span(span), written).map_err(Error::from_driver)
    }

    unsafe fn unmap(&self, span: Span<'_>, start: *mut u8, soon: bool) -> Result<()> {
        // SAFETY: the caller keeps the same contract.
        unsafe { self.backend.unmap(Self::span(span), start, soon) }.map_err(Error::from_driver)
    }

    unsafe fn borrow_host(&self, start: *mut u8, size: usize) -> Option<Memory> {
        // SAFETY: the caller keeps the same contract.
        Some(Memory(Box::new(unsafe { self.backend.borrow_host(start, size) }?)))
    }

    fn write(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<()> {
        self.backend.write(Self::memory(to), offset, bytes).map_err(Error::from_driver)
    }

    fn read(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.backend.read(Self::memory(from), offset, bytes).map_err(Error::from_driver)
    }

    fn write_aside(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<()> {
        self.backend.write_aside(Self::memory(to), offset, bytes).map_err(Error::from_driver)
    }

    fn read_aside(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.backend.read_aside(Self::memory(from), offset, bytes).map_err(Error::from_driver)
    }

    fn copy(&self, from: Span<'_>, to: Span<'_>) -> Result<()> {
        self.backend.copy(Self::span(from), Self::span(to)).map_err(Error::from_driver)
    }

    fn zero(&self, span: Span<'_>) -> Result<()> {
        self.backend.zero(Self::span(span)).map_err(Error::from_driver)
    }

    unsafe fn launch(
        &self,
        program: &Program,
        bindings: &[Span<'_>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<()> {
        let program = Self::program(program);
        let mut spans = Spans::<B::Memory>::new();
        bindings.iter().for_each(|&span| spans.push(Self::span(span)));
        // SAFETY: the caller keeps the same contract.
        unsafe { self.backend.launch(program, &spans, params, groups) }.map_err(Error::from_driver)
    }

    fn sequence(&self, commands: Vec<Command<'_>>) -> Result<Option<Box<dyn Sequence>>> {
        self.backend.sequence(&Self::commands(commands)).map_err(Error::from_driver)
    }

    fn repetition(
        &self,
        launches: Vec<Command<'_>>,
        again: Span<'_>,
    ) -> Result<Option<Box<dyn Sequence>>> {
        let repetition = self.backend.repetition(&Self::commands(launches), Self::span(again));
        repetition.map_err(Error::from_driver)
    }

    fn spilled_bytes(&self, program: &Program) -> u64 {
        self.backend.spilled_bytes(Self::program(program))
    }

    fn timer(&'static self) -> Result<Option<Box<dyn Timer>>> {
        let timer = self.backend.timer().map_err(Error::from_driver)?;
        Ok(timer.map(|timer| Box::new(ErasedTimer { backend: &self.backend, timer }) as _))
    }

    fn fence(&self) -> Result<Fence> {
        Ok(Fence(Box::new(self.backend.fence().map_err(Error::from_driver)?)))
    }

    fn wait(&self, fence: &Fence) -> Result<()> {
        let fence = fence.0.downcast_ref().expect("a fence stays with its device");
        self.backend.wait(fence).map_err(Error::from_driver)
    }

    fn flush(&self) -> Result<()> {
        self.backend.fence().map(drop).map_err(Error::from_driver)
    }

    fn finish(&self) -> Result<()> {
        self.backend.fence().and_then(|fence| self.backend.wait(&fence)).map_err(Error::from_driver)
    }

    fn catch_up(&self) -> Result<()> {
        let fence = self.backend.fence().map_err(Error::from_driver)?;
        let earlier = crate::lock(&self.last_fence).replace(fence);
        earlier.map_or(Ok(()), |fence| self.backend.wait(&fence)).map_err(Error::from_driver)
    }
}

/// The methods of [`backend::Timer`], under the same contracts.
pub(crate) trait Timer: Send {
    unsafe fn launch(
        &mut self,
        program: &Program,
        bindings: &[Span<'_>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<()>;
    fn laps(&mut self) -> Result<Vec<Range<u64>>>;
}

struct ErasedTimer<B: Backend> {
    backend: &'static B,
    timer: Box<dyn backend::Timer<B>>,
}

impl<B: Backend> Timer for ErasedTimer<B> {
    unsafe fn launch(
        &mut self,
        program: &Program,
        bindings: &[Span<'_>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<()> {
        let program = Erased::<B>::program(program);
        let bindings: Spans<'_, _> = bindings.iter().copied().map(Erased::<B>::span).collect();
        // SAFETY: the caller keeps the same contract.
        unsafe { self.timer.launch(self.backend, program, &bindings, params, groups) }
            .map_err(Error::from_driver)
    }

    fn laps(&mut self) -> Result<Vec<Range<u64>>> {
        self.timer.laps(self.backend).map_err(Error::from_driver)
    }
}
