//! Kernels from a bundle.
//!
//! With its IR, such a kernel is like any other from the optimiser on. With its programs, it has an
//! empty module, and a launch takes the first program that suits in place of compiling one.

use super::{Chain, Derivation, Form, Prepared, Slot, Variant};
use crate::bundle::refusal;
use crate::{Device, Error, Result, lock};
use anykern_core::backend::{Capabilities, Code};
use anykern_core::bundle::{Entry, Output, Part, Program, Role};
use anykern_core::ir::{Builder, Module};
use anykern_core::kernel::Kernel;
use anykern_core::mapping::{GroupShape, Job, Plan, Profile, Source};
use anykern_core::target::{Features, Language};
use std::sync::OnceLock;

/// An entry of a bundle, ready to launch.
pub(crate) struct Bundled {
    pub(crate) kernel: &'static Prepared,
    pub(crate) merge: Option<&'static Prepared>,
    pub(crate) has_ir: bool,
    pub(crate) languages: Vec<Language>,
}

impl Bundled {
    /// From its programs if their `code` is given, and else from its IR.
    pub(crate) fn new(entry: &'static Entry, code: Option<&'static [Vec<u8>]>) -> Result<Bundled> {
        let keep = |prepared| &*Box::leak(Box::new(prepared));
        let mut loader = Loader { name: &entry.name, code, merge: None };
        let merge = entry.part.with_role(&Role::Merge);
        loader.merge = merge.map(|part| loader.load(part, None).map(keep)).transpose()?;
        let family = entry.part.family();
        let programs = family.iter().flat_map(|part| &part.programs);
        let mut languages: Vec<_> = programs.map(|program| program.language).collect();
        languages.sort();
        languages.dedup();
        Ok(Bundled {
            kernel: keep(loader.load(&entry.part, None)?),
            merge: loader.merge,
            has_ir: family.iter().any(|part| part.ir.is_some()),
            languages,
        })
    }
}

struct Loader {
    name: &'static str,
    code: Option<&'static [Vec<u8>]>,
    merge: Option<&'static Prepared>,
}

impl Loader {
    fn load(&self, part: &'static Part, fan_in: Option<u64>) -> Result<Prepared> {
        let mut module = match part.ir.as_ref().filter(|_| self.code.is_none()) {
            Some(ir) => Module::decode(ir).ok_or_else(|| Error::bug("IR that was read is lost"))?,
            None => empty_module(part),
        };
        module.name = self.name.into();
        let (mut signature, mut sites) = (part.signature.clone(), part.sites.clone());
        for (argument, number) in signature.arguments.iter_mut().zip(1..) {
            if argument.name.is_empty() {
                argument.name = format!("argument {number}");
            }
        }
        for site in sites.iter_mut().filter(|site| site.file.is_empty()) {
            site.file = "(stripped)".into();
        }

        let mut prepared =
            Prepared::new(Kernel { module, signature, sites, collectives: Vec::new() })?;
        prepared.needs_group = part.groups().next().is_some();
        prepared.prints |= self.code.is_some() && part.has_printing_programs();
        prepared.stored = self.code.map(|code| Stored::new(&prepared, part, code, fan_in));
        for (role, derived) in &part.derived {
            let (how, fan_in) = match (role, self.merge) {
                (Role::Group(shape), _) => (Derivation::Group(GroupShape::new(shape)), None),
                // From IR, the rest are derived as they are for any kernel.
                _ if self.code.is_none() => continue,
                (Role::Merge, _) | (Role::Merging, None) => continue,
                (Role::Merging, Some(function)) => (Derivation::merged(function), None),
                (Role::Loader, _) => (Derivation::Loading, None),
                (&Role::Folder(output, fan_in), _) => {
                    let how = output.reduction().map(Derivation::Folding);
                    (how.unwrap_or(Derivation::FoldingWithItself), Some(fan_in))
                }
            };
            prepared.derived.push((how, Slot::from(Ok(self.load(derived, fan_in)?))));
        }
        Ok(prepared)
    }
}

