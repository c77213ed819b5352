//! Machine code in executable memory, and one core's means of running it.

use crate::memory::CacheLine;
use crate::{compile, task};
use anykern_core::backend::{BindingUse, Code, DriverError};
use anykern_core::ir::Type;
use memmap2::{Mmap, MmapMut};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(scratch: *mut u64);
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(scratch: *mut u64);

/// A kernel that is ready to run on the CPU.
#[derive(Clone, Debug)]
pub struct Program(pub(crate) Arc<Loaded>);

#[derive(Debug)]
pub(crate) struct Loaded {
    image: Mmap,
    entry_point: usize,
    scratch: usize,
    pub(crate) params: Vec<Type>,
    pub(crate) bindings: Vec<BindingUse>,
    /// How long one group took when it was last timed, or the maximum before that.
    pub(crate) nanoseconds_per_group: AtomicU64,
}

/// Copies bytes to pages that can run, and are never writable while they can.
pub(crate) fn executable(bytes: &[u8]) -> Result<Mmap, DriverError> {
    let mut pages = MmapMut::map_anon(bytes.len()).map_err(|_| DriverError::OutOfMemory)?;
    pages.copy_from_slice(bytes);
    pages.make_exec().map_err(|error| {
        DriverError::Unavailable(format!(
            "the system does not let this program run new code: {error}"
        ))
    })
}

impl Program {
    pub(crate) fn load(code: &Code) -> Result<Program, DriverError> {
        let damaged = || DriverError::Bug("the machine code is damaged".into());
        Ok(Program(Arc::new(Loaded {
            entry_point: compile::entry_point(&code.bytes).ok_or_else(damaged)?,
            image: executable(&code.bytes)?,
            scratch: usize::try_from(code.scratch).map_err(|_| damaged())?,
            params: code.params.clone(),
            bindings: code.bindings.clone(),
            nanoseconds_per_group: AtomicU64::new(u64::MAX),
        })))
    }
}

/// A program with its arguments.
#[derive(Clone)]
pub(crate) struct Dispatch {
    pub(crate) program: Program,
    pub(crate) groups: [u64; 3],
    /// The words of the task from [`task::PARAMS`] on.
    pub(crate) arguments: Vec<u64>,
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

    fn words(&mut self) -> &mut [u64] {
        // SAFETY: a line is eight words, with no padding.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), 8 * self.0.len()) }
    }

    /// Runs at least one group, by their positions in row-major order.
    ///
    /// # Safety
    /// This must be prepared for the dispatch, which must keep to the contract of a launch.
    pub(crate) unsafe fn run(&mut self, dispatch: &Dispatch, groups: Range<u64>) {
        let ([width, height, _], words) = (dispatch.groups, self.words());
        let (first, row) = (groups.start, groups.start / width);
        words[task::FIRST..][..3].copy_from_slice(&[first % width, row % height, row / height]);
        words[task::COUNT] = groups.end - first;
        let Loaded { image, entry_point, .. } = &*dispatch.program.0;
        // SAFETY: the compiler wrote a function of this type there, for this processor. It touches
        // only its scratch memory and what the caller vouches for.
        unsafe {
            let entry = std::mem::transmute::<*const u8, Entry>(image[*entry_point..].as_ptr());
            entry(words.as_mut_ptr());
        }
    }

    pub(crate) fn trim(&mut self) {
        if size_of_val(&self.0[..]) > Scratch::KEPT {
            self.0 = Vec::new();
        }
    }
}
