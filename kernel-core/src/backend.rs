//! What the runtime needs from a device: a way to spell the IR, and a few driver primitives.
//!
//! Policy (reuse of memory, splitting of grids, reductions, faults) lives above this trait.
//!
//! Each backend crate exports `probe() -> Result<Vec<DeviceInfo>, DriverError>`, which lists its
//! devices and says why if there are none, and `open(ordinal) -> Result<impl Backend, DriverError>`.

use crate::ir::{Module, Type};
use crate::target::Offer;
use std::fmt;
use std::ops::Range;

/// An open device with one ordered queue, usable from any thread with no set-up.
///
/// A `Memory` or a `Program` may be dropped on any thread, while queued work uses it, and after
/// the backend itself. Offsets and sizes are in bytes, and need no alignment unless it is stated.
pub trait Backend: Send + Sync + 'static {
    /// An allocation.
    type Memory: Send + Sync + 'static;
    /// A kernel that is ready to launch.
    type Program: Send + Sync + 'static;
    /// A point in the queue.
    type Fence: Send + Sync + 'static;

    /// What the device is.
    fn info(&self) -> &DeviceInfo;

    /// What its modules may use.
    fn capabilities(&self) -> &Capabilities;

    /// The code of bundles that it can be given. One that takes none runs their IR.
    fn offer(&self) -> Offer {
        Offer::default()
    }

    /// Whether the system may kill a dispatch that runs for seconds, as display drivers do.
    fn has_watchdog(&self) -> bool {
        matches!(self.info().kind, DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu)
    }

    /// Spells a device module that keeps to [`capabilities`](Backend::capabilities).
    fn emit(&self, module: &Module) -> Result<Code, DriverError>;

    /// The same for people to read, if the code is not text itself.
    fn listing(&self, _module: &Module) -> Result<Option<String>, DriverError> {
        Ok(None)
    }

    /// The bytes for each thread of a program that its compiler keeps in memory for want of
    /// registers. Zero where the driver does not say.
    fn spilled_bytes(&self, _program: &Self::Program) -> u64 {
        0
    }

    /// A way to launch under the driver's own clock, if it has one.
    fn timer(&self) -> Result<Option<Box<dyn Timer<Self>>>, DriverError>
    where
        Self: Sized,
    {
        Ok(None)
    }

    /// Hands emitted code to the driver.
    fn build(&self, code: &Code) -> Result<Self::Program, DriverError>;

    /// What the driver's compiler made of a program, if it lets that be stored.
    fn binary(&self, _program: &Self::Program) -> Option<Vec<u8>> {
        None
    }

    /// As [`build`](Backend::build), but from a [`binary`](Backend::binary). A driver may refuse
    /// one that was made for another device, or by another version of itself.
    ///
    /// # Safety
    /// It must be a whole binary of this code, from this backend. Drivers trust what they load.
    unsafe fn load(&self, code: &Code, _binary: &[u8]) -> Result<Self::Program, DriverError> {
        self.build(code)
    }

    /// Allocates a non-zero multiple of 16 bytes, aligned to at least 16. The contents are
    /// unspecified, but reading them is defined.
    fn allocate(&self, size: u64) -> Result<Self::Memory, DriverError>;

    /// As [`allocate`](Backend::allocate), for memory that the host can [`map`](Backend::map), if
    /// the device has such.
    fn allocate_unified(&self, _size: u64) -> Result<Option<Self::Memory>, DriverError> {
        Ok(None)
    }

    /// As [`allocate_unified`](Backend::allocate_unified), for a few results that one kernel writes
    /// straight to the host's memory. That is slow for the kernel, and spares the queue a copy.
    fn allocate_inbox(&self, _size: u64) -> Result<Option<Self::Memory>, DriverError> {
        Ok(None)
    }

    /// Waits for queued work, and gives the host the bytes of a span of such memory that is not
    /// empty. Its allocation starts at a multiple of [`MAPPED_ALIGNMENT`].
    ///
    /// They are valid until [`unmap`](Backend::unmap). Meanwhile no command may write them, nor read
    /// them if they are `written`.
    fn map(&self, _span: Span<'_, Self::Memory>, _written: bool) -> Result<*mut u8, DriverError> {
        Err(DriverError::Bug("this device has no memory to map".into()))
    }

    /// Ends a mapping. Work that is queued later sees what the host wrote. `soon` says whether such
    /// work is about to come.
    ///
    /// # Safety
    /// `start` must be what [`map`](Backend::map) gave for the span, and is not used again.
    unsafe fn unmap(
        &self,
        _span: Span<'_, Self::Memory>,
        _start: *mut u8,
        _soon: bool,
    ) -> Result<(), DriverError> {
        Ok(())
    }

    /// Lets kernels use host memory where it is, if this device can. Its launches then finish
    /// before they return.
    ///
    /// # Safety
    /// The bytes must stay valid, and unused by others in any way that conflicts with the kernels'
    /// accesses, for as long as the result is used.
    unsafe fn borrow_host(&self, _start: *mut u8, _size: usize) -> Option<Self::Memory> {
        None
    }

    /// Queues a copy from the host. `bytes` is free again on return.
    fn write(&self, to: &Self::Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError>;

    /// Copies to the host, after all work queued so far.
    fn read(&self, from: &Self::Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError>;

    /// As [`write`](Backend::write), but it may overtake queued work, which must not use the span.
    /// Work that is queued later sees the bytes. Several threads that each write a few MiB this
    /// way fill the bus, which one thread cannot.
    fn write_aside(&self, to: &Self::Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        self.write(to, offset, bytes)
    }

    /// As [`write_aside`](Backend::write_aside), for [`read`](Backend::read).
    fn read_aside(
        &self,
        from: &Self::Memory,
        offset: u64,
        bytes: &mut [u8],
    ) -> Result<(), DriverError> {
        self.read(from, offset, bytes)
    }

    /// Queues a copy between two allocations. The spans have one size.
    fn copy(
        &self,
        from: Span<'_, Self::Memory>,
        to: Span<'_, Self::Memory>,
    ) -> Result<(), DriverError>;

    /// Queues a fill with zeros. The offset and size are multiples of 4.
    fn zero(&self, span: Span<'_, Self::Memory>) -> Result<(), DriverError>;

    /// Queues `groups` groups, at least one along each axis. `params` has the bits of each
    /// parameter of the entry function. `bindings` is indexed by the numbers of the module's global
    /// memories; it may hold spans that the module does not use, and empty ones.
    ///
    /// # Safety
    /// Each access that the module makes with these parameters must be aligned and inside its
    /// span, and a span that is written must overlap no other.
    unsafe fn launch(
        &self,
        program: &Self::Program,
        bindings: &[Span<'_, Self::Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError>;

    /// Makes one command of many, none with an empty span to copy or fill, if the driver can queue
    /// that faster than each in turn.
    fn sequence(
        &self,
        _commands: &[Command<'_, Self::Memory, Self::Program>],
    ) -> Result<Option<Box<dyn Sequence>>, DriverError> {
        Ok(None)
    }

    /// As [`sequence`](Backend::sequence), of launches that run once, and then again for as long as
    /// they leave anything but zero in the `u32` at `again`, if the driver can do that by itself.
    fn repetition(
        &self,
        _launches: &[Command<'_, Self::Memory, Self::Program>],
        _again: Span<'_, Self::Memory>,
    ) -> Result<Option<Box<dyn Sequence>>, DriverError> {
        Ok(None)
    }

    /// Marks the end of the work queued so far, and makes sure that the device starts on it.
    fn fence(&self) -> Result<Self::Fence, DriverError>;

    /// Whether all work before a fence has finished. Does not wait.
    fn reached(&self, fence: &Self::Fence) -> Result<bool, DriverError>;

    /// Waits until all work before a fence has finished.
    fn wait(&self, fence: &Self::Fence) -> Result<(), DriverError>;
}

/// What every backend's unified memory is aligned to.
pub const MAPPED_ALIGNMENT: usize = 64;

/// Builds the programs with which a backend tries a device as it opens it: [`Backend::build`], or
/// the same through a cache.
pub type Build<B> = fn(&B, &Code) -> Result<<B as Backend>::Program, DriverError>;

/// The arguments of one call that queues work.
#[derive(Debug)]
#[allow(missing_docs, reason = "the fields are the parameters of those methods")]
pub enum Command<'a, M, P> {
    /// [`Backend::launch`].
    Launch { program: &'a P, bindings: Vec<Span<'a, M>>, params: Vec<u64>, groups: [u32; 3] },
    /// [`Backend::copy`].
    Copy { from: Span<'a, M>, to: Span<'a, M> },
    /// [`Backend::zero`].
    Zero(Span<'a, M>),
}

/// What [`Backend::sequence`] makes. It may be dropped while it is queued.
pub trait Sequence: Send + Sync {
    /// Queues the commands, in their order.
    ///
    /// # Safety
    /// Their memories and programs must be alive, and each launch must keep to the contract of
    /// [`Backend::launch`].
    unsafe fn queue(&self) -> Result<(), DriverError>;
}

/// A part of an allocation.
#[derive(Debug)]
pub struct Span<'a, M> {
    /// The allocation.
    pub memory: &'a M,
    /// The first byte.
    pub offset: u64,
    /// The number of bytes.
    pub size: u64,
}

impl<M> Clone for Span<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Span<'_, M> {}

/// Times launches on the backend that made it.
pub trait Timer<B: Backend>: Send {
    /// As [`Backend::launch`], in the same queue. Each that succeeds leaves a lap.
    ///
    /// # Safety
    /// As for that.
    unsafe fn launch(
        &mut self,
        backend: &B,
        program: &B::Program,
        bindings: &[Span<'_, B::Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError>;

    /// Waits for the launches since the last call, and gives when each began and ended, in
    /// nanoseconds from any one moment. They are forgotten even if this fails.
    fn laps(&mut self, backend: &B) -> Result<Vec<Range<u64>>, DriverError>;
}

/// An emitted kernel, as plain data: all that a backend needs to build and launch it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    /// The text or machine code.
    pub bytes: Vec<u8>,
    /// The name of the entry point in it.
    pub entry: String,
    /// The threads of a group along each axis.
    pub group: [u32; 3],
    /// The types of the entry function's parameters.
    pub params: Vec<Type>,
    /// The bindings that the code uses, in its own order.
    pub bindings: Vec<BindingUse>,
    /// Bytes of working memory that the backend supplies to each group that runs.
    pub scratch: u64,
}

/// How emitted code uses one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingUse {
    /// The position among the launch's bindings.
    pub binding: u32,
    /// Whether the code may change it.
    pub written: bool,
}

/// What a device module may use on one target. Passes remove whatever is switched off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// `I64` values and cells.
    pub int64: bool,
    /// Atomics on `I64` cells.
    pub atomic64: bool,
    /// `AddFloat`. In global memory, that of `F32` may flush subnormals.
    pub float_atomics: bool,
    /// `F64` values and cells.
    pub float64: bool,
    /// `Fma` of `F32`, rounded once.
    pub fma32: bool,
    /// `Fma` of `F64`, rounded once.
    pub fma64: bool,
    /// `Div` and `Sqrt` of `F32`, correctly rounded.
    pub exact_division32: bool,
    /// `Div` and `Sqrt` of `F64`, correctly rounded.
    pub exact_division64: bool,
    /// `MulHighU` and `MulHighS`.
    pub mul_high: bool,
    /// `FastExp2`, `FastLog2`, `FastSin` and `FastCos`.
    pub fast_functions: bool,
    /// `U8` and `U16` cells.
    pub narrow_cells: bool,
    /// A `Break` or `Continue` that crosses a `Loop` or `Scope` on the way to its label.
    pub far_exits: bool,
    /// The bytes in the longest run that one load or store may move: 16, or 0 for no runs.
    pub widest_run: u32,
    /// Whether a group runs on one core, with its threads in SIMD lanes along axis 0.
    pub lanes: bool,
    /// The most statements that calls may grow to, where the driver inlines them all.
    pub max_inlined_size: u64,
    /// Whether the driver compiles accesses to a private array quickly when their index varies.
    pub cheap_private_arrays: bool,
    /// The most threads in a group.
    pub max_group_threads: u32,
    /// The most groups along each axis of one launch.
    pub max_groups: [u32; 3],
    /// The most bytes of shared memory in a group.
    pub max_shared_bytes: u32,
    /// The most bindings that a module may use.
    pub max_bindings: u32,
    /// The most bytes in one binding.
    pub max_binding_bytes: u64,
}

impl Capabilities {
    /// Everything in the IR, with limits that only memory sets. Targets start from this.
    pub const ALL: Capabilities = Capabilities {
        int64: true,
        atomic64: true,
        float_atomics: true,
        float64: true,
        fma32: true,
        fma64: true,
        exact_division32: true,
        exact_division64: true,
        mul_high: true,
        fast_functions: true,
        narrow_cells: true,
        far_exits: true,
        widest_run: 16,
        lanes: false,
        max_inlined_size: u64::MAX,
        cheap_private_arrays: true,
        max_group_threads: 1024,
        max_groups: [i32::MAX as u32; 3],
        max_shared_bytes: u32::MAX,
        max_bindings: u32::MAX,
        max_binding_bytes: u64::MAX,
    };
}

/// What a device is, known before it is opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    /// The maker's name for it.
    pub name: String,
    /// The driver and its version, or the instruction set.
    pub driver: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// Its memory in bytes, where the driver says.
    pub memory: Option<u64>,
}

/// What sort of hardware a device is, from the most preferred to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// The host's processors, through the CPU backend.
    Cpu,
    /// A driver or an interpreter that imitates a device on the host's processors.
    Software,
}

/// A failure below the [`Backend`] trait.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DriverError {
    /// There is no usable driver or device. The text says why, and what would help.
    Unavailable(String),
    /// An allocation failed. The device still works.
    OutOfMemory,
    /// The job needs more than the device has.
    Limit {
        /// What is counted, in the plural: "bytes in one array".
        what: &'static str,
        /// How many the job needs.
        needed: u64,
        /// How many the device allows.
        limit: u64,
    },
    /// A call of the driver failed.
    Call {
        /// The driver's function.
        call: &'static str,
        /// The driver's code, by name where it has one.
        code: String,
        /// What its compiler printed, if anything.
        log: String,
    },
    /// A fault in anykern itself.
    Bug(String),
}

impl DriverError {
    /// Gives a [`DriverError::Limit`] if the need is over the limit.
    pub fn within(what: &'static str, needed: u64, limit: u64) -> Result<(), DriverError> {
        if needed > limit { Err(DriverError::Limit { what, needed, limit }) } else { Ok(()) }
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DriverError::Unavailable(why) => f.write_str(why),
            DriverError::OutOfMemory => f.write_str("the device is out of memory"),
            DriverError::Limit { what, needed, limit } => {
                write!(f, "this needs {needed} {what}, and the device allows {limit}")
            }
            DriverError::Call { call, code, log } if log.is_empty() => {
                write!(f, "`{call}` failed with {code}")
            }
            DriverError::Call { call, code, log } => {
                write!(f, "`{call}` failed with {code}:\n{log}")
            }
            DriverError::Bug(what) => write!(f, "a bug in anykern, please report it: {what}"),
        }
    }
}

impl std::error::Error for DriverError {}
