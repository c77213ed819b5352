//! Kernels that were written by hand, and the checks that their launches can still have.

use super::{backend_of, loan, refused};
use crate::array::Place;
use crate::device::Span;
use crate::launch::Role;
use crate::shape::{self, Extents};
use crate::support::{argument_error, shape_error};
use crate::{Argument, Arguments, Device, Error, Result, Shape};
use anykern_core::native::{self, Interface, Native, Parameter, Refusal, Size, Takes};
use anykern_core::types::Structure;
use std::fmt;
use std::sync::Arc;

/// A kernel in a driver's own language, compiled for one device: PTX, OpenCL C or WGSL.
///
/// It is cheap to clone, any thread may launch it, and it may be dropped while it is queued.
#[derive(Clone)]
pub struct Kernel {
    device: Device,
    name: Arc<str>,
    interface: Arc<Interface>,
    compiled: Arc<dyn Compiled>,
}

/// A launch of a hand-written [`Kernel`] that is being set up.
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `run`"]
pub struct Launch<'a> {
    kernel: &'a Kernel,
    grid: Extents,
    group: Option<Extents>,
    shared_bytes: usize,
}

/// [`Native`] with its types erased.
trait Compiled: Send + Sync {
    fn can_bind(&self, span: Span<'_>) -> bool;

    /// Each argument has the bytes of its value, or else the next span.
    ///
    /// # Safety
    /// As for [`Native::run`].
    unsafe fn run(
        &self,
        values: Vec<Option<Vec<u8>>>,
        spans: &[Span<'_>],
        size: Size,
    ) -> Result<(), Refusal>;
}

impl<B: Native> Compiled for (&'static B, B::Kernel) {
    fn can_bind(&self, Span { memory, offset, size }: Span<'_>) -> bool {
        self.0.can_bind(anykern_core::backend::Span { memory: memory.get(), offset, size })
    }

    unsafe fn run(
        &self,
        values: Vec<Option<Vec<u8>>>,
        spans: &[Span<'_>],
        size: Size,
    ) -> Result<(), Refusal> {
        let mut arrays = spans.iter().map(|&Span { memory, offset, size }| {
            native::Argument::Array(anykern_core::backend::Span {
                memory: memory.get(),
                offset,
                size,
            })
        });
        let argument =
            |value: Option<_>| value.map(native::Argument::Value).or_else(|| arrays.next());
        let arguments: Vec<_> = values.into_iter().filter_map(argument).collect();
        // SAFETY: the caller keeps the same contract.
        unsafe { self.0.run(&self.1, &arguments, size) }
    }
}

impl Kernel {
    pub(super) fn compile<B: Native>(
        backend: &str,
        device: &Device,
        [source, entry, options]: [&str; 3],
    ) -> Result<Kernel> {
        let backend = backend_of::<B>(entry, backend, device)?;
        // Editors put a mark first, and NVRTC puts a zero last.
        let source = source.trim_start_matches('\u{feff}').trim_end_matches('\0');
        if source.trim().is_empty() {
            return Err(argument_error(entry, "the source is empty"));
        } else if [source, entry, options].iter().any(|text| text.contains('\0')) {
            return Err(argument_error(entry, "the text has a zero byte in it"));
        }
        let (kernel, interface) =
            backend.compile(source, entry, options).map_err(|refusal| refused(entry, refusal))?;
        let (interface, compiled) = (Arc::new(interface), Arc::new((backend, kernel)));
        Ok(Kernel { device: device.clone(), name: entry.into(), interface, compiled })
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Starts a launch of so many threads in all, along one to three axes.
    ///
    /// The shape is row-major, like a buffer's: its last axis is the driver's x.
    pub fn grid(&self, threads: impl Shape) -> Launch<'_> {
        Launch { kernel: self, grid: threads.extents().into(), group: None, shared_bytes: 0 }
    }

    fn check(&self, arguments: &[Argument<'_>]) -> Result<()> {
        let parameters = &self.interface.parameters;
        if parameters.len() != arguments.len() {
            let names: Vec<_> = parameters.iter().map(|it| it.name.as_str()).collect();
            let (names, given) = (names.join(", "), arguments.len());
            let problem = format_args!("it takes ({names}), but was given {given} arguments");
            return Err(argument_error(&self.name, problem));
        }
        for (Parameter { name, takes }, argument) in parameters.iter().zip(arguments) {
            if !fits(*takes, argument) {
                let given = match argument.role {
                    Role::Value => "a value",
                    Role::Read => "an array",
                    Role::Write => "a mutable array",
                };
                let (takes, ty) = (describe(*takes), (argument.place.element().name)());
                let problem =
                    format_args!("`{name}` takes {takes}, but was given {given} of `{ty}`");
                return Err(argument_error(&self.name, problem));
            }
        }
        Ok(())
    }
}

fn fits(takes: Takes, argument: &Argument<'_>) -> bool {
    let element = argument.place.element();
    let (size, float) = match (takes, argument.role) {
        (Takes::Value { size, float }, Role::Value) => (size, float),
        (Takes::Either, Role::Value) => (Some(8), None),
        (Takes::Value { .. }, _) | (Takes::Array { .. }, Role::Value) => return false,
        (Takes::Array { written }, role) => return !written || role == Role::Write,
        (Takes::Either, _) => return true,
    };
    let has_kind = |float| match (element.describe)().structure {
        Structure::Primitive(number) => number.ty().is_float() == float,
        _ => true,
    };
    size.is_none_or(|size| size == element.layout.size) && float.is_none_or(has_kind)
}

fn describe(takes: Takes) -> String {
    match takes {
        Takes::Array { written: true } => "a mutable array".into(),
        Takes::Array { written: false } => "an array".into(),
        Takes::Either => "an array or a value of 8 bytes".into(),
        Takes::Value { size: None, .. } => "a value".into(),
        Takes::Value { size: Some(size), float: None } => format!("a value of {size} bytes"),
        Takes::Value { size: Some(size), float: Some(true) } => format!("{size} bytes of floats"),
        Takes::Value { size: Some(size), float: Some(false) } => {
            format!("{size} bytes of integers")
        }
    }
}

impl Launch<'_> {
    /// Sets the threads of a group, which has the grid's axes and must divide it.
    ///
    /// PTX needs this. Without it, a kernel has the group that its source fixes, or else one of
    /// OpenCL's choice.
    pub fn group(self, threads: impl Shape) -> Self {
        Launch { group: Some(threads.extents().into()), ..self }
    }

    /// Sets the size of CUDA's dynamic shared memory, or of each `__local` pointer of OpenCL C.
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Launch { shared_bytes: bytes, ..self }
    }

    /// Queues the kernel, in order with all other work on its device. The arguments are a tuple of
    /// values, `&array` and `&mut array`. With a host array, this returns when that is ready.
    ///
    /// It first waits for those queued launches which may have left an error in its buffers. If one
    /// has, the kernel does not run, and the error travels on with the buffers that it would write.
    ///
    /// # Errors
    /// Arguments are checked against what the source says of its parameters, and the shapes against
    /// each other. Such a launch cannot be [recorded](Device::record).
    ///
    /// # Safety
    /// The kernel must have no undefined behaviour in its own language with these arguments and
    /// threads. It must stay inside its arrays, and write only those that are passed as `&mut`.
    /// It may leave any bits there, even in a `bool` or an enum.
    pub unsafe fn run<Kinds>(&self, mut arguments: impl Arguments<Kinds>) -> Result<()> {
        // SAFETY: the caller keeps the same contract.
        unsafe { self.run_erased(&mut arguments.__lend_all()) }
    }

    /// # Safety
    /// As for [`run`](Launch::run).
    unsafe fn run_erased(&self, arguments: &mut [Argument<'_>]) -> Result<()> {
        let Kernel { device, name, compiled, .. } = self.kernel;
        self.kernel.check(arguments)?;
        let size = self.size()?;
        let values: Vec<_> = arguments.iter().map(|argument| argument.sample().2).collect();
        let queued = (arguments.iter())
            .all(|it| it.role == Role::Value || matches!(it.place, Place::Device(_)));
        let launch = |spans: &[Span<'_>]| match size.grid.contains(&0) {
            true => Ok(()),
            // SAFETY: the arguments fit, and Rust's borrows keep written ones apart from all
            // others. The caller vouches for the kernel.
            false => unsafe { compiled.run(values, spans, size) }.map_err(|why| refused(name, why)),
        };
        loan::lend(name, device, arguments, queued, |span| compiled.can_bind(span), launch)
            .map(drop)
    }

    fn size(&self) -> Result<Size> {
        let (Kernel { device, name, interface, .. }, grid) = (self.kernel, &self.grid);
        let unfit = |problem: fmt::Arguments<'_>| Err(shape_error(name, problem));
        let x_first =
            |shape: &[usize]| [0, 1, 2].map(|n| shape.iter().rev().nth(n).map_or(1, |&it| it));
        if !(1..=3).contains(&grid.len()) {
            return unfit(format_args!("the grid {grid:?} must have one to three axes"));
        }
        shape::count(grid)?;
        let mut group = interface.group;
        if let Some(given) = &self.group {
            if given.len() != grid.len() {
                return unfit(format_args!(
                    "the group {given:?} must have as many axes as the grid {grid:?}"
                ));
            }
            let limit = device.capabilities(true).max_group_threads;
            let threads = given.iter().fold(1u64, |all, &n| all.saturating_mul(n.max(1) as u64));
            Error::check_limit("threads in a group", threads, limit.into())?;
            let asked = x_first(given).map(|threads| threads as u32);
            if let Some([x, y, z]) = group.replace(asked).filter(|&fixed| fixed != asked) {
                return unfit(format_args!(
                    "the group is {given:?}, but the source says x = {x}, y = {y}, z = {z}"
                ));
            }
        }
        let (axes, threads) = (grid.len() as u32, x_first(grid));
        if let Some(group @ [x, y, z]) = group
            && !(threads.iter().zip(group)).all(|(all, n)| n != 0 && all.is_multiple_of(n as usize))
            && !threads.contains(&0)
        {
            return unfit(format_args!(
                "the grid {grid:?} is not a multiple of the group, which has x = {x}, y = {y}, z = {z}"
            ));
        }
        Error::check_limit("bytes of shared memory", self.shared_bytes as u64, u32::MAX.into())?;
        Ok(Size { axes, grid: threads, group, shared_bytes: self.shared_bytes as u32 })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name).field("device", &self.device).finish()
    }
}
