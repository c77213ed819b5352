//! A kernel's source, and the launches that it is to be compiled for.

use super::arguments::Arguments;
use super::examples::Tuning;
use super::{Target, refusal, writer};
use crate::kernel::worker;
use crate::{Error, Number, Result, Shape, Summable};
use anykern_core::bundle::{Entry, Output};
use anykern_core::front::{MergeFunction, Merging};
use anykern_core::host::{self, HostCall};
use anykern_core::kernel::{Kernel, KernelSource, Rejection};
use anykern_core::mapping::{self, GroupShape};
use anykern_core::types::{DataType, DeviceType, Primitive, Structure};
use anykern_core::validate;
use std::marker::PhantomData;

/// A kernel that returns `R`, to be compiled without a device: to [text](Source::text), or into a
/// [`Bundle`](crate::Bundle). Every kernel has one, as `saxpy::source()` or `axpy::source::<f64>()`.
///
/// A kernel that returns a value is compiled for those of `collect`, `sum`, `min` and `max` that its
/// type allows, unless the methods from [`for_collect`](Source::for_collect) on choose some.
#[derive(Clone, Debug)]
#[must_use = "nothing is compiled until it is asked for its text, or a bundle is built"]
pub struct Source<R = ()> {
    pub(super) recipe: Recipe,
    result: PhantomData<fn() -> R>,
}

type Lower = fn() -> Result<Kernel, Rejection>;

/// A [`Source`] of any type.
#[derive(Clone, Debug)]
pub(super) struct Recipe {
    lower: Lower,
    name: Option<String>,
    groups: Vec<Vec<usize>>,
    outputs: Vec<Output>,
    merge: Option<Lower>,
    pub(super) tunings: Vec<Tuning>,
}

impl<R> Source<R> {
    #[doc(hidden)]
    pub fn __of<K: KernelSource>() -> Self {
        let (name, groups, outputs, merge, tunings) = Default::default();
        let recipe = Recipe { lower: K::lower, name, groups, outputs, merge, tunings };
        Source { recipe, result: PhantomData }
    }

    /// Gives it another name than its function's, as two instances of a generic kernel need.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.recipe.name = Some(name.into());
        self
    }

    /// Adds a shape of group. A kernel that uses its group needs one or more, and runs with no other.
    pub fn group(mut self, shape: impl Shape) -> Self {
        self.recipe.groups.push(shape.extents().to_vec());
        self
    }

    /// Adds the code that a GPU would be given for this launch, which does not run. It serves
    /// launches like it, and all others are served as well as before.
    ///
    /// Only the shapes of arrays matter, and the values of other arguments.
    pub fn tuned_for<Kinds>(
        mut self,
        grid: impl Shape,
        mut arguments: impl Arguments<Kinds>,
    ) -> Self {
        self.recipe.tunings.push(Tuning::new(grid.extents(), &arguments.__lend_all()));
        self
    }

    /// Compiles it for `collect`.
    pub fn for_collect(self) -> Self {
        self.with_output(Output::Each)
    }

    /// Compiles it for `sum`.
    pub fn for_sum(self) -> Self
    where
        R: Summable,
    {
        self.with_output(Output::Sum)
    }

    /// Compiles it for `min`.
    pub fn for_min(self) -> Self
    where
        R: Number,
    {
        self.with_output(Output::Min)
    }

    /// Compiles it for `max`.
    pub fn for_max(self) -> Self
    where
        R: Number,
    {
        self.with_output(Output::Max)
    }

    /// Compiles it for `reduce` with the `#[device]` function `M`, in place of any other.
    pub fn for_reduce<M: MergeFunction<fn(R, R) -> R>>(mut self) -> Self
    where
        R: DeviceType,
    {
        self.recipe.merge = Some(Merging::<M, R>::lower);
        self.with_output(Output::Merged)
    }

    /// Its code for a target, with your names in it: PTX for a cubin too, WGSL for SPIR-V too, and
    /// assembly for the CPU.
    ///
    /// It is the code for the first [tuned](Source::tuned_for) launch, group and verb that were
    /// named. With no such launch, it is for a large grid and keeps the checks that any arguments
    /// could fail.
    ///
    /// # Errors
    /// If no device accepts the kernel, or the target's cargo feature is off.
    pub fn text(&self, target: Target) -> Result<String> {
        let recipe = &self.recipe;
        worker::run(|| writer::text(recipe, target))
    }

    fn with_output(mut self, output: Output) -> Self {
        self.recipe.outputs.push(output);
        self
    }
}

