//! Kernels from their first use on. Each step is taken once, when a launch first needs it.
//!
//! A kernel is [`Prepared`] once for all devices. On each device it has a few [`Form`]s: the checked
//! one, and fast ones for launches that meet their conditions. A form is compiled to a [`Variant`]
//! for each plan that it is launched with. Values, groups and reductions derive further kernels from
//! it. All of this lives until the process ends.

mod chain;
mod dump;
mod form;
mod host_calls;
mod inspector;
mod pace;
#[cfg(feature = "wgpu")]
mod portable;
mod stored;
mod values;
pub(crate) mod worker;

pub(crate) use form::{Form, Variant};
pub(crate) use pace::Pace;
pub(crate) use stored::{Bundled, Request};

use crate::{Device, Error, Result, cache, lock, profile};
use anykern_core::host::{self, HostCall};
use anykern_core::ir::{Module, Type};
use anykern_core::kernel::{FaultSite, Kernel, KernelSource, Passing, Signature};
use anykern_core::mapping::{self, FaultRecord, GroupShape, Merge, Partials, Reduction};
use anykern_core::types::CellAt;
use anykern_core::{passes, printing, validate};
use chain::Chain;
use dump::Dump;
use form::Forms;
use inspector::{Inspector, Source};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::TypeId;
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};
use stored::Stored;

/// A kernel that is lowered and optimised.
pub(crate) struct Prepared {
    kernel: Kernel,
    /// Whether it has yet to be [specialised](Prepared::for_group), and only then optimised.
    pub(crate) needs_group: bool,
    /// The arguments whose [values](Prepared::for_values) it must be given before that.
    needs_values: &'static [usize],
    /// Whether a launch needs a log.
    pub(crate) prints: bool,
    /// The first, as the kernel was lowered, so that no optimisation decides where it can run.
    host_call: Option<HostCall>,
    /// For each argument that is passed in parameters, where its cells are.
    pub(crate) cells: Vec<Vec<CellAt>>,
    /// The host types of the arguments and the result, once they are known to fit the signature.
    pub(crate) accepted_types: Vec<OnceLock<TypeId>>,
    /// Its programs, if it comes from a bundle with no IR.
    pub(crate) stored: Option<Stored>,
    forms: Chain<Forms>,
    derived: Chain<(Derivation, Slot)>,
    partials: [OnceLock<Partials>; 3],
    /// Held while a form or a variant is made, so that many threads do not all make it.
    compiling: Mutex<()>,
    dump: Dump,
    inspector: Inspector,
}

/// How one kernel is made from another.
#[derive(Clone, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "a launch makes one, and must not allocate")]
enum Derivation {
    Values(values::Cells),
    Group(GroupShape),
    Loading,
    Folding(Reduction),
    /// With the function at this address.
    Merged(usize),
    FoldingWithItself,
}

impl Derivation {
    fn merged(function: &'static Prepared) -> Derivation {
        Derivation::Merged(std::ptr::from_ref(function).addr())
    }
}

type Slot = OnceLock<Result<Prepared>>;