fn empty_module(part: &Part) -> Module {
    let (mut module, mut b) = (Module::new(""), Builder::new(""));
    part.input_types.iter().for_each(|&ty| _ = b.param(ty));
    let cells = part.signature.result.cells().into_iter();
    let zeros = cells.map(|at| b.constant(at.primitive.cell().ty(), 0)).collect();
    module.add_function(b.finish_returning(zeros));
    module
}

/// The programs of a kernel.
pub(crate) struct Stored {
    part: &'static Part,
    code: &'static [Vec<u8>],
    /// If it folds partial results, the number that each thread takes.
    fan_in: Option<u64>,
    /// For programs that cannot fault, and for those that can.
    forms: [Form; 2],
    /// For each device, the programs that it can run, the best first.
    runnable: Chain<(Device, Vec<Runnable>)>,
}

struct Runnable {
    program: &'static Program,
    variant: OnceLock<Variant>,
}

/// What a program is chosen by, beside the device and the grid.
pub(crate) struct Request<'a> {
    /// The plan that a kernel with source would be compiled for.
    pub(crate) plan: Plan,
    pub(crate) inputs: &'a [(u64, u64)],
    pub(crate) aligned: bool,
    /// Gives the size of a binding.
    pub(crate) bytes: &'a dyn Fn(u32) -> u64,
}

impl Stored {
    fn new(
        kernel: &Prepared,
        part: &'static Part,
        code: &'static [Vec<u8>],
        fan_in: Option<u64>,
    ) -> Stored {
        let forms = [false, true].map(|can_fault| {
            Form::of_profile(Profile {
                size: part.statements.unwrap_or(0),
                loops: part.statements.is_none(),
                can_fault,
                reads_input: vec![true; part.input_types.len()],
                overwrites: part.overwrites.clone(),
                ..Profile::of(kernel.module(), kernel.signature())
            })
        });
        Stored { part, code, fan_in, forms, runnable: Chain::default() }
    }

    /// What a launch goes by until its program is chosen.
    pub(super) fn form(&self) -> &Form {
        &self.forms[1]
    }

    /// The first program that suits a launch, and its form.
    pub(crate) fn variant(
        &self,
        kernel: &Prepared,
        device: &Device,
        grid: &[usize],
        Request { plan, inputs, aligned, bytes }: Request<'_>,
    ) -> Result<(&Form, &Variant)> {
        let output = plan.output();
        let suits = |Runnable { program, .. }: &&Runnable| {
            program.output == output
                && program.suits.launch(grid, aligned, bytes)
                && program.guard.is_none_or(|guard| self.part.guards[guard].holds(inputs))
        };
        let Some(Runnable { program, variant }) = self.runnable(kernel, device).iter().find(suits)
        else {
            return Err(self.why_none(kernel, device, output));
        };
        let form = &self.forms[usize::from(program.sources.contains(&Source::Record))];
        if let Some(variant) = variant.get() {
            return Ok((form, variant));
        }
        let _compiling = lock(&kernel.compiling);
        if let Some(variant) = variant.get() {
            return Ok((form, variant));
        }
        let built = kernel.compile(|| self.build(kernel, device, program, plan))?;
        Ok((form, variant.get_or_init(|| built)))
    }

    fn runnable(&self, kernel: &Prepared, device: &Device) -> &[Runnable] {
        let find = || self.runnable.iter().find(|(known, _)| known == device);
        let (_, runnable) = find().unwrap_or_else(|| {
            let _compiling = lock(&kernel.compiling);
            let runs = |program: &&Program| check_device(kernel, program, device).is_ok();
            let runnable = self.offered(device).filter(runs);
            let runnable = runnable.map(|program| Runnable { program, variant: OnceLock::new() });
            find().unwrap_or_else(|| self.runnable.push((device.clone(), runnable.collect())))
        });
        runnable
    }

