//! The forms of a kernel on one device, and their compilation.

use super::pace::KnownPace;
use super::{Chain, Prepared};
use crate::device::Program;
use crate::{Device, Error, Result, cache, lock};
use anykern_core::backend::{Capabilities, DeviceKind};
use anykern_core::ir::{Inst, Module, Space};
use anykern_core::kernel::Input;
use anykern_core::mapping::{self, Mapped, Piece, Plan, Profile, Source, Steering};
use anykern_core::passes::{self, Condition};
use anykern_core::validate;
use std::sync::Mutex;

/// Launches that keep changing in ways that matter must not keep the compiler busy.
const MAX_FAST_FORMS: usize = 8;
/// So many of the first may serve only their launch's very integers, if it has this many threads.
const MAX_PINNED_FORMS: usize = 2;
const THREADS_WORTH_PINNING: u64 = 1 << 16;
const MAX_FRUITLESS_TRIES: usize = 6;

pub(super) struct Forms {
    pub(super) device: Device,
    pub(super) checked: Form,
    fast: Chain<(Condition, Form)>,
    /// The inputs of launches for which there was no fast form.
    fruitless: Chain<Vec<(u64, u64)>>,
}

/// A thread module for one device.
pub(crate) struct Form {
    pub(crate) profile: Profile,
    /// None in the checked form, which is the kernel's own.
    module: Option<Module>,
    variants: Chain<(Plan, bool, Result<Variant>)>,
    /// Those that the device steers, and whether each is for aligned spans.
    steered: Chain<(bool, Variant)>,
}

/// A form that is ready to launch with one plan.
pub(crate) struct Variant {
    pub(crate) plan: Plan,
    /// What it was made for, which decides the form of its parameters.
    pub(crate) target: &'static Capabilities,
    pub(crate) params: Vec<Source>,
    pub(crate) scalars: Vec<usize>,
    pub(crate) program: Program,
    pub(crate) pace: Mutex<KnownPace>,
    pub(crate) steering: Steering,
}

impl Variant {
    /// The groups that a piece is dispatched with.
    #[inline]
    pub(crate) fn groups(&self, piece: &Piece) -> [u32; 3] {
        self.steering.counted.map_or(piece.groups, |counted| counted.groups(piece))
    }
}

impl Forms {
    pub(super) fn new(kernel: &Prepared, device: &Device) -> Forms {
        let (fast, fruitless) = Default::default();
        Forms { device: device.clone(), checked: Form::new(kernel, None), fast, fruitless }
    }

    pub(super) fn choose(&self, kernel: &Prepared, inputs: &[(u64, u64)]) -> Result<&Form> {
        if let Some(form) = self.known(inputs) {
            return Ok(form);
        }
        let _compiling = lock(&kernel.compiling);
        self.known(inputs)
            .map_or_else(|| kernel.compile(|| Ok(self.specialise(kernel, inputs))), Ok)
    }

    fn known(&self, inputs: &[(u64, u64)]) -> Option<&Form> {
        if let Some((_, form)) = self.fast.iter().find(|(condition, _)| condition.holds(inputs)) {
            return Some(form);
        }
        let given_up = self.fast.iter().count() >= MAX_FAST_FORMS
            || self.fruitless.iter().count() >= MAX_FRUITLESS_TRIES
            || self.fruitless.iter().any(|tried| tried == inputs);
        given_up.then_some(&self.checked)
    }

    fn specialise(&self, kernel: &Prepared, inputs: &[(u64, u64)]) -> &Form {
        let (module, target) = (kernel.module(), self.device.capabilities(true));
        let is_large = (kernel.signature().inputs.iter().zip(inputs))
            .any(|(&input, &(_, last))| input == Input::Index && last + 1 >= THREADS_WORTH_PINNING);
        let may_pin = is_large && self.fast.iter().count() < MAX_PINNED_FORMS;
        let fast = (may_pin.then(|| passes::pinned_variant(module, inputs, target)).flatten())
            .or_else(|| passes::fast_variant(module, inputs, target));
        let uses_group = self.checked.profile.uses_group;
        let keeps_barriers =
            |module: &Module| mapping::check_barriers(module, kernel.signature()).is_ok();
        match fast.filter(|(module, _)| !uses_group || keeps_barriers(module)) {
            Some((module, condition)) => {
                let dump = kernel.dump.variant(&format!("{}.fast", self.device.backend()));
                dump.text("ir", format_args!("// {condition:?}\n{module}"));
                &self.fast.push((condition, Form::new(kernel, Some(module)))).1
            }
            None => {
                self.fruitless.push(inputs.to_vec());
                &self.checked
            }
        }
    }
}

impl Form {
    fn new(kernel: &Prepared, module: Option<Module>) -> Form {
        let profile = Profile::of(module.as_ref().unwrap_or(kernel.module()), kernel.signature());
        Form { profile, module, variants: Chain::default(), steered: Chain::default() }
    }

    /// For a kernel whose programs are stored.
    pub(super) fn of_profile(profile: Profile) -> Form {
        Form { profile, module: None, variants: Chain::default(), steered: Chain::default() }
    }