impl Recipe {
    /// The kernel under its name. It is not yet optimised.
    pub(super) fn kernel(&self) -> Result<Kernel> {
        let mut kernel = lowered(self.lower)?;
        if let Some(name) = &self.name {
            kernel.module.name.clone_from(name);
        }
        match &kernel.module.name {
            name if Entry::is_good_name(name) => Ok(kernel),
            name => Err(refusal(format!(
                "{name:?} cannot be a kernel's name, which has 1 to {} bytes and no control character",
                Entry::MAX_NAME_BYTES
            ))),
        }
    }

    pub(super) fn merge(&self) -> Result<Option<Kernel>> {
        self.merge.map(lowered).transpose()
    }

    /// In the order in which they were named, without repeats.
    pub(super) fn outputs(&self, result: &DataType) -> Vec<Output> {
        if result.layout.size == 0 {
            return vec![Output::Nothing];
        } else if !self.outputs.is_empty() {
            return distinct(self.outputs.iter().copied());
        }
        let count = match result.structure {
            _ if !is_summable(result) => 1,
            Structure::Primitive(_) => 4,
            _ => 2,
        };
        [Output::Each, Output::Sum, Output::Min, Output::Max][..count].to_vec()
    }

    /// The shapes of group to compile it for. There are none unless it uses its group.
    pub(super) fn groups(&self, kernel: &Kernel) -> Result<Vec<GroupShape>> {
        let (name, rank) = (&kernel.module.name, kernel.signature.grid_rank);
        if !mapping::uses_group(kernel) {
            return Ok(Vec::new());
        } else if self.groups.is_empty() {
            return Err(refusal(format!(
                "kernel `{name}` uses its group, so it is compiled for chosen shapes of group; \
                 name them with `source().group(n)`"
            )));
        }
        let shapes = self.groups.iter().map(|shape| {
            let threads = crate::shape::count(shape)? as u64;
            Error::check_limit("threads in a group", threads, GroupShape::MAX_THREADS.into())?;
            Error::check_limit("axes in a group", shape.len() as u64, GroupShape::MAX_RANK as u64)?;
            let has_axes = rank.is_none_or(|rank| rank == shape.len())
                || (shape.len() == 1 && !kernel.signature.asks_about_group_axes());
            if shape.is_empty() || threads == 0 || !has_axes {
                let message = format!("kernel `{name}` cannot run in groups of shape {shape:?}");
                return Err(Error::Shape { message });
            }
            Ok(GroupShape::new(shape))
        });
        Ok(distinct(shapes.collect::<Result<Vec<_>>>()?))
    }
}

fn lowered(lower: Lower) -> Result<Kernel> {
    let kernel = lower().map_err(Error::from_rejection)?;
    validate::thread_module(&kernel.module).map_err(Error::bug)?;
    let Some(HostCall { name, .. }) = host::first_call(&kernel.module) else { return Ok(kernel) };
    Err(refusal(format!(
        "`{}` calls the `#[host]` function `{name}`, which only this program has, so it cannot be \
         compiled ahead of time",
        kernel.module.name
    )))
}

fn is_summable(ty: &DataType) -> bool {
    match &ty.structure {
        Structure::Primitive(primitive) => *primitive != Primitive::Bool,
        Structure::Array(element, _) => is_summable(element),
        Structure::Record(declared, fields) => {
            let prefixes = ["core::Complex", "glam::", "nalgebra::Matrix"];
            declared.is_none_or(|adt| prefixes.iter().any(|prefix| adt.name.starts_with(prefix)))
                && fields.iter().all(|field| is_summable(&field.ty))
        }
        Structure::Enum(..) => false,
    }
}

pub(super) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