    /// The programs in a device's languages, the best language first.
    fn offered(&self, device: &Device) -> impl Iterator<Item = &'static Program> + use<> {
        let programs = &self.part.programs;
        (device.offer().languages.iter())
            .flat_map(move |&language| programs.iter().filter(move |it| it.language == language))
    }

    /// The last program is the one that asks least.
    fn why_none(&self, kernel: &Prepared, device: &Device, output: Output) -> Error {
        let last = self.offered(device).filter(|program| program.output == output).last();
        last.and_then(|program| check_device(kernel, program, device).err()).unwrap_or_else(|| {
            refusal(format!("kernel `{}` has no code for this launch on {device}", kernel.name()))
        })
    }

    fn build(
        &self,
        kernel: &Prepared,
        device: &Device,
        program: &Program,
        asked: Plan,
    ) -> Result<Variant> {
        let Program { entry, group, params, bindings, scratch, sources, scalars, .. } =
            program.clone();
        let code = Code {
            bytes: self.code[program.code].clone(),
            entry,
            group,
            params,
            bindings,
            scratch,
        };
        let extension = match program.language {
            Language::Ptx => "ptx",
            Language::Cubin(_) => "cubin",
            Language::OpenCl => "cl",
            Language::Wgsl => "wgsl",
            Language::SpirV => "spirv",
        };
        kernel.dump.variant(device.backend()).bytes(extension, &code.bytes);
        Ok(Variant {
            plan: program.cover.plan(group, asked),
            target: match program.needs.has(Features::INT64) {
                true => &Capabilities::ALL,
                false => &Capabilities { int64: false, ..Capabilities::ALL },
            },
            params: sources,
            scalars,
            program: match program.language {
                // SAFETY: whoever loaded the bundle has vouched for its code.
                Language::Cubin(_) => unsafe { device.driver().load(&code, &code.bytes) },
                _ => device.driver().build(&code),
            }?,
            pace: Default::default(),
            steering: Default::default(),
        })
    }
}

/// Whether a device that takes a program's language can run it.
fn check_device(kernel: &Prepared, program: &Program, device: &Device) -> Result<()> {
    let (offer, can) = (device.offer(), device.capabilities(true));
    let lacks = program.needs.without(offer.features).without(Features::among(can));
    if lacks != Features::NONE {
        let names: Vec<_> = lacks.members().map(|(_, name)| name).collect();
        return Err(refusal(format!(
            "the {} code of kernel `{}` needs what {device} lacks: {}",
            program.language,
            kernel.name(),
            names.join(", ")
        )));
    }
    let arrays = program.bindings.len() as u64 - u64::from(program.scratch > 0);
    let private_limit = offer.max_private_bytes.unwrap_or(can.max_binding_bytes);
    let limits = [
        (
            "threads in a group",
            program.group.iter().product::<u32>().into(),
            can.max_group_threads.into(),
        ),
        ("arrays in one launch", arrays, can.max_bindings.into()),
        ("bytes of shared memory", program.shared_bytes, can.max_shared_bytes.into()),
        ("bytes of private arrays in one group", program.private_bytes, private_limit),
    ];
    limits.into_iter().try_for_each(|(what, needed, limit)| Error::check_limit(what, needed, limit))
}

impl Prepared {
    /// The partial results that each thread of this folding kernel takes, where ours would take `usual`.
    pub(crate) fn fan_in(&self, usual: u64) -> u64 {
        self.stored.as_ref().and_then(|stored| stored.fan_in).unwrap_or(usual)
    }

    /// Whether a reduction should collect its results first, and reduce them in a second pass.
    pub(crate) fn should_stage(&self, job: Job<'_>) -> bool {
        match &self.stored {
            Some(Stored { part, .. }) => {
                (job.grid.iter().product::<usize>() as u64) < part.two_passes_below
            }
            None => Plan::should_stage(job),
        }
    }
}