    /// The thread module.
    pub(crate) fn module<'a>(&'a self, kernel: &'a Prepared) -> &'a Module {
        self.module.as_ref().unwrap_or(kernel.module())
    }

    /// `aligned` says whether every span of the launch starts at a multiple of 16 bytes.
    pub(crate) fn variant(
        &self,
        kernel: &Prepared,
        device: &Device,
        plan: Plan,
        aligned: bool,
    ) -> Result<&Variant> {
        let aligned = aligned && device.capabilities(true).widest_run != 0;
        let find = || self.variants.iter().find(|known| (known.0, known.1) == (plan, aligned));
        let (_, _, variant) = match find() {
            Some(known) => known,
            None => {
                let _compiling = lock(&kernel.compiling);
                let plain = Steering::default();
                let compile =
                    || kernel.compile(|| self.compile(kernel, device, plan, aligned, plain));
                match find().ok_or_else(compile) {
                    Ok(known) => known,
                    // A driver's failure may pass, as a lack of memory does.
                    Err(Err(error @ (Error::OutOfMemory { .. } | Error::Driver { .. }))) => {
                        return Err(error);
                    }
                    Err(compiled) => self.variants.push((plan, aligned, compiled)),
                }
            }
        };
        variant.as_ref().map_err(Error::clone)
    }

    /// As [`variant`](Form::variant), for a launch that keeps no results.
    pub(crate) fn steered(
        &self,
        kernel: &Prepared,
        device: &Device,
        plan: Plan,
        aligned: bool,
        steering: Steering,
    ) -> Result<&Variant> {
        let aligned = aligned && device.capabilities(true).widest_run != 0;
        let find = || {
            let mut all = self.steered.iter();
            all.find(|(own, it)| (*own, it.plan, it.steering) == (aligned, plan, steering))
        };
        if let Some((_, known)) = find() {
            return Ok(known);
        }
        let _compiling = lock(&kernel.compiling);
        if let Some((_, known)) = find() {
            return Ok(known);
        }
        let variant = kernel.compile(|| self.compile(kernel, device, plan, aligned, steering))?;
        Ok(&self.steered.push((aligned, variant)).1)
    }

    fn compile(
        &self,
        kernel: &Prepared,
        device: &Device,
        plan: Plan,
        aligned: bool,
        steering: Steering,
    ) -> Result<Variant> {
        let capabilities = device.capabilities(aligned);
        let dump = kernel.dump.variant(device.backend());
        let thread = self.module(kernel);
        let mut mapped = mapping::map(thread, kernel.signature(), plan);
        steering.wrap(&mut mapped, kernel.signature(), plan);
        let Mapped { mut module, params, scalars } = mapped;
        dump.text("mapped.ir", format_args!("// {plan:?}\n// {params:?}\n{module}"));
        #[cfg(feature = "wgpu")]
        super::portable::spell_for_tests(&module)?;
        let afresh =
            dump.is_on() || (device.kind() == DeviceKind::Cpu && cache::is_trivial(&module));
        let key =
            (!afresh).then(|| (module.encode(), format!("{capabilities:?}"), device.identity()));
        let mut emit = || {
            check_atomics(&module, capabilities)?;
            passes::finish(&mut module, capabilities);
            dump.text("device.ir", &module);
            check_limits(&module, capabilities)?;
            validate::device_module(&module, capabilities).map_err(Error::bug)?;
            device.driver().emit(&module)
        };
        let code = match key {
            Some(key) => cache::get_or_make(key, emit),
            None => emit(),
        }?;
        dump.code(device, &module, &code)?;
        let program = device.driver().build(&code)?;
        Ok(Variant {
            plan,
            target: capabilities,
            params,
            scalars,
            program,
            pace: Mutex::default(),
            steering,
        })
    }
}

/// Nothing can stand in for atomics of 64 bits.
pub(super) fn check_atomics(module: &Module, capabilities: &Capabilities) -> Result<()> {
    let mut bits = 0;
    for id in module.callees_first() {
        module.function(id).body.walk(&mut |statement| {
            if let Inst::Atomic { address, .. } = &statement.inst {
                bits = bits.max(8 * address.cell.size());
            }
        });
    }
    Error::check_limit(
        "bits in an atomic",
        bits.into(),
        if capabilities.atomic64 { 64 } else { 32 },
    )
}

pub(super) fn check_limits(module: &Module, capabilities: &Capabilities) -> Result<()> {
    let (mut bindings, mut shared) = (0, 0);
    for &id in &module.memories_used()[module.entry.index()] {
        match module.memory(id).space {
            Space::Global { .. } => bindings += 1,
            Space::Shared { cell, len } => shared += u64::from(cell.size()) * u64::from(len),
            Space::Constant { .. } | Space::Private { .. } => {}
        }
    }
    Error::check_limit("arrays in one launch", bindings, capabilities.max_bindings.into())?;
    Error::check_limit("bytes of shared memory", shared, capabilities.max_shared_bytes.into())
}
