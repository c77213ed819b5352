//! Launches a kernel of a bundle.

use super::arguments::Arguments;
use super::listing::{self, list};
use super::refusal;
use crate::kernel::{Bundled, worker};
use crate::{Argument, Array, Device, Error, Launch, Number, Result, Shape, Summable};
use anykern_core::bundle::{Contents, Entry, Output};
use anykern_core::mapping::Reduction;
use anykern_core::types::DeviceType;
use std::fmt;
use std::sync::OnceLock;

/// A kernel of a [`Bundle`](crate::Bundle), and where and over what grid it is to run.
///
/// It is launched as any kernel is, but its [`Arguments`] are one tuple, and their types are checked
/// at the launch. A struct or an enum fits if it has the same numbers in the same places.
///
/// # Errors
/// Beside those of any launch, there is [`Error::Bundle`] if the kernel was not compiled for the
/// device, the shape of group or the verb.
#[derive(Clone)]
#[must_use = "nothing runs until a launch is given its arguments"]
pub struct BundledKernel {
    loaded: &'static Loaded,
    launch: Launch,
}

/// A kernel that lives until the process ends, as all do.
pub(super) struct Loaded {
    contents: &'static Contents,
    entry: &'static Entry,
    /// From its programs, and from its IR.
    prepared: [OnceLock<Result<Bundled>>; 2],
}

impl Loaded {
    pub(super) fn new(contents: &'static Contents, position: usize) -> Loaded {
        Loaded { contents, entry: &contents.kernels[position], prepared: Default::default() }
    }

    pub(super) fn launcher(&'static self) -> BundledKernel {
        BundledKernel { loaded: self, launch: Launch::new() }
    }

    fn prepare(&self, device: &Device) -> Result<&Bundled> {
        let (Loaded { contents, entry, .. }, from_ir) = (self, device.offer().languages.is_empty());
        let make = || worker::run(|| Bundled::new(entry, (!from_ir).then_some(&contents.code[..])));
        let bundled = self.prepared[usize::from(from_ir)].get_or_init(make);
        let bundled = bundled.as_ref().map_err(Error::clone)?;
        let has_code = match from_ir {
            true => bundled.has_ir,
            false => device.offer().languages.iter().any(|it| bundled.languages.contains(it)),
        };
        has_code.then_some(bundled).ok_or_else(|| {
            let wanted = if from_ir { "cpu".into() } else { list(device.offer().languages.iter()) };
            refusal(format!(
                "kernel `{}` has no code for {device}, which takes {wanted}; its bundle was built \
                 for {}",
                entry.name,
                listing::targets(entry)
            ))
        })
    }
}

impl BundledKernel {
    /// The same launch, on this device.
    pub fn on(&self, device: &Device) -> Self {
        BundledKernel { launch: self.launch.clone().with_device(device), ..*self }
    }

    /// The same launch, with this number of threads, or this shape of them.
    pub fn grid(&self, shape: impl Shape) -> Self {
        BundledKernel { launch: self.launch.clone().grid(shape), ..*self }
    }

    /// The same launch, with the number of threads in the one element of a buffer, and at most `most`.
    /// On a GPU, each launch waits to read it.
    pub fn grid_from(&self, count: &(impl Array<u32> + ?Sized), most: impl Shape) -> Self {
        BundledKernel { launch: self.launch.clone().grid_from(count, most), ..*self }
    }

    /// The same launch, with this shape of group. It matters only to a kernel that uses its group.
    pub fn group(&self, shape: impl Shape) -> Self {
        BundledKernel { launch: self.launch.clone().group(shape), ..*self }
    }

    /// Runs a kernel that returns nothing, once for each thread of the grid.
    #[track_caller]
    pub fn run<Kinds>(&self, mut arguments: impl Arguments<Kinds>) -> Result<()> {
        let arguments = &mut arguments.__lend_all();
        self.launch.run_prepared(self.prepare(Output::Nothing, arguments)?.kernel, arguments)
    }

    /// Gives what each thread returns, in order.
    #[track_caller]
    pub fn collect<R: DeviceType, Kinds>(
        &self,
        mut arguments: impl Arguments<Kinds>,
    ) -> Result<Vec<R>> {
        let arguments = &mut arguments.__lend_all();
        self.launch.collect_prepared(self.prepare(Output::Each, arguments)?.kernel, arguments)
    }

    /// Adds what the threads return, in a fixed order.
    #[track_caller]
    pub fn sum<R: Summable, Kinds>(&self, arguments: impl Arguments<Kinds>) -> Result<R> {
        self.total(Reduction::Sum, arguments)
    }

    /// Gives the least of what the threads return.
    #[track_caller]
    pub fn min<R: Number, Kinds>(&self, arguments: impl Arguments<Kinds>) -> Result<R> {
        self.total(Reduction::Min, arguments)
    }

    /// Gives the greatest of what the threads return.
    #[track_caller]
    pub fn max<R: Number, Kinds>(&self, arguments: impl Arguments<Kinds>) -> Result<R> {
        self.total(Reduction::Max, arguments)
    }

    /// Merges what the threads return, and the identity, with the function that
    /// [`Source::for_reduce`](crate::Source::for_reduce) named.
    #[track_caller]
    pub fn reduce<R: DeviceType, Kinds>(
        &self,
        identity: R,
        mut arguments: impl Arguments<Kinds>,
    ) -> Result<R> {
        let arguments = &mut arguments.__lend_all();
        let Bundled { kernel, merge, .. } = self.prepare(Output::Merged, arguments)?;
        let merge = merge.expect("the reader has seen that it is there");
        self.launch.reduce_prepared(kernel, merge, identity, arguments)
    }

    #[track_caller]
    fn total<R: Summable, Kinds>(
        &self,
        how: Reduction,
        mut arguments: impl Arguments<Kinds>,
    ) -> Result<R> {
        let arguments = &mut arguments.__lend_all();
        let kernel = self.prepare(Output::of(Some(how)), arguments)?.kernel;
        self.launch.total(kernel, arguments, how)
    }

    /// Refuses, alike on every device, what the kernel was not compiled for.
    fn prepare(&self, output: Output, arguments: &[Argument<'_>]) -> Result<&'static Bundled> {
        let Entry { name, outputs, part } = self.loaded.entry;
        if !outputs.contains(&output) {
            let (verb, verbs) =
                (output.verb(), outputs.iter().map(|it| format!("`{}`", it.verb())));
            let verbs = list(verbs);
            return Err(refusal(format!(
                "kernel `{name}` was bundled for {verbs}, not for `{verb}`"
            )));
        }
        if let Some(group) = self.launch.given_group()
            && part.groups().next().is_some()
            && part.groups().all(|shape| shape != group)
        {
            let shapes = list(part.groups().map(|shape| format!("{shape:?}")));
            return Err(refusal(format!(
                "kernel `{name}` was bundled for groups of shape {shapes}, not {group:?}"
            )));
        }
        self.loaded.prepare(&self.launch.device_for(arguments)?)
    }
}

impl fmt::Debug for BundledKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BundledKernel").field(&self.loaded.entry.name).field(&self.launch).finish()
    }
}
