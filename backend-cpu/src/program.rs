//! Machine code in executable memory, and one core's means of running it.

use crate::analysis::Role;
use crate::executable::Executable;
use crate::memory::{CacheLine, Memory, start_of};
use crate::sums::Sum;
use crate::{compile, host, perf, task};
use anykern_core::backend::{BindingUse, Code, DriverError, Span};
use anykern_core::ir::Type;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

// On Windows too, where rustc saves around the call the registers that only Windows keeps.
#[cfg(target_arch = "x86_64")]
pub(crate) type Entry = unsafe extern "sysv64" fn(scratch: *mut u64);
#[cfg(not(target_arch = "x86_64"))]
pub(crate) type Entry = unsafe extern "C" fn(scratch: *mut u64);

/// A kernel that is ready to run on the CPU.
#[derive(Clone, Debug)]
pub struct Program(pub(crate) Arc<Loaded>);

#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) image: Executable,
    entry_point: usize,
    scratch: usize,
    pub(crate) threads_per_group: u64,
    params: Vec<Type>,
    pub(crate) bindings: Vec<BindingUse>,
    roles: Vec<Role>,
    /// How long one group took when it was last timed, or a guess before that.
    pub(crate) nanoseconds_per_group: AtomicU64,
}

impl Program {
    pub(crate) fn load(code: &Code) -> Result<Program, DriverError> {
        let damaged = || DriverError::Bug("the machine code is damaged".into());
        let (entry_point, roles) = compile::describe(code).ok_or_else(damaged)?;
        let image = Executable::new(&code.bytes)?;
        perf::announce(&code.entry, &image[entry_point..]);
        Ok(Program(Arc::new(Loaded {
            entry_point,
            roles,
            image,
            scratch: usize::try_from(code.scratch).map_err(|_| damaged())?,
            threads_per_group: code.group.iter().map(|&extent| u64::from(extent)).product(),
            params: code.params.clone(),
            bindings: code.bindings.clone(),
            nanoseconds_per_group: AtomicU64::new(compile::guessed_nanoseconds(&code.bytes)),
        })))
    }

    pub(crate) fn entry(&self) -> Entry {
        let address = self.0.image.entry(self.0.entry_point);
        // SAFETY: the compiler wrote a function of this type there, for this processor.
        unsafe { std::mem::transmute::<*const u8, Entry>(address) }
    }
}

/// A program with its arguments.
pub(crate) struct Dispatch {
    pub(crate) program: Program,
    pub(crate) groups: [u64; 3],
    /// The words of the task from [`task::PARAMS`] on, for a core that is the only one.
    arguments: SmallVec<[u64; 24]>,
    /// The bindings that threads only add to.
    pub(crate) sums: Vec<Sum>,
    /// Whether a call of the host has failed. Each further one might print a panic.
    failed: AtomicBool,
}

impl Dispatch {
    /// Outputs of at least `uncached_bytes` are written round the caches.
    pub(crate) fn new(
        program: &Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
        uncached_bytes: u64,
    ) -> Result<Dispatch, DriverError> {
        let mismatch = || DriverError::Bug("a launch does not match its kernel".into());
        let Loaded { params: types, bindings: uses, roles, .. } = &*program.0;
        if params.len() != types.len() {
            return Err(mismatch());
        }
        let mut arguments = SmallVec::with_capacity(params.len() + task::PER_BINDING * uses.len());
        arguments.extend(params.iter().zip(types).map(|(bits, ty)| bits & ty.mask()));
        let mut sums = Vec::new();
        for (binding, (usage, &role)) in uses.iter().zip(roles).enumerate() {
            let span = *bindings.get(usage.binding as usize).ok_or_else(mismatch)?;
            let address = start_of(span)?.expose_provenance();
            arguments.extend([
                address as u64,
                (role != Role::Overwritten || span.size >= uncached_bytes).into(),
            ]);
            if let Role::Summed(cell) = role {
                sums.push(Sum {
                    binding,
                    address,
                    cell,
                    len: (span.size / u64::from(cell.size())) as usize,
                });
            }
        }
        let (program, groups) = (program.clone(), groups.map(u64::from));
        Ok(Dispatch { program, groups, arguments, sums, failed: AtomicBool::new(false) })
    }
}

/// One core's scratch memory, which it keeps from launch to launch.
#[derive(Default)]
pub(crate) struct Scratch(Vec<CacheLine>);

impl Scratch {
    /// Scratch memory beyond this many bytes is not kept.
    const KEPT: usize = 1 << 20;

    /// Gets ready to run groups of a dispatch.
    pub(crate) fn prepare(&mut self, dispatch: &Dispatch) -> Result<(), DriverError> {
        let needed = dispatch.program.0.scratch.max(8 * (task::PARAMS + dispatch.arguments.len()));
        if size_of_val(&self.0[..]) < needed {
            self.0 = CacheLine::allocate(needed)?;
        }
        let words = self.words();
        words[task::EXTENT..][..2].copy_from_slice(&dispatch.groups[..2]);
        words[task::PARAMS..][..dispatch.arguments.len()].copy_from_slice(&dispatch.arguments);
        Ok(())
    }

    /// Notes that other cores run the dispatch too, so that atomic operations need locks.
    pub(crate) fn expect_company(&mut self, dispatch: &Dispatch) {
        for (binding, &role) in dispatch.program.0.roles.iter().enumerate() {
            if role != Role::Overwritten {
                self.binding(dispatch, binding)[1] = 0;
            }
        }
    }

    /// Replaces a binding by memory that no other core uses.
    pub(crate) fn redirect(&mut self, dispatch: &Dispatch, binding: usize, to: *mut u8) {
        self.binding(dispatch, binding).copy_from_slice(&[to.expose_provenance() as u64, 1]);
    }

    fn binding(&mut self, dispatch: &Dispatch, binding: usize) -> &mut [u64] {
        let first = task::PARAMS + dispatch.program.0.params.len() + task::PER_BINDING * binding;
        &mut self.words()[first..][..task::PER_BINDING]
    }

    fn words(&mut self) -> &mut [u64] {
        // SAFETY: a line is eight words, with no padding.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), 8 * self.0.len()) }
    }

    /// Runs at least one group, by their positions in row-major order.
    ///
    /// # Safety
    /// This must be prepared for the dispatch, which must keep to the contract of a launch.
    pub(crate) unsafe fn run(&mut self, dispatch: &Dispatch, groups: Range<u64>) {
        if dispatch.failed.load(Ordering::Relaxed) {
            return;
        }
        let task = self.assign(dispatch, groups);
        // SAFETY: it touches only its scratch memory and what the caller vouches for.
        unsafe { dispatch.program.entry()(task) };
    }

    /// Completes the task, and gives its address.
    pub(crate) fn assign(&mut self, dispatch: &Dispatch, groups: Range<u64>) -> *mut u64 {
        let ([width, height, _], words) = (dispatch.groups, self.words());
        let (first, row) = (groups.start, groups.start / width);
        words[task::FIRST..][..3].copy_from_slice(&[first % width, row % height, row / height]);
        words[task::COUNT] = groups.end - first;
        words[task::HOST..][..2].copy_from_slice(&host::task_words(&dispatch.failed));
        words.as_mut_ptr()
    }

    pub(crate) fn trim(&mut self) {
        if size_of_val(&self.0[..]) > Scratch::KEPT {
            self.0 = Vec::new();
        }
    }
}