impl Prepared {
    pub(crate) fn of<K: KernelSource>() -> Result<&'static Prepared> {
        Prepared::find(TypeId::of::<K>(), Source::of::<K>())
    }

    fn find(id: TypeId, source: Source) -> Result<&'static Prepared> {
        static KERNELS: RwLock<FxHashMap<TypeId, &'static Slot>> =
            RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

        let known = KERNELS.read().unwrap_or_else(PoisonError::into_inner).get(&id).copied();
        let slot = known.unwrap_or_else(|| {
            let mut kernels = KERNELS.write().unwrap_or_else(PoisonError::into_inner);
            *kernels.entry(id).or_insert_with(|| Box::leak(Box::default()))
        });
        let prepare = || {
            let mut prepared = Prepared::new((source.plain)().map_err(Error::from_rejection)?)?;
            prepared.inspector.source = Some(source);
            prepared.needs_group = mapping::uses_group(&prepared.kernel);
            prepared.needs_values = source.specialised;
            prepared.optimised_if_complete()
        };
        let identity = |made: &Result<Prepared>| made.as_ref().ok().map(Prepared::identity);
        slot.get_or_init(|| profile::compiled(|| worker::run(prepare), identity))
            .as_ref()
            .map_err(Error::clone)
    }

    fn new(kernel: Kernel) -> Result<Prepared> {
        let dump = Dump::new(&kernel.module.name);
        dump.text("lowered.ir", &kernel.module);
        validate::thread_module(&kernel.module).map_err(Error::bug)?;
        let cells = kernel.signature.arguments.iter().map(|argument| match argument.passing {
            Passing::Value => argument.ty.cells(),
            _ => Vec::new(),
        });
        Ok(Prepared {
            cells: cells.collect(),
            accepted_types: vec![OnceLock::new(); kernel.signature.arguments.len() + 1],
            prints: printing::prints(&kernel),
            host_call: host::first_call(&kernel.module),
            kernel,
            needs_group: false,
            needs_values: &[],
            stored: None,
            forms: Chain::default(),
            derived: Chain::default(),
            partials: Default::default(),
            compiling: Mutex::default(),
            dump,
            inspector: Inspector::default(),
        })
    }

    fn optimised_if_complete(self) -> Result<Prepared> {
        if self.needs_group || !self.needs_values.is_empty() { Ok(self) } else { self.optimised() }
    }

    fn optimised(mut self) -> Result<Prepared> {
        let mut module = self.kernel.module;
        let key = (!cache::is_trivial(&module)).then(|| module.encode());
        let optimise = || {
            passes::optimise(&mut module);
            Ok(module)
        };
        self.kernel.module = match key {
            Some(key) => cache::get_or_make(key, optimise),
            None => optimise(),
        }?;
        self.dump.text("optimised.ir", &self.kernel.module);
        Ok(self)
    }

    fn derive(
        &self,
        how: Derivation,
        make: impl FnOnce() -> Result<Prepared> + Send,
    ) -> Result<&Prepared> {
        let find = || self.derived.iter().find(|(known, _)| *known == how);
        let (_, slot) = find().unwrap_or_else(|| {
            let _compiling = lock(&self.compiling);
            find().unwrap_or_else(|| self.derived.push((how.clone(), Slot::new())))
        });
        slot.get_or_init(|| self.compile(make)).as_ref().map_err(Error::clone)
    }

    /// Runs a step of its compilation.
    fn compile<T: Send>(&self, step: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        profile::compiled(|| worker::run(step), |_| Some(self.identity()))
    }

    fn identity(&self) -> profile::Identity {
        profile::Identity::of(self.module())
    }

    fn derive_kernel(
        &self,
        how: Derivation,
        make: impl FnOnce() -> Kernel + Send,
    ) -> Result<&Prepared> {
        self.derive(how, || Prepared::new(make())?.optimised())
    }

    /// For a kernel that needs a group.
    pub(crate) fn for_group(&self, shape: GroupShape) -> Result<&Prepared> {
        self.derive(Derivation::Group(shape), || {
            let prepared = Prepared::new(mapping::specialise(&self.kernel, shape))?.optimised()?;
            let Kernel { module, signature, .. } = &prepared.kernel;
            mapping::check_barriers(module, signature).map_err(Error::from_rejection)?;
            Ok(prepared)
        })
    }

    /// The kernel that reads back what this one's threads returned.
    pub(crate) fn loading(&self) -> Result<&Prepared> {
        self.derive_kernel(Derivation::Loading, || {
            mapping::loading_kernel(&self.signature().result)
        })
    }

    /// The kernel that folds this one's partial results.
    pub(crate) fn folding(&self, reduction: Reduction) -> Result<&Prepared> {
        self.derive_kernel(Derivation::Folding(reduction), || {
            self.partials(reduction).folding_kernel()
        })
    }

    /// This kernel, merging what it returns into a running total.
    pub(crate) fn merged(&self, function: &'static Prepared) -> Result<&Prepared> {
        let how = Derivation::merged(function);
        self.derive(how, || Prepared::new(function.as_merge()?.after(&self.kernel))?.optimised())
    }

    /// The kernel that folds totals with this function.
    pub(crate) fn folding_with_itself(&self) -> Result<&Prepared> {
        let make = || Prepared::new(self.as_merge()?.folding_kernel())?.optimised();
        self.derive(Derivation::FoldingWithItself, make)
    }

    pub(crate) fn as_merge(&self) -> Result<Merge<'_>> {
        Merge::new(&self.kernel).ok_or_else(|| Error::Argument {
            message: format!(
                "`{}` must take two values of the type that it returns, and cannot print",
                self.name()
            ),
        })
    }

    fn module(&self) -> &Module {
        &self.kernel.module
    }

    pub(crate) fn input_type(&self, position: usize) -> Type {
        let entry = self.module().function(self.module().entry);
        entry.ty(entry.params[position])
    }

    pub(crate) fn signature(&self) -> &Signature {
        &self.kernel.signature
    }

    pub(crate) fn sites(&self) -> &[FaultSite] {
        &self.kernel.sites
    }

    pub(crate) fn name(&self) -> &str {
        &self.kernel.module.name
    }

    /// The fastest form for a launch whose inputs lie in these intervals.
    pub(crate) fn form(&self, device: &Device, inputs: &[(u64, u64)]) -> Result<&Form> {
        match &self.stored {
            Some(stored) => Ok(stored.form()),
            None => self.forms_on(device).choose(self, inputs),
        }
    }

    /// The form that is right for any launch.
    pub(crate) fn checked_form(&self, device: &Device) -> &Form {
        self.stored.as_ref().map_or_else(|| &self.forms_on(device).checked, Stored::form)
    }

    fn forms_on(&self, device: &Device) -> &Forms {
        let find = || self.forms.iter().find(|forms| forms.device == *device);
        find().unwrap_or_else(|| {
            let _compiling = lock(&self.compiling);
            find().unwrap_or_else(|| self.forms.push(Forms::new(self, device)))
        })
    }

    pub(crate) fn partials(&self, reduction: Reduction) -> &Partials {
        self.partials[reduction as usize]
            .get_or_init(|| Partials::new(&self.signature().result, reduction))
    }

    pub(crate) fn explain(&self, record: &FaultRecord) -> Error {
        if record.site == FaultRecord::BAD_COUNT {
            return crate::launch::bad_count(self.name(), record);
        }
        let Some(site) = self.kernel.sites.get(record.site.index()) else {
            return Error::bug(format_args!("`{}` left a damaged record: {record:?}", self.name()));
        };
        Error::Fault {
            kernel: self.name().into(),
            file: site.file.clone(),
            line: site.line,
            thread: record.thread,
            message: site.message(&record.values),
        }
    }
}
